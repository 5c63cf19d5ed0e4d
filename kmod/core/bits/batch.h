/* SPDX-License-Identifier: GPL-2.0 */
/* A slice of hashes in one bit array. */
#ifndef BLOOM_CORE_BATCH_H
#define BLOOM_CORE_BATCH_H

#include "array.h"
#include "core/hash/slice.h"

/* Set slice->vector if the registers gain more than it costs to borrow them, and give them back. */
void bloom_borrow_vectors(const struct bloom_geometry *geometry, struct bloom_slice *slice);
void bloom_return_vectors(struct bloom_slice *slice);

/* Test or add all of the slice, with the outcome of doing so one by one. */
void bloom_array_batch(const struct bloom_geometry *geometry, atomic64_t *words,
		       struct bloom_slice *slice);

#endif
