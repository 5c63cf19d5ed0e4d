// SPDX-License-Identifier: GPL-2.0
/*
 * Testing and adding across generations, with no lock.
 *
 * A rotation settles only when every caller from before it has returned. So the
 * state that a caller read is at most one rotation stale, and no generation that
 * it names is wiped while the caller runs.
 */
#include "generations.h"

void bloom_generations_init(struct bloom_generations *set, const struct bloom_spec *spec,
			    const struct bloom_geometry *geometry, atomic64_t *words)
{
	u32 i;

	atomic_set(&set->state, BLOOM_STATE(0, BLOOM_READY));
	bloom_generations_set_refresh(set, spec->flags & BLOOM_SPEC_F_REFRESH);
	set->limit = spec->capacity + bloom_count_slack(spec->capacity);
	set->geometry = *geometry;
	for (i = 0; i < BLOOM_GENERATIONS; i++)
		set->words[i] = words + (size_t)i * bloom_geometry_words(geometry);
}

bool bloom_generations_rotate(struct bloom_generations *set, int state)
{
	int next = BLOOM_STATE(bloom_generation_after(BLOOM_GENERATION(state)), BLOOM_SETTLING);

	/* Fully ordered: passes the wipe on to the acquire in read_state(). */
	return BLOOM_PHASE(state) == BLOOM_READY &&
	       atomic_cmpxchg(&set->state, state, next) == state;
}

void bloom_generations_next_phase(struct bloom_generations *set)
{
	/* Pairs with the acquire in read_state(). */
	atomic_set_release(&set->state, atomic_read(&set->state) + 1);
}

static __always_inline int read_state(const struct bloom_generations *set)
{
	/*
	 * Pairs with bloom_generations_next_phase(): a generation is seen wiped, and
	 * once a rotation has settled, with every add that it will ever get.
	 */
	return atomic_read_acquire(&set->state);
}

void bloom_generations_set_refresh(struct bloom_generations *set, bool refresh)
{
	/* Pairs with the acquire in refreshes(). */
	atomic_set_release(&set->refresh, refresh);
}

static bool refreshes(const struct bloom_generations *set)
{
	/* Pairs with bloom_generations_set_refresh(): we see a clear that has ended. */
	return atomic_read_acquire(&set->refresh);
}

static __always_inline bool holds(const struct bloom_generations *set, u32 generation, u64 hash)
{
	return bloom_array_test_fast(&set->geometry, set->words[generation], hash);
}

static u32 insert(struct bloom_generations *set, u32 generation, u64 hash)
{
	return bloom_array_add(&set->geometry, set->words[generation], hash) ?
	       BLOOM_GEN_PRESENT : BLOOM_GEN_INSERTED(generation);
}

static u32 add(struct bloom_generations *set, int state, u64 hash)
{
	u32 generation = BLOOM_GENERATION(state), outcome = 0, later;

	if (unlikely(atomic64_read(&set->keys[generation]) > set->limit)) {
		outcome = BLOOM_GEN_FULL(generation);
		if (bloom_generations_rotate(set, state))
			outcome |= BLOOM_GEN_ROTATED;
		/* This generation is full, and the spare has not been wiped yet. */
		if (BLOOM_GENERATION(read_state(set)) == generation)
			return outcome | (holds(set, generation, hash) ? BLOOM_GEN_PRESENT :
									 BLOOM_GEN_OVERLOADED);
	}
	outcome |= insert(set, generation, hash);
	if (outcome & BLOOM_GEN_PRESENT)
		return outcome;

	/*
	 * If the window rotated meanwhile, another CPU may be adding this key to the next
	 * generation. Add it there too, so that only one of us reports it new.
	 */
	later = BLOOM_GENERATION(read_state(set));
	return later == generation ? outcome : outcome | insert(set, later, hash);
}

static u32 test_and_add(struct bloom_generations *set, int state, bool restart_life, u64 hash)
{
	u32 generation = BLOOM_GENERATION(state);

	/* Let the two generations' cache misses overlap. */
	bloom_array_prefetch(&set->geometry, set->words[generation], hash);

	if (BLOOM_PHASE(state) == BLOOM_SETTLING) {
		/*
		 * Pairs with the last write of bloom_array_add() in a caller from before
		 * the rotation. Either we see its key, or it sees the rotation in add().
		 */
		smp_mb();
	}
	if (!holds(set, bloom_generation_before(generation), hash))
		return add(set, state, hash);
	return BLOOM_GEN_PRESENT | (restart_life ? add(set, state, hash) : 0);
}

u32 bloom_generations_apply(struct bloom_generations *set, enum bloom_op op, u64 hash)
{
	int state = read_state(set);
	u32 generation = BLOOM_GENERATION(state);

	/*
	 * A key is not copied forward while a rotation settles. The copy could get to this
	 * generation before the key's first caller, and then nobody would report the key new.
	 * The next window starts only once it has settled, so the key lasts long enough.
	 */
	if (bloom_op_adds(op))
		return test_and_add(set, state, BLOOM_PHASE(state) != BLOOM_SETTLING &&
				    (op == BLOOM_OP_ADD || refreshes(set)), hash);
	if (holds(set, generation, hash) || holds(set, bloom_generation_before(generation), hash))
		return BLOOM_GEN_PRESENT;
	return 0;
}

void bloom_generations_prefetch(const struct bloom_generations *set, u64 hash)
{
	u32 generation = BLOOM_GENERATION(atomic_read(&set->state));

	bloom_array_prefetch(&set->geometry, set->words[generation], hash);
	bloom_array_prefetch(&set->geometry, set->words[bloom_generation_before(generation)], hash);
}
