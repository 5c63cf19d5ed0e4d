/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The clock of slots with a window. It counts ticks of an eighth of the window,
 * from 1 to 63 and round again. No timer drives it: each caller brings the time, and
 * the first to bring a later tick moves it on. docs/design.md states the protocol.
 */
#ifndef BLOOM_CORE_CLOCK_H
#define BLOOM_CORE_CLOCK_H

#include "../base.h"

#define BLOOM_TICK_BITS		6
#define BLOOM_TICK_MASK		((1U << BLOOM_TICK_BITS) - 1)
/* There is no tick 0, so that the tick alone tells an empty slot. */
#define BLOOM_TICKS		BLOOM_TICK_MASK

/* A slot is live until it is more than this many ticks old. */
#define BLOOM_TICKS_PER_WINDOW	8

/* Times are kept in this unit, so that 58 bits last for 73 years. */
#define BLOOM_CLOCK_UNIT_NS	8

enum bloom_sweeper_state {
	BLOOM_SWEEPER_ASLEEP,	/* every slot is empty, and ticks are not counted */
	BLOOM_SWEEPER_NO_NEWS,	/* no slot was written since the last sweep began */
	BLOOM_SWEEPER_NEWS,
};

/**
 * struct bloom_clock - the time, as slots see it
 * @reading: the tick in the low bits, and above them the time at which it ends
 * @tick_length: in BLOOM_CLOCK_UNIT_NS
 * @horizon: the last tick that the sweeps so far allow. Any later, and a stale
 *	slot could look young again.
 * @sweeper: an &enum bloom_sweeper_state
 * @ticks_waited: those that passed uncounted, while the clock stood at @horizon
 */
struct bloom_clock {
	atomic64_t reading;
	u64 tick_length;
	atomic_t horizon;
	atomic_t sweeper;
	atomic64_t ticks_waited;
};

static __always_inline u32 bloom_tick_of(u64 reading)
{
	return reading & BLOOM_TICK_MASK;
}

static __always_inline u32 bloom_ticks_between(u32 earlier, u32 later)
{
	return later - earlier + (later < earlier ? BLOOM_TICKS : 0);
}

static __always_inline u64 bloom_tick_ends_ns(u64 reading)
{
	return (reading >> BLOOM_TICK_BITS) * BLOOM_CLOCK_UNIT_NS;
}

void bloom_clock_init(struct bloom_clock *clock, u64 window_ns, u64 now_ns);
void bloom_clock_catch_up(struct bloom_clock *clock, u64 now_ns);

/* Call this before using the slots. A time that is earlier than the last changes nothing. */
static __always_inline void bloom_clock_advance(struct bloom_clock *clock, u64 now_ns)
{
	if (unlikely(now_ns >= bloom_tick_ends_ns(atomic64_read(&clock->reading))))
		bloom_clock_catch_up(clock, now_ns);
}

static __always_inline u64 bloom_clock_read(const struct bloom_clock *clock)
{
	/* Pairs with the cmpxchg in bloom_clock_catch_up(): we see the sweep that allowed it. */
	return atomic64_read_acquire(&clock->reading);
}

/* Call this after writing a slot, with a full barrier between. True if a sweep must be set up. */
static __always_inline bool bloom_clock_wake_sweeper(struct bloom_clock *clock)
{
	return unlikely(atomic_read(&clock->sweeper) != BLOOM_SWEEPER_NEWS) &&
	       atomic_xchg(&clock->sweeper, BLOOM_SWEEPER_NEWS) == BLOOM_SWEEPER_ASLEEP;
}

/* Whether a sweep is two windows overdue, so that the clock will soon have to wait. */
bool bloom_clock_sweep_is_late(const struct bloom_clock *clock);

/* The rest is for one sweeper at a time. This is 0 if a sweep is due now. */
u64 bloom_clock_ns_to_sweep(const struct bloom_clock *clock);

/* Returns the tick, to pass to the end. In between, free every stale slot. */
u32 bloom_clock_begin_sweep(struct bloom_clock *clock);

/* Returns whether another sweep is needed. If not, the next write reports BLOOM_SLOT_WAKE. */
bool bloom_clock_end_sweep(struct bloom_clock *clock, u32 began, bool slots_left);

#endif
