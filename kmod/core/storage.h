/* SPDX-License-Identifier: GPL-2.0 */
/* A filter's storage: its definition, its seed and its keys. A swap exchanges two. */
#ifndef BLOOM_STORAGE_H
#define BLOOM_STORAGE_H

#include "core/bits/bits.h"
#include "definition.h"
#include "prefixes.h"

/*
 * Returns a storage with one reference, or an ERR_PTR(). If @env is NULL, this makes one.
 * Otherwise it takes @env over, and frees it on failure too.
 */
struct bloom_storage *bloom_storage_create_on(struct bloom_env *env,
					      const struct bloom_spec *spec, bool one_thread);

static inline struct bloom_storage *bloom_storage_create(const struct bloom_spec *spec,
							 bool one_thread)
{
	return bloom_storage_create_on(NULL, spec, one_thread);
}

/* This may sleep. */
void bloom_storage_put(struct bloom_storage *storage);

static inline bool bloom_storage_supports(const struct bloom_storage *storage, enum bloom_op op)
{
	return likely(op != BLOOM_OP_REMOVE) || storage->kind->can_remove;
}

/* Runs under rcu_read_lock(). Plain bits are inline, as a call would cost a tenth of a lookup. */
static __always_inline int bloom_storage_apply(const struct bloom_storage *storage,
					       enum bloom_op op, u64 hash)
{
	if (!bloom_storage_supports(storage, op))
		return -EOPNOTSUPP;
	if (likely(storage->kind == &bloom_bits_ops))
		return bloom_bits_apply_hash(storage, op, hash);
	return INDIRECT_CALL_2(storage->kind->apply, bloom_slots_apply_hash,
			       bloom_growing_apply_hash, storage, op, hash);
}

#endif
