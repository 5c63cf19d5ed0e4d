// SPDX-License-Identifier: GPL-2.0
/* Two CPUs at once. */
#include <pthread.h>
#include <stdatomic.h>

#include "saved.h"

#define RUN	512

static int filter, spare;
static atomic_bool finished;
static unsigned int arrivals;

static void *pinned(void *function)
{
	pin_to_cpu(1);
	((void (*)(int))function)(1);
	return NULL;
}

/*
 * Run each on its own CPU. The second should stop when the first has finished, and
 * the first go on until the second, which may start late, has done some work.
 */
static void race(void (*first)(int cpu), void (*second)(int cpu))
{
	pthread_t thread;

	finished = false;
	arrivals = 0;
	pin_to_cpu(0);
	if (pthread_create(&thread, NULL, pinned, second))
		abort();
	first(0);
	finished = true;
	pthread_join(thread, NULL);
}

#define COPIES (250 * RUN)

static __u8 was_present[2][COPIES];
static __u64 ended_at[2][COPIES / RUN];

/* The CPU that is behind writes nothing, so within a run it catches up and they collide. */
static void offer_copies(int cpu)
{
	__u64 keys[RUN];

	for (int run = 0; run < COPIES / RUN; run++) {
		struct bloom_batch batch = batch_of(keys, sizeof(*keys), RUN,
						    &was_present[cpu][run * RUN]);

		for (int i = 0; i < RUN; i++)
			keys[i] = run * RUN + i;
		meet(&arrivals, 2);
		if (call(filter, BLOOM_IOC_TEST_AND_ADD, &batch))
			abort();
		ended_at[cpu][run] = now();
	}
}

/* Counts the keys that were new to no CPU, to one, and to both. */
static void count_news(int news[3], int wins[2], __u64 window)
{
	for (int i = 0; i < COPIES; i++) {
		int run = i / RUN, times = !was_present[0][i] + !was_present[1][i];
		__u64 began = run ? ended_at[0][run - 1] : 0;

		/* A CPU that stalls for a whole window may rightly find the key forgotten. */
		if (window && (ended_at[0][run] - began >= window ||
			       ended_at[1][run] - began >= window))
			continue;
		news[times]++;
		wins[0] += !was_present[0][i];
		wins[1] += !was_present[1][i];
	}
}

static void expect_new_once(struct __test_metadata *_metadata, struct bloom_spec spec)
{
	int news[3] = {}, wins[2] = {};

	filter = create(spec);
	race(offer_copies, offer_copies);
	count_news(news, wins, spec.window_ns);
	TH_LOG("new twice %d, never %d; CPU 0 won %d and CPU 1 %d; %llu rotations", news[2], news[0],
	       wins[0], wins[1], info_of(filter).rotations);
	EXPECT_EQ(0, news[2]);
	/* Only a false positive is new to nobody, and two hashes leave room for a few. */
	EXPECT_LE(news[0], spec.hashes == 2 ? 5 : 0);
	EXPECT_TRUE(wins[0] && wins[1]);
	EXPECT_EQ(0, info_of(filter).early_rotations);
}

/* So empty that even two hashes give next to no false positives. */
#define BLOCKED(k, function) { { .bits = 1 << 27, .hashes = k, .layout = BLOOM_LAYOUT_BLOCKED,	\
				 .hash = BLOOM_HASH_##function, .flags = BLOOM_SPEC_F_SEED } }

FIXTURE(copies) {
};

FIXTURE_VARIANT(copies) {
	struct bloom_spec spec;
};

/* Each has code of its own. module/api.sh races them again without AVX2. */
FIXTURE_VARIANT_ADD(copies, two_hashes) BLOCKED(2, SIPHASH);
FIXTURE_VARIANT_ADD(copies, four_hashes) BLOCKED(4, NH);
FIXTURE_VARIANT_ADD(copies, one_line) BLOCKED(8, JHASH);
FIXTURE_VARIANT_ADD(copies, two_lines) BLOCKED(16, NH);
FIXTURE_VARIANT_ADD(copies, three_lines) BLOCKED(24, JHASH);
FIXTURE_VARIANT_ADD(copies, classic) { { COPIES, BLOOM_MIN_RATE, .layout = BLOOM_LAYOUT_CLASSIC } };
FIXTURE_VARIANT_ADD(copies, slots) { { COPIES, .kind = BLOOM_KIND_SLOTS, .flags = BLOOM_SPEC_F_SEED } };
FIXTURE_VARIANT_ADD(copies, growing) { { 1, BLOOM_MIN_RATE, .kind = BLOOM_KIND_GROWING } };

FIXTURE_SETUP(copies) {}
FIXTURE_TEARDOWN(copies) {}

/* How often one CPU overtook the other within a run. That is when both write the same key. */
static int count_overtakes(void)
{
	int overtakes = 0;

	for (int i = 0; i < COPIES; i++)
		overtakes += i % RUN && was_present[0][i] != was_present[0][i - 1];
	return overtakes;
}

/* With two hashes, a naive test-and-add goes wrong in about one overtake of thirty. */
#define OVERTAKES	200

/* On a busy host, emulated CPUs mostly take turns, so that one race may have few overtakes. */
TEST_F(copies, are_new_exactly_once)
{
	__u64 deadline = now() + 10000 * MS;
	int overtakes = 0;

	do {
		expect_new_once(_metadata, variant->spec);
		overtakes += count_overtakes();
		close(filter);
	} while (overtakes < OVERTAKES && now() < deadline);
	TH_LOG("%d overtakes", overtakes);
}

TEST(new_exactly_once_across_rotations)
{
	struct bloom_spec spec = EXACT(COPIES, .window_ns = BLOOM_MAX_WINDOW_NS);
	__u64 began = now();

	/* Fit a few runs in each window, however slow the kernel. */
	expect_new_once(_metadata, spec);
	spec.window_ns = BLOOM_MIN_WINDOW_NS + (now() - began) / 50;
	expect_new_once(_metadata, spec);
	spec.flags |= BLOOM_SPEC_F_REFRESH;
	expect_new_once(_metadata, spec);
	EXPECT_GT(info_of(filter).rotations, 0);
}

TEST(new_exactly_once_across_ticks)
{
	struct bloom_spec spec = SLOTS(COPIES, .window_ns = BLOOM_MAX_WINDOW_NS);
	__u64 began = now();

	expect_new_once(_metadata, spec);
	spec.window_ns = MS + (now() - began) / 50;
	expect_new_once(_metadata, spec);
	spec.flags |= BLOOM_SPEC_F_REFRESH;
	expect_new_once(_metadata, spec);
	EXPECT_EQ(0, info_of(filter).evictions);
}

static atomic_int misses, lookups;

#define OVERLAPS	3

/* Rounds of the first CPU during which the second got on with its own work. */
static int overlaps;

/* Whether to do another round: at least @rounds, and for a minute more if too few overlapped. */
static bool another_round(int round, int rounds)
{
	static __u64 deadline;
	static int before;

	overlaps += round && lookups != before;
	before = lookups;
	if (round < rounds)
		deadline = now() + 60000 * MS;
	return round < rounds || (overlaps < OVERLAPS && now() < deadline);
}

static atomic_int new_keys, removals;

static void add_and_remove(int cpu)
{
	for (int i = 0; cpu ? !finished : another_round(i, 300); i++, lookups += cpu) {
		new_keys += RUN - test_and_add(filter, 0, RUN);
		if (i % 2 == cpu)
			removals += forget(filter, 0, RUN);
	}
}

TEST(a_key_is_new_exactly_once_between_removals)
{
	filter = create(SLOTS(2 * RUN));
	race(add_and_remove, add_and_remove);
	removals += forget(filter, 0, RUN);
	TH_LOG("%d new, %d removed", new_keys, removals);
	EXPECT_LE(new_keys, removals);
	EXPECT_GT(new_keys, 100 * RUN);
	EXPECT_EQ(0, info_of(filter).estimated_keys);
	EXPECT_GE(overlaps, OVERLAPS);
}

#define CROWD	24

static int wrong_rounds;

/* From opposite ends, so that each CPU's keys arrive in the buckets that the other is reading. */
static void crowd_in(int cpu)
{
	__u64 keys[CROWD];
	struct bloom_batch batch = batch_of(keys, sizeof(*keys), CROWD, NULL);
	__u64 deadline = now() + 2000 * MS;

	for (int round = 0;; round++) {
		int first = round / 2 * CROWD;

		for (int i = 0; i < CROWD; i++)
			keys[i] = first + (cpu && round % 3 ? CROWD - 1 - i : i);
		meet(&arrivals, 2);
		if (finished)
			return;
		if (call(filter, BLOOM_IOC_TEST_AND_ADD, &batch))
			abort();
		new_keys += CROWD - batch.present;
		meet(&arrivals, 2);
		if (cpu)
			continue;
		wrong_rounds += new_keys != CROWD || forget(filter, first, CROWD) != CROWD ||
				test(filter, first, CROWD);
		new_keys = 0;
		/* Emulated CPUs on a busy host take a time chunk to meet, and get fewer rounds. */
		finished = round >= 100 && now() > deadline;
	}
}

TEST(after_each_removal_exactly_one_copy_is_new)
{
	for (int windowed = 0; windowed < 2; windowed++) {
		filter = create(DENSE_SLOTS(2 * CROWD, .window_ns = windowed * BLOOM_MAX_WINDOW_NS));
		race(crowd_in, crowd_in);
		EXPECT_EQ(0, wrong_rounds);
	}
}

static void keep_growing(int cpu)
{
	for (__u64 first = 0; !finished; first += 5 * RUN, lookups++)
		misses += add(filter, first, 5 * RUN) < 0 || test(filter, first, RUN) < 0;
}

static void keep_shrinking(int cpu)
{
	for (int i = 0; another_round(i, 30); i++)
		misses += clear(filter) || add(filter, 1ULL << 40, RUN) < 0 ||
			  test(filter, 1ULL << 40, RUN) != RUN;
}

TEST(a_filter_shrinks_while_it_grows)
{
	filter = create(GROWING(10));
	race(keep_shrinking, keep_growing);
	EXPECT_EQ(0, misses);
	EXPECT_GE(overlaps, OVERLAPS);
}

static atomic_bool was_new[RUN];
static int survivors;

static void keep_refreshing(int cpu)
{
	__u8 results[RUN];
	__u64 keys[RUN];
	struct bloom_batch batch = batch_of(keys, sizeof(*keys), RUN, results);

	for (int i = 0; i < RUN; i++)
		keys[i] = i;
	for (; !finished; lookups++) {
		if (call(filter, BLOOM_IOC_TEST_AND_ADD, &batch))
			abort();
		for (int i = 0; i < RUN; i++)
			if (!results[i])
				was_new[i] = true;
	}
}

/* In each place of the three generations, since the order of wiping matters. */
static void clear_in_turn(int cpu)
{
	struct bloom_info info = { sizeof(info), BLOOM_INFO_F_SAMPLE };

	for (int i = 0; another_round(i, 6); i++) {
		__u64 before = info_of(filter).rotations;
		int after;

		while (!call(filter, BLOOM_IOC_INFO, &info) &&
		       (info.rotations == before || info.rotations % 3 != i % 3))
			usleep(5000);
		usleep(30000);
		for (int key = 0; key < RUN; key++)
			was_new[key] = false;
		if (clear(filter))
			abort();
		for (after = lookups; lookups < after + 2;)
			usleep(1000);
		for (int key = 0; key < RUN; key++)
			survivors += !was_new[key];
	}
}

TEST(no_key_survives_a_clear)
{
	filter = create(SPEC(200000, BLOOM_MIN_RATE, .window_ns = 200 * MS,
			     .flags = BLOOM_SPEC_F_REFRESH));
	race(clear_in_turn, keep_refreshing);
	EXPECT_EQ(0, survivors);
	EXPECT_GE(overlaps, OVERLAPS);
}

/* One cache line, so that both threads write to the same few words. */
#define HANDOVER_BITS	512
#define HANDOVER_KEYS	16

static atomic_int offered = -1;

static void join_in(int cpu)
{
	while (!finished) {
		int fd = offered;

		if (fd < 0)
			continue;
		/* Without a pause, this thread would be in before the owner's first store. */
		usleep(500);
		add(fd, 1, HANDOVER_KEYS);
		lookups++;
		offered = -1;
	}
}

/* Its maker's plain stores must not undo the writes of a thread that has just come in. */
static void hand_over(int cpu)
{
	/* The owner repeats one key, so that it keeps storing but never fills the filter. */
	static const __u64 zeroes[8 * RUN];
	struct bloom_batch batch = batch_of(zeroes, sizeof(*zeroes), 8 * RUN, NULL);

	for (int i = 0; another_round(i, 300); i++) {
		int fd = create(SPEC(.bits = HANDOVER_BITS, .hashes = 8, .layout = 1 + i % 2));

		offered = fd;
		while (offered >= 0)
			if (call(fd, BLOOM_IOC_ADD, &batch))
				abort();
		misses += HANDOVER_KEYS - test(fd, 1, HANDOVER_KEYS);
		close(fd);
	}
}

TEST(a_second_thread_loses_no_key_to_the_sole_owner)
{
	race(hand_over, join_in);
	EXPECT_EQ(0, misses);
	EXPECT_GE(overlaps, OVERLAPS);
}

static __u8 long_key[BLOOM_MAX_KEY_BYTES];

static void add_common_keys(int fd)
{
	add(fd, 0, 500);
	one_key(fd, BLOOM_IOC_ADD, long_key, sizeof(long_key));
}

static void look_up(int cpu)
{
	for (; !finished; lookups++)
		misses += 501 - test(filter, 0, 500) -
			  one_key(filter, BLOOM_IOC_TEST, long_key, sizeof(long_key));
}

/* Each new list has another kind, size, layout, hash and seed, and the old one is cleared at once. */
static void replace(int cpu)
{
	for (int i = 0; another_round(i, 40); i++) {
		spare = create(i % 7 == 6 ? SLOTS(600) : i % 7 == 3 ? GROWING(9) :
			       SPEC(600 + i * 1000, .layout = 1 + i % 2, .hash = i / 2 % 3));
		add_common_keys(spare);
		if (swap(i & 4 ? filter : spare, i & 4 ? spare : filter) || clear(spare))
			abort();
		close(spare);
	}
}

TEST(a_swap_never_hides_a_common_key)
{
	filter = create(SPEC(600));
	add_common_keys(filter);
	race(replace, look_up);
	EXPECT_EQ(0, misses);
	EXPECT_GE(overlaps, OVERLAPS);
}

static void pair_up(int cpu)
{
	for (int i = 0; i < 30; i++)
		if (with_other(cpu ? filter : spare, i % 5 ? BLOOM_IOC_MERGE : BLOOM_IOC_SWAP,
			       cpu ? spare : filter))
			abort();
}

TEST(opposite_merges_and_swaps_do_not_deadlock)
{
	filter = create(EXACT(1000));
	spare = create(EXACT(1000));
	add(filter, 0, 100);
	add(spare, 100, 100);
	race(pair_up, pair_up);
	EXPECT_EQ(200, test(filter, 0, 1000));
	EXPECT_EQ(200, test(spare, 0, 1000));
}

static atomic_uint added;

static void keep_adding(int cpu)
{
	for (; !finished; lookups++) {
		add(filter, added, RUN);
		added += RUN;
	}
}

static void keep_saving(int cpu)
{
	__u64 bytes = info_of(filter).bytes;
	void *bits = malloc(bytes);

	for (int i = 0; another_round(i, 10); i++) {
		unsigned int before = added, recent = before < 2000 ? before : 2000;

		spare = create(info_of(filter).spec);
		if (transfer(filter, BLOOM_IOC_EXPORT, 0, 0, bytes, bits) ||
		    transfer(spare, BLOOM_IOC_IMPORT, 0, 0, bytes, bits))
			abort();
		misses += recent - test(spare, before - recent, recent);
		close(spare);
	}
}

TEST(an_export_holds_every_earlier_key)
{
	filter = create(SPEC(500000));
	race(keep_saving, keep_adding);
	EXPECT_EQ(0, misses);
	EXPECT_GE(overlaps, OVERLAPS);
}

#define TRAFFIC_KEYS	(2 * RUN)
#define SAVES		12

static int timely_saves;

/* To the window that is being saved, and once to each that is being loaded. */
static void keep_windows_busy(int cpu)
{
	for (; !finished; lookups++) {
		int fd = offered;

		add(filter, 0, TRAFFIC_KEYS);
		if (fd < 0)
			continue;
		add(fd, 0, TRAFFIC_KEYS);
		offered = -1;
	}
}

static void keep_reloading(int cpu)
{
	struct bloom_spec spec = info_of(filter).spec;

	for (int i = 0; another_round(i, SAVES); i++) {
		__u64 first = TRAFFIC_KEYS + i * RUN, began = now();
		struct saved saved;
		int found;

		add(filter, first, RUN);
		usleep(spec.window_ns / 2000);
		saved = save_whole(filter);
		spare = create(spec);
		if (transfer_part(spare, BLOOM_IOC_IMPORT, saved, 0, CLOCK_BYTES))
			abort();
		offered = spare;
		if (transfer_part(spare, BLOOM_IOC_IMPORT, saved, CLOCK_BYTES, saved.bytes) ||
		    (spec.kind == BLOOM_KIND_SLOTS && merge(spare, filter)))
			abort();
		while (offered >= 0)
			usleep(100);
		found = test(spare, first, RUN) + test(spare, 0, TRAFFIC_KEYS);
		if (now() - began < spec.window_ns) {
			misses += RUN + TRAFFIC_KEYS - found;
			timely_saves++;
		}
		free(saved.words);
		close(spare);
	}
}

TEST(a_busy_window_is_saved_and_loaded_with_every_live_key)
{
	for (int kind = BLOOM_KIND_BITS; kind <= BLOOM_KIND_SLOTS; kind++) {
		timely_saves = 0;
		/* A slow machine gets longer windows, until most rounds fit in one. */
		for (__u64 window = 20 * MS; timely_saves < SAVES; window *= 2) {
			filter = create(EXACT(20 * RUN, .window_ns = window, .kind = kind));
			race(keep_reloading, keep_windows_busy);
			ASSERT_EQ(0, misses);
			ASSERT_TRUE(kind == BLOOM_KIND_SLOTS || EVENTUALLY(info_of(filter).rotations));
			close(filter);
		}
	}
	EXPECT_GE(overlaps, OVERLAPS);
}

static atomic_int surprises;

static void expect_either(int result, int error)
{
	surprises += result < 0 && result != error;
}

/* The descriptor is closed and replaced under these calls. */
static void use(int cpu)
{
	for (; !finished; lookups++) {
		int fd = open_named("churn");

		expect_either(fd, -ENOENT);
		expect_either(test_and_add(filter, lookups * 300, 300), 0);
		expect_either(clear(filter), 0);
		if (fd >= 0)
			expect_either(add(fd, 0, 300), 0);
		close(fd);
	}
}

static void churn(int cpu)
{
	for (int i = 0; another_round(i, 200); i++) {
		int fd = create_named("churn", i % 3 == 2 ? SLOTS(100, .window_ns = MS) :
				      SPEC(100, .window_ns = i % 3 * BLOOM_MIN_WINDOW_NS));

		expect_either(fd, 0);
		dup2(fd, filter);
		expect_either(clear(fd), 0);
		close(fd);
		expect_either(destroy("churn"), 0);
	}
}

TEST(add_clear_close_and_destroy)
{
	private_names();
	filter = create(SPEC(1));
	race(churn, use);
	EXPECT_EQ(0, surprises);
	EXPECT_GE(overlaps, OVERLAPS);
	close(filter);
	EXPECT_TRUE(EVENTUALLY(!used_bytes()));
}

TEST_HARNESS_MAIN
