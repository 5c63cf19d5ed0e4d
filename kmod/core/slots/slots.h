/* SPDX-License-Identifier: GPL-2.0 */
/* What the slots kind offers beyond &struct bloom_kind_ops. */
#ifndef BLOOM_SLOTS_SLOTS_H
#define BLOOM_SLOTS_SLOTS_H

#include "core/kind/kind.h"

static inline bool bloom_is_window_of_slots(const struct bloom_storage *storage)
{
	return storage->spec.kind == BLOOM_KIND_SLOTS && storage->spec.window_ns;
}

/*
 * In a window of slots, add the hash @first, or return -EEXIST if it is present. Then add @second,
 * and return whether that was present. @first will last as long as @second, which is not refreshed.
 */
int bloom_slots_add_pair(const struct bloom_storage *storage, u64 first, u64 second);

/* The ticks come round after 2^27 windows. This is at most a quarter of that, and under a day. */
static inline u64 bloom_sweep_interval_ns(const struct bloom_spec *spec)
{
	return min_t(u64, spec->window_ns, 2 * NSEC_PER_MSEC) << 25;
}

/*
 * Empty the expired slots of a window, which would seem live again once the ticks came round.
 * Other operations go on meanwhile, and the storage need not have started yet. May sleep.
 */
void bloom_slots_sweep(const struct bloom_storage *storage);

#endif
