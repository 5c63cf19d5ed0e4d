// SPDX-License-Identifier: GPL-2.0
/*
 * jhash of eight keys at once, and lookups likewise, to the same bits as
 * hash.h and layout.h. The compiler may use vector registers anywhere in this
 * file, so all of it runs between bloom_vector_begin() and bloom_vector_end().
 */
#include "batch.h"

#define __ymm __attribute__((__vector_size__(32)))

#define AVX2(instruction, x, y) ({						\
	u32 __ymm __result;							\
	asm(instruction " %2, %1, %0" : "=x" (__result) : "x" (x), "xm" (y));	\
	__result;								\
})

/* Makes the kernel's __jhash_mix() and __jhash_final() work on vectors. */
#define rol32(x, n) ((x) << (n) | (x) >> (32 - (n)))

static __always_inline u32 __ymm load(const void *from)
{
	u32 __ymm v;

	asm("vmovdqu %1, %0" : "=x" (v) : "m" (*(const u8 (*)[32])from));
	return v;
}

static __always_inline void store(void *to, u32 __ymm v)
{
	asm("vmovdqu %1, %0" : "=m" (*(u8 (*)[32])to) : "x" (v));
}

static __always_inline u32 __ymm splat(u32 value)
{
	u32 __ymm v;

	asm("vpbroadcastd %1, %0" : "=x" (v) : "m" (value));
	return v;
}

static __always_inline u32 __ymm load_halves(const u8 *low, const u8 *high)
{
	u32 __ymm v;

	asm("vmovdqu %1, %x0; vinserti128 $1, %2, %0, %0"
	    : "=x" (v) : "m" (*(const u8 (*)[16])low), "m" (*(const u8 (*)[16])high));
	return v;
}

/*
 * Four words of each of eight keys, a vector for each word. Lanes hold keys
 * 0 1 4 5 2 3 6 7, which interleaving two vectors puts back in order.
 */
static __always_inline void load_words(const u8 *key, size_t width, u32 __ymm word[4])
{
	u32 __ymm k0 = load_halves(key, key + 2 * width);
	u32 __ymm k1 = load_halves(key + width, key + 3 * width);
	u32 __ymm k4 = load_halves(key + 4 * width, key + 6 * width);
	u32 __ymm k5 = load_halves(key + 5 * width, key + 7 * width);
	u32 __ymm low01 = AVX2("vpunpckldq", k0, k1), high01 = AVX2("vpunpckhdq", k0, k1);
	u32 __ymm low45 = AVX2("vpunpckldq", k4, k5), high45 = AVX2("vpunpckhdq", k4, k5);

	word[0] = AVX2("vpunpcklqdq", low01, low45);
	word[1] = AVX2("vpunpckhqdq", low01, low45);
	word[2] = AVX2("vpunpcklqdq", high01, high45);
	word[3] = AVX2("vpunpckhqdq", high01, high45);
}

/* The bytes of the word at @offset that lie in a tail of @len bytes. */
static __always_inline u32 tail_mask(u32 len, u32 offset)
{
	return len <= offset ? 0 : len >= offset + 4 ? ~0U : (1U << 8 * (len - offset)) - 1;
}

u32 bloom_avx2_jhash(const struct bloom_jhash *seed, const struct bloom_cursor *keys, u32 count,
		     u64 *hashes)
{
	u32 width = keys->width, tail = width % BLOOM_JHASH_BLOCK, body = width - tail, done, at;
	/* Addresses and flows end in one word, which comes with the last block. */
	bool tail_is_loaded = body && tail == 4;
	/* Loads take 16 bytes. They may run into later keys but not past them. */
	size_t reach = 7 * width + (tail_is_loaded ? width : body + 16);
	size_t readable = (size_t)keys->count * width;

	for (done = 0; done + 8 <= count && done * width + reach <= readable; done += 8) {
		u32 __ymm a = splat(seed->a), b = splat(seed->b), c = splat(seed->c);
		const u8 *key = keys->data + done * width;
		u32 __ymm word[4] = {};

		for (at = 0; at < body; at += BLOOM_JHASH_BLOCK) {
			load_words(key + at, width, word);
			a += word[0];
			b += word[1];
			c += word[2];
			__jhash_mix(a, b, c);
		}
		if (tail_is_loaded) {
			a += word[3];
		} else {
			load_words(key + body, width, word);
			a += word[0] & tail_mask(tail, 0);
			b += word[1] & tail_mask(tail, 4);
			c += word[2] & tail_mask(tail, 8);
		}
		c += width << 24;
		__jhash_final(a, b, c);
		store(hashes + done, AVX2("vpunpckldq", b, c));
		store(hashes + done + 4, AVX2("vpunpckhdq", b, c));
	}
	return done;
}

/* The probes of eight keys, in the orders that the shuffles leave them. */
struct probes {
	u32 word[2][8];
	u64 mask[8][2];
};

static const u8 word_lane[8] = { 0, 1, 4, 5, 2, 3, 6, 7 };
static const u8 mask_lane[8] = { 0, 2, 1, 3, 4, 6, 5, 7 };

/* The low and the high byte of 1 << nibble, once for each half of a vector. */
static const u64 one_hot[2][4] = {
	{ 0x8040201008040201, 0, 0x8040201008040201, 0 },
	{ 0, 0x8040201008040201, 0, 0x8040201008040201 },
};

/* The even or the odd 32-bit lanes of two vectors. */
#define EVEN(x, y)	AVX2("vshufps $0x88,", x, y)
#define ODD(x, y)	AVX2("vshufps $0xdd,", x, y)
/* Each odd lane also in the even one below, where vpmuludq looks for it. */
#define ODD_TWICE(x)	AVX2("vshufps $0xf5,", x, x)

static __always_inline void store_masks(u64 (*mask)[2], u32 __ymm nibbles)
{
	u32 __ymm low = AVX2("vpshufb", load(one_hot[0]), nibbles);
	u32 __ymm high = AVX2("vpshufb", load(one_hot[1]), nibbles);

	store(mask, AVX2("vpunpcklbw", low, high));
	store(mask + 2, AVX2("vpunpckhbw", low, high));
}

static __always_inline void locate(u32 __ymm lines, const u64 *hashes, struct probes *probes)
{
	u32 __ymm first = load(hashes), second = load(hashes + 4);
	u32 __ymm low = EVEN(first, second), pick = low ^ ODD(first, second);
	u32 __ymm line0 = AVX2("vpmuludq", lines, ODD_TWICE(first));
	u32 __ymm line4 = AVX2("vpmuludq", lines, ODD_TWICE(second));
	u32 __ymm word = ODD(line0, line4) * BLOOM_LINE_WORDS + (pick & 7);
	u32 __ymm even = low & 0x0f0f0f0f, odd = low >> 4 & 0x0f0f0f0f;

	store(probes->word[0], word);
	store(probes->word[1], word ^ AVX2("vpmaxud", pick >> 3 & 7, splat(1)));
	store_masks(probes->mask, AVX2("vpunpcklbw", even, odd));
	store_masks(probes->mask + 4, AVX2("vpunpckhbw", even, odd));
}

/* The words themselves are read one by one: gathers are slow, and not atomic. */
u32 bloom_avx2_test(const struct bloom_geometry *geometry, const atomic64_t *words,
		    const u64 *hashes, u32 count, u8 *results)
{
	u32 __ymm lines = splat(geometry->lines);
	struct probes probes;
	u32 done, i;

	for (done = 0; done + 8 <= count; done += 8) {
		locate(lines, hashes + done, &probes);
#pragma GCC unroll 8
		for (i = 0; i < 8; i++) {
			const u64 *mask = probes.mask[mask_lane[i]];
			struct bloom_probe first = { probes.word[0][word_lane[i]], mask[0] };
			struct bloom_probe second = { probes.word[1][word_lane[i]], mask[1] };

			results[done + i] = !(bloom_missing(words, first) |
					      bloom_missing(words, second));
		}
	}
	for (i = 0; geometry->visits > 1 && i < done; i++)
		results[i] = results[i] && bloom_array_test(geometry, words, hashes[i]);
	return done;
}
