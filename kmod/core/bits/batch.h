/* SPDX-License-Identifier: GPL-2.0 */
/* A chunk of hashes in one bit array. */
#ifndef BLOOM_CORE_BATCH_H
#define BLOOM_CORE_BATCH_H

#include "array.h"
#include "core/hash/chunk.h"

/* Set chunk->vector if the registers gain more than it costs to borrow them, and give them back. */
void bloom_borrow_vectors(const struct bloom_geometry *geometry, struct bloom_chunk *chunk);
void bloom_return_vectors(struct bloom_chunk *chunk);

/* Test or add all of the chunk, with the outcome of doing so one by one. */
void bloom_array_batch(const struct bloom_geometry *geometry, atomic64_t *words,
		       struct bloom_chunk *chunk);

#endif
