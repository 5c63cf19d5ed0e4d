/* SPDX-License-Identifier: GPL-2.0 */
/* Making, using and freeing a filter's contents. */
#ifndef BLOOM_CORE_CONTENTS_H
#define BLOOM_CORE_CONTENTS_H

#include "definition.h"
#include "prefixes.h"

/*
 * Returns contents with one reference, or an ERR_PTR(). They get a new host, unless @host is
 * given, which is then theirs to free, after an error too.
 */
struct bloom_contents *bloom_contents_create_on(struct bloom_host *host,
						const struct bloom_spec *spec, bool one_thread);

static inline struct bloom_contents *bloom_contents_create(const struct bloom_spec *spec,
							   bool one_thread)
{
	return bloom_contents_create_on(NULL, spec, one_thread);
}

/* This may sleep. */
void bloom_contents_put(struct bloom_contents *contents);

static inline bool bloom_contents_take(const struct bloom_contents *contents, enum bloom_op op)
{
	return likely(op != BLOOM_OP_REMOVE) || contents->kind->can_remove;
}

/* Runs under rcu_read_lock(). Plain bits are inline, as a call would cost a tenth of a lookup. */
static __always_inline int bloom_contents_apply(const struct bloom_contents *contents,
						enum bloom_op op, u64 hash)
{
	if (!bloom_contents_take(contents, op))
		return -EOPNOTSUPP;
	if (likely(contents->kind == &bloom_bits_ops))
		return bloom_array_apply(&contents->plan.geometry, contents->words, op, hash);
	return INDIRECT_CALL_2(contents->kind->apply, bloom_slots_apply_hash,
			       bloom_growing_apply_hash, contents, op, hash);
}

#endif
