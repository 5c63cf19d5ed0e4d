// SPDX-License-Identifier: GPL-2.0
/*
 * Warning, once, that a filter has passed its capacity. Counting new keys is
 * exact while we are the only writer; the filter's fill also tells of others'.
 */
#include "../lib/message.h"
#include "../lib/units.h"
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

bool is_full(const struct bloom_info *info)
{
	const struct bloom_spec *spec = &info->spec;

	/* A window of slots has room for an eighth more, and one of bits has two generations. */
	if (spec->kind == BLOOM_KIND_SLOTS)
		return surely_held(info) > spec->capacity + (spec->window_ns ? spec->capacity / 8 : 0) ||
		       info->set_bits == spec->bits;
	if (spec->window_ns)
		return surely_held(info) > 2 * spec->capacity;
	return surely_held(info) > spec->capacity || info->set_bits == spec->bits;
}

const char *full_trouble(const struct bloom_info *info)
{
	if (info->spec.kind == BLOOM_KIND_SLOTS)
		return "the filter is full, so a key may find no room; remove keys, or make a larger one";
	return problem("the filter is full, and takes %.3g%% of new keys for seen; make a larger one",
		       100.0 * info->estimated_fp_rate / BLOOM_RATE_ONE);
}

const char *window_trouble(const struct bloom_info *before, const struct bloom_info *now)
{
	bool evicted = now->evictions > before->evictions;

	if (now->full_early > before->full_early || (evicted && !now->lag_ns))
		return problem("over the capacity of %llu keys a window, so duplicates may pass; raise -n",
			       now->spec.capacity);
	if (evicted)
		return problem("keys went early to make room, so duplicates may pass. Sweeps ran up to %s late, and -n must cover the keys of that time besides the window's",
			       format_duration(now->lag_ns));
	if (now->overloads > before->overloads)
		return problem("rotation ran late, so keys within the capacity were left out and duplicates may pass; raise -n to cover the window plus lag_ns, or use --kind slots");
	return NULL;
}

static void examine(struct capacity_watch *watch)
{
	struct bloom_info now = filter_info(watch->fd, BLOOM_INFO_F_SAMPLE);

	watch->unchecked = 0;
	if (now.stamp != watch->first.stamp)
		capacity_begin(watch, watch->fd, &now);

	if (now.spec.window_ns) {
		const char *trouble = window_trouble(&watch->first, &now);

		watch->warned = trouble;
		if (trouble)
			notice("warning: %s", trouble);
		return;
	}
	if (surely_held(&now) > watch->keys)
		watch->keys = surely_held(&now);
	watch->warned = watch->keys > now.spec.capacity;
	if (watch->warned && now.spec.kind == BLOOM_KIND_SLOTS)
		notice("warning: over the capacity of %llu keys, so a key may soon find no room; raise -n",
		       now.spec.capacity);
	else if (watch->warned)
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
