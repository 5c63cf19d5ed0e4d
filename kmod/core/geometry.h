/* SPDX-License-Identifier: GPL-2.0 */
/* The shape of a bit array: choosing one, and what to expect of it. */
#ifndef BLOOM_CORE_GEOMETRY_H
#define BLOOM_CORE_GEOMETRY_H

#include <uapi/linux/bloom.h>

#define BLOOM_WORD_BITS		64
#define BLOOM_LINE_WORDS	8
#define BLOOM_LINE_BITS		(BLOOM_LINE_WORDS * BLOOM_WORD_BITS)

/**
 * struct bloom_geometry - where a key's bits lie
 * @bits: size of the array
 * @lines: cache lines in a blocked array; 0 in a classic one
 * @visits: per key, lines of a blocked array or bits of a classic one
 * @bits_per_word: blocked: bits in each of a visit's two words: 1, 2 or 4
 */
struct bloom_geometry {
	u64 bits;
	u32 lines;
	u8 visits;
	u8 bits_per_word;
};

static inline u32 bloom_geometry_words(const struct bloom_geometry *geometry)
{
	return geometry->bits / BLOOM_WORD_BITS;
}

/* One line and eight bits a key: what the default error rate gives, and the fast paths serve. */
static inline bool bloom_geometry_is_usual(const struct bloom_geometry *geometry)
{
	return geometry->visits == 1 && geometry->bits_per_word == 4;
}

static inline u32 bloom_bits_per_visit(const struct bloom_geometry *geometry)
{
	return geometry->lines ? 2 * geometry->bits_per_word : 1;
}

/* A window counts keys in per-CPU lots, so it may be this far out either way. */
static inline u64 bloom_window_slack(u64 capacity)
{
	return capacity / 128;
}

/* model.c; rates are in parts per BLOOM_RATE_ONE */
u64 bloom_model_rate(const struct bloom_geometry *geometry, u64 keys);
u64 bloom_model_keys(const struct bloom_geometry *geometry, u64 set_bits);

/* sizing.c */
int bloom_size(struct bloom_spec *spec, struct bloom_geometry *geometry);
u64 bloom_rate_at_capacity(const struct bloom_spec *spec, const struct bloom_geometry *geometry);

#endif
