// SPDX-License-Identifier: GPL-2.0
/* Filling in a &struct bloom_info, for a definition or for a filter. */
#include "filter.h"

/* Protects the zero fields of every filter and every storage. */
static DEFINE_SPINLOCK(zero_lock);

bool bloom_info_is_valid(const struct bloom_info *info)
{
	/* A caller may zero the counters only if its struct is long enough to receive them. */
	size_t least = info->flags & BLOOM_INFO_F_ZERO ? offsetofend(struct bloom_info, missed) :
							 BLOOM_INFO_SIZE_VER0;

	return info->size >= least && !(info->flags & ~(BLOOM_INFO_F_SAMPLE | BLOOM_INFO_F_ZERO));
}

void bloom_copy_info(struct bloom_info *to, struct bloom_info *whole)
{
	whole->size = min_t(u32, to->size, sizeof(*whole));
	memcpy(to, whole, whole->size);
}

static void describe_plan(const struct bloom_spec *spec, const struct bloom_plan *plan,
			  struct bloom_info *info)
{
	info->spec = *spec;
	info->capacity_now = plan->capacity_now;
	info->bytes = plan->bytes;
	info->extra_bytes = bloom_extra_bytes(spec, plan);
	info->predicted_fp_rate = plan->predicted_rate;
}

int bloom_describe_spec(const struct bloom_spec *wanted, struct bloom_info *info)
{
	struct bloom_spec spec = *wanted;
	struct bloom_plan plan;
	int err = bloom_make_plan(&spec, &plan);

	if (!err)
		describe_plan(&spec, &plan, info);
	return err;
}

/*
 * Counters are written with no lock, so they are never reset. Instead we store their value in
 * @zero and subtract that. Another caller may have raised @zero above @value since we read it.
 */
static void count_from(u64 *value, u64 *zero, const struct bloom_info *info)
{
	*value -= min(*value, *zero);
	if (info->flags & BLOOM_INFO_F_ZERO)
		*zero += *value;
}

static void describe_counters(struct bloom_filter *filter, struct bloom_storage *storage,
			      struct bloom_info *info)
{
	u64 *kinds[] = { &info->rotations, &info->early_rotations, &info->overloads,
			 &info->evictions, &info->full_early, &info->full_late };
	u64 no_room = 0;
	int cpu, i;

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

	BUILD_BUG_ON(ARRAY_SIZE(kinds) != BLOOM_KIND_COUNTERS);
	spin_lock(&zero_lock);
	for (i = 0; i < BLOOM_KIND_COUNTERS; i++)
		count_from(kinds[i], &storage->zero[i], info);
	count_from(&no_room, &filter->zero.no_room, info);
	info->overloads += no_room;
	count_from(&info->new_keys, &filter->zero.new_keys, info);
	count_from(&info->seen_keys, &filter->zero.seen_keys, info);
	count_from(&info->removed_keys, &filter->zero.removed_keys, info);
	count_from(&info->matched, &filter->zero.matched, info);
	count_from(&info->missed, &filter->zero.missed, info);
	count_from(&info->unkeyed, &filter->zero.unkeyed, info);
	spin_unlock(&zero_lock);
}

int bloom_filter_describe(struct bloom_filter *filter, struct bloom_info *info)
{
	struct bloom_storage *storage;
	int err;

	/* Pairs with raise_stamp(). If the storage changes from here on, the stamp is stale. */
	info->stamp = atomic64_read_acquire(&filter->stamp);

	/* A swap waits for RCU readers, so the other filter cannot free the storage here. */
	rcu_read_lock();
	storage = rcu_dereference(filter->storage);
	refcount_inc(&storage->refs);
	rcu_read_unlock();

	describe_plan(&storage->spec, &storage->plan, info);
	err = storage->kind->describe(storage, info);
	info->estimated_fp_rate = bloom_rate_of_tries(info->estimated_fp_rate,
						      bloom_key_tries(&filter->key));
	if (!err)
		describe_counters(filter, storage, info);
	bloom_storage_put(storage);
	return err;
}
