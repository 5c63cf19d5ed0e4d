/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a key as little-endian words, never past its end. */
#ifndef BLOOM_HASH_BYTES_H
#define BLOOM_HASH_BYTES_H

#include "core/base/base.h"

/*
 * A hash can be told to read some of a key's first bytes as zero, so that a packet
 * needs no copy. The bits to zero are given as this many bytes, which is a whole
 * number of every hash's blocks.
 */
#define BLOOM_MASK_BYTES	96

struct bloom_pair {
	u64 low, high;
};

/* 0 to 7 bytes. Overlapping loads save a loop. */
static __always_inline u64 bloom_load_short(const u8 *p, u32 len)
{
	if (len >= 4)
		return get_unaligned_le32(p) |
		       (u64)get_unaligned_le32(p + len - 4) << 8 * (len - 4);
	if (len)
		return p[0] | p[len / 2] << 8 * (len / 2) | p[len - 1] << 8 * (len - 1);
	return 0;
}

/* 0 to 16 bytes, padded with zeroes, and less the bits in @mask unless that is NULL. */
static __always_inline struct bloom_pair bloom_load_pair(const u8 *p, u32 len, const u8 *mask)
{
	struct bloom_pair pair = {};

	pair.low = len >= 8 ? get_unaligned_le64(p) : bloom_load_short(p, len);
	if (len > 8)
		pair.high = get_unaligned_le64(p + len - 8) >> 8 * (16 - len);
	if (mask) {
		pair.low &= ~get_unaligned_le64(mask);
		if (len > 8)
			pair.high &= ~(get_unaligned_le64(mask + len - 8) >> 8 * (16 - len));
	}
	return pair;
}

/*
 * The 1 to 16 bytes of the last block of a key that has over 8, padded with zeroes. There
 * is no branch on @len, which for lines of text the CPU would guess wrong.
 */
static __always_inline struct bloom_pair bloom_load_last(const u8 *key, size_t len)
{
	size_t has_high = (len - 1) / 8 % 2, low_at = len - 8 - ((len - 1) % 8 + 1) * has_high;
	u32 shift = -len % 8 * 8;

	return (struct bloom_pair){
		get_unaligned_le64(key + low_at) >> (shift & (has_high - 1)),
		get_unaligned_le64(key + len - 8) >> shift & -(u64)has_high,
	};
}

/* The part of @mask, which may be NULL, that covers a block at offset @at. */
static __always_inline const u8 *bloom_mask_at(const u8 *mask, size_t at)
{
	return mask && at < BLOOM_MASK_BYTES ? mask + at : NULL;
}

#endif
