// SPDX-License-Identifier: GPL-2.0
/*
 * Batches in groups of 16 keys, to the same bits as hash.h and layout.h. The
 * compiler may use vector registers anywhere in this file, so all of it runs
 * between bloom_vector_begin() and bloom_vector_end().
 */
#include "batch.h"

#define LANES		8
/* jhash is one long chain of steps, so two vectors of keys go through it side by side. */
#define GROUP		(2 * LANES)
#define RING		4

#define __ymm __attribute__((__vector_size__(32)))

#define AVX2(instruction, x, y) ({						\
	u32 __ymm __result;							\
	asm(instruction " %2, %1, %0" : "=x" (__result) : "x" (x), "x" (y));	\
	__result;								\
})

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

static __always_inline u32 __ymm splat(const u32 *value)
{
	u32 __ymm v;

	asm("vpbroadcastd %1, %0" : "=x" (v) : "m" (*value));
	return v;
}

/* AVX2 cannot rotate, but one shuffle does it for whole bytes. */
static __always_inline u32 __ymm rotate(u32 __ymm v, u32 bits)
{
	static const u64 shuffles[3][4] = {
		{ 0x0605040702010003, 0x0e0d0c0f0a09080b, 0x0605040702010003, 0x0e0d0c0f0a09080b },
		{ 0x0504070601000302, 0x0d0c0f0e09080b0a, 0x0504070601000302, 0x0d0c0f0e09080b0a },
		{ 0x0407060500030201, 0x0c0f0e0d080b0a09, 0x0407060500030201, 0x0c0f0e0d080b0a09 },
	};

	if (bits % 8)
		return v << bits | v >> (32 - bits);
	return AVX2("vpshufb", v, load(shuffles[bits / 8 - 1]));
}

/* Makes the kernel's __jhash_mix() and __jhash_final() work on vectors. */
#define rol32 rotate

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

/* Addresses and flows end in one word, which is loaded with the last block. */
static __always_inline bool tail_comes_free(u32 width)
{
	return width > BLOOM_JHASH_BLOCK && width % BLOOM_JHASH_BLOCK == 4;
}

static __always_inline void jhash_group(const struct bloom_jhash *seed, const u8 *key, u32 width,
					u64 hashes[GROUP])
{
	u32 tail = width % BLOOM_JHASH_BLOCK, at, v;
	u32 __ymm a[2], b[2], c[2], word[2][4] = {};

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
		store(hashes + v * LANES, AVX2("vpunpckldq", b[v], c[v]));
		store(hashes + v * LANES + 4, AVX2("vpunpckhdq", b[v], c[v]));
	}
}

static noinline void hash_group(const struct bloom_hasher *hasher, struct bloom_cursor *keys,
				u64 hashes[GROUP])
{
	u32 width = keys->width, key;
	/* A tail's load takes 16 bytes, which may run into later keys but not past them. */
	bool loadable = tail_comes_free(width) || (size_t)(keys->count - GROUP) * width >= 16;

	if (keys->lengths || hasher->kind != BLOOM_HASH_JHASH || !loadable) {
		for (key = 0; key < GROUP; key++)
			hashes[key] = bloom_next_hash(hasher, keys);
		return;
	}
	if (likely(width == 16))
		jhash_group(&hasher->jhash, keys->data, 16, hashes);
	else
		jhash_group(&hasher->jhash, keys->data, width, hashes);
	keys->data += GROUP * (size_t)width;
	keys->count -= GROUP;
}

struct group {
	u64 hashes[GROUP];
	u32 words[2][GROUP];	/* in the one_line geometry; see word_of() */
};

/* The shuffles leave each eight keys in the order 0 1 4 5 2 3 6 7. */
static __always_inline u32 word_of(const struct group *group, u32 key, u32 which)
{
	return group->words[which][(key & 9) | (key & 2) << 1 | (key & 4) >> 1];
}

/* The even or the odd 32-bit lanes of two vectors. */
#define EVEN(x, y)	AVX2("vshufps $0x88,", x, y)
#define ODD(x, y)	AVX2("vshufps $0xdd,", x, y)
/* Each odd lane also in the even one below, where vpmuludq looks for it. */
#define ODD_TWICE(x)	AVX2("vshufps $0xf5,", x, x)

static __always_inline void locate_words(const struct bloom_geometry *geometry, struct group *group,
					 u32 key)
{
	static const u32 one = 1;
	u32 __ymm first = load(group->hashes + key), second = load(group->hashes + key + 4);
	u32 __ymm pick = EVEN(first, second) ^ ODD(first, second), lines = splat(&geometry->lines);
	u32 __ymm line0 = AVX2("vpmuludq", lines, ODD_TWICE(first));
	u32 __ymm line4 = AVX2("vpmuludq", lines, ODD_TWICE(second));
	u32 __ymm word = ODD(line0, line4) * BLOOM_LINE_WORDS + (pick & 7);

	store(group->words[0] + key, word);
	store(group->words[1] + key, word ^ AVX2("vpmaxud", pick >> 3 & 7, splat(&one)));
}

/* The low and the high byte of 1 << nibble, once for each half of a vector. */
static const u64 one_hot[2][4] = {
	{ 0x8040201008040201, 0, 0x8040201008040201, 0 },
	{ 0, 0x8040201008040201, 0, 0x8040201008040201 },
};

/* Of four keys, both masks of the first and third in @masks[0], and the others' in [1]. */
static __always_inline void locate_masks(const u64 hashes[4], u32 __ymm masks[2])
{
	u32 __ymm halves = load(hashes), lows = EVEN(halves, halves);
	u32 __ymm nibbles = AVX2("vpunpcklbw", lows, lows >> 4) & 0x0f0f0f0f;
	u32 __ymm low = AVX2("vpshufb", load(one_hot[0]), nibbles);
	u32 __ymm high = AVX2("vpshufb", load(one_hot[1]), nibbles);

	masks[0] = AVX2("vpunpcklbw", low, high);
	masks[1] = AVX2("vpunpckhbw", low, high);
}

/* An aligned load of eight bytes is atomic. A gather is not, and is slower. */
static __always_inline u32 __ymm read_word(const atomic64_t *words, u32 index)
{
	u32 __ymm v;

	asm volatile("vpbroadcastq %1, %0" : "=x" (v) : "m" (words[index]));
	return v;
}

static __always_inline u32 __ymm read_key(const atomic64_t *words, const struct group *group,
					  u32 key)
{
	return AVX2("vpblendd $0xcc,", read_word(words, word_of(group, key, 0)),
		    read_word(words, word_of(group, key, 1)));
}

/* The bits that four keys lack, in a 64-bit lane for each. */
static __always_inline u32 __ymm missing(const atomic64_t *words, const struct group *group,
					 u32 key)
{
	u32 __ymm masks[2], even, odd;

	locate_masks(group->hashes + key, masks);
	even = masks[0] & ~AVX2("vpblendd $0xf0,", read_key(words, group, key),
				read_key(words, group, key + 2));
	odd = masks[1] & ~AVX2("vpblendd $0xf0,", read_key(words, group, key + 1),
			       read_key(words, group, key + 3));
	return AVX2("vpunpcklqdq", even, odd) | AVX2("vpunpckhqdq", even, odd);
}

/* A byte of 0 or 1 for each lane that is zero. */
static __always_inline u32 zero_lanes(u32 __ymm v)
{
	u32 bits;

	asm("vmovmskpd %1, %0" : "=r" (bits) : "x" (AVX2("vpcmpeqq", v, v ^ v)));
	return bits * 0x204081 & 0x01010101;
}

/* These two return a byte for each key: whether it was present. */
static __always_inline u32 test_four(const atomic64_t *words, const struct group *group, u32 key)
{
	return zero_lanes(missing(words, group, key));
}

static __always_inline u32 add_four(atomic64_t *words, const struct group *group, u32 key)
{
	union {
		u32 __ymm vectors[2];
		u64 pairs[2][2][2];
	} masks;
	u32 present = 0, i;

	locate_masks(group->hashes + key, masks.vectors);
#pragma GCC unroll 4
	for (i = 0; i < 4; i++) {
		const u64 *mask = masks.pairs[i % 2][i / 2];
		struct bloom_probe first = { word_of(group, key + i, 0), mask[0] };
		struct bloom_probe second = { word_of(group, key + i, 1), mask[1] }, held = {};

		bloom_hold_back(words, &held, first);
		bloom_hold_back(words, &held, second);
		present |= bloom_write_last(words, held) << 8 * i;
	}
	return present;
}

static __always_inline void prefetch_four(const struct bloom_geometry *geometry, bool one_line,
					  const atomic64_t *words, const struct group *group,
					  u32 key)
{
	u32 i;

	if (one_line) {
#pragma GCC unroll 4
		for (i = 0; i < 4; i++)
			bloom_prefetch(&words[group->words[0][key + i]]);
		return;
	}
	for (i = key; i < key + 4; i++)
		bloom_array_prefetch(geometry, words, group->hashes[i]);
}

static __always_inline void probe_four(const struct bloom_geometry *geometry, bool one_line,
				       atomic64_t *words, const struct group *group, u32 key,
				       bool add, u8 *results)
{
	u32 i;

	if (one_line) {
		put_unaligned_le32(add ? add_four(words, group, key) : test_four(words, group, key),
				   results + key);
		return;
	}
	for (i = key; i < key + 4; i++)
		results[i] = add ? bloom_array_add(geometry, words, group->hashes[i]) :
				   bloom_array_test(geometry, words, group->hashes[i]);
}

/* Each turn moves three different groups on, so that no step waits for another. */
static __always_inline void run_groups(const struct bloom_geometry *geometry, bool one_line,
				       atomic64_t *words, const struct bloom_hasher *hasher,
				       struct bloom_cursor *keys, bool add, u8 *results,
				       struct group ring[RING])
{
	u32 groups = keys->count / GROUP, turn, i;

	for (turn = 0; turn < groups + RING - 1; turn++) {
		u32 prefetching = turn - 1, probing = turn - (RING - 1);
		struct group *ahead = &ring[prefetching % RING];

		if (prefetching < groups && one_line) {
			locate_words(geometry, ahead, 0);
			locate_words(geometry, ahead, LANES);
		}
		/* One burst of prefetches would stall the CPU, and then leave memory idle. */
#pragma GCC unroll 4
		for (i = 0; i < GROUP / 4; i++) {
			if (prefetching < groups)
				prefetch_four(geometry, one_line, words, ahead, 4 * i);
			if (i == 1 && turn < groups)
				hash_group(hasher, keys, ring[turn % RING].hashes);
			if (probing < groups)
				probe_four(geometry, one_line, words, &ring[probing % RING], 4 * i,
					   add, results + probing * GROUP);
		}
	}
}

u32 bloom_avx2_batch(const struct bloom_geometry *geometry, atomic64_t *words,
		     const struct bloom_hasher *hasher, struct bloom_cursor *keys, bool add,
		     u8 *results)
{
	u32 count = keys->count / GROUP * GROUP, present = 0, key;
	struct group ring[RING];

	/* Constant arguments give each case a loop of its own. */
	if (geometry->path != BLOOM_PATH_ONE_LINE)
		run_groups(geometry, false, words, hasher, keys, add, results, ring);
	else if (add)
		run_groups(geometry, true, words, hasher, keys, true, results, ring);
	else
		run_groups(geometry, true, words, hasher, keys, false, results, ring);

	for (key = 0; key < count; key += 8)
		present += get_unaligned_le64(results + key) * 0x0101010101010101ULL >> 56;
	return present;
}
