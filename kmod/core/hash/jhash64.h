/* SPDX-License-Identifier: GPL-2.0 */
/* A 64-bit hash made of the kernel's jhash rounds. docs/format.md defines it. */
#ifndef BLOOM_HASH_JHASH64_H
#define BLOOM_HASH_JHASH64_H

#include "bytes.h"

#define BLOOM_JHASH_BLOCK	12

struct bloom_jhash {
	u32 a, b, c;
};

static __always_inline void bloom_jhash_block(struct bloom_jhash *s, const u8 *block,
					      const u8 *mask)
{
	s->a += get_unaligned_le32(block) & ~(mask ? get_unaligned_le32(mask) : 0);
	s->b += get_unaligned_le32(block + 4) & ~(mask ? get_unaligned_le32(mask + 4) : 0);
	s->c += get_unaligned_le32(block + 8) & ~(mask ? get_unaligned_le32(mask + 8) : 0);
	__jhash_mix(s->a, s->b, s->c);
}

/*
 * The last block is always short of key bytes, and the length goes in the byte
 * that they cannot reach, so no two keys pad to the same blocks.
 */
static __always_inline u64 bloom_jhash_final(struct bloom_jhash s, struct bloom_pair tail,
					     u32 key_len)
{
	s.a += tail.low;
	s.b += tail.low >> 32;
	s.c += tail.high + (key_len << 24);
	__jhash_final(s.a, s.b, s.c);
	/*
	 * Words b and c alone, jhash's own 64-bit result, collide far more often than by
	 * chance for keys that differ in one word. Adding word a cures that.
	 */
	return (u64)(s.c + s.a) << 32 | s.b;
}

static __always_inline u64 bloom_jhash(struct bloom_jhash s, const u8 *key, size_t len,
				       const u8 *mask)
{
	size_t at;

	for (at = 0; len - at >= BLOOM_JHASH_BLOCK; at += BLOOM_JHASH_BLOCK)
		bloom_jhash_block(&s, key + at, bloom_mask_at(mask, at));
	return bloom_jhash_final(s, bloom_load_pair(key + at, len - at, bloom_mask_at(mask, at)),
				 len);
}

#endif
