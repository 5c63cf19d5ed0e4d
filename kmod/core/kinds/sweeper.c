// SPDX-License-Identifier: GPL-2.0
/*
 * What keeps the time for slots with a window, and sweeps them. A worker sweeps, a stretch
 * at a time. If the sweep is two windows late, callers take a stretch each, so that the clock
 * need not wait for it; they never wait themselves.
 */
#include "sweeper.h"

/* About a microsecond's worth. */
#define STRETCH_WORDS	512

enum progress {
	UNDER_WAY,	/* or somebody else has the claim */
	NOT_DUE,
	ASLEEP,
};

/* A key's life takes in the waits for two sweeps at most. */
static void record_lag(struct bloom_sweeper *sweeper)
{
	const struct bloom_clock *clock = &sweeper->slots->clock;
	u64 waited = atomic64_read(&clock->ticks_waited);
	s64 lag = (waited - sweeper->waited[1]) * clock->tick_length * BLOOM_CLOCK_UNIT_NS;

	if (lag > atomic64_read(&sweeper->lag))
		atomic64_set(&sweeper->lag, lag);
	sweeper->waited[1] = sweeper->waited[0];
	sweeper->waited[0] = waited;
}

static enum progress sweep_claimed(struct bloom_sweeper *sweeper, bool is_worker)
{
	struct bloom_slots *slots = sweeper->slots;
	size_t words = 2 * (size_t)slots->buckets * BLOOM_BUCKET_WORDS;
	size_t stretch = min_t(size_t, words - sweeper->cursor, STRETCH_WORDS);

	if (!sweeper->cursor) {
		if (is_worker ? bloom_clock_ns_to_sweep(&slots->clock) :
				!bloom_clock_sweep_is_late(&slots->clock))
			return NOT_DUE;
		sweeper->began = bloom_clock_begin_sweep(&slots->clock);
		sweeper->slots_left = false;
	}
	sweeper->slots_left |= bloom_slots_sweep(slots, slots->words + sweeper->cursor, stretch);
	sweeper->cursor += stretch;
	if (sweeper->cursor < words)
		return UNDER_WAY;

	sweeper->cursor = 0;
	record_lag(sweeper);
	/* After a caller's sweep the worker is still to run, so it must not be marked asleep. */
	return bloom_clock_end_sweep(&slots->clock, sweeper->began,
				     sweeper->slots_left || !is_worker) ? NOT_DUE : ASLEEP;
}

static enum progress sweep_a_stretch(struct bloom_sweeper *sweeper, bool is_worker)
{
	enum progress progress;

	/* The xchg is fully ordered, and pairs with the release below. */
	if (atomic_read(&sweeper->claimed) || atomic_xchg(&sweeper->claimed, true))
		return UNDER_WAY;
	progress = sweep_claimed(sweeper, is_worker);
	/* Hands the sweep's fields on to the next xchg. */
	atomic_set_release(&sweeper->claimed, false);
	return progress;
}

void bloom_tell_time(struct bloom_sweeper *sweeper)
{
	bloom_clock_advance(&sweeper->slots->clock, bloom_host_now(sweeper->host));
	if (unlikely(bloom_clock_sweep_is_late(&sweeper->slots->clock)))
		sweep_a_stretch(sweeper, false);
}

u64 bloom_sweeper_tend(struct bloom_sweeper *sweeper)
{
	struct bloom_clock *clock = &sweeper->slots->clock;
	enum progress progress;

	bloom_clock_advance(clock, bloom_host_now(sweeper->host));
	do {
		progress = sweep_a_stretch(sweeper, true);
	} while (progress == UNDER_WAY && !bloom_host_interrupted());
	if (progress == ASLEEP)
		return 0;
	return bloom_host_now(sweeper->host) + bloom_clock_ns_to_sweep(clock);
}
