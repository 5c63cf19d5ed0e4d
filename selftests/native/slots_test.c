// SPDX-License-Identifier: GPL-2.0
/* Slots, with the test bringing the time. All seeds are fixed. */
#include <errno.h>
#include <kselftest_harness.h>

#include "kmod/core/slots/slots.h"
#include "churn.h"
#include "race.h"

/* Emulators take fewer. */
#ifndef PROBES
#define PROBES	40000000
#endif

#define TICK_NS		(WINDOW_NS / 8ULL)
#define TICKS_ROUND	(1ULL << 30)

static int number(struct bloom_storage *filter, enum bloom_op op, u64 key)
{
	return native_apply(filter, op, &key, sizeof(key));
}

TEST(a_key_lives_its_window_and_at_most_an_eighth_more)
{
	static const u64 windows[] = { BLOOM_SLOTS_MIN_WINDOW_NS, WINDOW_NS, 1234567,
				       BLOOM_SLOTS_MAX_WINDOW_NS };
	u64 random = 1;

	for (u32 i = 0; i < ARRAY_SIZE(windows); i++) {
		struct bloom_storage *filter = slots_for(10, windows[i], 0);
		u64 window = windows[i], now = 0;

		for (u64 key = 0; key < 200; key++) {
			now += random_next(&random) % (key % 50 ? window : 40 * window);
			native_advance(filter, now);
			ASSERT_EQ(0, number(filter, BLOOM_OP_TEST_AND_ADD, key));
			native_advance(filter, now + window);
			ASSERT_EQ(1, number(filter, BLOOM_OP_TEST_AND_ADD, key));
			/* A tick is rounded up to a nanosecond. */
			native_advance(filter, now += (window + 7) / 8 * 9);
			for (u64 old = 0; old <= key; old++)
				ASSERT_EQ(0, number(filter, BLOOM_OP_TEST, old));
		}
		bloom_storage_put(filter);
	}
}

static bool survives(u32 flags, enum bloom_op op)
{
	struct bloom_storage *filter = slots_for(10, WINDOW_NS, flags);

	number(filter, BLOOM_OP_ADD, 1);
	native_advance(filter, WINDOW_NS);
	if (number(filter, op, 1) != 1)
		abort();
	native_advance(filter, 2 * WINDOW_NS);
	return number(filter, BLOOM_OP_TEST, 1);
}

TEST(only_add_and_refresh_extend_a_life)
{
	ASSERT_FALSE(survives(0, BLOOM_OP_TEST));
	ASSERT_FALSE(survives(0, BLOOM_OP_TEST_AND_ADD));
	ASSERT_TRUE(survives(0, BLOOM_OP_ADD));
	ASSERT_FALSE(survives(BLOOM_SPEC_F_REFRESH, BLOOM_OP_TEST));
	ASSERT_TRUE(survives(BLOOM_SPEC_F_REFRESH, BLOOM_OP_TEST_AND_ADD));
	ASSERT_FALSE(survives(BLOOM_SPEC_F_REFRESH, BLOOM_OP_REMOVE));
}

static bool is_there_after(u64 ticks)
{
	struct bloom_storage *filter = slots_for(10, WINDOW_NS, 0);
	bool present;

	number(filter, BLOOM_OP_ADD, 1);
	native_advance(filter, ticks * TICK_NS);
	present = number(filter, BLOOM_OP_TEST_AND_ADD, 1);
	bloom_storage_put(filter);
	return present;
}

TEST(no_idle_spell_brings_a_key_back_until_the_ticks_come_round)
{
	for (u64 ticks = 0; ticks < 300; ticks++)
		ASSERT_EQ(ticks <= 8, is_there_after(ticks));
	for (u64 power = 256; power < TICKS_ROUND; power *= 2)
		for (u64 ticks = power - 10; ticks <= power + 10; ticks++)
			ASSERT_FALSE(is_there_after(ticks));
	/* A slot that nothing has overwritten or swept then looks live for ten ticks. */
	for (int off = -20; off <= 20; off++)
		ASSERT_EQ(off >= -1 && off <= 8, is_there_after(TICKS_ROUND + off));
}

/* The first sweep finds the keys in their last tick. The others come twice as late as asked. */
TEST(sweeps_spare_live_keys_and_no_key_comes_back)
{
	struct bloom_storage *filter = slots_for(1000, WINDOW_NS, 0);
	u64 interval = 2 * bloom_sweep_interval_ns(&filter->spec), key;

	for (key = 0; key < 1000; key++)
		number(filter, BLOOM_OP_ADD, key);
	native_advance(filter, 8 * TICK_NS);
	bloom_slots_sweep(filter);
	ASSERT_EQ(1000, native_info(filter).estimated_keys);
	for (u64 time = interval; time < TICKS_ROUND * TICK_NS; time += interval) {
		native_advance(filter, time);
		bloom_slots_sweep(filter);
	}
	native_advance(filter, TICKS_ROUND * TICK_NS);
	for (key = 0; key < 1000; key++)
		ASSERT_EQ(0, number(filter, BLOOM_OP_TEST_AND_ADD, key));
	bloom_storage_put(filter);
}

/* Empty slots have the tick 0, and must not be taken for live ones when that comes round. */
TEST(lives_and_room_are_the_same_as_the_ticks_wrap)
{
	for (u64 first = TICKS_ROUND - 12; first < TICKS_ROUND + 12; first++) {
		struct bloom_storage *filter = slots_for(100, WINDOW_NS, 0);
		u64 at_start = filter->kind->read_clock(filter).number;

		for (u64 age = 0; age <= 9; age++) {
			native_advance(filter, (TICKS_ROUND - at_start + first + age) * TICK_NS);
			for (u64 key = 0; key < 100; key++)
				ASSERT_EQ(age && age <= 8, number(filter, BLOOM_OP_TEST_AND_ADD, key));
			ASSERT_EQ(100, native_info(filter).estimated_keys);
		}
		ASSERT_EQ(0, native_info(filter).evictions);
		bloom_storage_put(filter);
	}
}

TEST(a_full_table_says_so_or_gives_up_its_oldest)
{
	struct bloom_spec spec = { 1, .bits = 512, .kind = BLOOM_KIND_SLOTS };
	struct bloom_storage *ageless = native_create(spec, 1), *windowed;

	spec.window_ns = WINDOW_NS;
	spec.bits = 1024;
	windowed = native_create(spec, 1);
	for (u64 key = 0; key < 16; key++) {
		native_advance(windowed, key / 2 * WINDOW_NS / 8);
		ASSERT_EQ(0, number(windowed, BLOOM_OP_ADD, key) | number(ageless, BLOOM_OP_ADD, key));
	}
	ASSERT_EQ(-ENOSPC, number(ageless, BLOOM_OP_TEST_AND_ADD, 16));
	ASSERT_EQ(0, number(windowed, BLOOM_OP_ADD, 16) | number(windowed, BLOOM_OP_ADD, 17));
	ASSERT_EQ(2, native_info(windowed).evictions);
	for (u64 key = 0; key < 18; key++) {
		ASSERT_EQ(key < 16, number(ageless, BLOOM_OP_TEST, key));
		ASSERT_EQ(key >= 2, number(windowed, BLOOM_OP_TEST, key));
	}
	ASSERT_EQ(1, number(ageless, BLOOM_OP_REMOVE, 5));
	ASSERT_EQ(0, number(ageless, BLOOM_OP_TEST_AND_ADD, 16));
}

FIXTURE(load) {
};

FIXTURE_SETUP(load) {}
FIXTURE_TEARDOWN(load) {}

TEST_F_TIMEOUT(load, within_capacity_there_is_room, 300)
{
	for (u64 capacity = 10; capacity <= 100000; capacity *= 100) {
		ASSERT_EQ(0, misfits_in_churn(capacity, WINDOW_NS, PROBES / 20));
		ASSERT_EQ(0, misfits_in_churn(capacity, 0, PROBES / 20));
	}
}

TEST(overload_evicts_and_keeps_the_newest_keys_and_the_rate)
{
	struct bloom_storage *filter = slots_for(1000, WINDOW_NS, 0);
	struct key_source source = key_source(filter, COUNTERS), newest;

	ASSERT_EQ(0, apply_next(filter, &source, BLOOM_OP_TEST_AND_ADD, 100000));
	native_advance(filter, TICK_NS);
	newest = source;
	ASSERT_EQ(0, apply_next(filter, &source, BLOOM_OP_TEST_AND_ADD, 300));
	ASSERT_EQ(300, apply_next(filter, &newest, BLOOM_OP_TEST, 300));
	ASSERT_EQ(100300 - filter->spec.bits / 64, native_info(filter).evictions);
	ASSERT_LE(native_info(filter).estimated_fp_rate, BLOOM_RATE_ONE / 1000000000);
}

/* A random hash, of whose fingerprint only the 12 bits from @shift up vary. */
static u64 narrow_hash(u64 *random, u32 fingerprint_bits, u32 shift)
{
	u64 fixed = (BIT_ULL(fingerprint_bits) - 1) & ~(0xfffULL << shift);

	return random_next(random) | fixed;
}

/*
 * Errors at the real rate are too rare to count here. Fingerprints that are alike in all but
 * 12 bits make them commoner by a known factor, provided that each of those bits counts.
 */
TEST(errors_follow_the_model_in_every_part_of_the_fingerprint)
{
	const u64 keys = 10000, probes = 1000000;
	u64 random = 1;

	for (u32 round = 0; round < 6; round++) {
		u32 timed = round / 3, bits = timed ? 34 : 32, shift = round % 3 * (bits - 12) / 2;
		struct bloom_storage *filter = slots_for(2 * keys, timed * WINDOW_NS, 0);
		u64 left_buckets = filter->spec.bits / (timed ? 1024 : 512), got = 0;
		double expected = (double)probes * keys / left_buckets / 0x1p12, reported;

		for (u64 i = 0; i < keys; i++)
			native_apply_hash(filter, BLOOM_OP_ADD, narrow_hash(&random, bits, shift));
		for (u64 i = 0; i < probes; i++)
			got += native_apply_hash(filter, BLOOM_OP_TEST, narrow_hash(&random, bits, shift));
		reported = ldexp(native_info(filter).estimated_fp_rate, bits - 12) / BLOOM_RATE_ONE;
		ASSERT_LE((u64)fabs(got - expected), chance_allows(expected));
		ASSERT_TRUE(fabs(reported * probes - expected) < expected / 100);
		bloom_storage_put(filter);
	}
}

TEST(bits_a_key)
{
	ASSERT_LE(slots_for(200000, WINDOW_NS, 0)->spec.bits, 132 * 200000);
	ASSERT_LE(slots_for(20000, WINDOW_NS, 0)->spec.bits, 132 * 20000);
	ASSERT_LE(slots_for(200000, 0, 0)->spec.bits, 60 * 200000);
}

static ssize_t import_all(struct bloom_storage *to, struct bloom_storage *from)
{
	__le64 *words = calloc(from->plan.words, sizeof(*words));
	ssize_t count = from->kind->export(from, 0, words, from->plan.words);

	count = to->kind->import(to, 0, words, count);
	free(words);
	return count;
}

TEST(tables_merge_up_to_their_capacity)
{
	struct bloom_storage *ours = slots_for(100000, 0, 0), *theirs = slots_for(100000, 0, 0);

	for (u64 key = 0; key < 60000; key++) {
		number(ours, BLOOM_OP_ADD, key);
		number(theirs, BLOOM_OP_ADD, key + 40000);
	}
	ASSERT_EQ(0, ours->kind->merge(ours, theirs));
	for (u64 key = 0; key < 110000; key++)
		ASSERT_EQ(key < 100000, number(ours, BLOOM_OP_REMOVE, key));
	ASSERT_EQ(NULL, memchr_inv(ours->words, 0, ours->spec.bits / 8));
}

TEST(even_a_full_table_loads_whole)
{
	struct bloom_storage *full = slots_for(1000, 0, 0), *copy = slots_for(1000, 0, 0);

	for (u64 key = 0; key < 20000; key++)
		number(full, BLOOM_OP_ADD, key);
	ASSERT_EQ(full->plan.words, import_all(copy, full));
	ASSERT_EQ(0, memcmp(copy->words, full->words, full->spec.bits / 8));
	full->words[0].counter ^= htole64(1);
	ASSERT_EQ(-ENOSPC, import_all(copy, full));
}

/* When each table got the key, in tenths of a tick; 0 for never. */
#define TENTH_NS	(TICK_NS / 10)
#define TENTHS		120
#define OURS(key)	((key) / 30 * 4)
#define THEIRS(key)	((key) % 30 * 4)

/* The two tables' ticks are out of step by each amount in turn. */
TEST(in_a_merge_of_windows_each_key_keeps_its_younger_age)
{
	for (u64 lead = 0; lead < 30 * TENTH_NS; lead += 3 * TENTH_NS) {
		struct bloom_storage *ours = slots_for(1000, WINDOW_NS, 0);
		struct bloom_storage *theirs = slots_for(1000, WINDOW_NS, 0);
		u64 merged = TENTHS + lead / TENTH_NS % 7;

		for (u64 now = 1; now <= merged; now++) {
			native_advance(ours, now * TENTH_NS);
			native_advance(theirs, now * TENTH_NS + lead);
			for (u64 key = 0; key < 900; key++) {
				if (OURS(key) == now)
					number(ours, BLOOM_OP_ADD, key);
				if (THEIRS(key) == now)
					number(theirs, BLOOM_OP_ADD, key);
			}
		}
		ASSERT_EQ(0, ours->kind->merge(ours, theirs));
		for (u64 now = merged; now <= 2 * TENTHS; now++) {
			native_advance(ours, now * TENTH_NS);
			for (u64 key = 0; key < 900; key++) {
				u64 age = now - (OURS(key) > THEIRS(key) ? OURS(key) : THEIRS(key));

				/* Changing to our ticks may add one to the tick that any key can gain. */
				if (age <= 80 || age >= 100)
					ASSERT_EQ(age <= 80, number(ours, BLOOM_OP_TEST, key));
			}
		}
		bloom_storage_put(ours);
		bloom_storage_put(theirs);
	}
}

TEST_F_TIMEOUT(load, exactly_one_copy_is_new, 300)
{
	expect_exactly_one_new(_metadata, 0, PROBES / 20, 10);
}

TEST_F_TIMEOUT(load, exactly_one_copy_is_new_in_a_window, 300)
{
	expect_exactly_one_new(_metadata, WINDOW_NS, PROBES / 20, 10);
}

TEST_HARNESS_MAIN
