// SPDX-License-Identifier: GPL-2.0
/* A growing filter's error rate, memory and batches; and what prefixes cost in error rate. */
#include <kselftest_harness.h>
#include <math.h>
#include <pthread.h>

#include <linux/bloom_net.h>
#include "kmod/core/growing/level_sizing.h"
#include "selftests/random.h"
#include "model.h"

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 600

#define ABSENT	(1ULL << 40)
#ifndef PROBES
#define PROBES	4000000
#endif

static struct bloom_storage *growing(u64 capacity, double rate, enum bloom_hash hash)
{
	return native_create((struct bloom_spec){ capacity, rate * BLOOM_RATE_ONE,
						  .kind = BLOOM_KIND_GROWING, .hash = hash }, 1);
}

static u64 numbers(struct bloom_storage *filter, enum bloom_op op, u64 first, u64 count)
{
	u64 present = 0;

	for (u64 key = first; key < first + count; key++)
		present += native_apply(filter, op, &key, sizeof(key));
	return present;
}

static u64 bits_of(const struct bloom_storage *filter)
{
	u64 bits = 0;

	for (int i = 0; i < BLOOM_LEVELS_READY(atomic_read(&levels_of(filter)->state)); i++)
		bits += levels_of(filter)->level[i].geometry.bits;
	return bits;
}

/* At 21,845 times the first capacity the eighth level is just full, which is the worst case. */
TEST(the_rate_holds_and_no_key_is_lost)
{
	static const struct {
		u64 first;
		double rate;
		enum bloom_hash hash;
	} cases[] = { { 1, 0.5 }, { 10, 0.01, BLOOM_HASH_SIPHASH }, { 100, 1e-3, BLOOM_HASH_NH } };

	for (u32 i = 0; i < ARRAY_SIZE(cases); i++) {
		struct bloom_storage *filter = growing(cases[i].first, cases[i].rate, cases[i].hash);
		u64 keys = 21845 * cases[i].first;
		double lost = numbers(filter, BLOOM_OP_TEST_AND_ADD, 0, keys);
		double wrong = numbers(filter, BLOOM_OP_TEST, ABSENT, PROBES);

		TH_LOG("asked for %g: lost %.3g while growing, and errs %.3g", cases[i].rate,
		       lost / keys, wrong / PROBES);
		EXPECT_LE(lost / keys, cases[i].rate);
		EXPECT_LE(wrong / PROBES, cases[i].rate);
		EXPECT_GT(wrong / PROBES, cases[i].rate / 10);
		EXPECT_EQ(keys, numbers(filter, BLOOM_OP_TEST, 0, keys));
		bloom_storage_put(filter);
	}
}

TEST(it_grows_only_past_its_capacity_and_within_bounds)
{
	struct bloom_storage *filter = growing(1000, 1e-3, BLOOM_HASH_NH);
	u64 first_bits = bits_of(filter);

	numbers(filter, BLOOM_OP_ADD, 0, 1000);
	EXPECT_EQ(first_bits, bits_of(filter));
	numbers(filter, BLOOM_OP_ADD, 0, 1000000);
	EXPECT_LE(bits_of(filter), 3.5 * 1000000 * -log(1e-3) / M_LN2 / M_LN2);
	bloom_storage_put(filter);
}

TEST(the_levels_never_promise_more_than_was_asked)
{
	for (u64 rate = BLOOM_MIN_RATE; rate <= BLOOM_MAX_RATE; rate *= 22) {
		struct bloom_spec spec = { 1 + rate % 1000, rate, .kind = BLOOM_KIND_GROWING };
		struct bloom_level_totals totals = {};
		struct bloom_level level;
		u64 sum = 0, keys = 0;
		double modelled = 0;

		while (!bloom_plan_level(&spec, &totals, &level)) {
			bloom_count_level(&spec, &totals, &level);
			sum += bloom_level_rate(&level);
			modelled += blocked_rate(&level.geometry, level.capacity) * BLOOM_RATE_ONE;
			keys += level.capacity;
		}
		EXPECT_LE((u64)modelled, sum);
		EXPECT_LE(sum, rate);
		EXPECT_GT(keys, 50000000);
	}
}

/* The worst moment is when a level is made. For packets, that is a sixteenth of it ahead of need. */
TEST(a_default_filter_takes_at_most_17_bytes_a_key_from_2m_keys_up)
{
	struct bloom_spec spec = { 100000, BLOOM_DEFAULT_RATE, .kind = BLOOM_KIND_GROWING };
	struct bloom_level_totals totals = {};
	struct bloom_level level;

	while (!bloom_plan_level(&spec, &totals, &level)) {
		u64 keys = max(totals.capacity - totals.capacity / 16, 2000000ULL);

		bloom_count_level(&spec, &totals, &level);
		EXPECT_LE(totals.bits / 8, 17 * keys);
	}
	EXPECT_GT(totals.capacity, 1000000000);
}

/* The fourth level is just full: the first two are fourfold, and the others double the filter. */
TEST(the_rate_holds_after_doubling)
{
	struct bloom_storage *filter = growing(120000, 1e-3, BLOOM_HASH_NH);
	const u64 keys = 2400000;

	EXPECT_LE(numbers(filter, BLOOM_OP_TEST_AND_ADD, 0, keys), keys / 1000);
	EXPECT_EQ(keys, native_info(filter).capacity_now);
	EXPECT_EQ(keys, numbers(filter, BLOOM_OP_TEST, 0, keys));
	EXPECT_LE(numbers(filter, BLOOM_OP_TEST, ABSENT, PROBES), PROBES / 1000);
	bloom_storage_put(filter);
}

/* Packets may come at any time, so the room after a bulk load is what the worker would keep. */
TEST(whoever_fills_a_level_leaves_a_reserve)
{
	struct bloom_storage *filter = growing(100000, 1e-3, BLOOM_HASH_NH);

	numbers(filter, BLOOM_OP_ADD, 0, 30000);
	EXPECT_FALSE(filter->kind->lacks_reserve(filter));
	numbers(filter, BLOOM_OP_ADD, 30000, 10000);
	ASSERT_TRUE(filter->kind->lacks_reserve(filter));
	filter->kind->keep_reserve(filter);
	for (u64 key = 0; key < 200000; key++)
		ASSERT_GE(bloom_storage_apply(filter, BLOOM_OP_ADD, scramble(key)), 0);
	bloom_storage_put(filter);
}

TEST(batches_equal_single_keys)
{
	for (int mode = 0; mode < 12; mode++) {
		double rate = ((double[]){ 0.01, 1e-5, 1e-9 })[mode / 4];
		struct bloom_storage *one = growing(700, rate, BLOOM_HASH_NH);
		struct bloom_storage *many = growing(700, rate, BLOOM_HASH_NH);
		u64 keys[BLOOM_CHUNK_KEYS], random = mode;
		u8 results[BLOOM_CHUNK_KEYS];

		for (int round = 1; round < 600; round++) {
			struct bloom_chunk chunk = {
				.data = (u8 *)keys, .width = sizeof(*keys), .sole = mode & 1,
				.op = random_below(&random, 3), .results = results,
			};
			u32 count = 1 + random_below(&random, BLOOM_CHUNK_KEYS);

			for (u32 i = 0; i < count; i++)
				keys[i] = random_below(&random, round * 300);
			bloom_cut_chunk(&chunk, count);
			native_chunk(many, chunk, mode & 2);
			for (u32 i = 0; i < count; i++)
				ASSERT_EQ(native_apply(one, chunk.op, &keys[i], sizeof(*keys)), results[i]);
		}
		ASSERT_EQ(BLOOM_LEVELS_STATE(5, 5), atomic_read(&levels_of(many)->state));
		ASSERT_EQ(0, memcmp(levels_of(one)->keys, levels_of(many)->keys, sizeof(levels_of(one)->keys)));
		bloom_storage_put(one);
		bloom_storage_put(many);
	}
}

static bool stop;

static void *repeat_one_key(void *filter)
{
	static const u64 keys[BLOOM_CHUNK_KEYS];
	u8 results[BLOOM_CHUNK_KEYS];

	while (!READ_ONCE(stop)) {
		struct bloom_chunk chunk = { .data = (u8 *)keys, .width = sizeof(*keys), .sole = true,
					     .op = BLOOM_OP_ADD, .results = results };

		bloom_cut_chunk(&chunk, BLOOM_CHUNK_KEYS);
		native_chunk(filter, chunk, false);
	}
	return NULL;
}

/* A clear starts the count again. It must not end below zero, or the level would overfill. */
TEST(a_clear_during_a_batch_leaves_the_count_right)
{
	for (int round = 0; round < 20; round++) {
		struct bloom_storage *filter = growing(1000, 1e-3, BLOOM_HASH_NH);
		pthread_t thread;

		stop = false;
		pthread_create(&thread, NULL, repeat_one_key, filter);
		usleep(5000);
		atomic64_set(&levels_of(filter)->keys[0], 0);
		WRITE_ONCE(stop, true);
		pthread_join(thread, NULL);
		ASSERT_GE(atomic64_read(&levels_of(filter)->keys[0]), 0);
		ASSERT_EQ(0, levels_of(filter)->precharged.counter);
		bloom_storage_put(filter);
	}
}

/* Formats 2 and 3 are read through this sizing code, so it must give what release 0.2.0 did. */
TEST(the_levels_keep_their_released_geometry)
{
	u64 random = 1, digest = 0;

	for (int round = 0; round < 300; round++) {
		struct bloom_spec spec = { 1 + (random_next(&random) >> (36 + round % 27)) };
		struct bloom_level level;

		spec.fp_rate = BLOOM_MIN_RATE + (round % 3 ? random_next(&random) >> (6 + round % 31) : 0);
		spec.key.type = round % 2 ? BLOOM_KEY_NET : BLOOM_KEY_TEXT;
		for (u32 i = 0; !bloom_plan_fourfold(&spec, i, &level); i++)
			digest = scramble(digest + level.geometry.bits * 100 + bloom_hashes(&level.geometry));
	}
	ASSERT_EQ(0xb775a80604c28de6ULL, digest);
}

/* All that formats 2 and 3 say of the levels is their bits. */
TEST(a_filter_that_has_doubled_is_made_again_from_its_bits)
{
	u64 random = 1, digest = 0;

	for (int round = 0; round < 100; round++) {
		struct bloom_spec spec = { 1 + (random_next(&random) >> (40 + round % 23)) };
		struct bloom_level_totals totals = {};
		struct bloom_level level;

		spec.fp_rate = BLOOM_MIN_RATE + (round % 3 ? random_next(&random) >> (6 + round % 31) : 0);
		spec.key.type = round % 2 ? BLOOM_KEY_NET : BLOOM_KEY_TEXT;
		/* A filter from an earlier release may have grown fourfold for longer. */
		while (round % 5 == 0 && totals.capacity < 10000000 &&
		       !bloom_plan_fourfold(&spec, totals.count, &level))
			bloom_count_level(&spec, &totals, &level);
		while (!bloom_plan_level(&spec, &totals, &level)) {
			bloom_count_level(&spec, &totals, &level);
			spec.bits = totals.bits;
			ASSERT_EQ(totals.fourfold < totals.count ? totals.fourfold : 0,
				  bloom_given_fourfold(&spec));
			digest = scramble(digest + level.geometry.bits * 100 + bloom_hashes(&level.geometry));
		}
	}
	/* Such files exist, so these sizes must stay readable. */
	ASSERT_EQ(0xf6ee7f5409264180ULL, digest);
}

static struct bloom_storage *shrinking;
static int breaks_left;

static int import_second_level(struct bloom_storage *filter, u64 bits)
{
	struct bloom_level_table table;

	filter->kind->export_levels(filter, &table);
	table.level[1] = (struct bloom_level_spec){ 1, BLOOM_RATE_ONE / 1000, bits, 8 };
	return filter->kind->import_levels(filter, &table);
}

/* The linker sends the core's calls of bloom_env_interrupted() here. */
bool __wrap_bloom_env_interrupted(void);
bool __wrap_bloom_env_interrupted(void)
{
	if (shrinking && !--breaks_left &&
	    (shrinking->kind->clear(shrinking) || import_second_level(shrinking, 512)))
		abort();
	return false;
}

TEST(a_level_that_shrinks_while_it_is_described_is_not_overrun)
{
	struct bloom_storage *filter = growing(10, 0.01, 0);
	struct bloom_info info = { .spec = filter->spec };

	ASSERT_EQ(0, import_second_level(filter, 1ULL << 31));
	shrinking = filter;
	breaks_left = 2;
	ASSERT_EQ(0, filter->kind->describe(filter, &info));
	shrinking = NULL;
	EXPECT_LT(breaks_left, 0);
	EXPECT_EQ(0, info.estimated_fp_rate);
	bloom_storage_put(filter);
}

TEST(a_net_filter_errs_as_asked_after_sixteen_tries)
{
	for (u8 kind = BLOOM_KIND_BITS; kind <= BLOOM_KIND_GROWING; kind += 2) {
		struct bloom_spec spec = { 8000, BLOOM_RATE_ONE / 100, .kind = kind, .key.type = BLOOM_KEY_NET };
		struct bloom_storage *filter = native_create(spec, 1);
		u64 random = 1, wrong = 0, probes = PROBES / 16;
		struct bloom_net_key key;
		u8 address[16];

		for (int i = 0; i < (kind ? 5 : 1) * 8000; i++) {
			random_fill(&random, address, sizeof(address));
			key = bloom_prefix_of(address, 6);
			native_apply(filter, BLOOM_OP_ADD, &key, sizeof(key));
		}
		for (u64 i = 0; i < probes; i++) {
			bool present = false;

			random_fill(&random, address, sizeof(address));
			for (u8 bytes = 1; bytes <= 16; bytes++) {
				key = bloom_prefix_of(address, bytes);
				present |= native_apply(filter, BLOOM_OP_TEST, &key, sizeof(key));
			}
			wrong += present;
		}
		TH_LOG("%.3g", (double)wrong / probes);
		EXPECT_LE(wrong, probes / 100);
		EXPECT_GT(wrong, probes / 1000);
		bloom_storage_put(filter);
	}
}

TEST_HARNESS_MAIN
