// SPDX-License-Identifier: GPL-2.0
/*
 * Testing one key with vectors, to the same bits as layout.h. The CPU overlaps a lookup with the
 * next only while its queues have room. So every instruction counts, even while memory is the
 * limit, and the masks are made in vector registers, which have queues of their own.
 */
#include "core/growing/levels.h"
#include "core/base/avx2.h"
#include "lookup.h"

/* The low six bits of a folded hash give its second word, as in bloom_locate_blocked(). */
static const u8 second_words[64] __aligned(64) = {
	1, 0, 3, 2, 5, 4, 7, 6, 1, 0, 3, 2, 5, 4, 7, 6,
	2, 3, 0, 1, 6, 7, 4, 5, 3, 2, 1, 0, 7, 6, 5, 4,
	4, 5, 6, 7, 0, 1, 2, 3, 5, 4, 7, 6, 1, 0, 3, 2,
	6, 7, 4, 5, 2, 3, 0, 1, 7, 6, 5, 4, 3, 2, 1, 0,
};

/*
 * locate() works out what the next VISITS_AT_ONCE visits want, from the hash of the first and that
 * hash folded. The member @bits has a lane for each quarter of a word.
 */
#if VECTOR_BYTES == 32
#define VISITS_AT_ONCE	1

struct wanted {
	u32 __vec bits;
	size_t line;
	u64 pick;
};

static __always_inline void locate(struct wanted *wanted, const struct bloom_geometry *geometry,
				   u64 hash, u64 folded)
{
	static const u32 shifts[LANES] = { 0, 4, 8, 12, 16, 20, 24, 28 }, nibble = 15, one = 1;
	u32 __vec low;

	asm("vmovd %k1, %x0; vpbroadcastd %x0, %0" : "=x" (low) : "r" (hash));
	low = AVX("vpsrlvd", low, load(shifts)) & splat(&nibble);
	wanted->bits = AVX("vpsllvd", splat(&one), low);
	wanted->line = bloom_line(geometry, folded);
	wanted->pick = folded;
}

static __always_inline bool line_holds(const atomic64_t *words, const struct wanted *wanted,
				       u32 visit)
{
	const atomic64_t *line = words + wanted->line;
	u32 __vec quarters;
	bool holds;

	/* An aligned load of eight bytes is atomic. */
	asm volatile("vmovq %1, %x0; vmovhps %2, %x0, %x0; vpmovzxwd %x0, %0"
		     : "=x" (quarters)
		     : "m" (line[wanted->pick % 8]), "m" (line[second_words[wanted->pick % 64]]));
	asm("vptest %2, %1" : "=@ccc" (holds) : "x" (quarters), "x" (wanted->bits));
	return holds;
}
#else
#define VISITS_AT_ONCE	4

/* Each visit has two 64-bit lanes, one for each of its words. A miss waits only for @first_line. */
struct wanted {
	u32 __vec bits;
	u32 __vec picks;
	u32 __vec lines;
	size_t first_line;
};

static __always_inline void locate(struct wanted *wanted, const struct bloom_geometry *geometry,
				   u64 hash, u64 folded)
{
	const u64 once = BLOOM_REMIX_FACTOR, twice = once * once, thrice = twice * once;
	static const u16 shifts[32] __aligned(64) = EACH_PAIR(0, 4, 8, 12, 16, 20, 24, 28);
	static const u64 odd_lanes = 0x0100010001000100;
	static const u32 ones = 0x10001;
	u32 __vec bits = splat(&ones), picks;
	u64 __vec folds;
	u64 mask;

	asm("vpbroadcastq %1, %0" : "=v" (folds) : "r" (hash));
	folds ^= folds >> 32;
	folds *= (u64 __vec){ 1, 1, once, once, twice, twice, thrice, thrice };
	/* This rotation reads only the low four bits of its count. */
	asm("vpshldvw %1, %0, %0"
	    : "+v" (bits) : "v" (AVX("vpmultishiftqb", load(shifts), folds ^ folds >> 32)));
	asm("kmovq %1, %0" : "=k" (mask) : "m" (odd_lanes));
	asm("vpermb %2, %0, %0%{%3%}"
	    : "=v" (picks) : "0" ((u32 __vec)folds), "m" (second_words), "Yk" (mask));
	wanted->bits = bits;
	wanted->picks = picks;
	wanted->first_line = bloom_line(geometry, hash);
	wanted->lines = AVX("vpmuludq", folds >> 32, splat(&geometry->lines)) * BLOOM_LINE_WORDS;
}

/* The load of a line may tear. That does no harm, as each bit is read at some time in this call. */
static __always_inline bool line_holds(const atomic64_t *words, const struct wanted *wanted,
				       u32 visit)
{
	const atomic64_t *line = words + (visit ? wanted->lines[4 * visit + 1] : wanted->first_line);
	u32 __vec quarters;
	u32 missing;

	asm volatile("vpermq %2, %1, %0"
		     : "=v" (quarters) : "v" (wanted->picks), "m" (*(const u8 (*)[64])line));
	asm("vptestnmw %2, %1, %0" : "=k" (missing) : "v" (quarters), "v" (wanted->bits));
	return !(missing & 0xffU << 8 * visit);
}
#endif

static __always_inline bool array_holds(const struct bloom_geometry *geometry,
					const atomic64_t *words, u32 visits, u64 hash)
{
	u64 folded = bloom_fold(hash);
	struct wanted wanted;
	u32 v;

#pragma GCC unroll 8
	for (v = 0; v < BLOOM_MAX_LINE_VISITS; v++) {
		bool holds;

		if (v % VISITS_AT_ONCE == 0)
			locate(&wanted, geometry, hash, folded);
		holds = line_holds(words, &wanted, v % VISITS_AT_ONCE);
		if (v + 1 == visits)
			return holds;
		if (!holds)
			break;
		folded *= BLOOM_REMIX_FACTOR;
		hash = bloom_fold(folded);
	}
	return false;
}

/* The later a level, the more keys it has. */
static noinline int probe_levels(const struct bloom_levels *levels, u64 hash)
{
	u32 used = BLOOM_LEVELS_USED(bloom_levels_state(levels));

	while (used--) {
		const struct bloom_level *level = &levels->level[used];

		if (likely(bloom_has_full_lines(&level->geometry)) ?
		    array_holds(&level->geometry, level->words, level->geometry.visits, hash) :
		    bloom_array_test(&level->geometry, level->words, hash))
			return true;
	}
	return false;
}

/* A growing filter's first level is the storage's own array. */
static __always_inline int probe(const struct bloom_storage *storage, bool grows, u32 visits,
				 u64 hash)
{
	const struct bloom_geometry *geometry = &storage->plan.geometry;

	if (grows && bloom_may_have_grown(storage->state))
		return probe_levels(storage->state, hash);
	return array_holds(geometry, storage->words, visits ?: geometry->visits, hash);
}

/*
 * Other lengths and hashes are out of line, so that addresses need save no registers. If @visits
 * is 0, the lookup reads it from the geometry.
 */
#define DEFINE_LOOKUP(name, grows, visits)							\
static noinline int name##_any(const struct bloom_storage *storage, const void *key,		\
			       size_t len)							\
{												\
	return probe(storage, grows, visits, storage->hasher.kind == BLOOM_HASH_NH ?		\
					     bloom_nh(&storage->hasher.nh, key, len, NULL) :	\
					     bloom_hash(&storage->hasher, key, len));		\
}												\
												\
static int name(const struct bloom_storage *storage, const void *key, size_t len)		\
{												\
	if (unlikely(len != 16 || storage->hasher.kind != BLOOM_HASH_NH))			\
		return name##_any(storage, key, len);						\
	return probe(storage, grows, visits, bloom_nh(&storage->hasher.nh, key, 16, NULL));	\
}

DEFINE_LOOKUP(look_up_one_line, false, 1)
DEFINE_LOOKUP(look_up_lines, false, 0)
DEFINE_LOOKUP(look_up_default, true, 3)
DEFINE_LOOKUP(look_up_levels, true, 0)

kbloom_lookup_fn *kbloom_choose_avx2_lookup(const struct bloom_storage *storage)
{
	const struct bloom_geometry *geometry = &storage->plan.geometry;

	if (storage->short_prefixes || !bloom_has_full_lines(geometry))
		return NULL;
	if (storage->kind == &bloom_growing_ops)
		return geometry->visits == 3 ? look_up_default : look_up_levels;
	return geometry->visits == 1 ? look_up_one_line : look_up_lines;
}
