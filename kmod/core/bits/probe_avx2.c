// SPDX-License-Identifier: GPL-2.0
/*
 * Probing a blocked array a group at a time, to the same bits as layout.h. Shuffles work on each
 * 16 bytes of a vector apart, which is a "pair" here, as it holds two hashes or a key's two words.
 */
#include "core/base/avx2.h"
#include "batch.h"

/* A row is as many keys as have their hashes in one vector. */
#define ROW	(VECTOR_BYTES / 8)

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

/* How many groups have a place in the ring. A group's later visits lie this far apart. */
static __always_inline u32 ring_of(struct job job)
{
	return job.visits <= BLOOM_VECTOR_RING / 8 ? 8 : BLOOM_VECTOR_RING / BLOOM_MAX_LINE_VISITS;
}

/*
 * Where @key of the row that starts at @row has its line and its words. The shuffles interleave
 * the pairs of two rows: with rows of four, 0 1 4 5 2 3 6 7.
 */
static __always_inline size_t place_of(u32 row, u32 key)
{
	return (size_t)((row & -LANES) + (row & ROW) / (ROW / 2)) + (key / 2 * 4 + key % 2);
}

static __always_inline u32 word_of(const struct bloom_visits *visit, u32 row, u32 key, u32 which)
{
	return visit->words[which][place_of(row, key)];
}

/* The even or the odd 32-bit lanes of two vectors. */
#define EVEN(x, y)	AVX("vshufps $0x88,", x, y)
#define ODD(x, y)	AVX("vshufps $0xdd,", x, y)
/* Each odd lane also in the even one below, where vpmuludq looks for it. */
#define ODD_TWICE(x)	AVX("vshufps $0xf5,", x, x)

/* bloom_fold() of each hash. */
static __always_inline u32 __vec fold(u32 __vec hashes)
{
	return hashes ^ SHIFT64("vpsrlq", hashes, 32);
}

/* The low three bits of each pick give a key's first word. Returns what to XOR for its second. */
static __always_inline u32 __vec to_second_word(u32 __vec picks)
{
	static const u32 one = 1;

	return AVX("vpmaxud", picks >> 3 & 7, splat(&one));
}

#if VECTOR_BYTES == 32
#define READS_WHOLE_LINES	false

/* AVX2 multiplies only 32 bits by 32. */
static __always_inline u32 __vec multiply(u32 __vec v, const u64 *factor)
{
	u32 __vec low = splat((const u32 *)factor), high = splat((const u32 *)factor + 1);
	u32 __vec cross = AVX("vpmuludq", ODD_TWICE(v), low) + AVX("vpmuludq", v, high);

	return AVX("vpmuludq", v, low) + SHIFT64("vpsllq", cross, 32);
}

/* An aligned load of eight bytes is atomic. A gather is not, and is slower. */
static __always_inline u32 __vec read_word(const atomic64_t *words, u32 index)
{
	u32 __vec v;

	asm volatile("vpbroadcastq %1, %0" : "=x" (v) : "m" (words[index]));
	return v;
}

/* A pair with both words of each even key of the row if @key is 0, and of each odd one if 1. */
static __always_inline u32 __vec read_pairs(const atomic64_t *words,
					    const struct bloom_visits *visit, u32 row, u32 key)
{
	u32 __vec low = AVX("vpblendd $0xcc,", read_word(words, word_of(visit, row, key, 0)),
			    read_word(words, word_of(visit, row, key, 1)));
	u32 __vec high = AVX("vpblendd $0xcc,", read_word(words, word_of(visit, row, key + 2, 0)),
			     read_word(words, word_of(visit, row, key + 2, 1)));

	return AVX("vpblendd $0xf0,", low, high);
}

/* A bit for each 64-bit lane that is zero. */
static __always_inline u32 zero_lanes(u32 __vec v)
{
	u32 bits;

	asm("vmovmskpd %1, %0" : "=r" (bits) : "x" (AVX("vpcmpeqq", v, v ^ v)));
	return bits;
}

static __always_inline void store_results(u8 *results, u32 bits)
{
	put_unaligned_le32(bits * 0x204081 & 0x01010101, results);
}
#else
#define READS_WHOLE_LINES	true

static __always_inline u32 __vec multiply(u32 __vec v, const u64 *factor)
{
	return (u32 __vec)((u64 __vec)v * *factor);
}

/* The load of a line may tear. That does no harm, as each bit is read at some time in this call. */
static __always_inline u32 __vec read_pairs(const atomic64_t *words,
					    const struct bloom_visits *visit, u32 row, u32 key)
{
	u32 __vec first = fold(load(visit->hashes + row));
	u32 __vec second = first ^ to_second_word(first);
	u32 __vec v = key ? AVX("vpunpckhqdq", first, second) : AVX("vpunpcklqdq", first, second);
	u32 i;

	/* Each step replaces the indexes in one pair by those words of its key's line. */
#pragma GCC unroll 4
	for (i = 0; i < ROW; i += 2) {
		const void *line = words + visit->lines[place_of(row, key + i)];

		asm volatile("vpermq %1, %0, %0%{%2%}"
			     : "+v" (v) : "m" (*(const u8 (*)[64])line), "Yk" ((u8)(3 << i)));
	}
	return v;
}

static __always_inline u32 zero_lanes(u32 __vec v)
{
	u8 bits;

	asm("vptestnmq %1, %1, %0" : "=k" (bits) : "v" (v));
	return bits;
}

static __always_inline void store_results(u8 *results, u32 bits)
{
	put_unaligned_le64(__builtin_ia32_pdep_di(bits, 0x0101010101010101), results);
}
#endif

/* Of two rows: the words of every visit, and the hashes of all after the first. */
static __always_inline void locate_words(struct job job, struct bloom_visits *visit, u32 row)
{
	static const u64 factor = BLOOM_REMIX_FACTOR;
	u32 __vec first = fold(load(visit->hashes + row));
	u32 __vec second = fold(load(visit->hashes + row + ROW));
	u32 __vec lines = splat(job.lines);
	u32 left = job.visits;

#pragma GCC unroll 3
	while (left--) {
		u32 __vec pick = EVEN(first, second);
		u32 __vec line = ODD(AVX("vpmuludq", lines, ODD_TWICE(first)),
				     AVX("vpmuludq", lines, ODD_TWICE(second))) * BLOOM_LINE_WORDS;
		u32 __vec word = line + (pick & 7);

		store(visit->lines + row, line);
		if (!READS_WHOLE_LINES || job.mode != TEST) {
			store(visit->words[0] + row, word);
			store(visit->words[1] + row, word ^ to_second_word(pick));
		}
		if (!left)
			break;
		visit += ring_of(job);
		first = multiply(first, &factor);
		second = multiply(second, &factor);
		store(visit->hashes + row, fold(first));
		store(visit->hashes + row + ROW, fold(second));
	}
}

/* The low and the high byte of 1 << nibble. */
static const u64 one_hot[2][8] = {
	EACH_PAIR(0x8040201008040201, 0),
	EACH_PAIR(0, 0x8040201008040201),
};

/* Shuffles that widen bytes 0 to 3 of each pair, and then bytes 8 to 11. */
static const u32 widen[2][16] = {
	EACH_PAIR(0x80808000, 0x80808001, 0x80808002, 0x80808003),
	EACH_PAIR(0x80808008, 0x80808009, 0x8080800a, 0x8080800b),
};

/* The masks of the first hash in each pair of @hashes, or of the second. */
static __always_inline u32 __vec sparse_masks(u32 __vec hashes, u32 second, u32 bits_per_word)
{
	static const u32 one = 1;
	u32 __vec bytes = AVX("vpshufb", hashes, load(widen[second]));

	if (bits_per_word == 2)
		return AVX("vpsllvd", splat(&one), bytes & 31);
	return AVX("vpsllvq", SHIFT64("vpsrlq", splat(&one), 32),
		    SHIFT64("vpsrlq", bytes & 63, 32));
}

/* Of a row, both masks of each even key in @masks[0], and those of the odd keys in [1]. */
static __always_inline void locate_masks(struct job job, const u64 hashes[ROW], u32 __vec masks[2])
{
	u32 __vec halves = load(hashes), lows = EVEN(halves, halves), nibbles, low, high;

	if (job.bits_per_word != 4) {
		masks[0] = sparse_masks(halves, 0, job.bits_per_word);
		masks[1] = sparse_masks(halves, 1, job.bits_per_word);
		return;
	}
	nibbles = AVX("vpunpcklbw", lows, lows >> 4) & 0x0f0f0f0f;
	low = AVX("vpshufb", load(one_hot[0]), nibbles);
	high = AVX("vpshufb", load(one_hot[1]), nibbles);
	masks[0] = AVX("vpunpcklbw", low, high);
	masks[1] = AVX("vpunpckhbw", low, high);
}

/* Returns a bit for each key of the row: whether it is present. */
static __always_inline u32 test_row(struct job job, const struct bloom_visits *visit, u32 row)
{
	static const u32 zero;
	u32 __vec masks[2], even = splat(&zero), odd = even;
	u32 v;

#pragma GCC unroll 3
	for (v = 0; v < job.visits; v++, visit += ring_of(job)) {
		locate_masks(job, visit->hashes + row, masks);
		even |= masks[0] & ~read_pairs(job.words, visit, row, 0);
		odd |= masks[1] & ~read_pairs(job.words, visit, row, 1);
	}
	return zero_lanes(AVX("vpunpcklqdq", even, odd) | AVX("vpunpckhqdq", even, odd));
}

/* A key of the row whose masks are in the vector space. @index counts from the start of @row. */
struct located_key {
	struct job job;
	const struct bloom_visits *visit;
	u32 row;
	u32 index;
};

static __always_inline struct bloom_probe probe_of(const struct located_key *key, u32 v, u32 which)
{
	return (struct bloom_probe){
		word_of(key->visit + v * ring_of(key->job), key->row, key->index, which),
		key->job.space->masks[v][key->index % 2][key->index / 2][which],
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

/* Returns whether all keys of the row were present. */
static __always_inline bool add_row(struct job job, const struct bloom_visits *visit, u32 row,
				    u8 *results)
{
	bool all_present = true;
	u32 __vec masks[2];
	u32 i, v;

#pragma GCC unroll 3
	for (v = 0; v < job.visits; v++) {
		locate_masks(job, visit[v * ring_of(job)].hashes + row, masks);
		store(job.space->masks[v][0], masks[0]);
		store(job.space->masks[v][1], masks[1]);
	}
#pragma GCC unroll 8
	for (i = 0; i < ROW; i++) {
		const struct located_key located = { job, visit, row, i };
		bool present;

		if (job.mode == CLAIM)
			present = test_key(&located) ||
				  __bloom_claim(job.claimant, visit->hashes[row + i], &located,
						test_key, set_key);
		else
			present = add_key(&located);
		(results + row)[i] = present;
		all_present &= present;
	}
	return all_present;
}

/*
 * A row of keys that are all present needs only a test. That is worth a try if the last row was
 * @all_present, except where plain stores cost as little. Returns whether this row was.
 */
static __always_inline bool apply_row(struct job job, const struct bloom_visits *visit, u32 row,
				      u8 *results, bool all_present)
{
	if (job.mode == TEST || (job.mode != ADD_ALONE && all_present)) {
		u32 present = test_row(job, visit, row);

		store_results(results + row, present);
		if (job.mode == TEST || present == BIT(ROW) - 1)
			return true;
	}
	return add_row(job, visit, row, results);
}

static __always_inline void prefetch_four(struct job job, const struct bloom_visits *visit, u32 key)
{
	u32 i, v;

#pragma GCC unroll 3
	for (v = 0; v < job.visits; v++, visit += ring_of(job)) {
#pragma GCC unroll 4
		for (i = 0; i < 4; i++)
			bloom_prefetch(&job.words[(visit->lines + key)[i]]);
	}
}

/* Addresses are hashed a row at a time, so that the integer units work beside the vector units. */
static __always_inline const u8 *hash_addresses(const struct bloom_hasher *__restrict hasher,
						const u8 *key, u64 *__restrict hashes)
{
	u32 i;

#pragma GCC unroll 8
	for (i = 0; i < ROW; i++, key += 16)
		hashes[i] = bloom_nh(&hasher->nh, key, 16, NULL);
	return key;
}

/* Each round works on three different groups, so that no step waits for another. */
static __always_inline void run_groups(struct job job, struct bloom_chunk *chunk)
{
	const bool cached = *job.lines <= BLOOM_CACHED_LINES;
	const struct bloom_hasher *hasher = chunk->hasher;
	/* A chunk of hashes is on its way through several arrays, which share the cache. */
	const bool prefetches = !cached || !hasher || job.visits == 1 || job.mode != TEST;
	/* Rounds from hashing a group to probing it. The fewer lines a key, the more it takes. */
	const u32 lag = cached ? 3 : min(2 + DIV_ROUND_UP(6, job.visits), ring_of(job) - 1);
	const u32 wrap = lag > 3 ? 7 : 3;
	/* How many keys' code to unroll. Locked writes are too slow to gain from that. */
	const u32 unrolled = job.mode == TEST || job.mode == ADD_ALONE ? BLOOM_GROUP : ROW;
	const bool addresses = job.mode == TEST && hasher && hasher->kind == BLOOM_HASH_NH &&
			       !chunk->lengths && chunk->width == 16;
	struct bloom_visits *ring = job.space->ring;
	u32 groups = chunk->count / BLOOM_GROUP, round, first, row;
	const u8 *data = chunk->data;
	u8 *results = chunk->results;
	bool all_seen = true;

	for (round = 0; round < groups + lag; round++) {
		u32 prefetching = round - 1, probing = round - lag;
		struct bloom_visits *fresh = &ring[round & wrap];
		struct bloom_visits *ahead = &ring[prefetching & wrap];
		struct bloom_visits *due = &ring[probing & wrap];

#pragma GCC unroll 2
		for (row = 0; row < BLOOM_GROUP && prefetching < groups; row += 2 * ROW)
			locate_words(job, ahead, row);
		/* One burst of prefetches would stall the CPU, and then leave memory idle. */
		for (first = 0; first < BLOOM_GROUP; first += unrolled) {
#pragma GCC unroll 4
			for (row = first; row - first < unrolled; row += ROW) {
				if (prefetches && prefetching < groups)
					prefetch_four(job, ahead, row);
				if (round < groups && addresses)
					data = hash_addresses(hasher, data, fresh->hashes + row);
				else if (round < groups && row == ROW)
					bloom_take_hashes(chunk, fresh->hashes);
				if (prefetches && prefetching < groups && ROW > 4)
					prefetch_four(job, ahead, row + 4);
				if (probing < groups)
					all_seen = apply_row(job, due, row, results, all_seen);
			}
		}
		results += probing < groups ? BLOOM_GROUP : 0;
	}
	if (addresses) {
		chunk->data = data;
		chunk->count %= BLOOM_GROUP;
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

/* A function for each mode, or their stack frames would add up. */
#define DEFINE_MODE(name, mode)								\
static noinline void name(const struct bloom_geometry *geometry, atomic64_t *words,	\
			  struct bloom_claimant *claimant, struct bloom_chunk *chunk)	\
{											\
	run_mode(geometry, words, claimant, chunk, mode);				\
}

DEFINE_MODE(test_groups, TEST)
DEFINE_MODE(add_groups, ADD)
DEFINE_MODE(add_groups_alone, ADD_ALONE)
DEFINE_MODE(claim_groups, CLAIM)

void bloom_avx2_probe(const struct bloom_geometry *geometry, atomic64_t *words,
		      struct bloom_claimant *claimant, struct bloom_chunk *chunk)
{
	if (claimant)
		claim_groups(geometry, words, claimant, chunk);
	else if (!bloom_op_adds(chunk->op))
		test_groups(geometry, words, NULL, chunk);
	else if (chunk->sole)
		add_groups_alone(geometry, words, NULL, chunk);
	else
		add_groups(geometry, words, NULL, chunk);
}
