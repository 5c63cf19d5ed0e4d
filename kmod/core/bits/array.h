/* SPDX-License-Identifier: GPL-2.0 */
/* Testing and adding one hash in one bit array, with no lock. */
#ifndef BLOOM_BITS_ARRAY_H
#define BLOOM_BITS_ARRAY_H

#include "layout.h"

/* Whether the key is present. */
bool bloom_array_test(const struct bloom_geometry *geometry, const atomic64_t *words, u64 hash);

/*
 * Add the key and return whether it was present. This answer is for counting keys, and claims.h
 * has the one for users. At most one of racing callers gets false, and its call is fully ordered.
 */
bool bloom_array_add(const struct bloom_geometry *geometry, atomic64_t *words, u64 hash);

/* Add the key with plain stores. Nobody else may be writing to the array. */
bool bloom_array_add_alone(const struct bloom_geometry *geometry, atomic64_t *words, u64 hash);

/* Zero every word that the key has a bit in, and so perhaps parts of other keys too. */
void bloom_array_wipe_key(const struct bloom_geometry *geometry, atomic64_t *words, u64 hash);

/* Set the probe's bits with a plain store, and return those that were missing. */
static __always_inline u64 bloom_set_alone(atomic64_t *words, struct bloom_probe probe)
{
	u64 before = atomic64_read(&words[probe.word]), after = before | probe.mask;

	atomic64_set(&words[probe.word], after);
	return before ^ after;
}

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

static __always_inline bool bloom_array_test_inline(const struct bloom_geometry *geometry,
						    const atomic64_t *words, u64 hash)
{
	u32 visits = geometry->visits;

	while (bloom_is_blocked(geometry) ? bloom_line_test(geometry, words, hash) :
	       !bloom_missing(words, bloom_locate_classic(geometry, hash))) {
		if (!--visits)
			return true;
		hash = bloom_remix(hash);
	}
	return false;
}

/* Copy a geometry that has full lines, with constants that let the compiler drop branches. */
static __always_inline struct bloom_geometry bloom_full_lines(const struct bloom_geometry *geometry)
{
	return (struct bloom_geometry){
		.lines = geometry->lines, .layout = BLOOM_LAYOUT_BLOCKED,
		.visits = geometry->visits, .bits_per_word = 4,
	};
}

/*
 * As bloom_array_test(), with the one-line path inline. That has no branch on
 * the bits, so the CPU runs on into the next key while this one's line arrives.
 */
static __always_inline bool bloom_array_test_fast(const struct bloom_geometry *geometry,
						  const atomic64_t *words, u64 hash)
{
	const struct bloom_geometry full = bloom_full_lines(geometry);

	if (likely(geometry->path == BLOOM_PATH_ONE_LINE))
		return bloom_line_test(&full, words, hash);
	return bloom_array_test(geometry, words, hash);
}

/* Returns whether the key was present. Callers have already refused BLOOM_OP_REMOVE. */
static __always_inline bool bloom_array_apply(const struct bloom_geometry *geometry,
					      atomic64_t *words, enum bloom_op op, u64 hash)
{
	if (bloom_op_adds(op))
		return bloom_array_add(geometry, words, hash);
	return bloom_array_test_fast(geometry, words, hash);
}

/*
 * Make @probe the write that is held back, if it has a bit to set, and release
 * the one held before. Probes of one word merge, or the first could set the
 * second's bits and a new key would go uncounted.
 */
static __always_inline void bloom_hold_back(atomic64_t *words, struct bloom_probe *held,
					    struct bloom_probe probe)
{
	if (!bloom_missing(words, probe))
		return;
	if (held->word == probe.word)
		probe.mask |= held->mask;
	else if (held->mask)
		atomic64_or(held->mask, &words[held->word]);
	*held = probe;
}

/*
 * If every caller that set a bit counted the key, racing copies would fill a level or a
 * generation early. So only the write that completes the key counts it: the last write is held
 * back until all the key's other bits are known to be set.
 *
 * Returns whether the key was complete without it.
 */
static __always_inline bool bloom_write_last(atomic64_t *words, struct bloom_probe held)
{
	/*
	 * Fully ordered: it comes after the key's other reads and writes, and
	 * pairs with the same operation in a racing caller.
	 */
	return !held.mask || !(held.mask & ~atomic64_fetch_or(held.mask, &words[held.word]));
}

static __always_inline void bloom_array_prefetch(const struct bloom_geometry *geometry,
						 const atomic64_t *words, u64 hash)
{
	u32 visits = geometry->visits;
	u64 folded = bloom_fold(hash);

	do {
		bloom_prefetch(&words[bloom_is_blocked(geometry) ? bloom_line(geometry, folded) :
				      bloom_locate_classic(geometry, bloom_fold(folded)).word]);
		folded *= BLOOM_REMIX_FACTOR;
	} while (--visits);
}

#endif
