/* SPDX-License-Identifier: GPL-2.0 */
/* The core's storage in this process, as tests want them. */
#ifndef BLOOM_NATIVE_FILTER_H
#define BLOOM_NATIVE_FILTER_H

#include "kmod/core/bits/batch.h"
#include "kmod/core/bits/bits.h"
#include "kmod/core/growing/levels.h"
#include "kmod/core/slots/table.h"
#include "kmod/core/window/generations.h"
#include "tools/lib/env.h"

/* Its seed is made from @seed, and its clock stands at 0. Aborts on a bad spec. */
struct bloom_storage *native_create(struct bloom_spec spec, u64 seed);

/* Move the clock on to @ns, and do the work that the module's worker would have done. */
void native_advance(struct bloom_storage *filter, u64 ns);

/* As bloom_apply() in the module, less RCU and the counters; but a growing filter grows. */
int native_apply(struct bloom_storage *filter, enum bloom_op op, const void *key, size_t len);
int native_apply_hash(struct bloom_storage *filter, enum bloom_op op, u64 hash);

/* Run a chunk that has been cut, on bits that are plain or growing. Returns how many keys were present. */
u32 native_chunk(struct bloom_storage *filter, struct bloom_chunk chunk, bool vector);

/* What the kind says of itself. */
struct bloom_info native_info(struct bloom_storage *filter);

/* Each kind's state starts with its lock-free structure. */
#define levels_of(filter)	((struct bloom_levels *)(filter)->state)
#define generations_of(filter)	((struct bloom_generations *)(filter)->state)
#define slots_of(filter)	((struct bloom_slots *)(filter)->state)

#endif
