// SPDX-License-Identifier: GPL-2.0
/*
 * What keeps a window turning. The timer, or a caller that finds the generation
 * full, rotates. Work then waits for a grace period, wipes the spare and sets
 * the timer again.
 */
#include <linux/irq_work.h>
#include <linux/moduleparam.h>
#include <linux/rcupdate.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "memory.h"
#include "rotation.h"

/**
 * struct bloom_rotation - a window and its machinery
 * @window: the generations
 * @length: the window's length
 * @timer: expires at @due
 * @kick: queues @work, which a caller on the packet path cannot do lock-free
 * @work: settle()
 * @stopping: the timer and the work must not start each other again
 * @began: when the last rotation was made; written by its maker, for @work
 * @due: when the current generation will have had its window
 * @delay: how long after that the last rotation came
 * @lag: the greatest sum of the two delays in a generation's life
 * @rotations: counted by the maker of each
 * @early_rotations: likewise
 */
struct bloom_rotation {
	struct bloom_window window;
	ktime_t length;
	struct hrtimer timer;
	struct irq_work kick;
	struct work_struct work;
	bool stopping;
	ktime_t began;
	ktime_t due;
	ktime_t delay;
	atomic64_t lag;
	atomic64_t rotations;
	atomic64_t early_rotations;
};

static struct workqueue_struct *rotation_queue;

/* Timers and wiping take CPU time that is charged to nobody. */
static unsigned int max_windows = 1024;
module_param(max_windows, uint, 0644);
MODULE_PARM_DESC(max_windows, "Filters that may have a window (default: 1024)");

static atomic_t windows;

static struct bloom_rotation *rotation_of(struct bloom_window *window)
{
	return container_of(window, struct bloom_rotation, window);
}

void bloom_rotation_begun(struct bloom_window *window, bool early)
{
	struct bloom_rotation *rotation = rotation_of(window);

	rotation->began = ktime_get();
	atomic64_inc(&rotation->rotations);
	if (early)
		atomic64_inc(&rotation->early_rotations);
	irq_work_queue(&rotation->kick);
}

static void kick(struct irq_work *kick)
{
	queue_work(rotation_queue, &container_of(kick, struct bloom_rotation, kick)->work);
}

static enum hrtimer_restart expire(struct hrtimer *timer)
{
	struct bloom_rotation *rotation = container_of(timer, struct bloom_rotation, timer);
	struct bloom_window *window = &rotation->window;
	int state = atomic_read(&window->state);
	u32 generation = BLOOM_GENERATION(state);

	/* Pairs with the barrier in bloom_window_stop(). */
	smp_mb();
	if (READ_ONCE(rotation->stopping))
		return HRTIMER_NORESTART;
	if (READ_ONCE(window->used[generation]) ||
	    READ_ONCE(window->used[bloom_generation_before(generation)])) {
		bloom_window_rotate(window, state, false);
		return HRTIMER_NORESTART;
	}

	/* With nothing to forget, save the grace period and the wipe. */
	hrtimer_forward_now(timer, rotation->length);
	rotation->due = hrtimer_get_expires(timer);
	rotation->delay = 0;
	return HRTIMER_RESTART;
}

static int wipe(struct bloom_window *window, u32 generation)
{
	s64 keys;
	int err;

	/* First, so that a key added during a clear leaves it marked. */
	WRITE_ONCE(window->used[generation], false);
	/* Fully ordered: pairs with the last write of bloom_array_add(), before the mark. */
	keys = atomic64_xchg(&window->keys[generation], 0);
	err = bloom_words_clear(window->words[generation], bloom_geometry_words(&window->geometry));
	if (err) {
		atomic64_add(keys, &window->keys[generation]);
		WRITE_ONCE(window->used[generation], true);
	}
	return err;
}

/* @start is when the generation that is now old began its last window. */
static void record_lag(struct bloom_rotation *rotation, ktime_t start)
{
	ktime_t late = max_t(ktime_t, rotation->began - rotation->due, 0);

	if (rotation->delay + late > atomic64_read(&rotation->lag))
		atomic64_set(&rotation->lag, rotation->delay + late);
	rotation->delay = max_t(ktime_t, start - rotation->due, 0);
}

static void settle(struct work_struct *work)
{
	struct bloom_rotation *rotation = container_of(work, struct bloom_rotation, work);
	struct bloom_window *window = &rotation->window;
	u32 generation = BLOOM_GENERATION(atomic_read(&window->state));
	ktime_t start;

	/* Still set after an early rotation. This also hands us due and delay. */
	hrtimer_cancel(&rotation->timer);

	/* An ordinary grace period can outlast a short window several times. */
	if (rotation->length < NSEC_PER_SEC)
		synchronize_rcu_expedited();
	else
		synchronize_rcu();
	/* Pairs with the acquire in bloom_window_apply(). */
	atomic_set_release(&window->state, BLOOM_STATE(generation, BLOOM_WIPING));

	/* Keys that were refreshed until now are in the old generation alone. */
	start = window->refresh ? ktime_get() : rotation->began;
	record_lag(rotation, start);
	rotation->due = start + rotation->length;

	/* No signal kills a worker, so this cannot fail. */
	wipe(window, bloom_generation_after(generation));
	/* Pairs with the acquire in bloom_window_apply(). */
	atomic_set_release(&window->state, BLOOM_STATE(generation, BLOOM_READY));

	if (!READ_ONCE(rotation->stopping))
		hrtimer_start(&rotation->timer, rotation->due, HRTIMER_MODE_ABS);
}

struct bloom_window *bloom_window_start(const struct bloom_spec *spec,
					const struct bloom_geometry *geometry, atomic64_t *words)
{
	struct bloom_rotation *rotation = NULL;
	int err = -EUSERS;

	if (atomic_inc_return(&windows) > READ_ONCE(max_windows))
		goto fail;
	err = -ENOMEM;
	rotation = kzalloc(sizeof(*rotation), GFP_KERNEL_ACCOUNT);
	if (!rotation)
		goto fail;
	rotation->window.cpu = alloc_percpu_gfp(struct bloom_window_cpu, GFP_KERNEL_ACCOUNT);
	if (!rotation->window.cpu)
		goto fail;

	bloom_window_init(&rotation->window, spec, geometry, words);
	init_irq_work(&rotation->kick, kick);
	INIT_WORK(&rotation->work, settle);
	hrtimer_setup(&rotation->timer, expire, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	rotation->length = spec->window_ns;
	rotation->due = ktime_get() + rotation->length;
	hrtimer_start(&rotation->timer, rotation->due, HRTIMER_MODE_ABS);
	return &rotation->window;

fail:
	kfree(rotation);
	atomic_dec(&windows);
	return ERR_PTR(err);
}

void bloom_window_stop(struct bloom_window *window)
{
	struct bloom_rotation *rotation = rotation_of(window);

	/*
	 * Cancelling an idle timer takes no lock. This pairs with the barrier in
	 * expire(): either we see the timer armed, or it sees the flag.
	 */
	smp_store_mb(rotation->stopping, true);
	hrtimer_cancel(&rotation->timer);
	irq_work_sync(&rotation->kick);
	cancel_work_sync(&rotation->work);
	/* The work may have checked stopping just too soon. */
	hrtimer_cancel(&rotation->timer);
	free_percpu(window->cpu);
	kfree(rotation);
	atomic_dec(&windows);
}

int bloom_window_clear(struct bloom_window *window)
{
	int err = 0;
	u32 i;

	for (i = 0; i < BLOOM_GENERATIONS && !err; i++)
		err = wipe(window, i);
	return err;
}

void bloom_window_counters(struct bloom_window *window, struct bloom_info *info)
{
	struct bloom_rotation *rotation = rotation_of(window);
	int cpu;

	for_each_possible_cpu(cpu)
		info->overloads += READ_ONCE(per_cpu_ptr(window->cpu, cpu)->overloads);
	info->rotations = atomic64_read(&rotation->rotations);
	info->early_rotations = atomic64_read(&rotation->early_rotations);
	info->lag_ns = atomic64_read(&rotation->lag);
}

int __init bloom_rotation_init(void)
{
	rotation_queue = alloc_workqueue("bloom_rotation", WQ_UNBOUND, WQ_MAX_ACTIVE);
	return rotation_queue ? 0 : -ENOMEM;
}

void bloom_rotation_exit(void)
{
	destroy_workqueue(rotation_queue);
}
