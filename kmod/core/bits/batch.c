// SPDX-License-Identifier: GPL-2.0
/* A chunk of hashes in one bit array: each is prefetched well before it is probed. */
#include "core/base/env.h"
#include "batch.h"

/* Above this length, hashing takes so long that faster probing gains nothing. */
#define VECTOR_KEY_BYTES	256

struct array {
	const struct bloom_geometry *geometry;
	atomic64_t *words;
	struct bloom_claimant *claimant;
	bool sole;
};

static bool vectors_pay(const struct bloom_geometry *geometry, const struct bloom_chunk *chunk)
{
	if (chunk->count < BLOOM_GROUP)
		return false;
	return bloom_vector_hashes(chunk) ||
	       (bloom_is_blocked(geometry) &&
		chunk->end - chunk->data <= VECTOR_KEY_BYTES * chunk->count);
}

/* They are a little slower with one line a key, and where memory is the limit. */
static bool wide_vectors_pay(const struct bloom_geometry *geometry)
{
	return geometry->visits > 1 && geometry->lines <= 16 * BLOOM_CACHED_LINES;
}

void bloom_borrow_vectors(const struct bloom_geometry *geometry, struct bloom_chunk *chunk)
{
	chunk->vector = vectors_pay(geometry, chunk) ? bloom_env_vector_begin() : NULL;
}

void bloom_return_vectors(struct bloom_chunk *chunk)
{
	if (chunk->vector)
		bloom_env_vector_end();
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
	if (array->claimant)
		return bloom_array_test_fast(array->geometry, array->words, hash) ||
		       bloom_claim(array->claimant, hash);
	return bloom_array_apply(array->geometry, array->words, op, hash);
}

void bloom_array_batch(const struct bloom_geometry *geometry, atomic64_t *words,
		       struct bloom_claimant *claimant, struct bloom_chunk *chunk)
{
	const struct array array = { geometry, words, claimant, chunk->sole };

	if (IS_ENABLED(CONFIG_X86_64) && chunk->vector && bloom_is_blocked(geometry)) {
		if (wide_vectors_pay(geometry) && bloom_uses_avx512(chunk->vector))
			bloom_avx512_probe(geometry, words, claimant, chunk);
		else
			bloom_avx2_probe(geometry, words, claimant, chunk);
	}
	bloom_pipeline_keys(chunk, &array, prefetch_one, apply_one);
}
