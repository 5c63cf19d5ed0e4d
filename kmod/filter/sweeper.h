/* SPDX-License-Identifier: GPL-2.0 */
/* What keeps the time for slots with a window, and sweeps them. */
#ifndef BLOOM_SWEEPER_H
#define BLOOM_SWEEPER_H

#include <linux/percpu.h>
#include <linux/sched/clock.h>

#include "../core/slots.h"
#include "upkeep.h"

/**
 * struct bloom_sweeper - one table's
 * @slots: the table
 * @tick_lasts_until: at least; by each CPU's local_clock()
 * @upkeep: its work is tend()
 * @claimed: somebody is sweeping a stretch, and owns the next four fields
 * @cursor: the next word to sweep; 0 between sweeps
 * @began: the tick at which this sweep did
 * @slots_left: it has passed a slot that is in use
 * @waited: the clock's ticks_waited at the end of the last sweep, and of the one before
 * @lag: the most that the clock has waited within a key's life, in nanoseconds
 */
struct bloom_sweeper {
	struct bloom_slots *slots;
	u64 __percpu *tick_lasts_until;
	struct bloom_upkeep upkeep ____cacheline_aligned;
	atomic_t claimed;
	size_t cursor;
	u32 began;
	bool slots_left;
	u64 waited[2];
	atomic64_t lag;
};

/* Free what holds it with kfree_rcu(). */
int bloom_sweeper_start(struct bloom_sweeper *sweeper, struct bloom_slots *slots);
void bloom_sweeper_stop(struct bloom_sweeper *sweeper);

void bloom_sweeper_read_time(struct bloom_sweeper *sweeper, u64 local_ns);

/*
 * Call this before using the slots. The exact time costs a third of a small packet, so it
 * is read only near the end of a tick. local_clock() is much cheaper, but can be compared
 * only with itself on the same CPU.
 */
static __always_inline void bloom_tell_time(struct bloom_sweeper *sweeper)
{
	u64 local_ns;

	preempt_disable();
	local_ns = local_clock();
	if (unlikely(local_ns >= this_cpu_read(*sweeper->tick_lasts_until)))
		bloom_sweeper_read_time(sweeper, local_ns);
	preempt_enable();
}

#endif
