/* SPDX-License-Identifier: GPL-2.0 */
/* flock() on a filter's descriptor. */
#ifndef BLOOM_FLOCK_H
#define BLOOM_FLOCK_H

#include <linux/bloom.h>
#include <linux/mutex.h>
#include <linux/spinlock.h>
#include <linux/wait.h>

struct file;
struct file_lock;

/**
 * struct bloom_flock - a filter's advisory lock
 * @lease_queue: taken before @queue by those who get only a lease. However many of them wait,
 *	at most one is ahead of a caller with full rights.
 * @queue: held by the caller who is next, so that a busy holder cannot take the lock straight back
 * @released: where that caller sleeps
 * @lock: protects the members below
 * @holder: the open file that has the lock, or NULL. Compared, never followed.
 * @leased: the next caller may take the lock from @holder at @lease_ends
 * @lease_ends: in jiffies
 */
struct bloom_flock {
	struct mutex lease_queue;	/* taken first */
	struct mutex queue;		/* taken second */
	wait_queue_head_t released;
	spinlock_t lock;		/* taken last */
	const struct file *holder;
	bool leased;
	u64 lease_ends;
};

void bloom_flock_init(struct bloom_flock *flock);
/* As the flock operation of @file. */
int bloom_flock_request(struct bloom_flock *flock, const struct file *file, int cmd,
			struct file_lock *request, bool leased);
/* This does nothing unless @file has the lock. */
void bloom_flock_release(struct bloom_flock *flock, const struct file *file);

#endif
