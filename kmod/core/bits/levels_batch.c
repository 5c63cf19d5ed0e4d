// SPDX-License-Identifier: GPL-2.0
/* A slice in a growing filter: the steps of levels.c, each taken for many keys at once. */
#include "vector.h"
#include "batch.h"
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
	u32 index = BLOOM_LEVELS_USED(bloom_levels_state(levels)) - 1;
	const struct bloom_level *level = &levels->level[index];

	bloom_array_prefetch(&level->geometry, level->words, hash);
	/* The first line rules out nearly every key that a level lacks. */
	while (index--) {
		level = &levels->level[index];
		bloom_prefetch(&level->words[bloom_line(&level->geometry, hash)]);
	}
}

static __always_inline int apply_one(const void *context, enum bloom_op op, u64 hash)
{
	const struct walk *walk = context;
	u32 outcome = bloom_levels_apply(walk->levels, walk->caller, op, hash);

	return outcome & BLOOM_LEVEL_NO_ROOM ? -ENOSPC : count_inserts(walk->levels, outcome);
}

/* On the first @count hashes of the vector space, whose answers take the results. */
static void probe_level(const struct bloom_level *level, const struct bloom_slice *slice,
			enum bloom_op op, u32 count)
{
	struct bloom_slice hashed = {
		.data = (const u8 *)slice->vector->hashes, .count = count, .op = op,
		.sole = slice->sole, .results = slice->vector->answers, .vector = slice->vector,
	};

	bloom_array_batch(&level->geometry, level->words, &hashed);
}

/* As probe_level() to test. A key's first line rules out nearly every key that a level lacks. */
static void test_level(const struct bloom_level *level, const struct bloom_slice *slice, u32 count)
{
	const u64 *hashes = slice->vector->hashes;
	u8 *answers = slice->vector->answers;
	struct bloom_level first_lines = *level;
	u16 *left = slice->vector->candidates;
	u32 passed = 0, i;

	if (level->geometry.visits > 1) {
		first_lines.geometry.visits = 1;
		first_lines.geometry.path = BLOOM_PATH_ONE_LINE;
	}
	probe_level(&first_lines, slice, BLOOM_OP_TEST, count);
	if (level->geometry.visits == 1)
		return;

	for (i = 0; i < count; i++) {
		left[passed] = i;
		passed += answers[i];
	}
	for (i = 0; i < passed + BLOOM_GROUP; i++) {
		if (i < passed)
			bloom_array_prefetch(&level->geometry, level->words, hashes[left[i]]);
		if (i >= BLOOM_GROUP)
			answers[left[i - BLOOM_GROUP]] =
				bloom_array_test_fast(&level->geometry, level->words,
						      hashes[left[i - BLOOM_GROUP]]);
	}
}

/* Hash the slice, and mark each key that the first @used levels hold. Returns how many keys. */
static u32 test_levels(const struct bloom_levels *levels, u32 used, struct bloom_slice *slice)
{
	const u8 *answers = slice->vector->answers;
	u8 *results = slice->results;
	u32 count = 0, i;

	while (slice->count)
		count += bloom_take_hashes(slice, slice->vector->hashes + count);
	memset(results, 0, count);
	while (used--) {
		test_level(&levels->level[used], slice, count);
		for (i = 0; i + 8 <= count; i += 8)
			put_unaligned_le64(get_unaligned_le64(results + i) |
					   get_unaligned_le64(answers + i), results + i);
		for (; i < count; i++)
			results[i] |= answers[i];
	}
	slice->results += count;
	return count;
}

/* Returns how many keys went into level @last. */
static u32 add_to_last(struct bloom_levels *levels, u32 last, struct bloom_slice *slice)
{
	u8 *results = slice->results, *answers = slice->vector->answers;
	u32 count, absent = 0, inserted, i;
	u64 *hashes = slice->vector->hashes;

	/* As in bloom_levels_apply(). */
	smp_mb();
	count = test_levels(levels, last, slice);
	for (i = 0; i < count; i++) {
		hashes[absent] = hashes[i];
		absent += !results[i];
	}
	probe_level(&levels->level[last], slice, slice->op, absent);
	inserted = absent - bloom_count_present(answers, absent);

	if (unlikely(BLOOM_LEVELS_USED(bloom_levels_state(levels)) > last + 1))
		for (i = 0; i < absent; i++)
			answers[i] = answers[i] ||
				count_inserts(levels,
					      bloom_levels_win(levels, last + 1, hashes[i]));
	for (i = 0; i < count; i++) {
		bool was_absent = !results[i];

		results[i] |= *answers;
		answers += was_absent;
	}
	return inserted;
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
		bloom_array_batch(&levels->level[0].geometry, levels->level[0].words, slice);
	else
		test_levels(levels, used, slice);
	return 0;
}
