// SPDX-License-Identifier: GPL-2.0
/* The kernel as the core's host: time, waiting, and work off the packet path. */
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/memcontrol.h>
#include <linux/moduleparam.h>
#include <linux/random.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/workqueue.h>

#include "compat/compat.h"
#include "core/kind.h"
#include "host.h"

/**
 * struct bloom_host - the kernel's state for one filter's contents
 * @contents: those
 * @arrays: their memory
 * @scratch: their working memory, while they have some
 * @clock_offset: from the monotonic clock to the filter's
 * @memcg: their creator's, which pays for all their memory
 * @timer: queues @work at the time that the kind asked for
 * @kick: queues @work, which a caller on the packet path cannot do lock-free
 * @work: runs the kind's tend()
 * @counted: as one of max_windows
 * @stopping: the timer and the work must not start each other again
 * @rcu: for freeing
 */
struct bloom_host {
	struct bloom_contents *contents;
	struct bloom_arrays arrays;
	struct bloom_memory *scratch;
	u64 clock_offset;
	struct mem_cgroup *memcg;
	struct hrtimer timer;
	struct irq_work kick;
	struct work_struct work;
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

static void queue(struct bloom_host *host)
{
	queue_work(host->counted ? window_queue : growth_queue, &host->work);
}

static void kicked(struct irq_work *kick)
{
	queue(container_of(kick, struct bloom_host, kick));
}

void bloom_host_kick(struct bloom_host *host)
{
	irq_work_queue(&host->kick);
}

static enum hrtimer_restart expire(struct hrtimer *timer)
{
	struct bloom_host *host = container_of(timer, struct bloom_host, timer);

	/* Pairs with the barrier in bloom_host_stop(). */
	smp_mb();
	if (!READ_ONCE(host->stopping))
		queue(host);
	return HRTIMER_NORESTART;
}

static void tend(struct work_struct *work)
{
	struct bloom_host *host = container_of(work, struct bloom_host, work);
	u64 next = host->contents->kind->tend(host->contents);

	if (next && !READ_ONCE(host->stopping))
		hrtimer_start(&host->timer, ns_to_ktime(next - host->clock_offset),
			      HRTIMER_MODE_ABS);
}

struct bloom_host *bloom_host_create(struct bloom_contents *contents)
{
	struct bloom_host *host = kzalloc(sizeof(*host), GFP_KERNEL_ACCOUNT);
	int err;

	if (!host)
		return ERR_PTR(-ENOMEM);
	host->contents = contents;
	host->clock_offset = ktime_to_ns(ktime_mono_to_real(0));
	err = bloom_arrays_init(&host->arrays, &contents->spec, host->clock_offset);
	if (err) {
		kfree(host);
		return ERR_PTR(err);
	}
	host->memcg = get_mem_cgroup_from_mm(NULL);
	hrtimer_setup(&host->timer, expire, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	/*
	 * irq_work_sync() may return while irq_work_single() still touches the item, if that
	 * runs in PREEMPT_RT's thread or from the tick. A hard item never runs in the thread,
	 * and kfree_rcu() waits out the tick.
	 */
	host->kick = IRQ_WORK_INIT_HARD(kicked);
	INIT_WORK(&host->work, tend);

	host->counted = contents->spec.window_ns && contents->kind->tend;
	if (host->counted && atomic_inc_return(&windows) > READ_ONCE(max_windows)) {
		bloom_host_free(host);
		return ERR_PTR(-EUSERS);
	}
	return host;
}

void bloom_host_stop(struct bloom_host *host)
{
	/*
	 * Cancelling an idle timer takes no lock. This pairs with the barrier in expire():
	 * either we see the timer armed, or it sees the flag.
	 */
	smp_store_mb(host->stopping, true);
	hrtimer_cancel(&host->timer);
	irq_work_sync(&host->kick);
	cancel_work_sync(&host->work);
	/* The work may have checked stopping just too soon. */
	hrtimer_cancel(&host->timer);
}

void bloom_host_free(struct bloom_host *host)
{
	if (host->counted)
		atomic_dec(&windows);
	bloom_arrays_exit(&host->arrays);
	mem_cgroup_put(host->memcg);
	kfree_rcu(host, rcu);
}

atomic64_t *bloom_host_alloc_words(struct bloom_host *host, u64 count)
{
	struct mem_cgroup *callers = set_active_memcg(host->memcg);
	atomic64_t *words = bloom_arrays_add(&host->arrays, count);

	set_active_memcg(callers);
	return words;
}

void bloom_host_free_words(struct bloom_host *host, atomic64_t *words, u64 count)
{
	bloom_arrays_remove(&host->arrays, words);
}

atomic64_t *bloom_host_alloc_scratch(struct bloom_host *host, u64 count)
{
	host->scratch = bloom_memory_alloc(count);
	return IS_ERR(host->scratch) ? ERR_CAST(host->scratch) : host->scratch->words;
}

void bloom_host_free_scratch(struct bloom_host *host, atomic64_t *words, u64 count)
{
	bloom_memory_put(host->scratch);
}

struct bloom_arrays *bloom_host_arrays(struct bloom_host *host)
{
	return &host->arrays;
}

atomic64_t *bloom_host_mapped_state(struct bloom_host *host)
{
	return (atomic64_t *)host->arrays.page->state;
}

void bloom_host_mark_swap(struct bloom_host *host)
{
	bloom_arrays_mark_swap(&host->arrays);
}

int bloom_host_random(void *to, size_t len)
{
	get_random_bytes(to, len);
	return 0;
}

u64 bloom_host_now(const struct bloom_host *host)
{
	/* Unlike ktime_get(), this never waits for a writer. */
	return ktime_get_mono_fast_ns() + host->clock_offset;
}

u64 bloom_host_wall_time(void)
{
	return ktime_get_real_ns();
}

void bloom_host_wait_for_readers(bool urgent)
{
	if (urgent)
		synchronize_rcu_expedited();
	else
		synchronize_rcu();
}

bool bloom_host_interrupted(void)
{
	cond_resched();
	return fatal_signal_pending(current);
}

int __init bloom_hosts_init(void)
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

void bloom_hosts_exit(void)
{
	destroy_workqueue(growth_queue);
	destroy_workqueue(window_queue);
}
