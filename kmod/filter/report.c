// SPDX-License-Identifier: GPL-2.0
/* Filling in a &struct bloom_info, for a definition or for a filter. */
#include <linux/export.h>
#include <linux/string.h>

#include "../core/chain.h"
#include "names.h"

static void describe_plan(const struct bloom_spec *spec, const struct bloom_plan *plan,
			  struct bloom_info *info)
{
	u32 level;

	info->spec = *spec;
	info->capacity_now = spec->capacity;
	for (level = 1; level < plan->levels; level++)
		info->capacity_now += bloom_level_capacity(spec, level);
	info->bytes = (plan->words + plan->later_words) * sizeof(u64);
	info->extra_bytes = bloom_extra_bytes(spec);
	info->predicted_fp_rate = plan->predicted_rate;
}

/*
 * The caller may have been built with a shorter struct. The first release did not
 * read the size, so its callers may have left anything there.
 */
static void hand_over(struct bloom_info *to, struct bloom_info *from)
{
	from->size = clamp_t(u32, to->size <= PAGE_SIZE ? to->size : 0, BLOOM_INFO_SIZE_VER0,
			     sizeof(*from));
	memcpy(to, from, from->size);
}

int bloom_plan(struct bloom_info *info)
{
	struct bloom_info whole = { .flags = info->flags };
	struct bloom_spec spec = info->spec;
	struct bloom_plan plan;
	int err = bloom_make_plan(&spec, &plan);

	if (err)
		return err;
	describe_plan(&spec, &plan, &whole);
	hand_over(info, &whole);
	return 0;
}
EXPORT_SYMBOL_GPL(bloom_plan);

/* Counters only ever go up, since they are written with no lock. Zeroing one moves its origin. */
static void count_from(u64 *value, u64 *zero, const struct bloom_info *info)
{
	*value -= *zero;
	if (info->flags & BLOOM_INFO_F_ZERO)
		*zero += *value;
}

static void describe_counters(struct bloom_filter *filter, struct bloom_info *info)
{
	u64 *kinds[] = { &info->rotations, &info->early_rotations, &info->overloads,
			 &info->evictions, &info->full_early, &info->full_late };
	u64 no_room = 0;
	int cpu, i;

	BUILD_BUG_ON(ARRAY_SIZE(kinds) != BLOOM_KIND_COUNTERS);
	for (i = 0; i < BLOOM_KIND_COUNTERS; i++)
		count_from(kinds[i], &bloom_locked_contents(filter)->zero[i], info);

	for_each_possible_cpu(cpu) {
		const struct bloom_counters *counters = per_cpu_ptr(filter->counters, cpu);

		info->new_keys += READ_ONCE(counters->new_keys);
		info->seen_keys += READ_ONCE(counters->seen_keys);
		info->removed_keys += READ_ONCE(counters->removed_keys);
		info->matched += READ_ONCE(counters->matched);
		info->missed += READ_ONCE(counters->missed);
		info->unkeyed += READ_ONCE(counters->unkeyed);
		no_room += READ_ONCE(counters->no_room);
	}
	count_from(&no_room, &filter->zero.no_room, info);
	info->overloads += no_room;
	count_from(&info->new_keys, &filter->zero.new_keys, info);
	count_from(&info->seen_keys, &filter->zero.seen_keys, info);
	count_from(&info->removed_keys, &filter->zero.removed_keys, info);
	count_from(&info->matched, &filter->zero.matched, info);
	count_from(&info->missed, &filter->zero.missed, info);
	count_from(&info->unkeyed, &filter->zero.unkeyed, info);
}

static int describe_state(struct bloom_filter *filter, struct bloom_info *info)
{
	struct bloom_contents *contents;
	int err;

	if (mutex_lock_killable(&filter->lock))
		return -EINTR;
	contents = bloom_locked_contents(filter);
	describe_plan(&contents->spec, &contents->plan, info);
	err = contents->kind->describe(contents, info);
	info->estimated_fp_rate = bloom_rate_of_tries(info->estimated_fp_rate,
						      bloom_key_tries(&filter->key));
	if (!err)
		describe_counters(filter, info);
	info->stamp = filter->stamp;
	mutex_unlock(&filter->lock);
	return err;
}

int bloom_get_info(struct bloom_filter *filter, struct bloom_info *info)
{
	struct bloom_info whole = { .flags = info->flags };
	int err;

	if (whole.flags & ~(BLOOM_INFO_F_SAMPLE | BLOOM_INFO_F_ZERO))
		return -EINVAL;
	/* No counter may be zeroed that the caller does not get. */
	if (whole.flags & BLOOM_INFO_F_ZERO && info->size < offsetofend(struct bloom_info, missed))
		return -EINVAL;
	err = describe_state(filter, &whole);
	if (err)
		return err;
	whole.users = atomic_read(&filter->users);
	whole.state = READ_ONCE(filter->found_by_id) ? BLOOM_STATE_F_FOUND_BY_ID : 0;
	whole.id = bloom_read_name(filter, whole.name);
	hand_over(info, &whole);
	return 0;
}
EXPORT_SYMBOL_GPL(bloom_get_info);
