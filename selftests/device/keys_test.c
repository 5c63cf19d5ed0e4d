// SPDX-License-Identifier: GPL-2.0
/* Batches of keys. */
#include <signal.h>
#include <sys/time.h>

#include "calls.h"

TEST(add_test_and_clear)
{
	int fd = create(EXACT(2000));
	struct bloom_info info;

	ASSERT_EQ(0, test(fd, 0, 1000));
	ASSERT_EQ(0, add(fd, 0, 1000));
	ASSERT_EQ(1000, test(fd, 0, 3000));
	ASSERT_EQ(300, test_and_add(fd, 700, 1000));
	ASSERT_EQ(0, add(fd, 0, 0));
	info = info_of(fd);
	EXPECT_EQ(700, info.new_keys);
	EXPECT_EQ(300, info.seen_keys);
	EXPECT_TRUE(info.estimated_keys > 1670 && info.estimated_keys < 1730);
	EXPECT_LT(info.estimated_fp_rate, BLOOM_MIN_RATE);
	ASSERT_EQ(0, clear(fd));
	ASSERT_EQ(0, test(fd, 0, 1700));
	EXPECT_EQ(0, info_of(fd).set_bits);
}

TEST(a_full_filter_has_finite_figures)
{
	int fd = create(SPEC(10));
	struct bloom_info info;

	add(fd, 0, 20000);
	info = info_of(fd);
	EXPECT_EQ(info.spec.bits, info.set_bits);
	EXPECT_EQ(BLOOM_RATE_ONE, info.estimated_fp_rate);
	EXPECT_TRUE(info.estimated_keys > 10 && info.estimated_keys < 20000);
}

TEST(a_sample_estimates_the_fill)
{
	int fd = create(SPEC(2000000, .flags = BLOOM_SPEC_F_SEED));
	struct bloom_info info = { sizeof(info), BLOOM_INFO_F_SAMPLE };

	add(fd, 0, 100000);
	ASSERT_EQ(0, call(fd, BLOOM_IOC_INFO, &info));
	EXPECT_TRUE(info.estimated_keys > 97000 && info.estimated_keys < 103000);
}

TEST(the_module_delivers_the_rate)
{
	for (int i = 0; i < 6; i++) {
		int fd = create(SPEC(20000, BLOOM_RATE_ONE / 100, .flags = BLOOM_SPEC_F_SEED,
				     .layout = 1 + i / 3, .hash = i % 3));

		add(fd, 0, 20000);
		ASSERT_EQ(20000, test(fd, 0, 20000));
		/* 1000 expected, give or take four standard deviations and the sizing's margin. */
		ASSERT_GT(test(fd, 20000, 100000), 750);
		ASSERT_LT(test(fd, 20000, 100000), 1127);
	}
}

#define KEYS 150

/* A batch of 16 keys or more takes the AVX2 path, and a single key never does. */
TEST(a_batch_equals_test_then_add_one_by_one)
{
	static const struct bloom_spec specs[] = {
		{ 200 }, { 1 }, { 200, BLOOM_MIN_RATE }, { 200, .hash = BLOOM_HASH_SIPHASH },
		{ 200, .hash = BLOOM_HASH_NH }, { 200, BLOOM_RATE_ONE / 1000000, .hash = BLOOM_HASH_NH },
		{ .bits = 64, .hashes = 5 }, { 1000, .window_ns = BLOOM_MAX_WINDOW_NS },
	};
	static const __u32 widths[] = { 1, 4, 8, 12, 16, 23, 40, 64, 1500 };
	static __u8 keys[KEYS * 1500];
	__u8 results[KEYS], again[KEYS];
	__u32 lengths[KEYS];
	__u64 random = 1;

	for (int round = 0; round < 2 * ARRAY_SIZE(specs) * ARRAY_SIZE(widths); round++) {
		int fd = create(specs[round / 2 % ARRAY_SIZE(specs)]), twin = create(info_of(fd).spec);
		__u32 width = widths[round / 2 / ARRAY_SIZE(specs)], at = 0;
		struct bloom_batch batch = batch_of(keys, round & 1 ? 0 : width, KEYS / 2, results);

		batch.lengths = round & 1 ? address(lengths) : 0;
		for (int i = 0; i < KEYS; at += lengths[i++]) {
			__u64 pattern = random_below(&random, KEYS);

			lengths[i] = round & 1 ? pattern * 13 % (width + 1) : width;
			random_fill(&pattern, keys + at, lengths[i]);
		}
		ASSERT_EQ(0, call(fd, BLOOM_IOC_TEST_AND_ADD, &batch));
		ASSERT_EQ(KEYS / 2, batch.done);
		batch.count = KEYS;
		batch.results = address(again);
		ASSERT_EQ(0, call(fd, BLOOM_IOC_TEST, &batch));

		at = 0;
		for (int i = 0; i < KEYS; at += lengths[i++]) {
			int present = one_key(twin, BLOOM_IOC_TEST, keys + at, lengths[i]);

			ASSERT_EQ(i < KEYS / 2 ? 1 : present, again[i]);
			if (i < KEYS / 2) {
				ASSERT_EQ(present, results[i]);
				one_key(twin, BLOOM_IOC_ADD, keys + at, lengths[i]);
			}
		}
		ASSERT_EQ(info_of(twin).set_bits, info_of(fd).set_bits);
		close(fd);
		close(twin);
	}
}

TEST(keys_from_nothing_to_64_kib)
{
	__u32 lengths[] = { 0, 1, 28671, 28672, 28673, BLOOM_MAX_KEY_BYTES, BLOOM_MAX_KEY_BYTES + 1, 5 };
	__u8 *keys = calloc(4, BLOOM_MAX_KEY_BYTES);
	struct bloom_batch batch = batch_of(keys, 0, ARRAY_SIZE(lengths), NULL);
	int fd = create(EXACT(100));

	batch.lengths = address(lengths);
	ASSERT_EQ(-EMSGSIZE, call(fd, BLOOM_IOC_ADD, &batch));
	EXPECT_EQ(6, batch.done);
	EXPECT_EQ(0, batch.present);
	for (int i = 0; i < 6; i++)
		EXPECT_EQ(1, one_key(fd, BLOOM_IOC_TEST, keys, lengths[i]));
	EXPECT_EQ(0, one_key(fd, BLOOM_IOC_TEST, keys, 5));
	keys[BLOOM_MAX_KEY_BYTES - 1] = 1;
	EXPECT_EQ(0, one_key(fd, BLOOM_IOC_TEST, keys, BLOOM_MAX_KEY_BYTES));
	EXPECT_EQ(-EMSGSIZE, one_key(fd, BLOOM_IOC_TEST, keys, BLOOM_MAX_KEY_BYTES + 1));

	lengths[1] = ~0U;
	ASSERT_EQ(-EMSGSIZE, call(fd, BLOOM_IOC_ADD, &batch));
	EXPECT_EQ(1, batch.done);
	batch.width = 1;
	EXPECT_EQ(-EINVAL, call(fd, BLOOM_IOC_ADD, &batch));
	EXPECT_EQ(0, batch.done);
}

/* Each of the three arrays in turn ends too soon. */
TEST(after_a_fault_done_is_exact)
{
	for (int cut = 0; cut < 3; cut++) {
		__u64 *keys = before_hole((cut == 0 ? 700 : 1000) * sizeof(*keys));
		__u32 *lengths = before_hole((cut == 1 ? 700 : 1000) * sizeof(*lengths));
		__u8 *results = before_hole(cut == 2 ? 700 : 1000);
		struct bloom_batch batch = batch_of(keys, 0, 1000, results);
		int fd = create(EXACT(1000));

		for (int i = 0; i < (cut == 0 ? 700 : 1000); i++)
			keys[i] = i;
		for (int i = 0; i < (cut == 1 ? 700 : 1000); i++)
			lengths[i] = sizeof(*keys);
		batch.lengths = address(lengths);
		add(fd, 0, 10);
		ASSERT_EQ(-EFAULT, call(fd, BLOOM_IOC_TEST_AND_ADD, &batch));
		EXPECT_TRUE(batch.done > 400 && batch.done <= 700);
		EXPECT_EQ(10, batch.present);
		EXPECT_EQ(batch.done, test(fd, 0, batch.done));
		EXPECT_EQ(0, test(fd, batch.done, 1000));
		EXPECT_TRUE(results[9] && !results[10]);
	}
}

/* Chunks are copied with page faults off, so these take the path that faults pages in. */
TEST(keys_in_pages_that_are_not_in_memory)
{
	static const __u32 widths[] = { 8, 5000, BLOOM_MAX_KEY_BYTES };
	const size_t bytes = 4 * BLOOM_MAX_KEY_BYTES;
	int file = memfd_create("keys", 0);
	__u8 *keys = malloc(bytes);
	__u64 random = 1;

	random_fill(&random, keys, bytes);
	ASSERT_EQ(bytes, write(file, keys, bytes));
	for (int i = 0; i < ARRAY_SIZE(widths); i++) {
		int fd = create(EXACT(bytes / 8, .hash = BLOOM_HASH_NH));
		struct bloom_batch batch = batch_of(mmap(NULL, bytes, PROT_READ, MAP_SHARED, file, 0),
						    widths[i], bytes / widths[i], before_hole(bytes));

		ASSERT_EQ(0, call(fd, BLOOM_IOC_TEST_AND_ADD, &batch));
		ASSERT_EQ(0, batch.present);
		batch.keys = address(keys);
		ASSERT_EQ(0, call(fd, BLOOM_IOC_TEST, &batch));
		ASSERT_EQ(batch.count, batch.present);
		ASSERT_EQ(-EFAULT, one_key(fd, BLOOM_IOC_ADD, before_hole(widths[i] - 1), widths[i]));
	}
}

static void ignore(int signal)
{
}

TEST(a_signal_interrupts_and_done_is_exact)
{
	struct itimerval soon = { { 0, 20000 }, { 0, 20000 } };
	struct bloom_batch endless = batch_of(NULL, 0, ~0U, NULL);
	int fd = create(EXACT(10));

	/* With SA_RESTART too, as starting over would give other results. */
	signal(SIGALRM, ignore);
	setitimer(ITIMER_REAL, &soon, NULL);
	ASSERT_EQ(-EINTR, call(fd, BLOOM_IOC_TEST_AND_ADD, &endless));
	setitimer(ITIMER_REAL, &(struct itimerval){}, NULL);
	EXPECT_EQ(endless.done - 1, endless.present);
	EXPECT_EQ(endless.present, info_of(fd).seen_keys);
}

TEST_HARNESS_MAIN
