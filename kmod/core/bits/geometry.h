/* SPDX-License-Identifier: GPL-2.0 */
/* The shape of a bit array: choosing one, and what to expect of it. */
#ifndef BLOOM_BITS_GEOMETRY_H
#define BLOOM_BITS_GEOMETRY_H

#include "core/kind/kind.h"

#define BLOOM_LINE_WORDS	8
#define BLOOM_LINE_BITS		(BLOOM_LINE_WORDS * BLOOM_WORD_BITS)
#define BLOOM_MAX_LINE_VISITS	(BLOOM_MAX_HASHES / 8)

#define BLOOM_NEEDS_CAPACITY	"give the number of distinct keys with `capacity`"

/* The commonest geometries have code of their own, with their loops unrolled. */
enum bloom_path {
	BLOOM_PATH_GENERAL,
	BLOOM_PATH_ONE_LINE,	/* blocked with 8 hashes, as for an error rate of 0.001 */
	BLOOM_PATH_TWO_LINES,	/* blocked with 16, as for 1e-6 */
};

/**
 * struct bloom_usage - how a kind uses its bit arrays, as far as sizing must know
 * @most_keys: the most keys that one array gets within a capacity
 * @arrays_read: how often a lookup consults an array, each time with a chance to err
 * @spare_percent: memory beyond the classic optimum to spend on fewer visits
 */
struct bloom_usage {
	u64 (*most_keys)(u64 capacity);
	u32 arrays_read;
	u32 spare_percent;
};

static inline u32 bloom_geometry_words(const struct bloom_geometry *geometry)
{
	return geometry->bits / BLOOM_WORD_BITS;
}

static inline bool bloom_is_blocked(const struct bloom_geometry *geometry)
{
	return geometry->layout == BLOOM_LAYOUT_BLOCKED;
}

static inline bool bloom_suits_blocked(u32 hashes)
{
	return hashes == 2 || hashes == 4 || hashes % 8 == 0;
}

/* Whether each visit is to eight bits of a line, as at all but the loosest rates. */
static inline bool bloom_has_full_lines(const struct bloom_geometry *geometry)
{
	return geometry->bits_per_word == 4;
}

static inline u32 bloom_bits_per_visit(const struct bloom_geometry *geometry)
{
	return bloom_is_blocked(geometry) ? 2 * geometry->bits_per_word : 1;
}

static inline u32 bloom_hashes(const struct bloom_geometry *geometry)
{
	return geometry->visits * bloom_bits_per_visit(geometry);
}

/* An upper bound on the error rate of @tries lookups that each err at @rate. */
static inline u64 bloom_rate_of_tries(u64 rate, u32 tries)
{
	return rate > div_u64(BLOOM_RATE_ONE, tries) ? BLOOM_RATE_ONE : rate * tries;
}

/* error_rate.c; rates are in parts per BLOOM_RATE_ONE */
u64 bloom_error_rate(const struct bloom_geometry *geometry, u64 keys);
u64 bloom_estimate_keys(const struct bloom_geometry *geometry, u64 set_bits);

/* sizing.c */
struct bloom_geometry bloom_make_geometry(enum bloom_layout layout, u64 bits, u32 hashes);
/*
 * Returns the fastest geometry within @spare_percent of the classic optimum, or else the
 * smallest. The result may have more than BLOOM_MAX_BITS.
 */
struct bloom_geometry bloom_smallest_blocked(u64 keys, u64 rate, u32 spare_percent);
int bloom_size(struct bloom_spec *spec, const struct bloom_usage *usage,
	       struct bloom_geometry *geometry, const char **flaw);
/* Fill in the default rate. Returns -ERANGE for one that no filter can be sized for. */
int bloom_complete_rate(struct bloom_spec *spec, const char **flaw);
u64 bloom_rate_at_capacity(const struct bloom_geometry *geometry, const struct bloom_usage *usage,
			   u64 capacity);

#endif
