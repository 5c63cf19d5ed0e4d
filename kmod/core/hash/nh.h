/* SPDX-License-Identifier: GPL-2.0 */
/*
 * NH, the universal hash inside UMAC and VMAC: one multiplication for 16 bytes, and
 * no block waits for another. docs/format.md defines it.
 */
#ifndef BLOOM_HASH_NH_H
#define BLOOM_HASH_NH_H

#include "bytes.h"

#define BLOOM_NH_BLOCK		16
#define BLOOM_NH_SEGMENT		2048
/* bloom_nh_padded() takes up to this many blocks. */
#define BLOOM_NH_PADDED_BLOCKS	4

/**
 * struct bloom_nh - all that comes from the seed
 * @zeroes: the sum, from its random start, after each number of zero blocks
 * @radix: of the polynomial that joins the segments of a long key
 * @words: one to add to each word of a segment
 */
struct bloom_nh {
	struct bloom_pair zeroes[BLOOM_NH_PADDED_BLOCKS + 1];
	u64 radix;
	u64 words[BLOOM_NH_SEGMENT / sizeof(u64)];
};

void bloom_nh_init(struct bloom_nh *nh, const siphash_key_t *seed);

/* For keys over BLOOM_NH_SEGMENT bytes: take in one more segment's sum, and the whole hash. */
u64 bloom_nh_join(const struct bloom_nh *nh, u64 joined, struct bloom_pair sum);
u64 bloom_nh_long(const struct bloom_nh *nh, const u8 *key, size_t len, const u8 *mask);

/* Pairs as 128-bit numbers, which wrap. */
static __always_inline struct bloom_pair bloom_pair_add(struct bloom_pair a, struct bloom_pair b)
{
	a.low += b.low;
	a.high += b.high + (a.low < b.low);
	return a;
}

static __always_inline struct bloom_pair bloom_pair_sub(struct bloom_pair a, struct bloom_pair b)
{
	return (struct bloom_pair){ a.low - b.low, a.high - b.high - (a.low < b.low) };
}

/* @sum + @a * @b */
static __always_inline struct bloom_pair bloom_multiply_add(struct bloom_pair sum, u64 a, u64 b)
{
#if IS_ENABLED(CONFIG_X86_64)
	u64 high;

	/* From 128-bit C, GCC makes half as many instructions again, and spills. */
	asm("mulq %4; addq %%rax, %0; adcq %%rdx, %1"
	    : "+r" (sum.low), "+r" (sum.high), "+a" (a), "=d" (high) : "r" (b) : "cc");
	return sum;
#else
	return bloom_pair_add(sum, (struct bloom_pair){ a * b, mul_u64_u64_shr(a, b, 64) });
#endif
}

static __always_inline struct bloom_pair bloom_nh_block(struct bloom_pair sum, const u64 *words,
							struct bloom_pair block)
{
	return bloom_multiply_add(sum, block.low + words[0], block.high + words[1]);
}

/* Add @count whole blocks. */
static __always_inline struct bloom_pair bloom_nh_blocks(struct bloom_pair sum, const u64 *words,
							 const u8 *key, u32 count)
{
	u32 i;

#pragma GCC unroll 8
	for (i = 0; i < count; i++, key += BLOOM_NH_BLOCK)
		sum = bloom_nh_block(sum, words + 2 * i,
				     bloom_load_pair(key, BLOOM_NH_BLOCK, NULL));
	return sum;
}

/* Add the blocks of up to a segment, whose words start at @words, to @sum. */
static __always_inline struct bloom_pair bloom_nh_sum(struct bloom_pair sum, const u64 *words,
						      const u8 *key, size_t len, const u8 *mask)
{
	u32 at;

#pragma GCC unroll 6
	for (at = 0; at < BLOOM_MASK_BYTES; at += BLOOM_NH_BLOCK) {
		if (!mask)
			break;
		if (!len)
			return sum;
		if (len < BLOOM_NH_BLOCK)
			return bloom_nh_block(sum, words, bloom_load_pair(key, len, mask + at));
		sum = bloom_nh_block(sum, words, bloom_load_pair(key, BLOOM_NH_BLOCK, mask + at));
		words += 2;
		key += BLOOM_NH_BLOCK;
		len -= BLOOM_NH_BLOCK;
	}
	for (; len >= 8 * BLOOM_NH_BLOCK; words += 16, key += 8 * BLOOM_NH_BLOCK) {
		sum = bloom_nh_blocks(sum, words, key, 8);
		len -= 8 * BLOOM_NH_BLOCK;
	}
	for (; len >= BLOOM_NH_BLOCK; words += 2, key += BLOOM_NH_BLOCK) {
		sum = bloom_nh_blocks(sum, words, key, 1);
		len -= BLOOM_NH_BLOCK;
	}
	return len ? bloom_nh_block(sum, words, bloom_load_pair(key, len, NULL)) : sum;
}

/* For keys that count up, the sum is linear in the count. Multiplying its halves hides that. */
static __always_inline u64 bloom_nh_final(struct bloom_pair sum, u64 len)
{
	u64 high = sum.high + len;

#if IS_ENABLED(CONFIG_X86_64)
	asm("mulq %1" : "+a" (sum.low), "+d" (high) : : "cc");
	return sum.low ^ high;
#else
	return sum.low * high ^ mul_u64_u64_shr(sum.low, high, 64);
#endif
}

static __always_inline u64 bloom_nh_final_long(const struct bloom_nh *nh, u64 joined, u64 len)
{
	return bloom_nh_final(bloom_nh_block(nh->zeroes[0], nh->words,
					     (struct bloom_pair){ joined }), len);
}

static __always_inline u64 bloom_nh(const struct bloom_nh *nh, const u8 *key, size_t len,
				    const u8 *mask)
{
	if (unlikely(len > BLOOM_NH_SEGMENT))
		return bloom_nh_long(nh, key, len, mask);
	if (!mask && len > 8) {
		size_t whole = (len - 1) / BLOOM_NH_BLOCK;
		struct bloom_pair sum = bloom_nh_sum(nh->zeroes[0], nh->words, key,
						     whole * BLOOM_NH_BLOCK, NULL);

		return bloom_nh_final(bloom_nh_block(sum, nh->words + 2 * whole,
						     bloom_load_last(key, len)), len);
	}
	return bloom_nh_final(bloom_nh_sum(nh->zeroes[0], nh->words, key, len, mask), len);
}

/* BLOOM_NH_PADDED_BLOCKS blocks of ones, and then as many of zeroes. */
extern const u8 bloom_nh_masks[2 * BLOOM_NH_PADDED_BLOCKS * BLOOM_NH_BLOCK];

/*
 * The same hash with no branch on @len, which for lines of text the CPU would guess
 * wrong. It reads @blocks whole blocks, and masks off what lies past the key.
 * @surplus is zeroes[0] - zeroes[@blocks], and cancels the blocks that this adds.
 */
static __always_inline u64 bloom_nh_padded(const struct bloom_nh *nh, const u8 *key, u32 len,
					   u32 blocks, struct bloom_pair surplus)
{
	struct bloom_pair sum = bloom_pair_add(surplus, nh->zeroes[(len + 15) / BLOOM_NH_BLOCK]);
	const u8 *mask = bloom_nh_masks + sizeof(bloom_nh_masks) / 2 - len;
	u32 at;

#pragma GCC unroll 4
	for (at = 0; at < blocks * BLOOM_NH_BLOCK; at += BLOOM_NH_BLOCK)
		sum = bloom_nh_block(sum, nh->words + at / 8, (struct bloom_pair){
			get_unaligned_le64(key + at) & get_unaligned_le64(mask + at),
			get_unaligned_le64(key + at + 8) & get_unaligned_le64(mask + at + 8),
		});
	return bloom_nh_final(sum, len);
}

#endif
