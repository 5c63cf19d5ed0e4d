// SPDX-License-Identifier: GPL-2.0
/* Testing and adding across a chain's levels, with no lock. */
#include "chain.h"

static __always_inline bool level_holds(const struct bloom_level *level, u64 hash)
{
	return bloom_array_test_fast(&level->geometry, level->words, hash);
}

/* The later a level, the more keys it has. */
static bool any_holds(const struct bloom_chain *chain, u32 levels, u64 hash)
{
	while (levels--)
		if (level_holds(&chain->levels[levels], hash))
			return true;
	return false;
}

u64 bloom_chain_room(const struct bloom_chain *chain)
{
	int state = bloom_chain_state(chain);
	u64 room = 0;
	u32 index;

	for (index = BLOOM_LEVELS_USED(state) - 1; index < BLOOM_LEVELS_READY(state); index++)
		room += bloom_level_room(chain, index);
	return room;
}

/* Returns the levels in use, of which the last is full only if no other is ready. */
static u32 levels_to_use(struct bloom_chain *chain, bool *full)
{
	for (;;) {
		int state = bloom_chain_state(chain);
		u32 used = BLOOM_LEVELS_USED(state);

		*full = !bloom_level_room(chain, used - 1);
		if (likely(!*full) || used == BLOOM_LEVELS_READY(state))
			return used;
		atomic_cmpxchg(&chain->state, state, state + 1);
	}
}

u32 bloom_chain_win(struct bloom_chain *chain, u32 index, u64 hash)
{
	u32 outcome = 0;

	do {
		const struct bloom_level *level = &chain->levels[index];

		if (bloom_array_add(&level->geometry, level->words, hash))
			return outcome | BLOOM_CHAIN_PRESENT;
		outcome |= BLOOM_CHAIN_INSERTED(index);
	} while (++index < BLOOM_LEVELS_USED(bloom_chain_state(chain)));
	return outcome;
}

u32 bloom_chain_apply(struct bloom_chain *chain, struct bloom_chain_caller *caller,
		      enum bloom_op op, u64 hash)
{
	const struct bloom_level *last;
	bool full;
	u32 older;

	if (!bloom_op_adds(op))
		return any_holds(chain, BLOOM_LEVELS_USED(bloom_chain_state(chain)), hash);

	older = levels_to_use(chain, &full) - 1;
	last = &chain->levels[older];
	if (older && caller->ordered_levels != older + 1) {
		/*
		 * Pairs with the last write of bloom_array_add() in a caller that saw fewer
		 * levels. Either we see its key, or it sees our level in bloom_chain_win().
		 */
		smp_mb();
		caller->ordered_levels = older + 1;
	}
	if (any_holds(chain, older, hash))
		return BLOOM_CHAIN_PRESENT;
	if (unlikely(full))
		return level_holds(last, hash) ? BLOOM_CHAIN_PRESENT : BLOOM_CHAIN_NO_ROOM;
	if (!caller->sole)
		return bloom_chain_win(chain, older, hash);
	return bloom_array_add_alone(&last->geometry, last->words, hash) ?
	       BLOOM_CHAIN_PRESENT : BLOOM_CHAIN_INSERTED(older);
}

void bloom_chain_append(struct bloom_chain *chain, const struct bloom_level *level, bool use)
{
	u32 index = BLOOM_LEVELS_READY(atomic_read(&chain->state));

	chain->levels[index] = *level;
	atomic64_set(&chain->keys[index], 0);
	/* Pairs with the acquire in bloom_chain_state(). */
	atomic_add_return_release(BLOOM_CHAIN_STATE(use, 1), &chain->state);
}

void bloom_chain_use(struct bloom_chain *chain, u32 levels)
{
	int state;

	while (state = bloom_chain_state(chain), BLOOM_LEVELS_USED(state) < levels)
		atomic_cmpxchg(&chain->state, state, state + 1);
}

u32 bloom_chain_cut_back(struct bloom_chain *chain)
{
	return BLOOM_LEVELS_READY(atomic_xchg(&chain->state, BLOOM_CHAIN_STATE(1, 1)));
}
