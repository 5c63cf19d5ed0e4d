/* SPDX-License-Identifier: GPL-2.0 */
/* Two copies of each key race into slots on real CPUs, while neighbours come and go. */
#ifndef BLOOM_NATIVE_RACE_H
#define BLOOM_NATIVE_RACE_H

#include <pthread.h>

#include "selftests/cpus.h"
#include "selftests/random.h"
#include "filter.h"

/* On a busy machine the two threads seldom run at once, so a race has a time limit too. */
#define ROUNDS_PER_TIME_CHECK	1024

struct race {
	struct bloom_storage *filter;
	u64 rounds;
	time_t end;
	unsigned int arrivals;
	bool present[2][2];	/* by round and side, so that one meeting a round will do */
	u64 never_new, new_twice, not_one_slot, wins[2];
};

static inline int race_apply(struct race *race, enum bloom_op op, u64 key)
{
	return native_apply_hash(race->filter, op, scramble(key));
}

static inline void offer_copy(struct race *race, int side, u64 round, u64 *random)
{
	for (u32 pause = random_below(random, 300); pause; pause--)
		barrier();
	/* With the lines in our cache, we can fit between the other's read and its write. */
	if (side)
		race_apply(race, round & 1 ? BLOOM_OP_REMOVE : BLOOM_OP_ADD, ~(round / 2));
	race->present[round & 1][side] = race_apply(race, BLOOM_OP_TEST_AND_ADD, round);
}

static inline void judge_round(struct race *race, u64 round)
{
	const bool *present = race->present[round & 1];

	race->never_new += present[0] && present[1];
	race->new_twice += !present[0] && !present[1];
	race->wins[present[0]]++;
	race->not_one_slot += !race_apply(race, BLOOM_OP_REMOVE, round) ||
			      race_apply(race, BLOOM_OP_TEST, round);
}

static inline void *run_second_side(void *shared)
{
	struct race *race = shared;
	u64 random = 2;

	pin_to_cpu(1);
	for (u64 round = 0; round < READ_ONCE(race->rounds); round++) {
		offer_copy(race, 1, round, &random);
		meet(&race->arrivals, 2);
	}
	return NULL;
}

/* The table has two buckets a side, so keys share both of them, or one, or none. */
static inline void expect_exactly_one_new(struct __test_metadata *_metadata, u64 window_ns,
					  u64 rounds, int seconds)
{
	struct bloom_spec spec = { 1, .bits = window_ns ? 2048 : 1024, .window_ns = window_ns,
				   .kind = BLOOM_KIND_SLOTS };
	struct race race = { native_create(spec, 1), rounds, time(NULL) + seconds };
	pthread_t other;
	u64 random = 1;

	pin_to_cpu(0);
	ASSERT_EQ(0, pthread_create(&other, NULL, run_second_side, &race));
	for (u64 round = 0; round < race.rounds; round++) {
		if (round % ROUNDS_PER_TIME_CHECK == 0 && time(NULL) > race.end)
			WRITE_ONCE(race.rounds, round + 1);
		offer_copy(&race, 0, round, &random);
		meet(&race.arrivals, 2);
		judge_round(&race, round);
	}
	pthread_join(other, NULL);
	TH_LOG("%llu rounds, won %llu to %llu", race.rounds, race.wins[0], race.wins[1]);
	EXPECT_EQ(0, race.never_new);
	EXPECT_EQ(0, race.new_twice);
	EXPECT_EQ(0, race.not_one_slot);
	EXPECT_TRUE(race.wins[0] && race.wins[1]);
	bloom_storage_put(race.filter);
}

#endif
