/* SPDX-License-Identifier: GPL-2.0 */
/* The plain Bloom filter's ways in, for callers that avoid an indirect call. */
#ifndef BLOOM_BITS_BITS_H
#define BLOOM_BITS_BITS_H

#include "claims.h"

/* The storage must have claims. Returns whether the key was present. */
int bloom_bits_test_and_add(const struct bloom_storage *storage, u64 hash);

/* Apply a chunk, with whatever vector registers it has. */
void bloom_bits_batch(const struct bloom_storage *storage, struct bloom_chunk *chunk);

static __always_inline int bloom_bits_apply_hash(const struct bloom_storage *storage,
						 enum bloom_op op, u64 hash)
{
	if (bloom_op_adds(op) && storage->one_thread)
		return bloom_array_add_alone(&storage->plan.geometry, storage->words, hash);
	if (bloom_op_adds(op) && bloom_claims_for(storage->claims, op, false))
		return bloom_bits_test_and_add(storage, hash);
	return bloom_array_apply(&storage->plan.geometry, storage->words, op, hash);
}

#endif
