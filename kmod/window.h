/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A filter that forgets: three bit arrays take turns as the current generation,
 * the old one, and a wiped spare.
 */
#ifndef BLOOM_WINDOW_H
#define BLOOM_WINDOW_H

#include <linux/cache.h>
#include <linux/percpu.h>

#include "core/array.h"

#define BLOOM_GENERATIONS	3

/* Every rotation goes through these in turn. */
enum bloom_phase {
	BLOOM_SETTLING,	/* until a grace period ends, some still add to the old one */
	BLOOM_WIPING,	/* nobody uses the spare, which is being wiped */
	BLOOM_READY,	/* the spare is clean, so the window may rotate */
};

/* The current generation and the phase share a word, to be read together. */
#define BLOOM_STATE(generation, phase)	((generation) << 2 | (phase))
#define BLOOM_GENERATION(state)		((state) >> 2)
#define BLOOM_PHASE(state)		((state) & 3)

struct bloom_window_cpu {
	unsigned long inserts;
	u64 overloads;
};

/**
 * struct bloom_window - the generations
 * @state: see BLOOM_STATE(). Anyone may take it from ready to settling, and
 *	only the rotation's work from there on.
 * @refresh: test-and-add restarts the life of a key that is present
 * @lot: a power of two; a CPU adds to @keys once in this many inserts
 * @limit: a generation with more @keys than this is full
 * @geometry: of each generation
 * @words: the generations' bits
 * @cpu: per-CPU counters
 * @keys: distinct keys in each generation, within bloom_window_slack()
 * @used: whether each generation has any key at all
 */
struct bloom_window {
	atomic_t state;
	bool refresh;
	u32 lot;
	u64 limit;
	struct bloom_geometry geometry;
	atomic64_t *words[BLOOM_GENERATIONS];
	struct bloom_window_cpu __percpu *cpu;

	atomic64_t keys[BLOOM_GENERATIONS] ____cacheline_aligned;
	bool used[BLOOM_GENERATIONS];
};

static inline u32 bloom_generation_after(u32 generation)
{
	return generation == BLOOM_GENERATIONS - 1 ? 0 : generation + 1;
}

static inline u32 bloom_generation_before(u32 generation)
{
	return generation ? generation - 1 : BLOOM_GENERATIONS - 1;
}

void bloom_window_init(struct bloom_window *window, const struct bloom_spec *spec,
		       const struct bloom_geometry *geometry, atomic64_t *words);

/* These two run under rcu_read_lock(). */
bool bloom_window_apply(struct bloom_window *window, enum bloom_op op, u64 hash);
void bloom_window_prefetch(const struct bloom_window *window, u64 hash);

void bloom_window_rotate(struct bloom_window *window, int state, bool early);

/* rotation.c: told of each rotation, in the context of whoever made it. */
void bloom_rotation_begun(struct bloom_window *window, bool early);

#endif
