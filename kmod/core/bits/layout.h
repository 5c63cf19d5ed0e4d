/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From a hash to bits. Snapshots depend on every bit of this: see
 * docs/format.md. probe_avx2.c repeats the blocked layout with vectors.
 */
#ifndef BLOOM_BITS_LAYOUT_H
#define BLOOM_BITS_LAYOUT_H

#include "geometry.h"

#define BLOOM_REMIX_FACTOR	0xd6e8feb86659fd93ULL

/* Some of a key's bits, all in one word. */
struct bloom_probe {
	size_t word;
	u64 mask;
};

/* Folding twice gives the hash back, so each visit's folded hash is a multiple of the last. */
static __always_inline u64 bloom_fold(u64 hash)
{
	return hash ^ hash >> 32;
}

/*
 * The hash for a key's next visit. Double hashing would be cheaper, but in a
 * small filter too many keys share a start and a stride.
 */
static __always_inline u64 bloom_remix(u64 hash)
{
	return bloom_fold(bloom_fold(hash) * BLOOM_REMIX_FACTOR);
}

static __always_inline struct bloom_probe
bloom_locate_classic(const struct bloom_geometry *geometry, u64 hash)
{
	u64 bit = mul_u64_u64_shr(hash, geometry->bits, 64);

	return (struct bloom_probe){ bit / BLOOM_WORD_BITS, 1ULL << bit % BLOOM_WORD_BITS };
}

/* The first word of the line that @hash visits, whether it is folded or not. */
static __always_inline size_t bloom_line(const struct bloom_geometry *geometry, u64 hash)
{
	return ((hash >> 32) * geometry->lines >> 32) * BLOOM_LINE_WORDS;
}

/* Each nibble of the index picks a bit in a quarter of a word. Row 0 fills the low two quarters. */
extern const u64 bloom_half_masks[2][256];

/*
 * The high half of the hash picks a line, and the low half the bits: one in
 * each of bits_per_word equal parts of two different words.
 *
 * A locked write costs more than all the arithmetic, hence only two words. They
 * stay within 20% of the classic size at 1e-3 only because any two of the
 * line's eight may pair up, so that keys seldom share both.
 */
static __always_inline void bloom_locate_blocked(const struct bloom_geometry *geometry, u64 hash,
						 struct bloom_probe probe[2])
{
	u32 low = hash, pick = low ^ hash >> 32, other = pick >> 3 & 7;

	probe[0].word = bloom_line(geometry, hash) + (pick & 7);
	probe[1].word = probe[0].word ^ (other ?: 1);

	if (likely(geometry->bits_per_word == 4)) {
		probe[0].mask = bloom_half_masks[0][low & 255] |
				bloom_half_masks[1][low >> 8 & 255];
		probe[1].mask = bloom_half_masks[0][low >> 16 & 255] |
				bloom_half_masks[1][low >> 24];
	} else if (geometry->bits_per_word == 2) {
		probe[0].mask = 1ULL << (low & 31) | 1ULL << (32 + (low >> 8 & 31));
		probe[1].mask = 1ULL << (low >> 16 & 31) | 1ULL << (32 + (low >> 24 & 31));
	} else {
		probe[0].mask = 1ULL << (low >> 8 & 63);
		probe[1].mask = 1ULL << (low >> 24 & 63);
	}
}

#endif
