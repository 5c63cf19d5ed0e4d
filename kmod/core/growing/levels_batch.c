// SPDX-License-Identifier: GPL-2.0
/* A chunk in a growing filter: the steps of levels.c, each taken for many keys at once. */
#include "core/bits/batch.h"
#include "levels.h"

struct walk {
	struct bloom_levels *levels;
	struct bloom_levels_caller *caller;
};

static __always_inline void prefetch_one(const void *context, u64 hash)
{
	const struct bloom_levels *levels = ((const struct walk *)context)->levels;

	bloom_levels_prefetch(levels, BLOOM_LEVELS_USED(bloom_levels_state(levels)), hash);
}

static __always_inline int apply_one(const void *context, enum bloom_op op, u64 hash)
{
	const struct walk *walk = context;
	u32 outcome = bloom_levels_apply(walk->levels, walk->caller, op, hash);

	if (outcome & BLOOM_LEVEL_INSERTED)
		atomic64_add(1, bloom_level_keys(walk->levels, walk->caller->level));
	return outcome & BLOOM_LEVEL_NO_ROOM ? -ENOSPC : (int)(outcome & BLOOM_LEVEL_PRESENT);
}

/* Returns a chunk of hashes that have been made, which borrows the vectors of @chunk. */
static struct bloom_chunk chunk_of_hashes(const struct bloom_chunk *chunk, enum bloom_op op,
					  const u64 *hashes, u32 count, u8 *answers)
{
	return (struct bloom_chunk){
		.data = (const u8 *)hashes, .count = count, .op = op,
		.sole = chunk->sole, .results = answers, .vector = chunk->vector,
	};
}

/* Returns how many of the hashes are present. */
static u32 test_hashes(const struct bloom_level *level, const struct bloom_chunk *chunk,
		       const u64 *hashes, u32 count, u8 *answers)
{
	struct bloom_chunk hashed = chunk_of_hashes(chunk, BLOOM_OP_TEST, hashes, count, answers);

	bloom_array_batch(&level->geometry, level->words, NULL, &hashed);
	return bloom_count_present(answers, count);
}

/* Returns a view of @level in which each key has only @visits lines. */
static struct bloom_level with_visits(const struct bloom_level *level, u32 visits)
{
	return (struct bloom_level){
		.geometry = bloom_make_geometry(BLOOM_LAYOUT_BLOCKED, level->geometry.bits,
						visits * bloom_bits_per_visit(&level->geometry)),
		.words = level->words,
	};
}

/*
 * Answer for the first @count hashes of the vector space, and return how many are present.
 * A key's first line rules out nearly every key that a level lacks.
 */
static u32 test_level(const struct bloom_level *level, const struct bloom_chunk *chunk, u32 count)
{
	struct bloom_vector_space *space = chunk->vector;
	struct bloom_level part = with_visits(level, 1);
	u32 passed, found, i, n;

	passed = test_hashes(&part, chunk, space->hashes, count, space->answers);
	if (!passed || level->geometry.visits == 1)
		return passed;

	for (i = 0, n = 0; n < passed; i++) {
		space->candidates[n] = i;
		n += space->answers[i];
	}
	for (i = 0; i < passed; i++)
		space->later_hashes[i] = bloom_remix(space->hashes[space->candidates[i]]);
	part = with_visits(level, level->geometry.visits - 1);
	found = test_hashes(&part, chunk, space->later_hashes, passed, space->later_answers);
	for (i = 0; found < passed && i < passed; i++)
		space->answers[space->candidates[i]] = space->later_answers[i];
	return found;
}

/* Of the first @count keys in the vector space, keep those whose answer is no. Returns how many. */
static u32 keep_absent(struct bloom_vector_space *space, u32 count)
{
	u32 kept = 0, i;

	for (i = 0; i < count; i++) {
		space->hashes[kept] = space->hashes[i];
		space->places[kept] = space->places[i];
		kept += !space->answers[i];
	}
	return kept;
}

/*
 * Hash the chunk, and set its results by the first @used levels. The later a level, the more
 * keys it has, and a key that is found goes no further. Returns how many keys are absent, and
 * leaves them in the vector space in their order.
 */
static u32 test_levels(const struct bloom_levels *levels, u32 used, struct bloom_chunk *chunk)
{
	struct bloom_vector_space *space = chunk->vector;
	u32 count = 0, absent, i;
	u8 *results = chunk->results;

	while (chunk->count)
		count += bloom_take_hashes(chunk, space->hashes + count);
	for (i = 0; i < count; i++)
		space->places[i] = i;
	for (absent = count; absent && used--;)
		if (test_level(&levels->level[used], chunk, absent))
			absent = keep_absent(space, absent);

	memset(results, 1, count);
	for (i = 0; i < absent; i++)
		results[space->places[i]] = 0;
	chunk->results += count;
	return absent;
}

/* Returns how many keys went into @level. */
static u32 add_to_level(const struct bloom_level *level, struct bloom_claimant *claimant,
			struct bloom_chunk *chunk)
{
	const u8 *results = chunk->results;
	u32 count = chunk->count;

	bloom_array_batch(&level->geometry, level->words, claimant, chunk);
	return claimant ? claimant->inserted : count - bloom_count_present(results, count);
}

/* Add the keys that the earlier levels lack to the last. Returns how many went into it. */
static u32 add_to_last(struct bloom_levels *levels, int state, atomic64_t *claims,
		       struct bloom_chunk *chunk)
{
	struct bloom_vector_space *space = chunk->vector;
	u32 last = BLOOM_LEVELS_USED(state) - 1, absent, inserted, i;
	struct bloom_claimant *claimant = NULL;
	struct bloom_levels_claimant caller;
	u8 *results = chunk->results;
	struct bloom_chunk hashed;

	if (bloom_claims_for(claims, chunk->op, chunk->sole)) {
		bloom_levels_begin_claims(&caller, levels, state, claims);
		claimant = &caller.claimant;
	}
	if (!last)
		return add_to_level(&levels->level[0], claimant, chunk);

	absent = test_levels(levels, last, chunk);
	hashed = chunk_of_hashes(chunk, chunk->op, space->hashes, absent, space->answers);
	inserted = add_to_level(&levels->level[last], claimant, &hashed);
	for (i = 0; i < absent; i++)
		results[space->places[i]] = space->answers[i];
	return inserted;
}

/*
 * Probing all of a key's lines at once is faster if most keys are present, and probing the first
 * line first is faster if few are. We expect this chunk to be like the last one.
 */
static void test_only_level(const struct bloom_levels *levels, struct bloom_chunk *chunk)
{
	const struct bloom_level *level = &levels->level[0];
	struct bloom_vector_space *space = level->geometry.visits > 1 ? chunk->vector : NULL;
	const u8 *results = chunk->results;
	u32 sample = min(chunk->count, 128U);

	if (space && space->few_present)
		test_levels(levels, 1, chunk);
	else
		bloom_array_batch(&level->geometry, level->words, NULL, chunk);
	if (space)
		space->few_present = bloom_count_present(results, sample) < sample / 8;
}

/* Unless one level is in use, the chunk must have vectors. */
static void test_chunk(const struct bloom_levels *levels, u32 used, struct bloom_chunk *chunk)
{
	if (used == 1)
		test_only_level(levels, chunk);
	else
		test_levels(levels, used, chunk);
}

/* Finish a chunk of adds if all its keys are present, for then it needs no room. */
static bool finish_if_present(const struct bloom_levels *levels, u32 used,
			      struct bloom_chunk *chunk)
{
	struct bloom_chunk test = *chunk;

	test.op = BLOOM_OP_TEST;
	test.results = chunk->vector->trial;
	test_chunk(levels, used, &test);
	if (bloom_count_present(chunk->vector->trial, chunk->count) < chunk->count)
		return false;
	memset(chunk->results, 1, chunk->count);
	chunk->results += chunk->count;
	return true;
}

static void commit_precharge(struct bloom_levels *levels, u32 index, u32 count, u32 inserted)
{
	atomic64_add(inserted, bloom_level_keys(levels, index));
	/* Fully ordered; pairs with the acquire in bloom_level_room(). */
	atomic64_add_return(-(s64)count, bloom_precharged(levels));
}

/*
 * A chunk counts its keys only at its end, so it sets room aside first, or racing chunks would
 * overfill the level. The chunk may need none of that room, so it must leave at least as much for
 * others. Near the end of a level, chunks therefore go key by key.
 */
static bool precharge(struct bloom_levels *levels, u32 index, u32 count)
{
	s64 most = bloom_level_most_keys(&levels->level[index]), others;

	do {
		/* Pairs with commit_precharge(), as in bloom_level_room(). */
		others = atomic64_read_acquire(bloom_precharged(levels));
		if (atomic64_read(bloom_level_keys(levels, index)) + others + 2 * count > most)
			return false;
	} while (atomic64_cmpxchg(bloom_precharged(levels), others, others + count) != others);

	/* Whole chunks may have come and gone before the cmpxchg, which is fully ordered. */
	if (atomic64_read(bloom_level_keys(levels, index)) + others + count <= most &&
	    BLOOM_LEVELS_USED(bloom_levels_state(levels)) == index + 1)
		return true;
	commit_precharge(levels, index, count, 0);
	return false;
}

int bloom_levels_batch(struct bloom_levels *levels, atomic64_t *claims, struct bloom_chunk *chunk)
{
	struct bloom_levels_caller caller = { claims, chunk->sole, .prefetched = true };
	const struct walk walk = { levels, &caller };
	int state = bloom_levels_state(levels);
	u32 used = BLOOM_LEVELS_USED(state), count = chunk->count;

	if (used > 1 && !chunk->vector)
		return bloom_pipeline_keys(chunk, &walk, prefetch_one, apply_one);

	if (!bloom_op_adds(chunk->op))
		test_chunk(levels, used, chunk);
	else if (precharge(levels, used - 1, count))
		commit_precharge(levels, used - 1, count,
				 add_to_last(levels, state, claims, chunk));
	else if (!chunk->vector || !finish_if_present(levels, used, chunk))
		return bloom_pipeline_keys(chunk, &walk, prefetch_one, apply_one);
	return 0;
}
