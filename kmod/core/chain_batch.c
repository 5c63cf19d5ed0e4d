// SPDX-License-Identifier: GPL-2.0
/* A slice of hashes in a chain. The steps of chain.c, each taken for many keys at once. */
#include <linux/errno.h>

#include "avx2.h"
#include "batch.h"
#include "chain.h"

struct walk {
	struct bloom_chain *chain;
	struct bloom_chain_caller *caller;
};

/* Returns whether the key was present. */
static bool count_inserts(struct bloom_chain *chain, u32 outcome)
{
	u32 i;

	for (i = 0; outcome >= BLOOM_CHAIN_INSERTED(i); i++)
		if (outcome & BLOOM_CHAIN_INSERTED(i))
			atomic64_add(1, &chain->keys[i]);
	return outcome & BLOOM_CHAIN_PRESENT;
}

static __always_inline void prefetch_one(const void *context, u64 hash)
{
	const struct bloom_chain *chain = ((const struct walk *)context)->chain;
	u32 index = BLOOM_LEVELS_USED(bloom_chain_state(chain)) - 1;
	const struct bloom_level *level = &chain->levels[index];

	bloom_array_prefetch(&level->geometry, level->words, hash);
	/* The first line rules out nearly every key that a level lacks. */
	while (index--) {
		level = &chain->levels[index];
		bloom_prefetch(&level->words[bloom_line(&level->geometry, hash)]);
	}
}

static __always_inline int apply_one(const void *context, enum bloom_op op, u64 hash)
{
	const struct walk *walk = context;
	u32 outcome = bloom_chain_apply(walk->chain, walk->caller, op, hash);

	return outcome & BLOOM_CHAIN_NO_ROOM ? -ENOSPC : count_inserts(walk->chain, outcome);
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

/* Hash the slice, and mark each key that one of the first @levels holds. Returns how many keys. */
static u32 test_levels(const struct bloom_chain *chain, u32 levels, struct bloom_slice *slice)
{
	const u8 *answers = slice->vector->answers;
	u8 *results = slice->results;
	u32 count = 0, i;

	while (slice->count)
		count += bloom_take_hashes(slice, slice->vector->hashes + count);
	memset(results, 0, count);
	while (levels--) {
		test_level(&chain->levels[levels], slice, count);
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
static u32 add_to_last(struct bloom_chain *chain, u32 last, struct bloom_slice *slice)
{
	u8 *results = slice->results, *answers = slice->vector->answers;
	u32 count, absent = 0, inserted, i;
	u64 *hashes = slice->vector->hashes;

	/* As in bloom_chain_apply(). */
	smp_mb();
	count = test_levels(chain, last, slice);
	for (i = 0; i < count; i++) {
		hashes[absent] = hashes[i];
		absent += !results[i];
	}
	probe_level(&chain->levels[last], slice, slice->op, absent);
	inserted = absent - bloom_count_present(answers, absent);

	if (unlikely(BLOOM_LEVELS_USED(bloom_chain_state(chain)) > last + 1))
		for (i = 0; i < absent; i++)
			answers[i] = answers[i] ||
				count_inserts(chain, bloom_chain_win(chain, last + 1, hashes[i]));
	for (i = 0; i < count; i++) {
		bool was_absent = !results[i];

		results[i] |= *answers;
		answers += was_absent;
	}
	return inserted;
}

static u32 add_to_only_level(struct bloom_chain *chain, struct bloom_slice *slice)
{
	const u8 *results = slice->results;
	u32 count = slice->count;

	bloom_array_batch(&chain->levels[0].geometry, chain->levels[0].words, slice);
	return count - bloom_count_present(results, count);
}

static void end_booking(struct bloom_chain *chain, u32 index, u32 count, u32 inserted)
{
	atomic64_add(inserted, &chain->keys[index]);
	/* Fully ordered; pairs with the acquire in bloom_level_room(). */
	atomic64_add_return(-(s64)count, &chain->booked);
}

/*
 * A slice counts its keys only at its end, so it books room for them first, or racing
 * slices would overfill the level. It may need none of that room, so it leaves at least as
 * much for others. Near the end of a level, slices therefore go key by key.
 */
static bool book_room(struct bloom_chain *chain, u32 index, u32 count)
{
	s64 most = bloom_level_most_keys(&chain->levels[index]), booked;

	do {
		/* Pairs with end_booking(), as in bloom_level_room(). */
		booked = atomic64_read_acquire(&chain->booked);
		if (atomic64_read(&chain->keys[index]) + booked + 2 * count > most)
			return false;
	} while (atomic64_cmpxchg(&chain->booked, booked, booked + count) != booked);

	/* Whole slices may have come and gone before the cmpxchg, which is fully ordered. */
	if (atomic64_read(&chain->keys[index]) + booked + count <= most &&
	    BLOOM_LEVELS_USED(bloom_chain_state(chain)) == index + 1)
		return true;
	end_booking(chain, index, count, 0);
	return false;
}

int bloom_chain_batch(struct bloom_chain *chain, struct bloom_slice *slice)
{
	u32 used = BLOOM_LEVELS_USED(bloom_chain_state(chain)), count = slice->count;
	bool adds = bloom_op_adds(slice->op), plain = used == 1 && (slice->sole || !adds);
	struct bloom_chain_caller caller = { .sole = slice->sole };
	const struct walk walk = { chain, &caller };

	if ((!plain && !slice->vector) || (adds && !book_room(chain, used - 1, count)))
		return bloom_pipeline_keys(slice, &walk, prefetch_one, apply_one);

	if (adds)
		end_booking(chain, used - 1, count, plain ? add_to_only_level(chain, slice) :
							    add_to_last(chain, used - 1, slice));
	else if (plain)
		bloom_array_batch(&chain->levels[0].geometry, chain->levels[0].words, slice);
	else
		test_levels(chain, used, slice);
	return 0;
}
