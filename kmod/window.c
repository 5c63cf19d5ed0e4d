// SPDX-License-Identifier: GPL-2.0
/*
 * Testing and adding across generations, with no lock.
 *
 * A grace period separates any two rotations, so the state that a caller read
 * is at most one rotation stale, and no generation that it names is wiped while
 * the caller runs.
 */
#include <linux/cpumask.h>
#include <linux/log2.h>
#include <linux/minmax.h>

#include "window.h"

#define MAX_LOT		256

void bloom_window_init(struct bloom_window *window, const struct bloom_spec *spec,
		       const struct bloom_geometry *geometry, atomic64_t *words)
{
	u64 slack = bloom_window_slack(spec->capacity);
	u32 i;

	atomic_set(&window->state, BLOOM_STATE(0, BLOOM_READY));
	window->refresh = spec->flags & BLOOM_SPEC_F_REFRESH;
	window->lot = rounddown_pow_of_two(min_t(u64, div_u64(slack, num_possible_cpus()) + 1,
						 MAX_LOT));
	window->limit = spec->capacity + slack;
	window->geometry = *geometry;
	for (i = 0; i < BLOOM_GENERATIONS; i++)
		window->words[i] = words + (size_t)i * bloom_geometry_words(geometry);
}

/* Rotate, if the window is ready and still in @state. */
void bloom_window_rotate(struct bloom_window *window, int state, bool early)
{
	int next = BLOOM_STATE(bloom_generation_after(BLOOM_GENERATION(state)), BLOOM_SETTLING);

	/* Fully ordered: passes the wipe on to the acquire in bloom_window_apply(). */
	if (BLOOM_PHASE(state) == BLOOM_READY &&
	    atomic_cmpxchg(&window->state, state, next) == state)
		bloom_rotation_begun(window, early);
}

static __always_inline bool holds(const struct bloom_window *window, u32 generation, u64 hash)
{
	return bloom_array_test_fast(&window->geometry, window->words[generation], hash);
}

/* Add the key, and return whether the generation held it already. */
static bool insert(struct bloom_window *window, u32 generation, u64 hash)
{
	if (bloom_array_add(&window->geometry, window->words[generation], hash))
		return true;
	if (!READ_ONCE(window->used[generation]))
		WRITE_ONCE(window->used[generation], true);
	if (!(this_cpu_inc_return(window->cpu->inserts) & (window->lot - 1)))
		atomic64_add(window->lot, &window->keys[generation]);
	return false;
}

static u32 current_generation(const struct bloom_window *window)
{
	/* As the acquire in bloom_window_apply(). */
	return BLOOM_GENERATION(atomic_read_acquire(&window->state));
}

/* Whether the generation is full and cannot be replaced yet. */
static bool overloaded(struct bloom_window *window, int state)
{
	u32 generation = BLOOM_GENERATION(state);

	if (likely(atomic64_read(&window->keys[generation]) <= window->limit))
		return false;
	bloom_window_rotate(window, state, true);
	return current_generation(window) == generation;
}

bool bloom_window_apply(struct bloom_window *window, enum bloom_op op, u64 hash)
{
	/*
	 * Pairs with the releases in settle(): a generation is seen wiped, and
	 * once the window has settled, with every add that it will ever get.
	 */
	int state = atomic_read_acquire(&window->state);
	u32 generation = BLOOM_GENERATION(state), later;
	bool settling = BLOOM_PHASE(state) == BLOOM_SETTLING, in_old;

	if (op == BLOOM_OP_TEST)
		return holds(window, generation, hash) ||
		       holds(window, bloom_generation_before(generation), hash);

	/* Let the two generations' cache misses overlap. */
	bloom_array_prefetch(&window->geometry, window->words[generation], hash);

	if (settling) {
		/*
		 * Pairs with the last write of bloom_array_add() in a caller from before
		 * the rotation. Either we see its key, or it sees the rotation below.
		 */
		smp_mb();
	}
	in_old = holds(window, bloom_generation_before(generation), hash);

	/*
	 * A copy made while settling could beat the key's first caller to this
	 * generation, and then nobody would be told that the key is new.
	 */
	if (in_old && op == BLOOM_OP_TEST_AND_ADD && (!window->refresh || settling))
		return true;

	if (overloaded(window, state)) {
		if (holds(window, generation, hash))
			return true;
		this_cpu_inc(window->cpu->overloads);
		return in_old;
	}
	if (insert(window, generation, hash))
		return true;

	/* After a rotation, a rival may have missed our key: beat it there too. */
	later = current_generation(window);
	if (later != generation && insert(window, later, hash))
		return true;
	return in_old;
}

void bloom_window_prefetch(const struct bloom_window *window, u64 hash)
{
	u32 generation = current_generation(window);

	bloom_array_prefetch(&window->geometry, window->words[generation], hash);
	bloom_array_prefetch(&window->geometry,
			     window->words[bloom_generation_before(generation)], hash);
}
