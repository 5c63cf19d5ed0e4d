/* SPDX-License-Identifier: GPL-2.0 */
/* Two threads test-and-add in one filter of bits on real CPUs, and meet often so as to overlap. */
#ifndef BLOOM_NATIVE_WRITERS_H
#define BLOOM_NATIVE_WRITERS_H

#include <pthread.h>
#include <time.h>

#include "selftests/cpus.h"
#include "filter.h"

/* In a run, each thread offers this many keys between two meetings. */
#define RUN_KEYS		500
#define KEYS_PER_MEETING	(2 * RUN_KEYS)

/**
 * struct writers - a race; the caller sets the members up to @seconds
 * @spec: each round has a new filter of this definition, whose seed is the round's number
 * @copies: both threads offer the same keys; otherwise all keys are distinct
 * @keys_per_round: how many keys the two offer together
 * @rounds: how many rounds to run
 * @seconds: no round starts later than this
 * @keys: how many distinct keys were offered
 * @never_new: those that were new to neither thread
 * @new_twice: those that were new to both
 * @runs: how many runs there were
 * @overlaps: runs in which each thread began before the other ended
 */
struct writers {
	struct bloom_spec spec;
	bool copies;
	u64 keys_per_round, rounds;
	int seconds;
	u64 keys, never_new, new_twice, runs, overlaps;

	struct bloom_storage *filter;
	unsigned int arrivals;
	struct {
		u64 began, ended;
		u8 present[RUN_KEYS];
	} ____cacheline_aligned side[2];
};

static inline u64 monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * (u64)NSEC_PER_SEC + now.tv_nsec;
}

/* Every pairing of single keys, scalar batches and vector batches comes up in nine runs. */
static inline void offer_run(struct writers *writers, int side, u64 run)
{
	u32 way = (side ? run / 3 : run) % 3;
	u8 *present = writers->side[side].present;
	u64 keys[RUN_KEYS];
	struct bloom_chunk chunk = {
		.data = (u8 *)keys, .end = (u8 *)(keys + RUN_KEYS), .width = sizeof(*keys),
		.count = RUN_KEYS, .op = BLOOM_OP_TEST_AND_ADD, .results = present,
	};

	for (u32 i = 0; i < RUN_KEYS; i++)
		keys[i] = run * KEYS_PER_MEETING + 2 * i + (side && !writers->copies);
	meet(&writers->arrivals, 2);
	writers->side[side].began = monotonic_ns();
	if (way && !writers->spec.window_ns)
		native_chunk(writers->filter, chunk, way == 2);
	else
		for (u32 i = 0; i < RUN_KEYS; i++)
			present[i] = native_apply(writers->filter, chunk.op, &keys[i], sizeof(*keys));
	writers->side[side].ended = monotonic_ns();
	meet(&writers->arrivals, 2);
}

static inline void judge_run(struct writers *writers)
{
	const u8 *first = writers->side[0].present, *second = writers->side[1].present;

	for (u32 i = 0; i < RUN_KEYS; i++) {
		writers->never_new += writers->copies ? first[i] && second[i] : first[i] + second[i];
		writers->new_twice += writers->copies && !first[i] && !second[i];
	}
	writers->keys += writers->copies ? RUN_KEYS : KEYS_PER_MEETING;
	writers->runs++;
	writers->overlaps += writers->side[0].began < writers->side[1].ended &&
			     writers->side[1].began < writers->side[0].ended;
}

static inline void *run_second_writer(void *shared)
{
	struct writers *writers = shared;
	u64 run = 0;

	pin_to_cpu(1);
	while (meet(&writers->arrivals, 2), writers->filter) {
		for (u64 keys = 0; keys < writers->keys_per_round; keys += KEYS_PER_MEETING)
			offer_run(writers, 1, run++);
	}
	return NULL;
}

static inline void run_writers(struct writers *writers)
{
	u64 end = monotonic_ns() + writers->seconds * (u64)NSEC_PER_SEC;
	pthread_t other;

	if (pthread_create(&other, NULL, run_second_writer, writers))
		abort();
	pin_to_cpu(0);
	for (u64 round = 0; round < writers->rounds && monotonic_ns() < end; round++) {
		writers->filter = native_create(writers->spec, round);
		meet(&writers->arrivals, 2);
		for (u64 keys = 0; keys < writers->keys_per_round; keys += KEYS_PER_MEETING) {
			offer_run(writers, 0, writers->runs);
			judge_run(writers);
		}
		bloom_storage_put(writers->filter);
	}
	writers->filter = NULL;
	meet(&writers->arrivals, 2);
	pthread_join(other, NULL);
}

#endif
