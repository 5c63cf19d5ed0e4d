// SPDX-License-Identifier: GPL-2.0
/* The clock of slots with a window, which waits for their sweep. */
#include "clock.h"

/* A sweep leaves no slot that was stale when it began, so ages fit their bits for this long. */
#define TICKS_PER_SWEEP	(BLOOM_TICKS - 1 - BLOOM_TICKS_PER_WINDOW)

/* Sweeps come three windows apart, and may then be this late before the clock waits. */
#define SLACK_TICKS	(TICKS_PER_SWEEP - 3 * BLOOM_TICKS_PER_WINDOW)

static u32 tick_after(u32 tick, u32 ticks)
{
	return (tick - 1 + ticks) % BLOOM_TICKS + 1;
}

void bloom_clock_init(struct bloom_clock *clock, u64 window_ns, u64 now_ns)
{
	const u32 divisor = BLOOM_TICKS_PER_WINDOW * BLOOM_CLOCK_UNIT_NS;

	clock->tick_length = div_u64(window_ns + divisor - 1, divisor);
	atomic64_set(&clock->reading,
		     (now_ns / BLOOM_CLOCK_UNIT_NS + clock->tick_length) << BLOOM_TICK_BITS | 1);
	atomic_set(&clock->horizon, tick_after(1, TICKS_PER_SWEEP));
	atomic_set(&clock->sweeper, BLOOM_SWEEPER_ASLEEP);
	atomic64_set(&clock->ticks_waited, 0);
}

static u32 ticks_to_horizon(const struct bloom_clock *clock, u64 reading)
{
	/* Pairs with the release in bloom_clock_end_sweep(). */
	return bloom_ticks_between(bloom_tick_of(reading), atomic_read_acquire(&clock->horizon));
}

/* Ticks past the horizon are dropped. Making them up later would cut keys' lives short. */
void bloom_clock_catch_up(struct bloom_clock *clock, u64 now_ns)
{
	u64 now = now_ns / BLOOM_CLOCK_UNIT_NS, reading, next, ends, due, counted;

	do {
		reading = bloom_clock_read(clock);
		ends = reading >> BLOOM_TICK_BITS;
		if (now < ends)
			return;
		due = div64_u64(now - ends, clock->tick_length) + 1;
		ends += due * clock->tick_length;
		if (atomic_read(&clock->sweeper) == BLOOM_SWEEPER_ASLEEP)
			due = 0;
		counted = min_t(u64, due, ticks_to_horizon(clock, reading));
		next = ends << BLOOM_TICK_BITS | tick_after(bloom_tick_of(reading), counted);
	} while (atomic64_cmpxchg(&clock->reading, reading, next) != reading);

	/* Once every key has expired, further ticks make no difference. */
	if (counted < due && counted <= BLOOM_TICKS_PER_WINDOW)
		atomic64_add(due - counted, &clock->ticks_waited);
}

bool bloom_clock_sweep_is_late(const struct bloom_clock *clock)
{
	return atomic_read(&clock->sweeper) != BLOOM_SWEEPER_ASLEEP &&
	       ticks_to_horizon(clock, bloom_clock_read(clock)) <=
	       SLACK_TICKS - 2 * BLOOM_TICKS_PER_WINDOW;
}

u64 bloom_clock_ns_to_sweep(const struct bloom_clock *clock)
{
	u32 room = ticks_to_horizon(clock, bloom_clock_read(clock));

	if (room <= SLACK_TICKS)
		return 0;
	return (room - SLACK_TICKS) * clock->tick_length * BLOOM_CLOCK_UNIT_NS;
}

u32 bloom_clock_begin_sweep(struct bloom_clock *clock)
{
	u32 began = bloom_tick_of(bloom_clock_read(clock));

	/*
	 * Fully ordered, as is a writer's cmpxchg before bloom_clock_wake_sweeper():
	 * either this sweep sees its slot, or the writer sees this and leaves news.
	 * Likewise, a writer whose slot the sweep misses sees the clock at least at @began.
	 */
	atomic_xchg(&clock->sweeper, BLOOM_SWEEPER_NO_NEWS);
	return began;
}

bool bloom_clock_end_sweep(struct bloom_clock *clock, u32 began, bool slots_left)
{
	/* Pairs with the acquire in ticks_to_horizon(): the stale slots are gone first. */
	atomic_set_release(&clock->horizon, tick_after(began, TICKS_PER_SWEEP));
	return slots_left || atomic_cmpxchg(&clock->sweeper, BLOOM_SWEEPER_NO_NEWS,
					    BLOOM_SWEEPER_ASLEEP) != BLOOM_SWEEPER_NO_NEWS;
}
