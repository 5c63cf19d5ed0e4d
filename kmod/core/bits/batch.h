/* SPDX-License-Identifier: GPL-2.0 */
/* A chunk of hashes in one bit array. */
#ifndef BLOOM_BITS_BATCH_H
#define BLOOM_BITS_BATCH_H

#include "core/kind/chunk.h"
#include "claims.h"

/* Borrow the vector registers and set chunk->vector, if that makes this chunk faster. */
void bloom_borrow_vectors(const struct bloom_geometry *geometry, struct bloom_chunk *chunk);
void bloom_return_vectors(struct bloom_chunk *chunk);

/*
 * Test or add all of the chunk, with the outcome of doing so one by one. With a @claimant for
 * this array, the keys go through bloom_claim().
 */
void bloom_array_batch(const struct bloom_geometry *geometry, atomic64_t *words,
		       struct bloom_claimant *claimant, struct bloom_chunk *chunk);

/* An array of up to 1 MiB stays so near the CPU that prefetches save little. */
#define BLOOM_CACHED_LINES	(SZ_1M / 64)

/* How many visits of groups can be under way at once. */
#define BLOOM_VECTOR_RING	(4 * BLOOM_MAX_LINE_VISITS)

/* One visit of each key of a group: its hash, and where its line and its two words are. */
struct bloom_visits {
	u64 hashes[BLOOM_GROUP];
	u32 lines[BLOOM_GROUP];
	u32 words[2][BLOOM_GROUP];
};

/**
 * struct bloom_vector_space - working memory, too large for a stack
 * @ring: the first visits of the groups under way, then their second visits, and so on
 * @masks: for each visit, the two masks of up to eight keys: the even ones, and then the odd
 * @hashes: for a kind that probes several arrays, those of the keys that it has yet to find
 * @places: where each of those keys is in the chunk
 * @answers: what one array said of each
 * @candidates: those whose first line is in that array, by their places in @hashes
 * @later_hashes: the candidates' hashes for their second lines
 * @later_answers: whether the rest of their lines are there too
 * @trial: the answers of a test that is tried in place of an add
 * @few_present: a hint that lasts from one chunk to the next, and changes only the speed
 * @as_in_module: tests and benchmarks set this, to keep to the vectors that the module uses
 */
struct bloom_vector_space {
	struct bloom_visits ring[BLOOM_VECTOR_RING];
	u64 masks[BLOOM_MAX_LINE_VISITS][2][4][2];
	u64 hashes[BLOOM_CHUNK_KEYS];
	u16 places[BLOOM_CHUNK_KEYS];
	u8 answers[BLOOM_CHUNK_KEYS];
	u16 candidates[BLOOM_CHUNK_KEYS];
	u64 later_hashes[BLOOM_CHUNK_KEYS];
	u8 later_answers[BLOOM_CHUNK_KEYS];
	u8 trial[BLOOM_CHUNK_KEYS];
	bool few_present;
	bool as_in_module;
} __aligned(64);

/*
 * Do what bloom_array_batch() does to a blocked array, but only for whole groups of keys. The
 * compiler may use AVX2 anywhere in this function, so chunk->vector must be set.
 */
void bloom_avx2_probe(const struct bloom_geometry *geometry, atomic64_t *words,
		      struct bloom_claimant *claimant, struct bloom_chunk *chunk);
/* The same with AVX-512, which only the library has. */
void bloom_avx512_probe(const struct bloom_geometry *geometry, atomic64_t *words,
			struct bloom_claimant *claimant, struct bloom_chunk *chunk);

static inline bool bloom_uses_avx512(const struct bloom_vector_space *space)
{
#ifdef __KERNEL__
	return false;
#else
	return cpu_has_avx512() && !space->as_in_module;
#endif
}

#endif
