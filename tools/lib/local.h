/* SPDX-License-Identifier: GPL-2.0 */
/* The module's core as a filter in this process, for one thread. It needs shim.h. */
#ifndef BLOOM_LIB_LOCAL_H
#define BLOOM_LIB_LOCAL_H

#include "../../kmod/core/chain.h"
#include "../../kmod/core/hash.h"
#include "../../kmod/core/plan.h"
#include "../../kmod/core/slots.h"

struct local_filter {
	struct bloom_generations set;	/* bits with a window */
	struct bloom_chain chain;
	struct bloom_slots slots;
	bool sweeping;			/* the slots' sweeper is awake */
	atomic64_t *words;
	struct bloom_plan plan;
	struct bloom_spec spec;
	u64 overloads, evictions;
	struct bloom_hasher hasher;
};

/* Zeroed, and in huge pages if the machine gives them; or NULL. */
void *huge_alloc(size_t bytes);
void huge_free(void *memory, size_t bytes);

/* The seed is always the spec's. Returns 0, or a negative errno as the module would. */
int local_create(const struct bloom_spec *spec, struct local_filter **filter);
void local_free(struct local_filter *filter);

/* Slots with a window: bring the time, which starts at 0, and sweep if that is due. */
void local_advance(struct local_filter *filter, u64 now_ns);

/* Growing: make one more level ready. Returns 0, -ENOSPC or -ENOMEM. */
int local_grow(struct local_filter *filter);

/* Returns as bloom_apply() does, but grows when it has to. */
int local_apply(struct local_filter *filter, enum bloom_op op, u64 hash);

/* Do at once what the module's worker does after generations have rotated. */
void local_settle(struct local_filter *filter);

#endif
