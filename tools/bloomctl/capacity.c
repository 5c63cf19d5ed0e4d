// SPDX-License-Identifier: GPL-2.0
/*
 * Warning the user that a filter has passed its capacity. We count the new keys that we add, and
 * examine the filter now and then to learn of those that other programs add.
 */
#include <sys/param.h>

#include "cli/message.h"
#include "lib/text/spelling.h"
#include "lib/text/units.h"
#include "capacity.h"
#include "filter.h"

const char *full_trouble(const struct bloom_info *info)
{
	if (info->spec.kind == BLOOM_KIND_SLOTS)
		return "the filter is full, so a key may find no room; remove keys, or make a larger one";
	if (info->spec.kind == BLOOM_KIND_GROWING)
		return "the filter could not grow, so keys were left out; raise /sys/module/bloom/parameters/max_bytes, or its cgroup's memory";
	if (info->estimated_fp_rate <= info->spec.fp_rate)
		return NULL;
	return problem("the filter is full, and takes %s of new keys for seen; make a larger one",
		       format_rate(info->estimated_fp_rate));
}

const char *window_trouble(const struct bloom_info *before, const struct bloom_info *now)
{
	if (now->full_early > before->full_early || now->evictions > before->evictions)
		return problem("over the capacity of %llu keys a window, so keys are forgotten early and duplicates may pass; raise -n",
			       now->spec.capacity);
	if (now->overloads > before->overloads)
		return problem("rotation ran late, so keys within the capacity were left out and duplicates may pass; raise -n to cover the window plus lag_ns, or use --kind slots");
	return NULL;
}

static void warn_of_rate(struct capacity_watch *watch, const struct bloom_info *now, const char *opening)
{
	const char *risk = "test as present";

	if (comes_from_packets(&now->spec.key))
		risk = "test as present, and match any rule on this filter";
	notice("warning: %s %llu keys, so %s%s of new keys now %s, where %s was asked for; make the filter again with a larger -n, or with --kind growing",
	       opening, now->spec.capacity, now->spec.key.type == BLOOM_KEY_NET ? "up to " : "",
	       format_rate(now->estimated_fp_rate), risk,
	       format_rate(now->spec.fp_rate));
	watch->warned_rate = now->estimated_fp_rate;
}

static void examine_fill(struct capacity_watch *watch, const struct bloom_info *now)
{
	bool slots = now->spec.kind == BLOOM_KIND_SLOTS;

	watch->keys = MAX(watch->keys, surely_held(now));
	if (watch->warned || watch->keys <= now->spec.capacity)
		return;
	/* Sizes are rounded up, so bits may keep their rate for some keys more. */
	if (!slots && now->estimated_fp_rate <= now->spec.fp_rate)
		return;
	watch->warned = true;
	if (slots)
		notice("warning: over the capacity of %llu keys, so a key may soon find no room; raise -n",
		       now->spec.capacity);
	else
		warn_of_rate(watch, now, "over the capacity of");
}

static struct bloom_info examine(struct capacity_watch *watch)
{
	struct bloom_info now = filter_glance(watch->filter, true);
	const char *trouble;

	if (now.stamp != watch->first.stamp) {
		*watch = (struct capacity_watch){
			watch->filter, now, .guards_lines = watch->guards_lines, .forgot = watch->forgot
		};
		watch->keys = surely_held(&now);
	}
	if (now.spec.window_ns) {
		trouble = watch->warned ? NULL : window_trouble(&watch->first, &now);
		if (trouble)
			notice("%s", trouble);
		watch->warned |= !!trouble;
		watch->forgot |= !!trouble;
	} else if (now.spec.kind != BLOOM_KIND_GROWING && !watch->guards_lines) {
		examine_fill(watch, &now);
	}
	watch->unchecked = 0;
	return now;
}

void capacity_begin(struct capacity_watch *watch, struct kbloom *filter, const struct bloom_info *info)
{
	*watch = (struct capacity_watch){ .filter = filter, .first = *info, .keys = surely_held(info) };
}

void capacity_count(struct capacity_watch *watch, __u32 offered, __u32 new_keys)
{
	const struct bloom_spec *spec = &watch->first.spec;
	bool grows = spec->kind == BLOOM_KIND_GROWING;
	bool counted = !spec->window_ns && !grows && !watch->guards_lines;

	watch->keys += counted ? new_keys : 0;
	watch->unchecked += offered;
	if (watch->warned)
		return;
	/* A growing filter needs no watching, but a swap may bring one that does. */
	if (watch->unchecked > (grows ? 16 * MAX_UNCHECKED : MIN(MAX_UNCHECKED, spec->capacity / 8)) ||
	    (counted && new_keys && watch->keys > spec->capacity))
		examine(watch);
}

int capacity_end(struct capacity_watch *watch)
{
	struct bloom_info now;

	if (!watch->unchecked && !watch->warned)
		return watch->forgot ? EXIT_TROUBLE : 0;
	now = examine(watch);
	/* The first warning came when the rate had only begun to climb. */
	if (watch->warned_rate && now.estimated_fp_rate / 2 > watch->warned_rate)
		warn_of_rate(watch, &now, "in the end the filter is far past its");
	return watch->forgot ? EXIT_TROUBLE : 0;
}
