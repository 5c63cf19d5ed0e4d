/* SPDX-License-Identifier: GPL-2.0 */
/* The work that a filter needs done off the packet path, and what sets it going. */
#ifndef BLOOM_UPKEEP_H
#define BLOOM_UPKEEP_H

#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/workqueue.h>

/* Rotations sleep through grace periods, and a thousand of them must not hold up a sweep. */
enum bloom_upkeep_queue {
	BLOOM_ROTATIONS,
	BLOOM_SWEEPS,
	BLOOM_GROWTH,
	BLOOM_UPKEEP_QUEUES
};

/**
 * struct bloom_upkeep - one filter's. Free what holds it with kfree_rcu().
 * @timer: its function must start nothing if bloom_upkeep_is_stopping()
 * @kick: queues @work, which a caller on the packet path cannot do lock-free
 * @work: the job
 * @queue: where it runs
 * @counted: as one of max_windows
 * @stopping: the timer and the work must not start each other again
 */
struct bloom_upkeep {
	struct hrtimer timer;
	struct irq_work kick;
	struct work_struct work;
	struct workqueue_struct *queue;
	bool counted;
	bool stopping;
};

int bloom_upkeep_init(void);
void bloom_upkeep_exit(void);

void bloom_upkeep_prepare(struct bloom_upkeep *upkeep, enum bloom_upkeep_queue queue,
			  enum hrtimer_restart (*expire)(struct hrtimer *), work_func_t work);
/* The same for a window, whose work never ends. Returns 0, or -EUSERS if there are too many. */
int bloom_upkeep_start(struct bloom_upkeep *upkeep, enum bloom_upkeep_queue queue,
		       enum hrtimer_restart (*expire)(struct hrtimer *), work_func_t work);
/* Nothing may kick it any more, but its own timer. */
void bloom_upkeep_stop(struct bloom_upkeep *upkeep);

void bloom_upkeep_set_timer(struct bloom_upkeep *upkeep, ktime_t when);
bool bloom_upkeep_is_stopping(const struct bloom_upkeep *upkeep);

/* Have the work run. Any context but NMI. */
static inline void bloom_upkeep_kick(struct bloom_upkeep *upkeep)
{
	irq_work_queue(&upkeep->kick);
}

#endif
