// SPDX-License-Identifier: GPL-2.0
/* What all filters with a window share: a workqueue, and a limit on their number. */
#include <linux/moduleparam.h>

#include "upkeep.h"

static struct workqueue_struct *upkeep_queue;

/* Timers and wiping take CPU time that is charged to nobody. */
static unsigned int max_windows = 1024;
module_param(max_windows, uint, 0644);
MODULE_PARM_DESC(max_windows, "Filters that may have a window (default: 1024)");

static atomic_t windows;

int bloom_upkeep_enrol(void)
{
	if (atomic_inc_return(&windows) <= READ_ONCE(max_windows))
		return 0;
	atomic_dec(&windows);
	return -EUSERS;
}

void bloom_upkeep_leave(void)
{
	atomic_dec(&windows);
}

void bloom_upkeep_queue(struct work_struct *work)
{
	queue_work(upkeep_queue, work);
}

int __init bloom_upkeep_init(void)
{
	upkeep_queue = alloc_workqueue("bloom_upkeep", WQ_UNBOUND, WQ_MAX_ACTIVE);
	return upkeep_queue ? 0 : -ENOMEM;
}

void bloom_upkeep_exit(void)
{
	destroy_workqueue(upkeep_queue);
}
