// SPDX-License-Identifier: GPL-2.0
/*
 * jhash64.h for a group of keys. jhash is one long chain of steps, so two vectors of
 * keys go through it side by side.
 */
#include "core/base/avx2.h"
#include "hash.h"

/* AVX2 cannot rotate, but one shuffle does it for whole bytes. */
static __always_inline u32 __vec rotate(u32 __vec v, u32 bits)
{
	static const u64 shuffles[3][4] = {
		{ 0x0605040702010003, 0x0e0d0c0f0a09080b, 0x0605040702010003, 0x0e0d0c0f0a09080b },
		{ 0x0504070601000302, 0x0d0c0f0e09080b0a, 0x0504070601000302, 0x0d0c0f0e09080b0a },
		{ 0x0407060500030201, 0x0c0f0e0d080b0a09, 0x0407060500030201, 0x0c0f0e0d080b0a09 },
	};

	if (bits % 8)
		return v << bits | v >> (32 - bits);
	return AVX("vpshufb", v, load(shuffles[bits / 8 - 1]));
}

/* Makes the kernel's __jhash_mix() and __jhash_final() work on vectors. */
#define rol32 rotate

static __always_inline u32 __vec load_halves(const u8 *low, const u8 *high)
{
	u32 __vec v;

	asm("vmovdqu %1, %x0; vinserti128 $1, %2, %0, %0"
	    : "=x" (v) : "m" (*(const u8 (*)[16])low), "m" (*(const u8 (*)[16])high));
	return v;
}

/*
 * Four words of each of eight keys, a vector for each word. Lanes hold keys
 * 0 1 4 5 2 3 6 7, which interleaving two vectors puts back in order.
 */
static __always_inline void load_words(const u8 *key, size_t width, u32 __vec word[4])
{
	u32 __vec k0 = load_halves(key, key + 2 * width);
	u32 __vec k1 = load_halves(key + width, key + 3 * width);
	u32 __vec k4 = load_halves(key + 4 * width, key + 6 * width);
	u32 __vec k5 = load_halves(key + 5 * width, key + 7 * width);
	u32 __vec low01 = AVX("vpunpckldq", k0, k1), high01 = AVX("vpunpckhdq", k0, k1);
	u32 __vec low45 = AVX("vpunpckldq", k4, k5), high45 = AVX("vpunpckhdq", k4, k5);

	word[0] = AVX("vpunpcklqdq", low01, low45);
	word[1] = AVX("vpunpckhqdq", low01, low45);
	word[2] = AVX("vpunpcklqdq", high01, high45);
	word[3] = AVX("vpunpckhqdq", high01, high45);
}

/* The bytes of the word at @offset that lie in a tail of @len bytes. */
static __always_inline u32 tail_mask(u32 len, u32 offset)
{
	return len <= offset ? 0 : len >= offset + 4 ? ~0U : (1U << 8 * (len - offset)) - 1;
}

/* Addresses and flows end in one word, which is loaded with the last block. */
static __always_inline bool tail_comes_free(u32 width)
{
	return width > BLOOM_JHASH_BLOCK && width % BLOOM_JHASH_BLOCK == 4;
}

static __always_inline void jhash_group(const struct bloom_jhash *seed, const u8 *key, u32 width,
					u64 hashes[BLOOM_GROUP])
{
	u32 tail = width % BLOOM_JHASH_BLOCK, at, v;
	u32 __vec a[2], b[2], c[2], word[2][4] = {};

#pragma GCC unroll 2
	for (v = 0; v < 2; v++) {
		a[v] = splat(&seed->a);
		b[v] = splat(&seed->b);
		c[v] = splat(&seed->c);
	}
	for (at = 0; at < width - tail; at += BLOOM_JHASH_BLOCK) {
#pragma GCC unroll 2
		for (v = 0; v < 2; v++) {
			load_words(key + v * LANES * width + at, width, word[v]);
			a[v] += word[v][0];
			b[v] += word[v][1];
			c[v] += word[v][2];
			__jhash_mix(a[v], b[v], c[v]);
		}
	}
#pragma GCC unroll 2
	for (v = 0; v < 2; v++) {
		if (tail_comes_free(width)) {
			a[v] += word[v][3];
		} else {
			load_words(key + v * LANES * width + at, width, word[v]);
			a[v] += word[v][0] & tail_mask(tail, 0);
			b[v] += word[v][1] & tail_mask(tail, 4);
			c[v] += word[v][2] & tail_mask(tail, 8);
		}
		c[v] += width << 24;
		__jhash_final(a[v], b[v], c[v]);
		c[v] += a[v];
		store(hashes + v * LANES, AVX("vpunpckldq", b[v], c[v]));
		store(hashes + v * LANES + 4, AVX("vpunpckhdq", b[v], c[v]));
	}
}

bool bloom_avx2_jhash(const struct bloom_jhash *seed, const u8 *keys, u32 width, u32 count,
		      u64 hashes[BLOOM_GROUP])
{
	if (count < BLOOM_GROUP)
		return false;
	/* A tail's load takes 16 bytes, which may run into later keys but not past them. */
	if (!tail_comes_free(width) && (size_t)(count - BLOOM_GROUP) * width < 16)
		return false;
	if (likely(width == 16))
		jhash_group(seed, keys, 16, hashes);
	else
		jhash_group(seed, keys, width, hashes);
	return true;
}
