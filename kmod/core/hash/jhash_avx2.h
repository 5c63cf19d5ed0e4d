/* SPDX-License-Identifier: GPL-2.0 */
/* jhash for a group of keys, on x86-64 alone. Call it only with the vector registers borrowed. */
#ifndef BLOOM_CORE_JHASH_AVX2_H
#define BLOOM_CORE_JHASH_AVX2_H

#include "hash.h"

/*
 * Hash the first BLOOM_GROUP of @count keys of one width. Returns false, having done nothing,
 * if there are too few to load them without reading past the last.
 */
bool bloom_avx2_jhash(const struct bloom_jhash *seed, const u8 *keys, u32 width, u32 count,
		      u64 hashes[BLOOM_GROUP]);

#endif
