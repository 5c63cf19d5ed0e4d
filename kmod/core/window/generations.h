/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Bits that forget. Three arrays rotate through the roles of current generation, old generation
 * and wiped spare. docs/design.md states the protocol.
 */
#ifndef BLOOM_WINDOW_GENERATIONS_H
#define BLOOM_WINDOW_GENERATIONS_H

#include "core/bits/claims.h"
#include "core/kind/key_count.h"

#define BLOOM_GENERATIONS	3

/* Every rotation goes through these in turn. */
enum bloom_phase {
	BLOOM_SETTLING,	/* callers from before the rotation may still add to the old one */
	BLOOM_WIPING,	/* nobody uses the spare, which is being wiped */
	BLOOM_READY,	/* the spare is clean, so the next rotation may come */
};

/* The current generation and the phase share a word, to be read together. */
#define BLOOM_STATE(generation, phase)	((generation) << 2 | (phase))
#define BLOOM_GENERATION(state)		((state) >> 2)
#define BLOOM_PHASE(state)		((state) & 3)

/* What bloom_generations_apply() found and did. */
#define BLOOM_GEN_PRESENT		BIT(0)
#define BLOOM_GEN_ROTATED		BIT(1)	/* early; the caller has it settled */
#define BLOOM_GEN_OVERLOADED		BIT(2)	/* the key was left out */
#define BLOOM_GEN_INSERTED(generation)	BIT(3 + (generation))	/* the caller counts it */
#define BLOOM_GEN_FULL(generation)	BIT(6 + (generation))	/* it was found so */
#define BLOOM_GEN_HELPED(generation)	BIT(9 + (generation))	/* it got another caller's key */

/**
 * struct bloom_generations - the three arrays
 * @state: see BLOOM_STATE(). Any caller may take it from ready to settling. Only the worker
 *	moves it through the other phases.
 * @refresh: test-and-add restarts the life of a key that is present
 * @limit: a generation with more @keys than this is full
 * @geometry: the shape of each generation
 * @words: the generations' bits
 * @keys: distinct keys in each generation, within bloom_count_slack()
 */
struct bloom_generations {
	atomic_t state;
	atomic_t refresh;
	u64 limit;
	struct bloom_geometry geometry;
	atomic64_t *words[BLOOM_GENERATIONS];

	atomic64_t keys[BLOOM_GENERATIONS] ____cacheline_aligned;
};

static inline u32 bloom_generation_after(u32 generation)
{
	return generation == BLOOM_GENERATIONS - 1 ? 0 : generation + 1;
}

static inline u32 bloom_generation_before(u32 generation)
{
	return generation ? generation - 1 : BLOOM_GENERATIONS - 1;
}

void bloom_generations_init(struct bloom_generations *set, const struct bloom_spec *spec,
			    const struct bloom_geometry *geometry, atomic64_t *words);

/* Returns BLOOM_GEN_*. A rotation may leave the settling phase only once this has returned. */
u32 bloom_generations_apply(struct bloom_generations *set, atomic64_t *claims, enum bloom_op op,
			    u64 hash);
void bloom_generations_prefetch(const struct bloom_generations *set, u64 hash);

/* Rotate, if the set is ready and still in @state. Returns whether this call did. */
bool bloom_generations_rotate(struct bloom_generations *set, int state);

/*
 * To clear the set, turn refresh off, and wait for earlier callers to return. Otherwise one
 * could copy a key from a generation that is not wiped yet into one that is.
 */
void bloom_generations_set_refresh(struct bloom_generations *set, bool refresh);

/* End a phase: settling once all earlier callers have returned, or wiping. */
void bloom_generations_next_phase(struct bloom_generations *set);

#endif
