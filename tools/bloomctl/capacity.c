// SPDX-License-Identifier: GPL-2.0
/*
 * Warning, once, that a filter has passed its capacity. Counting new keys is
 * exact while we are the only writer; the filter's fill also tells of others'.
 */
#include "../lib/message.h"
#include "capacity.h"
#include "device.h"

/* Bounds the cost of examining a large filter to a few bytes a key. */
#define MAX_UNCHECKED	(1 << 20)

/* Take off more than the estimate errs by, so that a filter just full is not over. */
static __u64 surely_held(const struct bloom_info *info)
{
	__u64 keys = info->estimated_keys, root = 1, doubt;

	while (root * root < keys)
		root *= 2;
	doubt = 3 * root + keys / 200;
	return keys > doubt ? keys - doubt : 0;
}

static void examine(struct capacity_watch *watch)
{
	struct bloom_info now = filter_info(watch->fd, BLOOM_INFO_F_SAMPLE);

	watch->unchecked = 0;
	if (now.stamp != watch->first.stamp)
		capacity_begin(watch, watch->fd, &now);

	if (now.spec.window_ns) {
		watch->warned = now.early_rotations != watch->first.early_rotations ||
				now.overloads != watch->first.overloads;
		if (watch->warned)
			notice("warning: over the capacity of %llu keys a window, so duplicates may pass; raise -n",
			       now.spec.capacity);
		return;
	}
	if (surely_held(&now) > watch->keys)
		watch->keys = surely_held(&now);
	watch->warned = watch->keys > now.spec.capacity;
	if (watch->warned)
		notice("warning: over the capacity of %llu keys, so more new keys are taken for seen, and uniq loses lines; raise -n",
		       now.spec.capacity);
}

void capacity_begin(struct capacity_watch *watch, int fd, const struct bloom_info *info)
{
	*watch = (struct capacity_watch){ .fd = fd, .first = *info, .keys = surely_held(info) };
}

void capacity_count(struct capacity_watch *watch, __u32 offered, __u32 new_keys)
{
	const struct bloom_spec *spec = &watch->first.spec;

	if (watch->warned)
		return;
	watch->keys += spec->window_ns ? 0 : new_keys;
	watch->unchecked += offered;
	if (watch->unchecked > MAX_UNCHECKED || watch->unchecked > spec->capacity / 8 ||
	    (!spec->window_ns && watch->keys > spec->capacity))
		examine(watch);
}

void capacity_end(struct capacity_watch *watch)
{
	if (!watch->warned && watch->unchecked)
		examine(watch);
}
