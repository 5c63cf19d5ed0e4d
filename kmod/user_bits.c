// SPDX-License-Identifier: GPL-2.0
/*
 * Copying the bit array to and from userspace. A page at a time passes through a
 * buffer, so that no user fault is taken with the filter locked.
 */
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "device.h"
#include "memory.h"

static int check_range(struct bloom_filter *filter, const struct bloom_range *range)
{
	const struct bloom_contents *contents = bloom_locked_contents(filter);
	u64 bytes = contents->geometry.bits / BITS_PER_BYTE;

	if (range->stamp != filter->stamp)
		return -ESTALE;
	if (contents->window)
		return -EOPNOTSUPP;
	return range->offset > bytes || range->length > bytes - range->offset ? -ERANGE : 0;
}

/* Exchange @bytes, from @at within @range, with @buffer. */
static int transfer_page(struct bloom_filter *filter, const struct bloom_range *range, u64 at,
			 __le64 *buffer, size_t bytes, bool import)
{
	atomic64_t *words;
	size_t i;
	int err;

	if (mutex_lock_killable(&filter->lock))
		return -EINTR;
	err = check_range(filter, range);
	if (err)
		goto unlock;
	words = bloom_locked_contents(filter)->words + (range->offset + at) / sizeof(*buffer);
	for (i = 0; i < bytes / sizeof(*buffer); i++) {
		if (import)
			bloom_word_or(&words[i], le64_to_cpu(buffer[i]));
		else
			buffer[i] = cpu_to_le64(atomic64_read(&words[i]));
	}
unlock:
	mutex_unlock(&filter->lock);
	return err;
}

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
			err = transfer_page(filter, range, at, buffer, bytes, import);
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
