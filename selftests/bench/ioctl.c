// SPDX-License-Identifier: GPL-2.0
/* The module's own loop for a batch ioctl, in this process. Its user copies are memcpy(). */
#include "kernel.h"

#include "../../kmod/doors/api.c"
#include "../../kmod/doors/ioctl_batch.c"
#include "../../kmod/filter/apply.c"
#include "../../kmod/filter/bits.c"
#include "../../kmod/filter/words.c"
#include "../native/filter.h"
#include "ioctl.h"

struct bloom_vector_space *bloom_vector_begin(void)
{
	return native_vector_space();
}

int bloom_make_room(struct bloom_filter *filter)
{
	return -ENOSPC;
}

void bloom_filter_keep_reserve(struct bloom_filter *filter)
{
}

int __bloom_check_prefix(const struct bloom_contents *contents, enum bloom_op op,
			 const struct bloom_net_key *key, int answer)
{
	abort();
}

void bloom_vector_end(void)
{
}

struct bloom_filter *ioctl_filter_over(const struct local_filter *local)
{
	struct bloom_filter *filter = calloc(1, sizeof(*filter));

	if (!stages && bloom_user_batch_init())
		abort();
	filter->counters = calloc(1, sizeof(*filter->counters));
	filter->contents = malloc(sizeof(*filter->contents));
	*filter->contents = (struct bloom_contents){ &bloom_bits_ops, local->words, NULL, NULL, local->plan,
						     local->spec, .hasher = local->hasher };
	return filter;
}

int ioctl_run(struct bloom_filter *filter, enum bloom_op op, struct bloom_batch *batch)
{
	return bloom_user_batch(filter, op, batch);
}
