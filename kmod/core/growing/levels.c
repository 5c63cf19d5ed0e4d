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

/* Returns a state whose last level in use is full only if no other is ready. */
static int state_to_use(struct bloom_levels *levels, u64 *room)
{
	for (;;) {
		int state = bloom_levels_state(levels);
		u32 used = BLOOM_LEVELS_USED(state);

		*room = bloom_level_room(levels, used - 1);
		if (likely(*room) || used == BLOOM_LEVELS_READY(state))
			return state;
		atomic_cmpxchg(bloom_state_word(levels), state, state + 1);
	}
}

static struct bloom_levels *levels_of_claimant(struct bloom_claimant *claimant)
{
	return container_of(claimant, struct bloom_levels_claimant, claimant)->levels;
}

static bool test_claimed(struct bloom_claimant *claimant, u64 hash)
{
	return bloom_levels_test(levels_of_claimant(claimant), hash);
}

/* A claimed key goes in even if the level has become full, as its claimant found room for it. */
static void add_claimed(struct bloom_claimant *claimant, u64 hash, bool ours)
{
	struct bloom_levels *levels = levels_of_claimant(claimant);
	u32 last = BLOOM_LEVELS_USED(bloom_levels_state(levels)) - 1;

	bloom_set_claimed(&levels->level[last].geometry, levels->level[last].words, hash);
	if (ours)
		atomic64_add(1, bloom_level_keys(levels, last));
}

static __always_inline void init_claimant(struct bloom_levels_claimant *caller,
					  struct bloom_levels *levels, int state,
					  atomic64_t *claims)
{
	const struct bloom_level *last = &levels->level[BLOOM_LEVELS_USED(state) - 1];

	caller->levels = levels;
	caller->claimant = (struct bloom_claimant){
		.claims = claims, .geometry = &last->geometry, .words = last->words,
		.state = bloom_state_word(levels), .expected = state,
		.test = test_claimed, .add = add_claimed,
	};
}

/* A key that was claimed before the last level came into use may be on its way to another. */
static noinline void seal(struct bloom_levels *levels, int state, atomic64_t *claims)
{
	struct bloom_levels_claimant caller;

	init_claimant(&caller, levels, state, claims);
	bloom_finish_claims(&caller.claimant);
	/* Pairs with the acquire in seal_earlier_levels(). */
	atomic_set_release(&levels->sealed, BLOOM_LEVELS_USED(state));
}

static __always_inline void seal_earlier_levels(struct bloom_levels *levels, int state,
						atomic64_t *claims)
{
	int used = BLOOM_LEVELS_USED(state);

	/* Pairs with seal(): we see every claimed key that the earlier levels will ever get. */
	if (used > 1 && unlikely(atomic_read_acquire(&levels->sealed) != used))
		seal(levels, state, claims);
}

void bloom_levels_begin_claims(struct bloom_levels_claimant *caller, struct bloom_levels *levels,
			       int state, atomic64_t *claims)
{
	seal_earlier_levels(levels, state, claims);
	init_claimant(caller, levels, state, claims);
}

static noinline u32 claim_in_last(struct bloom_levels *levels, int state, atomic64_t *claims,
				  u64 hash)
{
	struct bloom_levels_claimant caller;

	init_claimant(&caller, levels, state, claims);
	if (bloom_claim(&caller.claimant, hash))
		return BLOOM_LEVEL_PRESENT;
	return caller.claimant.inserted ? BLOOM_LEVEL_INSERTED : 0;
}

u32 bloom_levels_apply(struct bloom_levels *levels, struct bloom_levels_caller *caller,
		       enum bloom_op op, u64 hash)
{
	atomic64_t *claims = bloom_claims_for(caller->claims, op, caller->sole);
	const struct bloom_level *last;
	bool present;
	u32 earlier;
	int state;

	if (!bloom_op_adds(op))
		return bloom_levels_test(levels, hash);

	state = state_to_use(levels, &caller->room);
	earlier = BLOOM_LEVELS_USED(state) - 1;
	last = &levels->level[earlier];
	caller->level = earlier;
	/* Let the lines arrive together. */
	if (!caller->prefetched && (earlier || claims))
		bloom_levels_prefetch(levels, earlier + 1, hash);
	if (claims)
		seal_earlier_levels(levels, state, claims);
	if (earlier && any_holds(levels, earlier, hash))
		return BLOOM_LEVEL_PRESENT;
	if (unlikely(!caller->room))
		return level_holds(last, hash) ? BLOOM_LEVEL_PRESENT : BLOOM_LEVEL_NO_ROOM;
	if (claims)
		return level_holds(last, hash) ? BLOOM_LEVEL_PRESENT :
						 claim_in_last(levels, state, claims, hash);
	present = caller->sole ? bloom_array_add_alone(&last->geometry, last->words, hash) :
				 bloom_array_add(&last->geometry, last->words, hash);
	return present ? BLOOM_LEVEL_PRESENT : BLOOM_LEVEL_INSERTED;
}

void bloom_levels_append(struct bloom_levels *levels, const struct bloom_level *level, bool use)
{
	u32 index = BLOOM_LEVELS_READY(atomic_read(&levels->state));

	levels->level[index] = *level;
	atomic64_set(&levels->keys[index], 0);
	/* The same number of levels may have been sealed before a clear. */
	atomic_set(&levels->sealed, 0);
	/* Pairs with the acquire in bloom_levels_state(). */
	atomic_add_return_release(BLOOM_LEVELS_STATE(use, 1), &levels->state);
}

void bloom_levels_use(struct bloom_levels *levels, u32 used)
{
	int state;

	while (state = bloom_levels_state(levels), BLOOM_LEVELS_USED(state) < used)
		atomic_cmpxchg(bloom_state_word(levels), state, state + 1);
}

u32 bloom_levels_cut_back(struct bloom_levels *levels)
{
	return BLOOM_LEVELS_READY(atomic_xchg(&levels->state, BLOOM_LEVELS_STATE(1, 1)));
}
