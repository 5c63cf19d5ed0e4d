/* SPDX-License-Identifier: GPL-2.0 */
/* Many keys at once. */
#ifndef BLOOM_CORE_BATCH_H
#define BLOOM_CORE_BATCH_H

#include "array.h"
#include "hash.h"

/* Keys hashed at a time, which is also how far ahead lines are prefetched. */
#define BLOOM_CHUNK	32

/* The keys that remain: end to end, of the given lengths or else of one width. */
struct bloom_cursor {
	const u8 *data;
	const u32 *lengths;
	u32 width;
	u32 count;
};

/* Take up to BLOOM_CHUNK keys from @keys, and return how many. */
u32 bloom_hash_chunk(const struct bloom_hasher *hasher, struct bloom_cursor *keys, u64 *hashes,
		     bool vector);

/*
 * Test or add all of @keys, with the outcome of doing so one by one. Returns how
 * many were present. @vector is what bloom_vector_begin() returned.
 */
u32 bloom_array_batch(const struct bloom_geometry *geometry, atomic64_t *words,
		      const struct bloom_hasher *hasher, struct bloom_cursor keys, bool add,
		      u8 *results, bool vector);

/*
 * avx2.c, built for x86-64 alone. Each does as many of the @count keys as suits
 * it, from the first, and returns how many.
 */
u32 bloom_avx2_jhash(const struct bloom_jhash *seed, const struct bloom_cursor *keys, u32 count,
		     u64 *hashes);
u32 bloom_avx2_test(const struct bloom_geometry *geometry, const atomic64_t *words,
		    const u64 *hashes, u32 count, u8 *results);

#endif
