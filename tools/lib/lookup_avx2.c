// SPDX-License-Identifier: GPL-2.0
/*
 * Testing one key with AVX2, to the same bits as layout.h. A lookup is one long chain of steps,
 * and the CPU overlaps it with the next only while its integer queues have room. So the masks
 * are made in vector registers, which have queues of their own.
 */
#include "core/growing/levels.h"
#include "core/base/avx2.h"
#include "lookup.h"

/* Each of the eight lanes has one quarter of a word, and the nibble that picks its bit. */
static __always_inline bool line_holds(const struct bloom_geometry *geometry,
				       const atomic64_t *words, u64 hash)
{
	u32 __ymm low, quarters, bits;
	static const u32 shifts[LANES] = { 0, 4, 8, 12, 16, 20, 24, 28 }, nibble = 15, one = 1;
	struct bloom_probe probe[2];
	bool holds;

	bloom_locate_blocked(geometry, hash, probe);
	asm("vmovd %k1, %x0; vpbroadcastd %x0, %0" : "=x" (low) : "r" (hash));
	bits = AVX2("vpsllvd", splat(&one), AVX2("vpsrlvd", low, load(shifts)) & splat(&nibble));
	/* An aligned load of eight bytes is atomic. */
	asm volatile("vmovq %1, %x0; vmovhps %2, %x0, %x0; vpmovzxwd %x0, %0"
		     : "=x" (quarters) : "m" (words[probe[0].word]), "m" (words[probe[1].word]));
	asm("vptest %2, %1" : "=@ccc" (holds) : "x" (quarters), "x" (bits));
	return holds;
}

static __always_inline bool array_holds(const struct bloom_geometry *geometry,
					const atomic64_t *words, u64 hash)
{
	u32 visits = geometry->visits;

	while (line_holds(geometry, words, hash)) {
		if (!--visits)
			return true;
		hash = bloom_remix(hash);
	}
	return false;
}

static __always_inline int probe_one_line(const struct bloom_storage *storage, u64 hash)
{
	return line_holds(&storage->plan.geometry, storage->words, hash);
}

static __always_inline int probe_lines(const struct bloom_storage *storage, u64 hash)
{
	return array_holds(&storage->plan.geometry, storage->words, hash);
}

/* The later a level, the more keys it has. */
static noinline int probe_grown(const struct bloom_levels *levels, u32 used, u64 hash)
{
	while (used--) {
		const struct bloom_level *level = &levels->level[used];

		if (likely(bloom_has_full_lines(&level->geometry)) ?
		    array_holds(&level->geometry, level->words, hash) :
		    bloom_array_test(&level->geometry, level->words, hash))
			return true;
	}
	return false;
}

static __always_inline int probe_levels(const struct bloom_storage *storage, u64 hash)
{
	const struct bloom_levels *levels = storage->state;
	u32 used = BLOOM_LEVELS_USED(bloom_levels_state(levels));

	if (used > 1)
		return probe_grown(levels, used, hash);
	return array_holds(&levels->level[0].geometry, levels->level[0].words, hash);
}

/* Other lengths and hashes are out of line, so that addresses need save no registers. */
#define DEFINE_LOOKUP(name, probe)								\
static noinline int name##_any(const struct bloom_storage *storage, const void *key,		\
			       size_t len)							\
{												\
	return probe(storage, storage->hasher.kind == BLOOM_HASH_NH ?				\
			       bloom_nh(&storage->hasher.nh, key, len, NULL) :			\
			       bloom_hash(&storage->hasher, key, len));			\
}												\
												\
static int name(const struct bloom_storage *storage, const void *key, size_t len)		\
{												\
	if (len != 16 || storage->hasher.kind != BLOOM_HASH_NH)				\
		return name##_any(storage, key, len);						\
	return probe(storage, bloom_nh(&storage->hasher.nh, key, 16, NULL));			\
}

DEFINE_LOOKUP(look_up_one_line, probe_one_line)
DEFINE_LOOKUP(look_up_lines, probe_lines)
DEFINE_LOOKUP(look_up_levels, probe_levels)

kbloom_lookup_fn *kbloom_choose_avx2_lookup(const struct bloom_storage *storage)
{
	const struct bloom_geometry *geometry = &storage->plan.geometry;

	if (storage->short_prefixes || !bloom_has_full_lines(geometry))
		return NULL;
	if (storage->kind == &bloom_growing_ops)
		return look_up_levels;
	return geometry->visits == 1 ? look_up_one_line : look_up_lines;
}
