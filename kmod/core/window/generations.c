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

static __always_inline bool either_holds(const struct bloom_generations *set, int state, u64 hash)
{
	u32 generation = BLOOM_GENERATION(state);

	return holds(set, generation, hash) ||
	       holds(set, bloom_generation_before(generation), hash);
}

static u32 insert(struct bloom_generations *set, u32 generation, u64 hash)
{
	return bloom_array_add(&set->geometry, set->words[generation], hash) ?
	       BLOOM_GEN_PRESENT : BLOOM_GEN_INSERTED(generation);
}

struct window_claimant {
	struct bloom_claimant claimant;
	struct bloom_generations *set;
	int first_state;
	u32 outcome;
};

/* A copy that raced us may be in a generation that has retired since. That is not wiped yet. */
static bool test_claimed(struct bloom_claimant *claimant, u64 hash)
{
	struct window_claimant *caller = container_of(claimant, struct window_claimant, claimant);

	return either_holds(caller->set, read_state(caller->set), hash) ||
	       either_holds(caller->set, caller->first_state, hash);
}

/* A claimed key goes in even if the generation has become full, as its claimant found room. */
static void add_claimed(struct bloom_claimant *claimant, u64 hash, bool ours)
{
	struct window_claimant *caller = container_of(claimant, struct window_claimant, claimant);
	u32 generation = BLOOM_GENERATION(read_state(caller->set));

	bloom_set_claimed(&caller->set->geometry, caller->set->words[generation], hash);
	caller->outcome |= ours ? BLOOM_GEN_INSERTED(generation) : BLOOM_GEN_HELPED(generation);
}

static noinline u32 claim(struct bloom_generations *set, int state, atomic64_t *claims, u64 hash)
{
	u32 generation = BLOOM_GENERATION(state);
	struct window_claimant caller = {
		.claimant = {
			.claims = claims, .geometry = &set->geometry,
			.words = set->words[generation], .state = &set->state,
			/* Until a rotation has settled, the old generation can get keys too. */
			.expected = BLOOM_PHASE(state) == BLOOM_SETTLING ? -1 : state,
			.test = test_claimed, .add = add_claimed,
		},
		.set = set,
		.first_state = state,
	};

	if (bloom_claim(&caller.claimant, hash))
		return caller.outcome | BLOOM_GEN_PRESENT;
	return caller.outcome | (caller.claimant.inserted ? BLOOM_GEN_INSERTED(generation) : 0);
}

/* Add the key to the current generation, and claim it unless @claims is NULL. */
static u32 add(struct bloom_generations *set, int state, atomic64_t *claims, u64 hash)
{
	u32 generation = BLOOM_GENERATION(state), outcome = 0;

	if (unlikely(atomic64_read(&set->keys[generation]) > set->limit)) {
		outcome = BLOOM_GEN_FULL(generation);
		if (bloom_generations_rotate(set, state))
			outcome |= BLOOM_GEN_ROTATED;
		if (holds(set, generation, hash))
			return outcome | BLOOM_GEN_PRESENT;
		generation = BLOOM_GENERATION(read_state(set));
		/* This generation is full, and the spare has not been wiped yet. */
		if (generation == BLOOM_GENERATION(state))
			return outcome | BLOOM_GEN_OVERLOADED;
	}
	if (!claims)
		return outcome | insert(set, generation, hash);
	return outcome | (holds(set, generation, hash) ? BLOOM_GEN_PRESENT :
							 claim(set, state, claims, hash));
}

u32 bloom_generations_apply(struct bloom_generations *set, atomic64_t *claims, enum bloom_op op,
			    u64 hash)
{
	int state = read_state(set);
	u32 generation = BLOOM_GENERATION(state);

	if (!bloom_op_adds(op))
		return either_holds(set, state, hash) ? BLOOM_GEN_PRESENT : 0;

	/* Let the two generations' cache misses overlap. */
	bloom_array_prefetch(&set->geometry, set->words[generation], hash);
	if (!holds(set, bloom_generation_before(generation), hash))
		return add(set, state, bloom_claims_for(claims, op, false), hash);
	if (op == BLOOM_OP_ADD || refreshes(set))
		return BLOOM_GEN_PRESENT | add(set, state, NULL, hash);
	return BLOOM_GEN_PRESENT;
}

void bloom_generations_prefetch(const struct bloom_generations *set, u64 hash)
{
	u32 generation = BLOOM_GENERATION(atomic_read(&set->state));

	bloom_array_prefetch(&set->geometry, set->words[generation], hash);
	bloom_array_prefetch(&set->geometry, set->words[bloom_generation_before(generation)], hash);
}
