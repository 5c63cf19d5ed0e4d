// SPDX-License-Identifier: GPL-2.0
/* Probing a blocked array a group at a time, to the same bits as layout.h. */
#include "core/base/avx2.h"
#include "batch.h"

#define RING	BLOOM_VECTOR_RING

enum mode { TEST, ADD, ADD_ALONE, CLAIM };

/* What is the same for every key. Where fields are constants, the loops over them unroll. */
struct job {
	atomic64_t *words;
	struct bloom_vector_space *space;
	const u32 *lines;
	u32 visits;
	u32 bits_per_word;
	enum mode mode;
	struct bloom_claimant *claimant;
};

/* The shuffles leave keys in the order 0 1 4 5 2 3 6 7. */
static __always_inline u32 word_of(const struct bloom_visits *visit, u32 key, u32 which)
{
	return visit->words[which][(key & 9) | (key & 2) << 1 | (key & 4) >> 1];
}

/* The even or the odd 32-bit lanes of two vectors. */
#define EVEN(x, y)	AVX2("vshufps $0x88,", x, y)
#define ODD(x, y)	AVX2("vshufps $0xdd,", x, y)
/* Each odd lane also in the even one below, where vpmuludq looks for it. */
#define ODD_TWICE(x)	AVX2("vshufps $0xf5,", x, x)

/* bloom_remix() of four hashes. AVX2 multiplies only 32 bits by 32. */
static __always_inline u32 __ymm remix(u32 __ymm hashes)
{
	static const u32 factor[2] = { BLOOM_REMIX_FACTOR & 0xffffffff, BLOOM_REMIX_FACTOR >> 32 };
	u32 __ymm high = SHIFT64("vpsrlq", hashes, 32), low = hashes ^ high;
	u32 __ymm cross = AVX2("vpmuludq", high, splat(&factor[0])) +
			  AVX2("vpmuludq", low, splat(&factor[1]));
	u32 __ymm product = AVX2("vpmuludq", low, splat(&factor[0])) + SHIFT64("vpsllq", cross, 32);

	return product ^ SHIFT64("vpsrlq", product, 32);
}

/* Of eight keys: the words of every visit, and the hashes of all after the first. */
static __always_inline void locate_words(struct job job, struct bloom_visits *visit, u32 key)
{
	static const u32 one = 1;
	u32 __ymm first = load(visit->hashes + key), second = load(visit->hashes + key + 4);
	u32 __ymm lines = splat(job.lines);
	u32 left = job.visits;

#pragma GCC unroll 3
	while (left--) {
		u32 __ymm pick = EVEN(first, second) ^ ODD(first, second);
		u32 __ymm line0 = AVX2("vpmuludq", lines, ODD_TWICE(first));
		u32 __ymm line4 = AVX2("vpmuludq", lines, ODD_TWICE(second));
		u32 __ymm word = ODD(line0, line4) * BLOOM_LINE_WORDS + (pick & 7);

		store(visit->words[0] + key, word);
		store(visit->words[1] + key, word ^ AVX2("vpmaxud", pick >> 3 & 7, splat(&one)));
		if (!left)
			break;
		visit += RING;
		first = remix(first);
		second = remix(second);
		store(visit->hashes + key, first);
		store(visit->hashes + key + 4, second);
	}
}

/* The low and the high byte of 1 << nibble, once for each half of a vector. */
static const u64 one_hot[2][4] = {
	{ 0x8040201008040201, 0, 0x8040201008040201, 0 },
	{ 0, 0x8040201008040201, 0, 0x8040201008040201 },
};

/* Shuffles that widen bytes 0 to 3 of each half of a vector, and then bytes 8 to 11. */
static const u32 widen[2][8] = {
	{ 0x80808000, 0x80808001, 0x80808002, 0x80808003,
	  0x80808000, 0x80808001, 0x80808002, 0x80808003 },
	{ 0x80808008, 0x80808009, 0x8080800a, 0x8080800b,
	  0x80808008, 0x80808009, 0x8080800a, 0x8080800b },
};

/* The masks of the first hash in each half of @hashes, or of the second. */
static __always_inline u32 __ymm sparse_masks(u32 __ymm hashes, u32 second, u32 bits_per_word)
{
	static const u32 one = 1;
	u32 __ymm bytes = AVX2("vpshufb", hashes, load(widen[second]));

	if (bits_per_word == 2)
		return AVX2("vpsllvd", splat(&one), bytes & 31);
	return AVX2("vpsllvq", SHIFT64("vpsrlq", splat(&one), 32),
		    SHIFT64("vpsrlq", bytes & 63, 32));
}

/* Of four keys, both masks of the first and third in @masks[0], and the others' in [1]. */
static __always_inline void locate_masks(struct job job, const u64 hashes[4], u32 __ymm masks[2])
{
	u32 __ymm halves = load(hashes), lows = EVEN(halves, halves), nibbles, low, high;

	if (job.bits_per_word != 4) {
		masks[0] = sparse_masks(halves, 0, job.bits_per_word);
		masks[1] = sparse_masks(halves, 1, job.bits_per_word);
		return;
	}
	nibbles = AVX2("vpunpcklbw", lows, lows >> 4) & 0x0f0f0f0f;
	low = AVX2("vpshufb", load(one_hot[0]), nibbles);
	high = AVX2("vpshufb", load(one_hot[1]), nibbles);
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

/* Both words of a key in the low half, and both of the next key but one in the high half. */
static __always_inline u32 __ymm read_two_keys(const atomic64_t *words,
					       const struct bloom_visits *visit, u32 key)
{
	u32 __ymm low = AVX2("vpblendd $0xcc,", read_word(words, word_of(visit, key, 0)),
			     read_word(words, word_of(visit, key, 1)));
	u32 __ymm high = AVX2("vpblendd $0xcc,", read_word(words, word_of(visit, key + 2, 0)),
			      read_word(words, word_of(visit, key + 2, 1)));

	return AVX2("vpblendd $0xf0,", low, high);
}

/* A byte of 0 or 1 for each lane that is zero. */
static __always_inline u32 zero_lanes(u32 __ymm v)
{
	u32 bits;

	asm("vmovmskpd %1, %0" : "=r" (bits) : "x" (AVX2("vpcmpeqq", v, v ^ v)));
	return bits * 0x204081 & 0x01010101;
}

/* Returns a byte for each key: whether it was present. */
static __always_inline u32 test_four(struct job job, const struct bloom_visits *visit, u32 key)
{
	static const u32 zero;
	u32 __ymm masks[2], even = splat(&zero), odd = even;
	u32 v;

#pragma GCC unroll 3
	for (v = 0; v < job.visits; v++, visit += RING) {
		locate_masks(job, visit->hashes + key, masks);
		even |= masks[0] & ~read_two_keys(job.words, visit, key);
		odd |= masks[1] & ~read_two_keys(job.words, visit, key + 1);
	}
	return zero_lanes(AVX2("vpunpcklqdq", even, odd) | AVX2("vpunpckhqdq", even, odd));
}

/* One of four keys whose masks are in the vector space. @index is its place in its group. */
struct located_key {
	struct job job;
	const struct bloom_visits *visit;
	u32 index;
};

static __always_inline struct bloom_probe probe_of(const struct located_key *key, u32 v, u32 which)
{
	return (struct bloom_probe){
		word_of(key->visit + v * RING, key->index, which),
		key->job.space->masks[v][key->index % 2][key->index / 2 % 2][which],
	};
}

static __always_inline bool test_key(const void *context)
{
	const struct located_key *key = context;
	u32 v;

#pragma GCC unroll 3
	for (v = 0; v < key->job.visits; v++)
		if (bloom_missing(key->job.words, probe_of(key, v, 0)) |
		    bloom_missing(key->job.words, probe_of(key, v, 1)))
			return false;
	return true;
}

static __always_inline void set_key(const void *context)
{
	const struct located_key *key = context;
	u32 v;

#pragma GCC unroll 3
	for (v = 0; v < key->job.visits; v++) {
		struct bloom_probe first = probe_of(key, v, 0), second = probe_of(key, v, 1);

		atomic64_or(first.mask, &key->job.words[first.word]);
		atomic64_or(second.mask, &key->job.words[second.word]);
	}
}

static __always_inline bool add_key(const struct located_key *key)
{
	atomic64_t *words = key->job.words;
	struct bloom_probe held = {};
	u64 missing = 0;
	u32 v;

#pragma GCC unroll 3
	for (v = 0; v < key->job.visits; v++) {
		struct bloom_probe first = probe_of(key, v, 0), second = probe_of(key, v, 1);

		if (key->job.mode == ADD_ALONE) {
			missing |= bloom_set_alone(words, first);
			missing |= bloom_set_alone(words, second);
		} else {
			bloom_hold_back(words, &held, first);
			bloom_hold_back(words, &held, second);
		}
	}
	return key->job.mode == ADD_ALONE ? !missing : bloom_write_last(words, held);
}

static __always_inline void add_four(struct job job, const struct bloom_visits *visit, u32 key,
				     u8 *results)
{
	u32 __ymm masks[2];
	u32 i, v;

#pragma GCC unroll 3
	for (v = 0; v < job.visits; v++) {
		locate_masks(job, visit[v * RING].hashes + key, masks);
		store(job.space->masks[v][0], masks[0]);
		store(job.space->masks[v][1], masks[1]);
	}
#pragma GCC unroll 4
	for (i = 0; i < 4; i++) {
		const struct located_key located = { job, visit, key + i };

		if (job.mode == CLAIM)
			results[key + i] = test_key(&located) ||
					   __bloom_claim(job.claimant, visit->hashes[key + i],
							 &located, test_key, set_key);
		else
			results[key + i] = add_key(&located);
	}
}

static __always_inline void prefetch_four(struct job job, const struct bloom_visits *visit, u32 key)
{
	u32 i, v;

#pragma GCC unroll 3
	for (v = 0; v < job.visits; v++, visit += RING) {
#pragma GCC unroll 4
		for (i = key; i < key + 4; i++)
			bloom_prefetch(&job.words[visit->words[0][i]]);
	}
}

/* Each round works on three different groups, so that no step waits for another. */
static __always_inline void run_groups(struct job job, struct bloom_chunk *chunk)
{
	struct bloom_visits *ring = job.space->ring;
	u32 groups = chunk->count / BLOOM_GROUP, round, key;
	u8 *results = chunk->results;

	for (round = 0; round < groups + RING - 1; round++) {
		u32 prefetching = round - 1, probing = round - (RING - 1);
		struct bloom_visits *ahead = &ring[prefetching % RING];
		struct bloom_visits *due = &ring[probing % RING];

		if (prefetching < groups) {
			locate_words(job, ahead, 0);
			locate_words(job, ahead, LANES);
		}
		/* One burst of prefetches would stall the CPU, and then leave memory idle. */
#pragma GCC unroll 4
		for (key = 0; key < BLOOM_GROUP; key += 4) {
			if (prefetching < groups)
				prefetch_four(job, ahead, key);
			if (key == 4 && round < groups)
				bloom_take_hashes(chunk, ring[round % RING].hashes);
			if (probing >= groups)
				continue;
			if (job.mode == TEST)
				put_unaligned_le32(test_four(job, due, key), results + key);
			else
				add_four(job, due, key, results);
		}
		results += probing < groups ? BLOOM_GROUP : 0;
	}
	chunk->results = results;
}

static __always_inline void run_mode(const struct bloom_geometry *geometry, atomic64_t *words,
				     struct bloom_claimant *claimant, struct bloom_chunk *chunk,
				     enum mode mode)
{
	struct bloom_vector_space *space = chunk->vector;
	const u32 *lines = &geometry->lines;
	struct job general = {
		words, space, lines, geometry->visits, geometry->bits_per_word, mode, claimant
	};

	switch ((enum bloom_path)geometry->path) {
	case BLOOM_PATH_ONE_LINE:
		run_groups((struct job){ words, space, lines, 1, 4, mode, claimant }, chunk);
		break;
	case BLOOM_PATH_TWO_LINES:
		run_groups((struct job){ words, space, lines, 2, 4, mode, claimant }, chunk);
		break;
	case BLOOM_PATH_GENERAL:
		if (geometry->visits == 3)
			run_groups((struct job){ words, space, lines, 3, 4, mode, claimant },
				   chunk);
		else
			run_groups(general, chunk);
		break;
	}
}

void bloom_avx2_probe(const struct bloom_geometry *geometry, atomic64_t *words,
		      struct bloom_claimant *claimant, struct bloom_chunk *chunk)
{
	if (claimant)
		run_mode(geometry, words, claimant, chunk, CLAIM);
	else if (!bloom_op_adds(chunk->op))
		run_mode(geometry, words, NULL, chunk, TEST);
	else if (chunk->sole)
		run_mode(geometry, words, NULL, chunk, ADD_ALONE);
	else
		run_mode(geometry, words, NULL, chunk, ADD);
}
