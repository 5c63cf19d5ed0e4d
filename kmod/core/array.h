/* SPDX-License-Identifier: GPL-2.0 */
/* Testing and adding one hash in one bit array, with no lock. */
#ifndef BLOOM_CORE_ARRAY_H
#define BLOOM_CORE_ARRAY_H

#include <linux/atomic.h>
#include <linux/prefetch.h>

#include "layout.h"

/* Whether the key is present. */
bool bloom_array_test(const struct bloom_geometry *geometry, const atomic64_t *words, u64 hash);

/*
 * Add the key and return whether it was present. Of callers that race, at most
 * one is told that it was not, and for that one the call is fully ordered.
 */
bool bloom_array_add(const struct bloom_geometry *geometry, atomic64_t *words, u64 hash);

static __always_inline u64 bloom_missing(const atomic64_t *words, struct bloom_probe probe)
{
	return probe.mask & ~atomic64_read(&words[probe.word]);
}

static __always_inline bool bloom_line_test(const struct bloom_geometry *geometry,
					    const atomic64_t *words, u64 hash)
{
	struct bloom_probe probe[2];

	bloom_locate_blocked(geometry, hash, probe);
	return !(bloom_missing(words, probe[0]) | bloom_missing(words, probe[1]));
}

/*
 * As bloom_array_test(), with the usual geometry inline. That has no branch on
 * the bits, so the CPU runs on into the next key while this one's line arrives.
 */
static __always_inline bool bloom_array_test_fast(const struct bloom_geometry *geometry,
						  const atomic64_t *words, u64 hash)
{
	if (likely(geometry->visits == 1 && geometry->bits_per_word == 4))
		return bloom_line_test(geometry, words, hash);
	return bloom_array_test(geometry, words, hash);
}

static __always_inline void bloom_array_prefetch(const struct bloom_geometry *geometry,
						 const atomic64_t *words, u64 hash)
{
	u32 visits = geometry->visits;

	for (; visits--; hash = bloom_remix(hash))
		prefetch(&words[geometry->lines ? bloom_line(geometry, hash) :
				bloom_locate_classic(geometry, hash).word]);
}

#endif
