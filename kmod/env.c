// SPDX-License-Identifier: GPL-2.0
/* The core's environment in the kernel: time, waiting, and work off the packet path. */
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/memcontrol.h>
#include <linux/moduleparam.h>
#include <linux/random.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/timex.h>
#include <linux/workqueue.h>

#include "compat/compat.h"
#include "core/slots/slots.h"
#include "arrays.h"
#include "internal.h"

/**
 * struct bloom_env - the kernel's state for one storage
 * @storage: the storage that it serves
 * @arrays: the storage's memory
 * @scratch: the storage's working memory, while it has any
 * @clock_offset: what to add to the monotonic clock to get the filter's time
 * @memcg: the cgroup of the storage's creator, which pays for all its memory until it is removed
 * @timer: queues @work at the time that the kind asked for
 * @kick: queues @work, which a caller on the packet path cannot do lock-free
 * @work: runs the kind's maintain()
 * @sweep: runs bloom_slots_sweep() on a window of slots
 * @counted: the storage counts against max_windows
 * @stopping: the timer and the work must not start each other again
 * @rcu: for freeing
 */
struct bloom_env {
	struct bloom_storage *storage;
	struct bloom_arrays arrays;
	struct bloom_memory *scratch;
	u64 clock_offset;
	struct mem_cgroup *memcg;
	struct hrtimer timer;
	struct irq_work kick;
	struct work_struct work;
	struct delayed_work sweep;
	bool counted;
	bool stopping;
	struct rcu_head rcu;
};

/* Rotations sleep through grace periods, and a thousand of them must not hold up growth. */
static struct workqueue_struct *window_queue, *growth_queue;

/* A window's worker takes CPU time that is charged to nobody. */
static unsigned int max_windows = 1024;
module_param(max_windows, uint, 0644);
MODULE_PARM_DESC(max_windows, "Filters of bits that may have a window (default: 1024)");

static atomic_t windows;

static void queue(struct bloom_env *env)
{
	queue_work(env->counted ? window_queue : growth_queue, &env->work);
}

static void kicked(struct irq_work *kick)
{
	queue(container_of(kick, struct bloom_env, kick));
}

void bloom_env_kick(struct bloom_env *env)
{
	irq_work_queue(&env->kick);
}

static enum hrtimer_restart expire(struct hrtimer *timer)
{
	struct bloom_env *env = container_of(timer, struct bloom_env, timer);

	/* Pairs with the barrier in bloom_env_stop(). */
	smp_mb();
	if (!READ_ONCE(env->stopping))
		queue(env);
	return HRTIMER_NORESTART;
}

static void maintain(struct work_struct *work)
{
	struct bloom_env *env = container_of(work, struct bloom_env, work);
	u64 next = env->storage->kind->maintain(env->storage);

	if (next && !READ_ONCE(env->stopping))
		hrtimer_start(&env->timer, ns_to_ktime(next - env->clock_offset),
			      HRTIMER_MODE_ABS);
}

static void queue_sweep(struct bloom_env *env)
{
	queue_delayed_work(window_queue, &env->sweep,
			   nsecs_to_jiffies(bloom_sweep_interval_ns(&env->storage->spec)));
}

static void sweep(struct work_struct *work)
{
	struct bloom_env *env = container_of(work, struct bloom_env, sweep.work);

	bloom_slots_sweep(env->storage);
	queue_sweep(env);
}

struct bloom_env *bloom_env_create(struct bloom_storage *storage)
{
	struct bloom_env *env = kzalloc(sizeof(*env), GFP_KERNEL_ACCOUNT);
	int err;

	if (!env)
		return ERR_PTR(-ENOMEM);
	env->storage = storage;
	env->clock_offset = ktime_to_ns(ktime_mono_to_real(0));
	err = bloom_arrays_init(&env->arrays, &storage->spec, env->clock_offset);
	if (err) {
		kfree(env);
		return ERR_PTR(err);
	}
	env->memcg = get_mem_cgroup_from_mm(NULL);
	hrtimer_setup(&env->timer, expire, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	/*
	 * irq_work_sync() may return while irq_work_single() still touches the item, if that
	 * runs in PREEMPT_RT's thread or from the tick. A hard item never runs in the thread,
	 * and kfree_rcu() waits out the tick.
	 */
	env->kick = IRQ_WORK_INIT_HARD(kicked);
	INIT_WORK(&env->work, maintain);
	INIT_DELAYED_WORK(&env->sweep, sweep);
	if (bloom_is_window_of_slots(storage))
		queue_sweep(env);

	env->counted = storage->spec.window_ns && storage->kind->maintain;
	if (env->counted && atomic_inc_return(&windows) > READ_ONCE(max_windows)) {
		bloom_env_free(env);
		return ERR_PTR(-EUSERS);
	}
	return env;
}

void bloom_env_stop(struct bloom_env *env)
{
	/*
	 * Cancelling an idle timer takes no lock. This pairs with the barrier in expire():
	 * either we see the timer armed, or it sees the flag.
	 */
	smp_store_mb(env->stopping, true);
	hrtimer_cancel(&env->timer);
	irq_work_sync(&env->kick);
	cancel_work_sync(&env->work);
	/* The work may have checked stopping just too soon. */
	hrtimer_cancel(&env->timer);
	cancel_delayed_work_sync(&env->sweep);
}

void bloom_env_free(struct bloom_env *env)
{
	/* A storage that failed to start was never stopped. */
	cancel_delayed_work_sync(&env->sweep);
	if (env->counted)
		atomic_dec(&windows);
	bloom_arrays_exit(&env->arrays);
	mem_cgroup_put(env->memcg);
	kfree_rcu(env, rcu);
}

atomic64_t *bloom_env_alloc_words(struct bloom_env *env, u64 count)
{
	struct mem_cgroup *callers = set_active_memcg(bloom_live_memcg(env->memcg));
	atomic64_t *words = bloom_arrays_add(&env->arrays, count);

	set_active_memcg(callers);
	return words;
}

void bloom_env_free_words(struct bloom_env *env, atomic64_t *words, u64 count)
{
	bloom_arrays_remove(&env->arrays, words);
}

atomic64_t *bloom_env_alloc_scratch(struct bloom_env *env, u64 count)
{
	env->scratch = bloom_memory_alloc(count);
	return IS_ERR(env->scratch) ? ERR_CAST(env->scratch) : env->scratch->words;
}

void bloom_env_free_scratch(struct bloom_env *env, atomic64_t *words, u64 count)
{
	bloom_memory_put(env->scratch);
}

struct bloom_arrays *bloom_env_arrays(struct bloom_env *env)
{
	return &env->arrays;
}

atomic64_t *bloom_env_mapped_state(struct bloom_env *env)
{
	return (atomic64_t *)env->arrays.page->state;
}

struct bloom_level_table *bloom_env_mapped_levels(struct bloom_env *env)
{
	return &env->arrays.page->levels;
}

void bloom_env_mark_swap(struct bloom_env *env)
{
	bloom_arrays_mark_swap(&env->arrays);
}

int bloom_env_random(void *to, size_t len)
{
	get_random_bytes(to, len);
	return 0;
}

u64 bloom_env_now(const struct bloom_env *env)
{
	/* Unlike ktime_get(), this never waits for a writer. */
	return ktime_get_mono_fast_ns() + env->clock_offset;
}

u64 bloom_env_cycles(void)
{
	return IS_ENABLED(CONFIG_X86) ? get_cycles() : 0;
}

u64 bloom_env_cycles_in(u32 ns)
{
#ifdef CONFIG_X86
	/*
	 * On these terms even a KVM guest keeps time by the TSC. We count only three quarters of
	 * the cycles, because adjtimex() can make the clock run a tenth faster.
	 */
	if (boot_cpu_has(X86_FEATURE_CONSTANT_TSC) && boot_cpu_has(X86_FEATURE_NONSTOP_TSC) &&
	    !check_tsc_unstable())
		return div_u64((u64)ns * (tsc_khz / 4 * 3), NSEC_PER_MSEC);
#endif
	return 0;
}

u64 bloom_env_wall_time(void)
{
	return ktime_get_real_ns();
}

void bloom_env_wait_for_readers(bool urgent)
{
	if (urgent)
		synchronize_rcu_expedited();
	else
		synchronize_rcu();
}

bool bloom_env_interrupted(void)
{
	cond_resched();
	return fatal_signal_pending(current);
}

int __init bloom_env_init(void)
{
	window_queue = alloc_workqueue("bloom_window", WQ_UNBOUND, WQ_MAX_ACTIVE);
	if (!window_queue)
		return -ENOMEM;
	growth_queue = alloc_workqueue("bloom_growth", WQ_UNBOUND, 0);
	if (growth_queue)
		return 0;
	destroy_workqueue(window_queue);
	return -ENOMEM;
}

void bloom_env_exit(void)
{
	destroy_workqueue(growth_queue);
	destroy_workqueue(window_queue);
}
