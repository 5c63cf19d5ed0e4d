// SPDX-License-Identifier: GPL-2.0
/* A slice in a growing filter: the steps of levels.c, each taken for many keys at once. */
#include "core/bits/vector.h"
#include "core/bits/batch.h"
#include "levels.h"

struct walk {
	struct bloom_levels *levels;
	struct bloom_levels_caller *caller;
};

/* Returns whether the key was present. */
static bool count_inserts(struct bloom_levels *levels, u32 outcome)
{
	u32 i;

	for (i = 0; outcome >= BLOOM_LEVEL_INSERTED(i); i++)
		if (outcome & BLOOM_LEVEL_INSERTED(i))
			atomic64_add(1, &levels->keys[i]);
	return outcome & BLOOM_LEVEL_PRESENT;
}

static __always_inline void prefetch_one(const void *context, u64 hash)
{
	const struct bloom_levels *levels = ((const struct walk *)context)->levels;

	bloom_levels_prefetch(levels, BLOOM_LEVELS_USED(bloom_levels_state(levels)), hash);
}

static __always_inline int apply_one(const void *context, enum bloom_op op, u64 hash)
{
	const struct walk *walk = context;
	u32 outcome = bloom_levels_apply(walk->levels, walk->caller, op, hash);

	return outcome & BLOOM_LEVEL_NO_ROOM ? -ENOSPC : count_inserts(walk->levels, outcome);
}

/* Test or add hashes that have been made, and return how many were present. */
static u32 probe_hashes(const struct bloom_level *level, const struct bloom_slice *slice,
			enum bloom_op op, const u64 *hashes, u32 count, u8 *answers)
{
	struct bloom_slice hashed = {
		.data = (const u8 *)hashes, .count = count, .op = op,
		.sole = slice->sole, .results = answers, .vector = slice->vector,
	};

	bloom_array_batch(&level->geometry, level->words, &hashed);
	return bloom_count_present(answers, count);
}

/* The same array, for a caller that wants only @visits of a key's lines. */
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
static u32 test_level(const struct bloom_level *level, const struct bloom_slice *slice, u32 count)
{
	struct bloom_vector_space *space = slice->vector;
	struct bloom_level part = with_visits(level, 1);
	u32 passed, found, i, n;

	passed = probe_hashes(&part, slice, BLOOM_OP_TEST, space->hashes, count, space->answers);
	if (!passed || level->geometry.visits == 1)
		return passed;

	for (i = 0, n = 0; n < passed; i++) {
		space->candidates[n] = i;
		n += space->answers[i];
	}
	for (i = 0; i < passed; i++)
		space->later_hashes[i] = bloom_remix(space->hashes[space->candidates[i]]);
	part = with_visits(level, level->geometry.visits - 1);
	found = probe_hashes(&part, slice, BLOOM_OP_TEST, space->later_hashes, passed,
			     space->later_answers);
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
 * Hash the slice, and set its results by the first @used levels. The later a level, the more
 * keys it has, and a key that is found goes no further. Returns how many keys are absent, and
 * leaves them in the vector space in their order.
 */
static u32 test_levels(const struct bloom_levels *levels, u32 used, struct bloom_slice *slice)
{
	struct bloom_vector_space *space = slice->vector;
	u32 count = 0, absent, i;
	u8 *results = slice->results;

	while (slice->count)
		count += bloom_take_hashes(slice, space->hashes + count);
	for (i = 0; i < count; i++)
		space->places[i] = i;
	for (absent = count; absent && used--;)
		if (test_level(&levels->level[used], slice, absent))
			absent = keep_absent(space, absent);

	memset(results, 1, count);
	for (i = 0; i < absent; i++)
		results[space->places[i]] = 0;
	slice->results += count;
	return absent;
}

/* Returns how many keys went into level @last. */
static u32 add_to_last(struct bloom_levels *levels, u32 last, struct bloom_slice *slice)
{
	u8 *results = slice->results, *answers = slice->vector->answers;
	const u16 *places = slice->vector->places;
	const u64 *hashes = slice->vector->hashes;
	u32 absent, inserted, i;

	/* As in bloom_levels_apply(). */
	smp_mb();
	absent = test_levels(levels, last, slice);
	inserted = absent - probe_hashes(&levels->level[last], slice, slice->op, hashes, absent,
					 answers);

	if (unlikely(BLOOM_LEVELS_USED(bloom_levels_state(levels)) > last + 1))
		for (i = 0; i < absent; i++)
			answers[i] = answers[i] ||
				count_inserts(levels,
					      bloom_levels_win(levels, last + 1, hashes[i]));
	for (i = 0; i < absent; i++)
		results[places[i]] = answers[i];
	return inserted;
}

/*
 * Keys that are present are found sooner with all their lines at once, and the others by their
 * first lines. The last slice tells which to expect.
 */
static void test_only_level(const struct bloom_levels *levels, struct bloom_slice *slice)
{
	const struct bloom_level *level = &levels->level[0];
	struct bloom_vector_space *space = level->geometry.visits > 1 ? slice->vector : NULL;
	const u8 *results = slice->results;
	u32 count = slice->count;

	if (space && space->few_present)
		test_levels(levels, 1, slice);
	else
		bloom_array_batch(&level->geometry, level->words, slice);
	if (space)
		space->few_present = bloom_count_present(results, count) < count / 8;
}

static u32 add_to_only_level(struct bloom_levels *levels, struct bloom_slice *slice)
{
	const u8 *results = slice->results;
	u32 count = slice->count;

	bloom_array_batch(&levels->level[0].geometry, levels->level[0].words, slice);
	return count - bloom_count_present(results, count);
}

static void end_booking(struct bloom_levels *levels, u32 index, u32 count, u32 inserted)
{
	atomic64_add(inserted, &levels->keys[index]);
	/* Fully ordered; pairs with the acquire in bloom_level_room(). */
	atomic64_add_return(-(s64)count, &levels->booked);
}

/*
 * A slice counts its keys only at its end, so it books room for them first, or racing
 * slices would overfill the level. It may need none of that room, so it leaves at least as
 * much for others. Near the end of a level, slices therefore go key by key.
 */
static bool book_room(struct bloom_levels *levels, u32 index, u32 count)
{
	s64 most = bloom_level_most_keys(&levels->level[index]), booked;

	do {
		/* Pairs with end_booking(), as in bloom_level_room(). */
		booked = atomic64_read_acquire(&levels->booked);
		if (atomic64_read(&levels->keys[index]) + booked + 2 * count > most)
			return false;
	} while (atomic64_cmpxchg(&levels->booked, booked, booked + count) != booked);

	/* Whole slices may have come and gone before the cmpxchg, which is fully ordered. */
	if (atomic64_read(&levels->keys[index]) + booked + count <= most &&
	    BLOOM_LEVELS_USED(bloom_levels_state(levels)) == index + 1)
		return true;
	end_booking(levels, index, count, 0);
	return false;
}

int bloom_levels_batch(struct bloom_levels *levels, struct bloom_slice *slice)
{
	u32 used = BLOOM_LEVELS_USED(bloom_levels_state(levels)), count = slice->count;
	bool adds = bloom_op_adds(slice->op), plain = used == 1 && (slice->sole || !adds);
	struct bloom_levels_caller caller = { .sole = slice->sole };
	const struct walk walk = { levels, &caller };

	if ((!plain && !slice->vector) || (adds && !book_room(levels, used - 1, count)))
		return bloom_pipeline_keys(slice, &walk, prefetch_one, apply_one);

	if (adds)
		end_booking(levels, used - 1, count, plain ? add_to_only_level(levels, slice) :
							    add_to_last(levels, used - 1, slice));
	else if (plain)
		test_only_level(levels, slice);
	else
		test_levels(levels, used, slice);
	return 0;
}
