// SPDX-License-Identifier: GPL-2.0
/* The exported calls that pass straight on to the core. <linux/bloom.h> describes them. */
#include <linux/export.h>

#include "internal.h"

int bloom_apply(struct bloom_filter *filter, enum bloom_op op, const void *key, size_t len)
{
	return bloom_filter_apply(filter, op, key, len, false);
}
EXPORT_SYMBOL_GPL(bloom_apply);

s64 bloom_try_batch(struct bloom_filter *filter, enum bloom_op op, const struct bloom_keys *keys,
		    u8 *results, u32 *done)
{
	struct bloom_chunk batch = {
		.data = keys->data, .lengths = keys->lengths, .width = keys->width,
		.count = keys->count, .op = op, .results = results,
	};
	struct bloom_tally tally = {};
	int err = bloom_filter_apply_batch(filter, &batch, &tally);

	*done = tally.done;
	return err ?: (s64)tally.present;
}
EXPORT_SYMBOL_GPL(bloom_try_batch);

s64 bloom_apply_batch(struct bloom_filter *filter, enum bloom_op op,
		      const struct bloom_keys *keys, u8 *results)
{
	u32 done;

	return bloom_try_batch(filter, op, keys, results, &done);
}
EXPORT_SYMBOL_GPL(bloom_apply_batch);

int bloom_plan(struct bloom_info *info)
{
	struct bloom_info whole = { .flags = info->flags };
	int err = bloom_info_is_valid(info) ? bloom_describe_spec(&info->spec, &whole) : -EINVAL;

	if (!err)
		bloom_copy_info(info, &whole);
	return err;
}
EXPORT_SYMBOL_GPL(bloom_plan);

int bloom_get_info(struct bloom_filter *filter, struct bloom_info *info)
{
	const struct bloom_entry *entry = bloom_entry_of(filter);
	struct bloom_info whole = { .flags = info->flags };
	int err = bloom_info_is_valid(info) ? bloom_filter_describe(filter, &whole) : -EINVAL;

	if (err)
		return err;
	whole.users = atomic_read(&entry->users);
	whole.state = READ_ONCE(entry->found_by_id) ? BLOOM_STATE_F_FOUND_BY_ID : 0;
	whole.id = bloom_read_name(filter, whole.name);
	bloom_copy_info(info, &whole);
	return 0;
}
EXPORT_SYMBOL_GPL(bloom_get_info);

enum bloom_key_type bloom_key_type(const struct bloom_filter *filter)
{
	return filter->key.type;
}
EXPORT_SYMBOL_GPL(bloom_key_type);

int bloom_clear(struct bloom_filter *filter)
{
	return bloom_filter_clear(filter);
}
EXPORT_SYMBOL_GPL(bloom_clear);

int bloom_merge(struct bloom_filter *filter, struct bloom_filter *other)
{
	bloom_filter_enter(other);
	return bloom_filter_merge(filter, other);
}
EXPORT_SYMBOL_GPL(bloom_merge);

int bloom_swap(struct bloom_filter *filter, struct bloom_filter *other)
{
	bloom_filter_share(filter);
	bloom_filter_share(other);
	return bloom_filter_swap(filter, other);
}
EXPORT_SYMBOL_GPL(bloom_swap);

int bloom_hold_removal(struct bloom_filter *filter)
{
	return bloom_filter_hold_removal(filter);
}
EXPORT_SYMBOL_GPL(bloom_hold_removal);

void bloom_release_removal(struct bloom_filter *filter)
{
	atomic_dec(&filter->removers);
}
EXPORT_SYMBOL_GPL(bloom_release_removal);
