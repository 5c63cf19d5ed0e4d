// SPDX-License-Identifier: GPL-2.0
/* The growing kind through the ioctls. limits_test.c has it at the memory cap. */
#include <pthread.h>

#include "calls.h"

TEST(it_grows_for_an_owner_and_for_anyone)
{
	private_names();
	for (int named = 0; named < 2; named++) {
		int fd = create_named(named ? "f" : "", GROWING(10));
		struct bloom_info info = info_of(fd);

		EXPECT_EQ(10, info.capacity_now);
		ASSERT_EQ(0, test_and_add(fd, 0, 10));
		EXPECT_EQ(info.bytes, info_of(fd).bytes);
		ASSERT_EQ(10, test_and_add(fd, 0, 100000));
		ASSERT_EQ(100000, test(fd, 0, 120000));
		info = info_of(fd);
		EXPECT_EQ(10 * 21845, info.capacity_now);
		EXPECT_EQ(10, info.spec.capacity);
		EXPECT_EQ(info.bytes * 8, info.spec.bits);
		EXPECT_TRUE(info.estimated_keys > 99000 && info.estimated_keys < 101000);
		EXPECT_LE(info.predicted_fp_rate, BLOOM_MIN_RATE);
		EXPECT_LT(info.estimated_fp_rate, info.predicted_fp_rate);
		EXPECT_EQ(100000, info.new_keys);
		EXPECT_EQ(0, info.overloads);
	}
}

/* After each growth the batch has to go on from the middle of a chunk. */
TEST(keys_of_any_length_go_on_where_it_grew)
{
	static __u32 lengths[2000] = { [5] = 40000, [7] = 50000 };
	static __u8 keys[150000], results[2000];
	struct bloom_batch batch = batch_of(keys, 0, ARRAY_SIZE(lengths), results);
	int fd = create(GROWING(4));
	__u64 random = 1;
	__u8 *key = keys;

	random_fill(&random, keys, sizeof(keys));
	for (int i = 0; i < ARRAY_SIZE(lengths); i++)
		lengths[i] = lengths[i] ?: 8 + i % 23;
	batch.lengths = address(lengths);
	ASSERT_EQ(0, call(fd, BLOOM_IOC_TEST_AND_ADD, &batch));
	EXPECT_EQ(0, batch.present);
	EXPECT_EQ(0, info_of(fd).overloads);
	for (int i = 0; i < ARRAY_SIZE(lengths); key += lengths[i++])
		ASSERT_EQ(1, one_key(fd, BLOOM_IOC_TEST, key, lengths[i]));
}

TEST(clear_gives_the_memory_back)
{
	__u64 before;
	int fd;

	ASSERT_TRUE(EVENTUALLY(!used_bytes()));
	fd = create(GROWING(100));
	before = used_bytes();
	for (int round = 0; round < 2; round++) {
		ASSERT_EQ(0, add(fd, 0, 20000));
		EXPECT_GT(used_bytes(), before + 100000);
		ASSERT_EQ(0, clear(fd));
		EXPECT_EQ(before, used_bytes());
		EXPECT_EQ(100, info_of(fd).capacity_now);
		EXPECT_EQ(0, test(fd, 0, 20000));
	}
}

TEST(a_copy_has_the_keys_and_knows_how_full_it_is)
{
	int fd = create(GROWING(1000)), copy;
	struct bloom_info info;
	void *bits;

	add(fd, 0, 15000);
	info = info_of(fd);
	bits = malloc(info.bytes);
	ASSERT_EQ(0, transfer(fd, BLOOM_IOC_EXPORT, 0, 0, info.bytes, bits));
	EXPECT_EQ(-ERANGE, transfer(fd, BLOOM_IOC_EXPORT, 0, info.bytes, 8, bits));
	copy = create(info.spec);
	ASSERT_EQ(0, transfer(copy, BLOOM_IOC_IMPORT, 0, 0, info.bytes, bits));
	EXPECT_EQ(15000, test(copy, 0, 20000));

	ASSERT_EQ(0, add(copy, 15000, 5800));
	EXPECT_EQ(21000, info_of(copy).capacity_now);
	ASSERT_EQ(0, add(copy, 20800, 700));
	EXPECT_EQ(85000, info_of(copy).capacity_now);
}

TEST(it_merges_if_every_level_has_room_for_both)
{
	int fd = create(GROWING(1000)), twin = create(GROWING(1000)), empty = create(GROWING(1000));

	ASSERT_EQ(0, add(fd, 0, 600));
	ASSERT_EQ(0, add(twin, 400, 500));
	ASSERT_EQ(0, merge(fd, twin));
	EXPECT_EQ(900, test(fd, 0, 2000));
	/* The merged keys count, so it grows on time. */
	ASSERT_EQ(0, add(fd, 900, 50));
	EXPECT_EQ(1000, info_of(fd).capacity_now);
	ASSERT_EQ(0, add(fd, 950, 100));
	EXPECT_EQ(5000, info_of(fd).capacity_now);

	ASSERT_EQ(0, add(fd, 1050, 28950));
	for (int again = 0; again < 2; again++)
		ASSERT_EQ(0, merge(empty, fd));
	EXPECT_EQ(30000, test(empty, 0, 40000));
	EXPECT_LE(info_of(empty).estimated_fp_rate, BLOOM_MIN_RATE);
	EXPECT_EQ(-EXDEV, merge(fd, create(GROWING(1001))));
}

TEST(a_merge_that_would_err_too_often_changes_nothing)
{
	int fd = create(GROWING(1000)), twin = create(GROWING(1000));
	struct bloom_info before, after;

	ASSERT_EQ(0, add(fd, 0, 700) ?: add(twin, 10000, 10000));
	before = info_of(fd);
	ASSERT_EQ(-ENOSPC, merge(fd, twin));
	after = info_of(fd);
	EXPECT_EQ(0, memcmp(&before, &after, sizeof(after)));
	ASSERT_EQ(0, add(fd, 700, 300));
	EXPECT_EQ(1000, info_of(fd).capacity_now);
}

static int transfer_levels(int fd, unsigned long request, struct bloom_level_table *levels)
{
	struct bloom_range range = { sizeof(range), BLOOM_RANGE_F_LEVELS, .length = sizeof(*levels),
				     .data = address(levels) };

	return call(fd, request, &range);
}

/* As a program copies a filter if it knows nothing of levels. */
TEST(a_filter_that_has_doubled_is_copied_from_its_spec)
{
	int fd = create(GROWING(500001)), copy;
	struct bloom_info info;
	void *bits;

	ASSERT_EQ(0, add(fd, 0, 520000));
	info = info_of(fd);
	EXPECT_EQ(1000002, info.capacity_now);
	EXPECT_EQ(1, info.spec.fourfold_levels);
	bits = malloc(info.bytes);
	ASSERT_EQ(0, transfer(fd, BLOOM_IOC_EXPORT, 0, 0, info.bytes, bits));
	copy = create(info.spec);
	ASSERT_EQ(0, transfer(copy, BLOOM_IOC_IMPORT, 0, 0, info.bytes, bits));
	EXPECT_EQ(40000, test(copy, 480000, 50000));

	/* A snapshot of format 2 or 3 has no such field. */
	info.spec.fourfold_levels = 0;
	copy = create(info.spec);
	ASSERT_EQ(0, transfer(copy, BLOOM_IOC_IMPORT, 0, 0, info.bytes, bits));
	EXPECT_EQ(40000, test(copy, 480000, 50000));
	EXPECT_EQ(1, info_of(copy).spec.fourfold_levels);
}

TEST(imported_levels_replace_a_reserve_but_no_level_in_use)
{
	struct bloom_level_table levels, exported;
	int fd, grown = create(GROWING(10));

	private_names();
	fd = create_named("f", GROWING(10));
	ASSERT_EQ(0, transfer_levels(fd, BLOOM_IOC_EXPORT, &levels));
	EXPECT_EQ(10, levels.level[0].capacity);
	EXPECT_EQ(0, levels.level[1].capacity);
	levels.level[1] = (struct bloom_level_spec){ 7000, 100000000, 1536, 40 };
	EXPECT_EQ(-EINVAL, transfer_levels(fd, BLOOM_IOC_IMPORT, &levels));
	levels.level[1].capacity = 7;
	ASSERT_EQ(0, transfer_levels(fd, BLOOM_IOC_IMPORT, &levels));
	ASSERT_EQ(0, transfer_levels(fd, BLOOM_IOC_EXPORT, &exported));
	EXPECT_EQ(0, memcmp(&levels, &exported, sizeof(levels)));
	ASSERT_EQ(0, add(fd, 0, 1000));
	EXPECT_EQ(1000, test(fd, 0, 2000));

	ASSERT_EQ(0, add(grown, 0, 20));
	EXPECT_EQ(-EXDEV, transfer_levels(grown, BLOOM_IOC_IMPORT, &levels));
	EXPECT_EQ(20, test(grown, 0, 100));
	EXPECT_EQ(-EOPNOTSUPP, transfer_levels(create(EXACT(10)), BLOOM_IOC_EXPORT, &levels));
}

static bool stop;

static void *keep_swapping(void *fds)
{
	int *fd = fds;

	while (!__atomic_load_n(&stop, __ATOMIC_RELAXED))
		if (swap(fd[0], fd[1]) || swap(fd[0], fd[1]) || clear(fd[0]))
			abort();
	return NULL;
}

/* An add finds the growing filter full, and by the time that it asks for room the other is there. */
TEST(an_add_that_races_a_swap_finds_room)
{
	int fds[] = { create(GROWING(1)), create(EXACT(1000)) };
	__u64 first = 0;
	pthread_t thread;

	pthread_create(&thread, NULL, keep_swapping, fds);
	while (info_of(fds[0]).stamp < 150) {
		ASSERT_GE(add(fds[0], first, 3000), 0);
		first = (first + 3000) % 90000;
	}
	__atomic_store_n(&stop, true, __ATOMIC_RELAXED);
	pthread_join(thread, NULL);
}

TEST(it_swaps_but_does_not_remove)
{
	int fd = create(GROWING(10)), bits = create(EXACT(10));

	add(fd, 0, 1000);
	EXPECT_EQ(-EXDEV, merge(bits, fd));
	EXPECT_EQ(-EOPNOTSUPP, forget(fd, 0, 1));
	ASSERT_EQ(0, swap(bits, fd));
	EXPECT_EQ(1000, add(bits, 0, 9000));
	EXPECT_EQ(9000, test(bits, 0, 10000));
}

TEST(definitions_that_mean_nothing_are_refused)
{
	struct bloom_spec spec = info_of(create(GROWING(10))).spec;

	EXPECT_EQ(-EINVAL, create(GROWING(0)));
	EXPECT_EQ(-EINVAL, create(GROWING(10, .window_ns = BLOOM_MAX_WINDOW_NS)));
	EXPECT_EQ(-EINVAL, create(GROWING(10, .layout = BLOOM_LAYOUT_CLASSIC)));
	EXPECT_EQ(-EINVAL, create(GROWING(10, .hashes = 8)));
	EXPECT_EQ(-EINVAL, create(SLOTS(10, .key.type = BLOOM_KEY_NET)));
	EXPECT_EQ(-EFBIG, create(GROWING(BLOOM_MAX_CAPACITY)));
	spec.bits += 512;
	EXPECT_EQ(-EINVAL, create(spec));
	spec.bits = -1;
	EXPECT_EQ(-EFBIG, create(spec));
}

TEST_HARNESS_MAIN
