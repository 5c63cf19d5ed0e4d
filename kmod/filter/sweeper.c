// SPDX-License-Identifier: GPL-2.0
/*
 * What keeps the time for slots with a window, and sweeps them. A worker sweeps, a stretch
 * at a time. If the sweep is two windows late, callers take a stretch each, so that the clock
 * need not wait for it; they never wait themselves.
 */
#include <linux/ktime.h>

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

/* Preemption is off, so that the claim is short. */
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

void bloom_sweeper_read_time(struct bloom_sweeper *sweeper, u64 local_ns)
{
	struct bloom_clock *clock = &sweeper->slots->clock;
	/* Unlike ktime_get(), this never waits for a writer. */
	u64 now = ktime_get_mono_fast_ns(), step = local_clock() - local_ns, left;

	bloom_clock_advance(clock, now);
	if (unlikely(bloom_clock_sweep_is_late(clock))) {
		sweep_a_stretch(sweeper, false);
		return;
	}
	/*
	 * Stop short, as local_clock() moves in steps, and need not run at quite the same
	 * rate. If it took no step just now, it is too coarse to go by.
	 */
	left = bloom_tick_ends_ns(bloom_clock_read(clock)) - now;
	left -= left / 16;
	if (step && left > step)
		this_cpu_write(*sweeper->tick_lasts_until, local_ns + left - step);
}

/* Runs when the timer says that a sweep is due, and when the first key wakes the sweeper. */
static void tend(struct work_struct *work)
{
	struct bloom_sweeper *sweeper = container_of(work, struct bloom_sweeper, upkeep.work);
	struct bloom_clock *clock = &sweeper->slots->clock;
	enum progress progress;

	bloom_clock_advance(clock, ktime_get_mono_fast_ns());
	do {
		preempt_disable();
		progress = sweep_a_stretch(sweeper, true);
		preempt_enable();
		cond_resched();
	} while (progress == UNDER_WAY && !READ_ONCE(sweeper->upkeep.stopping));
	if (progress != ASLEEP)
		bloom_upkeep_set_timer(&sweeper->upkeep,
				       ktime_get() + bloom_clock_ns_to_sweep(clock));
}

static enum hrtimer_restart expire(struct hrtimer *timer)
{
	struct bloom_upkeep *upkeep = container_of(timer, struct bloom_upkeep, timer);

	if (!bloom_upkeep_is_stopping(upkeep))
		queue_work(upkeep->queue, &upkeep->work);
	return HRTIMER_NORESTART;
}

int bloom_sweeper_start(struct bloom_sweeper *sweeper, struct bloom_slots *slots)
{
	int err;

	sweeper->slots = slots;
	sweeper->tick_lasts_until = alloc_percpu_gfp(u64, GFP_KERNEL_ACCOUNT);
	if (!sweeper->tick_lasts_until)
		return -ENOMEM;
	err = bloom_upkeep_start(&sweeper->upkeep, BLOOM_SWEEPS, expire, tend);
	if (err)
		free_percpu(sweeper->tick_lasts_until);
	return err;
}

void bloom_sweeper_stop(struct bloom_sweeper *sweeper)
{
	bloom_upkeep_stop(&sweeper->upkeep);
	free_percpu(sweeper->tick_lasts_until);
}
