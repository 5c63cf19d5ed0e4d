// SPDX-License-Identifier: GPL-2.0
/* A slice of hashes in one bit array: each is prefetched well before it is probed. */
#include "core/host.h"
#include "batch.h"
#include "vector.h"

/* For longer keys than this, hashing is so much of the time that probing does not show. */
#define VECTOR_KEY_BYTES	256

struct array {
	const struct bloom_geometry *geometry;
	atomic64_t *words;
	bool sole;
};

static bool vectors_pay(const struct bloom_geometry *geometry, const struct bloom_slice *slice)
{
	if (slice->count < BLOOM_GROUP)
		return false;
	return bloom_vector_hashes(slice) ||
	       (bloom_is_blocked(geometry) &&
		slice->end - slice->data <= VECTOR_KEY_BYTES * slice->count);
}

void bloom_borrow_vectors(const struct bloom_geometry *geometry, struct bloom_slice *slice)
{
	slice->vector = vectors_pay(geometry, slice) ? bloom_host_vector_begin() : NULL;
}

void bloom_return_vectors(struct bloom_slice *slice)
{
	if (slice->vector)
		bloom_host_vector_end();
}

static __always_inline void prefetch_one(const void *context, u64 hash)
{
	const struct array *array = context;

	bloom_array_prefetch(array->geometry, array->words, hash);
}

static __always_inline int apply_one(const void *context, enum bloom_op op, u64 hash)
{
	const struct array *array = context;

	if (array->sole && bloom_op_adds(op))
		return bloom_array_add_alone(array->geometry, array->words, hash);
	return bloom_array_apply(array->geometry, array->words, op, hash);
}

void bloom_array_batch(const struct bloom_geometry *geometry, atomic64_t *words,
		       struct bloom_slice *slice)
{
	const struct array array = { geometry, words, slice->sole };

	if (IS_ENABLED(CONFIG_X86_64) && slice->vector && bloom_is_blocked(geometry))
		bloom_avx2_probe(geometry, words, slice);
	bloom_pipeline_keys(slice, &array, prefetch_one, apply_one);
}
