/* SPDX-License-Identifier: GPL-2.0 */
/* A slice of hashes in one bit array. */
#ifndef BLOOM_CORE_BATCH_H
#define BLOOM_CORE_BATCH_H

#include "array.h"
#include "slice.h"

/* Whether the vector registers would gain more than it costs to borrow them. */
bool bloom_vector_pays(const struct bloom_geometry *geometry, const struct bloom_slice *slice);

/* Test or add all of the slice, with the outcome of doing so one by one. */
void bloom_array_batch(const struct bloom_geometry *geometry, atomic64_t *words,
		       struct bloom_slice *slice);

#endif
