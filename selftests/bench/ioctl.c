// SPDX-License-Identifier: GPL-2.0
/* The module's own loop for a batch ioctl, in this process. Its user copies are memcpy(). */
#include "kernel.h"

#include "kmod/ioctl_batch.c"
#include "ioctl.h"

int bloom_make_room(struct bloom_filter *filter)
{
	return bloom_filter_make_room(filter);
}

struct bloom_filter *ioctl_filter_over(struct bloom_storage *storage)
{
	struct bloom_filter *filter = calloc(1, sizeof(*filter));

	if (!buffers && bloom_user_batch_init())
		abort();
	filter->counters = calloc(1, sizeof(*filter->counters));
	filter->storage = storage;
	return filter;
}

int ioctl_run(struct bloom_filter *filter, enum bloom_op op, struct bloom_batch *batch)
{
	return bloom_user_batch(filter, op, batch);
}
