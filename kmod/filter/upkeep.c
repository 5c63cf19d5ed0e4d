// SPDX-License-Identifier: GPL-2.0
/* The work that a filter needs done off the packet path, and what sets it going. */
#include <linux/moduleparam.h>

#include "../compat/compat.h"
#include "upkeep.h"

static struct workqueue_struct *queues[BLOOM_UPKEEP_QUEUES];

/* Upkeep takes CPU time that is charged to nobody. */
static unsigned int max_windows = 1024;
module_param(max_windows, uint, 0644);
MODULE_PARM_DESC(max_windows, "Filters that may have a window (default: 1024)");

static atomic_t windows;

static void kick(struct irq_work *kick)
{
	struct bloom_upkeep *upkeep = container_of(kick, struct bloom_upkeep, kick);

	queue_work(upkeep->queue, &upkeep->work);
}

void bloom_upkeep_prepare(struct bloom_upkeep *upkeep, enum bloom_upkeep_queue queue,
			  enum hrtimer_restart (*expire)(struct hrtimer *), work_func_t work)
{
	/*
	 * irq_work_sync() may return while irq_work_single() still touches the item, if that
	 * runs in PREEMPT_RT's thread or from the tick. A hard item never runs in the thread,
	 * and kfree_rcu() waits out the tick.
	 */
	upkeep->kick = IRQ_WORK_INIT_HARD(kick);
	INIT_WORK(&upkeep->work, work);
	hrtimer_setup(&upkeep->timer, expire, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	upkeep->queue = queues[queue];
}

int bloom_upkeep_start(struct bloom_upkeep *upkeep, enum bloom_upkeep_queue queue,
		       enum hrtimer_restart (*expire)(struct hrtimer *), work_func_t work)
{
	if (atomic_inc_return(&windows) > READ_ONCE(max_windows)) {
		atomic_dec(&windows);
		return -EUSERS;
	}
	upkeep->counted = true;
	bloom_upkeep_prepare(upkeep, queue, expire, work);
	return 0;
}

void bloom_upkeep_stop(struct bloom_upkeep *upkeep)
{
	/*
	 * Cancelling an idle timer takes no lock. This pairs with the barrier in
	 * bloom_upkeep_is_stopping(): either we see the timer armed, or it sees the flag.
	 */
	smp_store_mb(upkeep->stopping, true);
	hrtimer_cancel(&upkeep->timer);
	irq_work_sync(&upkeep->kick);
	cancel_work_sync(&upkeep->work);
	/* The work may have checked stopping just too soon. */
	hrtimer_cancel(&upkeep->timer);
	if (upkeep->counted)
		atomic_dec(&windows);
}

bool bloom_upkeep_is_stopping(const struct bloom_upkeep *upkeep)
{
	/* Pairs with the barrier in bloom_upkeep_stop(). */
	smp_mb();
	return READ_ONCE(upkeep->stopping);
}

void bloom_upkeep_set_timer(struct bloom_upkeep *upkeep, ktime_t when)
{
	if (!READ_ONCE(upkeep->stopping))
		hrtimer_start(&upkeep->timer, when, HRTIMER_MODE_ABS);
}

int __init bloom_upkeep_init(void)
{
	queues[BLOOM_ROTATIONS] = alloc_workqueue("bloom_rotation", WQ_UNBOUND, WQ_MAX_ACTIVE);
	queues[BLOOM_SWEEPS] = alloc_workqueue("bloom_sweep", WQ_UNBOUND, 0);
	queues[BLOOM_GROWTH] = alloc_workqueue("bloom_growth", WQ_UNBOUND, 0);
	if (queues[BLOOM_ROTATIONS] && queues[BLOOM_SWEEPS] && queues[BLOOM_GROWTH])
		return 0;
	bloom_upkeep_exit();
	return -ENOMEM;
}

void bloom_upkeep_exit(void)
{
	int i;

	for (i = 0; i < BLOOM_UPKEEP_QUEUES; i++)
		if (queues[i])
			destroy_workqueue(queues[i]);
}
