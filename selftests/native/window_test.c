// SPDX-License-Identifier: GPL-2.0
/* A window's generations, with the test bringing the time. */
#include <kselftest_harness.h>

#include "families.h"

#define CAPACITY	20000
#define RATE		1e-3

static u64 now;

static struct bloom_storage *create(u32 flags)
{
	struct bloom_spec spec = { CAPACITY, RATE * BLOOM_RATE_ONE, .window_ns = BLOOM_MIN_WINDOW_NS,
				   .flags = flags };

	now = 0;
	return native_create(spec, 1);
}

static int state(struct bloom_storage *filter)
{
	return atomic_read(&generations_of(filter)->state);
}

static void rotate(struct bloom_storage *filter)
{
	native_advance(filter, now += BLOOM_MIN_WINDOW_NS);
}

/* Whether a key is there two rotations after it was added, with @op in between. */
static bool survives(u32 flags, enum bloom_op op)
{
	struct bloom_storage *filter = create(flags);
	bool present;

	native_apply(filter, BLOOM_OP_ADD, "key", 3);
	rotate(filter);
	if (!native_apply(filter, op, "key", 3))
		abort();
	rotate(filter);
	present = native_apply(filter, BLOOM_OP_TEST, "key", 3);
	/* However its life was extended, it ends. */
	rotate(filter);
	if (native_apply(filter, BLOOM_OP_TEST, "key", 3))
		abort();
	bloom_storage_put(filter);
	return present;
}

TEST(only_add_and_refresh_extend_a_life)
{
	ASSERT_FALSE(survives(0, BLOOM_OP_TEST));
	ASSERT_FALSE(survives(0, BLOOM_OP_TEST_AND_ADD));
	ASSERT_TRUE(survives(0, BLOOM_OP_ADD));
	ASSERT_FALSE(survives(BLOOM_SPEC_F_REFRESH, BLOOM_OP_TEST));
	ASSERT_TRUE(survives(BLOOM_SPEC_F_REFRESH, BLOOM_OP_TEST_AND_ADD));
}

/* Rotations alone would not show a window that is too short or too long. */
TEST(a_key_lives_from_one_window_to_two_after_it_was_last_added)
{
	const u64 step = BLOOM_MIN_WINDOW_NS / 10;
	struct bloom_storage *filter = create(0);

	for (u64 key = 0; key < 100; key++) {
		native_advance(filter, key * step);
		ASSERT_EQ(0, native_apply(filter, BLOOM_OP_ADD, &key, sizeof(key)));
		for (u64 old = 0; old < key; old++) {
			/* Odd keys are added again when they are seven steps old. */
			u64 age = key - old - (old & 1 && key - old > 7 ? 7 : 0);
			enum bloom_op op = old & 1 && key - old == 7 ? BLOOM_OP_ADD : BLOOM_OP_TEST;

			if (age <= 10 || age >= 20)
				ASSERT_EQ(age <= 10, native_apply(filter, op, &old, sizeof(old)));
		}
	}
	bloom_storage_put(filter);
}

TEST(twenty_full_windows_keep_the_rate_and_lose_nothing)
{
	struct bloom_storage *filter = create(0);
	struct key_source fresh = key_source(filter, PORT_SWEEPS);
	struct key_source absent = key_source(filter, URLS);
	u64 false_positives = 0;

	for (int round = 0; round < 20; round++) {
		struct key_source again = fresh;
		int before = state(filter);

		apply_next(filter, &fresh, BLOOM_OP_ADD, CAPACITY);
		ASSERT_EQ(before, state(filter));
		false_positives += apply_next(filter, &absent, BLOOM_OP_TEST, 50000);
		rotate(filter);
		ASSERT_EQ(CAPACITY, apply_next(filter, &again, BLOOM_OP_TEST, CAPACITY));
	}
	TH_LOG("asked %g, measured %.3g", RATE, false_positives / 1e6);
	ASSERT_LE(false_positives, 1000 + chance_allows(1000));
	bloom_storage_put(filter);
}

/* The spare is wiped once a window, so it is often not ready. */
TEST(ten_times_the_capacity_fails_open)
{
	struct bloom_storage *filter = create(0);
	struct key_source fresh = key_source(filter, COUNTERS);
	double expected = 20 * 10 * CAPACITY * RATE;
	u64 dropped = 0;

	for (int round = 0; round < 20; round++) {
		dropped += apply_next(filter, &fresh, BLOOM_OP_TEST_AND_ADD, 10 * CAPACITY);
		ASSERT_EQ(BLOOM_SETTLING, BLOOM_PHASE(state(filter)));
		native_advance(filter, now);
	}
	TH_LOG("asked %g, measured %.3g", RATE, dropped / expected * RATE);
	ASSERT_LE(dropped, (u64)expected + chance_allows(expected));
	ASSERT_GT(native_info(filter).overloads, 20 * 8 * CAPACITY);
	bloom_storage_put(filter);
}

TEST_HARNESS_MAIN
