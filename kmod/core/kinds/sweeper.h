/* SPDX-License-Identifier: GPL-2.0 */
/* What keeps the time for slots with a window, and sweeps them. */
#ifndef BLOOM_SWEEPER_H
#define BLOOM_SWEEPER_H

#include "../host.h"
#include "../slots/slots.h"

/**
 * struct bloom_sweeper - one table's
 * @slots: the table
 * @host: the table's
 * @claimed: somebody is sweeping a stretch, and owns the next four fields
 * @cursor: the next word to sweep; 0 between sweeps
 * @began: the tick at which this sweep did
 * @slots_left: it has passed a slot that is in use
 * @waited: the clock's ticks_waited at the end of the last sweep, and of the one before
 * @lag: the most that the clock has waited within a key's life, in nanoseconds
 */
struct bloom_sweeper {
	struct bloom_slots *slots;
	struct bloom_host *host;
	atomic_t claimed;
	size_t cursor;
	u32 began;
	bool slots_left;
	u64 waited[2];
	atomic64_t lag;
};

/* Call this before using the slots. */
void bloom_tell_time(struct bloom_sweeper *sweeper);

/* The kind's tend(). */
u64 bloom_sweeper_tend(struct bloom_sweeper *sweeper);

#endif
