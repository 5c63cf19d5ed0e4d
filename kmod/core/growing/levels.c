// SPDX-License-Identifier: GPL-2.0
/* Testing and adding across a growing filter's levels, with no lock. */
#include "levels.h"

static __always_inline bool level_holds(const struct bloom_level *level, u64 hash)
{
	return bloom_array_test_fast(&level->geometry, level->words, hash);
}

/* The later a level, the more keys it has. */
static noinline bool any_holds(const struct bloom_levels *levels, u32 used, u64 hash)
{
	while (used--)
		if (level_holds(&levels->level[used], hash))
			return true;
	return false;
}

bool bloom_levels_test(const struct bloom_levels *levels, u64 hash)
{
	u32 used = BLOOM_LEVELS_USED(bloom_levels_state(levels));

	return used == 1 ? level_holds(&levels->level[0], hash) : any_holds(levels, used, hash);
}

u64 bloom_levels_room(const struct bloom_levels *levels)
{
	int state = bloom_levels_state(levels);
	u64 room = 0;
	u32 index;

	for (index = BLOOM_LEVELS_USED(state) - 1; index < BLOOM_LEVELS_READY(state); index++)
		room += bloom_level_room(levels, index);
	return room;
}

/* Returns the levels in use, of which the last is full only if no other is ready. */
static u32 levels_to_use(struct bloom_levels *levels, bool *full)
{
	for (;;) {
		int state = bloom_levels_state(levels);
		u32 used = BLOOM_LEVELS_USED(state);

		*full = !bloom_level_room(levels, used - 1);
		if (likely(!*full) || used == BLOOM_LEVELS_READY(state))
			return used;
		atomic_cmpxchg(&levels->state, state, state + 1);
	}
}

u32 bloom_levels_win(struct bloom_levels *levels, u32 index, u64 hash)
{
	u32 outcome = 0;

	do {
		const struct bloom_level *level = &levels->level[index];

		if (bloom_array_add(&level->geometry, level->words, hash))
			return outcome | BLOOM_LEVEL_PRESENT;
		outcome |= BLOOM_LEVEL_INSERTED(index);
	} while (++index < BLOOM_LEVELS_USED(bloom_levels_state(levels)));
	return outcome;
}

u32 bloom_levels_apply(struct bloom_levels *levels, struct bloom_levels_caller *caller,
		       enum bloom_op op, u64 hash)
{
	const struct bloom_level *last;
	bool full;
	u32 older;

	if (!bloom_op_adds(op))
		return bloom_levels_test(levels, hash);

	older = levels_to_use(levels, &full) - 1;
	last = &levels->level[older];
	if (older && caller->ordered_levels != older + 1) {
		/* Let the lines arrive together, and during the barrier. */
		bloom_levels_prefetch(levels, older + 1, hash);
		/*
		 * Pairs with the last write of bloom_array_add() in a caller that saw fewer
		 * levels. Either we see its key, or it sees our level in bloom_levels_win().
		 */
		smp_mb();
		caller->ordered_levels = older + 1;
	}
	if (older && any_holds(levels, older, hash))
		return BLOOM_LEVEL_PRESENT;
	if (unlikely(full))
		return level_holds(last, hash) ? BLOOM_LEVEL_PRESENT : BLOOM_LEVEL_NO_ROOM;
	if (!caller->sole)
		return bloom_levels_win(levels, older, hash);
	return bloom_array_add_alone(&last->geometry, last->words, hash) ?
	       BLOOM_LEVEL_PRESENT : BLOOM_LEVEL_INSERTED(older);
}

void bloom_levels_append(struct bloom_levels *levels, const struct bloom_level *level, bool use)
{
	u32 index = BLOOM_LEVELS_READY(atomic_read(&levels->state));

	levels->level[index] = *level;
	atomic64_set(&levels->keys[index], 0);
	/* Pairs with the acquire in bloom_levels_state(). */
	atomic_add_return_release(BLOOM_LEVELS_STATE(use, 1), &levels->state);
}

void bloom_levels_use(struct bloom_levels *levels, u32 used)
{
	int state;

	while (state = bloom_levels_state(levels), BLOOM_LEVELS_USED(state) < used)
		atomic_cmpxchg(&levels->state, state, state + 1);
}

u32 bloom_levels_cut_back(struct bloom_levels *levels)
{
	return BLOOM_LEVELS_READY(atomic_xchg(&levels->state, BLOOM_LEVELS_STATE(1, 1)));
}
