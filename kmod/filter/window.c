// SPDX-License-Identifier: GPL-2.0
/*
 * The bits kind with a window: core/generations.c and what keeps it turning. The
 * timer, or a caller that finds the generation full, rotates. Work then waits
 * for a grace period, wipes the spare and sets the timer again.
 */
#include <linux/percpu.h>
#include <linux/rcupdate.h>
#include <linux/slab.h>

#include "../core/generations.h"
#include "contents.h"
#include "inserts.h"
#include "upkeep.h"
#include "words.h"

struct window_cpu {
	unsigned long inserts;
	u64 overloads;
};

/**
 * struct window - generations and their machinery
 * @set: the generations
 * @used: whether each generation has any key at all
 * @inserts_per_report: for bloom_count_insert()
 * @cpu: per-CPU counters
 * @length: the window's length
 * @refresh: as in the definition
 * @upkeep: its timer expires at @due, and its work is settle()
 * @began: when the last rotation was made; written by its maker, for settle()
 * @due: when the current generation will have had its window
 * @delay: how long after that the last rotation came
 * @lag: the greatest sum of the two delays in a generation's life
 * @rotations: counted by the maker of each
 * @early_rotations: likewise
 * @opened: when each generation began to take keys
 * @found_full: whether each has been counted in one of the next two
 * @full_early: generations that filled up within their window
 * @full_late: those that did so only after it, when they should have been retired
 * @rcu: for freeing
 */
struct window {
	struct bloom_generations set;
	bool used[BLOOM_GENERATIONS] ____cacheline_aligned;
	u32 inserts_per_report;
	struct window_cpu __percpu *cpu;
	ktime_t length;
	bool refresh;
	struct bloom_upkeep upkeep;
	ktime_t began;
	ktime_t due;
	ktime_t delay;
	atomic64_t lag;
	atomic64_t rotations;
	atomic64_t early_rotations;
	atomic64_t opened[BLOOM_GENERATIONS];
	atomic_t found_full[BLOOM_GENERATIONS];
	atomic64_t full_early;
	atomic64_t full_late;
	struct rcu_head rcu;
};

/* Runs in the context of whoever made the rotation. */
static void schedule_settling(struct window *window)
{
	u32 generation = BLOOM_GENERATION(atomic_read(&window->set.state));

	window->began = ktime_get();
	atomic64_set(&window->opened[generation], window->began);
	atomic64_inc(&window->rotations);
	bloom_upkeep_kick(&window->upkeep);
}

/* Tell a capacity that is too small from a rotation that is late. */
static void note_full(struct window *window, u32 generation)
{
	atomic_t *found = &window->found_full[generation];

	if (atomic_read(found) || atomic_xchg(found, true))
		return;
	if (ktime_get() - atomic64_read(&window->opened[generation]) > window->length)
		atomic64_inc(&window->full_late);
	else
		atomic64_inc(&window->full_early);
}

static void count_insert(struct window *window, u32 generation)
{
	if (!READ_ONCE(window->used[generation]))
		WRITE_ONCE(window->used[generation], true);
	bloom_count_insert(&window->cpu->inserts, window->inserts_per_report,
			   &window->set.keys[generation]);
}

int bloom_window_apply(const struct bloom_contents *contents, enum bloom_op op, u64 hash)
{
	struct window *window = contents->state;
	u32 outcome = bloom_generations_apply(&window->set, op, hash), generation;

	for (generation = 0; generation < BLOOM_GENERATIONS; generation++) {
		if (outcome & BLOOM_GEN_INSERTED(generation))
			count_insert(window, generation);
		if (unlikely(outcome & BLOOM_GEN_FULL(generation)))
			note_full(window, generation);
	}
	if (unlikely(outcome & BLOOM_GEN_OVERLOADED))
		this_cpu_inc(window->cpu->overloads);
	if (unlikely(outcome & BLOOM_GEN_ROTATED)) {
		atomic64_inc(&window->early_rotations);
		schedule_settling(window);
	}
	return outcome & BLOOM_GEN_PRESENT;
}

static __always_inline void prefetch_one(const void *context, u64 hash)
{
	const struct bloom_contents *contents = context;
	const struct window *window = contents->state;

	bloom_generations_prefetch(&window->set, hash);
}

static __always_inline int apply_one(const void *context, enum bloom_op op, u64 hash)
{
	return bloom_window_apply(context, op, hash);
}

static int window_apply_slice(const struct bloom_contents *contents, struct bloom_slice *slice)
{
	return bloom_pipeline_keys(slice, contents, prefetch_one, apply_one);
}

static enum hrtimer_restart expire(struct hrtimer *timer)
{
	struct window *window = container_of(timer, struct window, upkeep.timer);
	int state = atomic_read(&window->set.state);
	u32 generation = BLOOM_GENERATION(state);

	if (bloom_upkeep_is_stopping(&window->upkeep))
		return HRTIMER_NORESTART;
	if (READ_ONCE(window->used[generation]) ||
	    READ_ONCE(window->used[bloom_generation_before(generation)])) {
		if (bloom_generations_rotate(&window->set, state))
			schedule_settling(window);
		return HRTIMER_NORESTART;
	}

	/* With nothing to forget, save the grace period and the wipe. */
	hrtimer_forward_now(timer, window->length);
	window->due = hrtimer_get_expires(timer);
	window->delay = 0;
	atomic64_set(&window->opened[generation], window->due - window->length);
	return HRTIMER_RESTART;
}

static int wipe(struct window *window, u32 generation)
{
	struct bloom_generations *set = &window->set;
	s64 keys;
	int err;

	atomic_set(&window->found_full[generation], false);
	/* Unmark before wiping, so that a key added during a clear marks it again. */
	WRITE_ONCE(window->used[generation], false);
	/* Fully ordered: pairs with the last write of bloom_array_add(), before the mark. */
	keys = atomic64_xchg(&set->keys[generation], 0);
	err = bloom_words_clear(set->words[generation], bloom_geometry_words(&set->geometry));
	if (err) {
		atomic64_add(keys, &set->keys[generation]);
		WRITE_ONCE(window->used[generation], true);
	}
	return err;
}

/* @start is when the generation that is now old began its last window. */
static void record_lag(struct window *window, ktime_t start)
{
	ktime_t late = max_t(ktime_t, window->began - window->due, 0);

	if (window->delay + late > atomic64_read(&window->lag))
		atomic64_set(&window->lag, window->delay + late);
	window->delay = max_t(ktime_t, start - window->due, 0);
}

static void wait_for_callers(const struct window *window)
{
	/* An ordinary grace period can outlast a short window several times. */
	if (window->length < NSEC_PER_SEC)
		synchronize_rcu_expedited();
	else
		synchronize_rcu();
}

static void settle(struct work_struct *work)
{
	struct window *window = container_of(work, struct window, upkeep.work);
	u32 generation = BLOOM_GENERATION(atomic_read(&window->set.state));
	ktime_t start;

	/*
	 * After an early rotation the timer is still set. With it stopped, nothing
	 * but this work reads or writes window->due and window->delay.
	 */
	hrtimer_cancel(&window->upkeep.timer);

	wait_for_callers(window);
	bloom_generations_next_phase(&window->set);

	/* Keys that were refreshed until now are in the old generation alone. */
	start = window->refresh ? ktime_get() : window->began;
	record_lag(window, start);
	window->due = start + window->length;

	/* No signal kills a worker, so this cannot fail. */
	wipe(window, bloom_generation_after(generation));
	bloom_generations_next_phase(&window->set);

	bloom_upkeep_set_timer(&window->upkeep, window->due);
}

static int window_start(struct bloom_contents *contents)
{
	const struct bloom_spec *spec = &contents->spec;
	struct window *window = kzalloc(sizeof(*window), GFP_KERNEL_ACCOUNT);
	int err = -ENOMEM;

	if (!window)
		return err;
	window->cpu = alloc_percpu_gfp(struct window_cpu, GFP_KERNEL_ACCOUNT);
	if (!window->cpu)
		goto free_window;
	err = bloom_upkeep_start(&window->upkeep, BLOOM_ROTATIONS, expire, settle);
	if (err)
		goto free_counters;

	bloom_generations_init(&window->set, spec, &contents->plan.geometry, contents->words);
	window->inserts_per_report = bloom_inserts_per_report(spec->capacity);
	window->length = spec->window_ns;
	window->refresh = spec->flags & BLOOM_SPEC_F_REFRESH;
	window->due = ktime_get() + window->length;
	atomic64_set(&window->opened[0], window->due - window->length);
	bloom_upkeep_set_timer(&window->upkeep, window->due);
	contents->state = window;
	return 0;

free_counters:
	free_percpu(window->cpu);
free_window:
	kfree(window);
	return err;
}

static void window_stop(struct bloom_contents *contents)
{
	struct window *window = contents->state;

	bloom_upkeep_stop(&window->upkeep);
	free_percpu(window->cpu);
	kfree_rcu(window, rcu);
}

static int window_clear(struct bloom_contents *contents)
{
	struct window *window = contents->state;
	int err = 0;
	u32 i;

	/* A refresh could copy a key from a generation that is not wiped yet into one that is. */
	if (window->refresh) {
		bloom_generations_set_refresh(&window->set, false);
		wait_for_callers(window);
	}
	for (i = 0; i < BLOOM_GENERATIONS && !err; i++)
		err = wipe(window, i);
	bloom_generations_set_refresh(&window->set, window->refresh);
	return err;
}

static int window_describe(struct bloom_contents *contents, struct bloom_info *info)
{
	struct window *window = contents->state;
	const struct bloom_generations *set = &window->set;
	u32 generation = BLOOM_GENERATION(atomic_read(&set->state));
	int cpu;

	for_each_possible_cpu(cpu)
		info->overloads += READ_ONCE(per_cpu_ptr(window->cpu, cpu)->overloads);
	info->rotations = atomic64_read(&window->rotations);
	info->early_rotations = atomic64_read(&window->early_rotations);
	info->full_early = atomic64_read(&window->full_early);
	info->full_late = atomic64_read(&window->full_late);
	info->lag_ns = atomic64_read(&window->lag);
	return bloom_describe_array(&set->geometry,
				    set->words[bloom_generation_before(generation)], info) ?:
	       bloom_describe_array(&set->geometry, set->words[generation], info);
}

const struct bloom_kind_ops bloom_window_ops = {
	.start = window_start,
	.stop = window_stop,
	.apply = bloom_window_apply,
	.apply_slice = window_apply_slice,
	.clear = window_clear,
	.describe = window_describe,
};
