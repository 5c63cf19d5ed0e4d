// SPDX-License-Identifier: GPL-2.0
/*
 * Copying the bit array to and from userspace. A page at a time passes through a
 * buffer, so that no user fault is taken with the filter locked.
 */
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "device.h"

static int transfer(struct bloom_filter *filter, const struct bloom_range *range, bool import)
{
	u8 __user *user = u64_to_user_ptr(range->data);
	__le64 *buffer;
	u64 at = 0;
	int err;

	if (!IS_ALIGNED(range->offset | range->length, sizeof(*buffer)))
		return -EINVAL;
	buffer = kmalloc(PAGE_SIZE, GFP_KERNEL_ACCOUNT);
	if (!buffer)
		return -ENOMEM;
	do {
		size_t bytes = min_t(u64, range->length - at, PAGE_SIZE);

		if (import && copy_from_user(buffer, user + at, bytes))
			err = -EFAULT;
		else
			err = bloom_filter_transfer(filter, range, at, buffer, bytes, import);
		if (!err && !import && copy_to_user(user + at, buffer, bytes))
			err = -EFAULT;
		if (fatal_signal_pending(current))
			err = -EINTR;
		cond_resched();
		at += bytes;
	} while (!err && at < range->length);
	kfree(buffer);
	return err;
}

int bloom_user_export(struct bloom_filter *filter, const struct bloom_range *range)
{
	return transfer(filter, range, false);
}

int bloom_user_import(struct bloom_filter *filter, const struct bloom_range *range)
{
	return transfer(filter, range, true);
}
