// SPDX-License-Identifier: GPL-2.0
/* Slots, with the test bringing the time. All seeds are fixed. */
#include <errno.h>
#include <kselftest_harness.h>
#include <pthread.h>
#include <time.h>

#include "../cpus.h"
#include "../random.h"
#include "churn.h"

/* Emulators take fewer, and then notice only a rate that is far out. */
#ifndef PROBES
#define PROBES	40000000
#endif

static int number(struct bloom_contents *filter, enum bloom_op op, u64 key)
{
	return native_apply(filter, op, &key, sizeof(key));
}

TEST(a_key_lives_its_window_and_at_most_an_eighth_more)
{
	static const u64 windows[] = { WINDOW_NS, 1234567, BLOOM_SLOTS_MAX_WINDOW_NS };
	u64 random = 1;

	for (u32 i = 0; i < ARRAY_SIZE(windows); i++) {
		struct bloom_contents *filter = slots_for(10, windows[i], 0);
		u64 window = windows[i], now = 0;

		for (u64 key = 0; key < 200; key++) {
			/* Sometimes after an idle spell that is longer than the ticks go round. */
			now += random_next(&random) % (key % 50 ? window : 40 * window);
			native_advance(filter, now);
			ASSERT_EQ(0, number(filter, BLOOM_OP_TEST_AND_ADD, key));
			native_advance(filter, now + window);
			ASSERT_EQ(1, number(filter, BLOOM_OP_TEST_AND_ADD, key));
			/* A tick is rounded up to 8 ns. */
			native_advance(filter, now += window + window / 8 + 9 * 8);
			for (u64 old = 0; old <= key; old++)
				ASSERT_EQ(0, number(filter, BLOOM_OP_TEST, old));
		}
		bloom_contents_put(filter);
	}
}

static bool survives(u32 flags, enum bloom_op op)
{
	struct bloom_contents *filter = slots_for(10, WINDOW_NS, flags);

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

TEST(the_clock_waits_for_a_late_sweep_and_cuts_no_life_short)
{
	struct bloom_contents *filter = slots_for(10, WINDOW_NS, 0);
	struct bloom_clock *clock = &slots_of(filter)->clock;
	const u64 tick = WINDOW_NS / 8;

	number(filter, BLOOM_OP_ADD, 1);
	for (u64 ticks = 9; ticks <= 200; ticks++) {
		bloom_clock_advance(clock, ticks * tick);
		ASSERT_EQ(0, number(filter, BLOOM_OP_TEST, 1));
	}
	ASSERT_EQ(200 - 54, clock->ticks_waited.counter);
	number(filter, BLOOM_OP_ADD, 2);
	for (u64 ticks = 201; ticks <= 208; ticks++) {
		native_advance(filter, ticks * tick);
		ASSERT_EQ(1, number(filter, BLOOM_OP_TEST, 2));
	}
	native_advance(filter, 210 * tick);
	ASSERT_EQ(0, number(filter, BLOOM_OP_TEST, 2));
}

TEST(a_full_table_says_so_or_gives_up_its_oldest)
{
	struct bloom_spec spec = { 1, .bits = 512, .kind = BLOOM_KIND_SLOTS };
	struct bloom_contents *ageless = native_create(spec, 1), *windowed;

	spec.window_ns = WINDOW_NS;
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

TEST_F_TIMEOUT(load, the_rate_holds_at_a_hundred_times_capacity, 300)
{
	struct bloom_contents *filter = slots_for(1000, WINDOW_NS, 0);
	struct key_source source = key_source(filter, COUNTERS);
	double expected = PROBES * 2.4e-7;
	u64 got;

	apply_next(filter, &source, BLOOM_OP_ADD, 100000);
	ASSERT_EQ(100000 - filter->spec.bits / 32, native_info(filter).evictions);
	got = apply_next(filter, &source, BLOOM_OP_TEST, PROBES);
	TH_LOG("measured %.3g", (double)got / PROBES);
	ASSERT_LE(got, (u64)expected + chance_allows(expected));
}

TEST_F_TIMEOUT(load, a_removal_takes_another_key_only_at_the_rate, 300)
{
	double expected = PROBES * 2.4e-7;
	u64 lost = keys_lost_to_removals(PROBES);

	TH_LOG("measured %.3g", (double)lost / PROBES);
	ASSERT_LE(lost, (u64)expected + chance_allows(expected));
}

TEST(bits_a_key)
{
	ASSERT_LE(slots_for(200000, WINDOW_NS, 0)->spec.bits, 66 * 200000);
	ASSERT_LE(slots_for(200000, 0, 0)->spec.bits, 60 * 200000);
}

static int import_all(struct bloom_contents *to, const struct bloom_contents *from, bool in_place)
{
	int err = 0;

	for (size_t i = 0; i < from->plan.words && !err; i++)
		err = bloom_slots_import(slots_of(to), i, from->words[i].counter, in_place);
	return err;
}

TEST(tables_merge_up_to_their_capacity)
{
	struct bloom_contents *ours = slots_for(100000, 0, 0), *theirs = slots_for(100000, 0, 0);

	for (u64 key = 0; key < 60000; key++) {
		number(ours, BLOOM_OP_ADD, key);
		number(theirs, BLOOM_OP_ADD, key + 40000);
	}
	ASSERT_EQ(0, import_all(ours, theirs, false));
	for (u64 key = 0; key < 110000; key++)
		ASSERT_EQ(key < 100000, number(ours, BLOOM_OP_REMOVE, key));
	ASSERT_EQ(NULL, memchr_inv(ours->words, 0, ours->spec.bits / 8));
}

TEST(even_a_full_table_loads_whole)
{
	struct bloom_contents *full = slots_for(1000, 0, 0), *copy = slots_for(1000, 0, 0);

	for (u64 key = 0; key < 20000; key++)
		number(full, BLOOM_OP_ADD, key);
	ASSERT_EQ(0, import_all(copy, full, true));
	ASSERT_EQ(0, memcmp(copy->words, full->words, full->spec.bits / 8));
	full->words[0].counter ^= 1;
	ASSERT_EQ(-ENOSPC, import_all(copy, full, true));
}

static struct {
	struct bloom_contents *filter;
	unsigned int arrivals;
	bool finished;
	int present[2];
} race;

#define NEIGHBOUR ~0ULL

static void offer_copy(int side, u64 key, u64 *random)
{
	meet(&race.arrivals, 2);
	for (u32 pause = random_below(random, 300); pause; pause--)
		barrier();
	if (side)
		number(race.filter, BLOOM_OP_REMOVE, NEIGHBOUR);
	race.present[side] = number(race.filter, BLOOM_OP_TEST_AND_ADD, key);
	meet(&race.arrivals, 2);
}

static void *second_side(void *unused)
{
	u64 random = 2;

	pin_to_cpu(1);
	for (u64 key = 0; meet(&race.arrivals, 2), !race.finished; key++) {
		/* With the line in our cache, we can fit between the other's read and its write. */
		number(race.filter, BLOOM_OP_ADD, NEIGHBOUR);
		offer_copy(1, key, &random);
	}
	return NULL;
}

/* The worst case, on real CPUs: a neighbour goes during every race. */
TEST_F_TIMEOUT(load, copies_are_new_at_most_once_while_neighbours_go, 300)
{
	u64 news[3] = {}, wins[2] = {}, random = 1, key = 0;
	time_t end = time(NULL) + 20;
	pthread_t other;

	race.filter = native_create((struct bloom_spec){ 1, .bits = 512, .kind = BLOOM_KIND_SLOTS }, 1);
	pin_to_cpu(0);
	ASSERT_EQ(0, pthread_create(&other, NULL, second_side, NULL));
	for (; race.finished = key == PROBES / 20 || time(NULL) > end, meet(&race.arrivals, 2),
	     !race.finished; key++) {
		offer_copy(0, key, &random);
		news[!race.present[0] + !race.present[1]]++;
		wins[race.present[0]]++;
		ASSERT_EQ(1, number(race.filter, BLOOM_OP_REMOVE, key));
		ASSERT_EQ(0, number(race.filter, BLOOM_OP_TEST, key));
	}
	pthread_join(other, NULL);
	TH_LOG("%llu races: new twice %llu, seen by both %llu", key, news[2], news[0]);
	EXPECT_EQ(0, news[2]);
	EXPECT_TRUE(wins[0] && wins[1]);
}

TEST_HARNESS_MAIN
