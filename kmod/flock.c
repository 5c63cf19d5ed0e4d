// SPDX-License-Identifier: GPL-2.0
/*
 * flock() on a filter's descriptor. All anonymous files share one inode, so the VFS's own
 * lock would be one for the whole machine. This one is the filter's. It is advisory: nothing
 * else in the module takes it or waits for it.
 */
#include <linux/filelock.h>
#include <linux/fs.h>
#include <linux/jiffies.h>
#include <linux/sched.h>

#include "compat/compat.h"
#include "flock.h"

/* How long a restricted descriptor can keep others waiting, each time that it takes the lock. */
#define LEASE_JIFFIES (5 * HZ)

void bloom_flock_init(struct bloom_flock *flock)
{
	mutex_init(&flock->lease_queue);
	mutex_init(&flock->queue);
	init_waitqueue_head(&flock->released);
	spin_lock_init(&flock->lock);
}

/* Returns 0 if @file now has the lock, or else how many jiffies it may have to wait. */
static long try_to_take(struct bloom_flock *flock, const struct file *file, bool leased)
{
	u64 now = get_jiffies_64();
	long left = 0;

	spin_lock(&flock->lock);
	if (flock->holder != file) {
		if (flock->holder && !flock->leased) {
			left = MAX_SCHEDULE_TIMEOUT;
		} else if (flock->holder && time_before64(now, flock->lease_ends)) {
			left = flock->lease_ends - now;
		} else {
			WRITE_ONCE(flock->holder, file);
			flock->leased = leased;
			flock->lease_ends = now + LEASE_JIFFIES;
		}
	}
	spin_unlock(&flock->lock);
	return left;
}

static int join_queue(struct mutex *queue, bool waits)
{
	if (!waits)
		return mutex_trylock(queue) ? 0 : -EWOULDBLOCK;
	return mutex_lock_interruptible(queue) ? -ERESTARTSYS : 0;
}

static int queue_and_take(struct bloom_flock *flock, const struct file *file, bool leased,
			  bool waits)
{
	int err = join_queue(&flock->queue, waits);
	long left;

	if (err)
		return err;
	while (!err && (left = try_to_take(flock, file, leased))) {
		if (!waits)
			err = -EWOULDBLOCK;
		else if (wait_event_interruptible_timeout(flock->released,
							  !READ_ONCE(flock->holder), left) < 0)
			err = -ERESTARTSYS;
	}
	mutex_unlock(&flock->queue);
	return err;
}

void bloom_flock_release(struct bloom_flock *flock, const struct file *file)
{
	spin_lock(&flock->lock);
	if (flock->holder == file) {
		WRITE_ONCE(flock->holder, NULL);
		wake_up_interruptible(&flock->released);
	}
	spin_unlock(&flock->lock);
}

int bloom_flock_request(struct bloom_flock *flock, const struct file *file, int cmd,
			struct file_lock *request, bool leased)
{
	bool waits = IS_SETLKW(cmd);
	int err;

	if (lock_is_unlock(request)) {
		bloom_flock_release(flock, file);
		return 0;
	}
	if (!lock_is_write(request))
		return -EINVAL;
	/* The holder must not queue behind those who wait for it. Its lease is not renewed. */
	if (READ_ONCE(flock->holder) == file)
		return 0;
	if (!leased)
		return queue_and_take(flock, file, false, waits);

	err = join_queue(&flock->lease_queue, waits);
	if (err)
		return err;
	err = queue_and_take(flock, file, true, waits);
	mutex_unlock(&flock->lease_queue);
	return err;
}
