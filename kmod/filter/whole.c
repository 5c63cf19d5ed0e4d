// SPDX-License-Identifier: GPL-2.0
/* Operations on all of a filter's keys at once: clear, merge, swap, export and import. */
#include <linux/export.h>

#include "filter.h"

int bloom_clear(struct bloom_filter *filter)
{
	struct bloom_contents *contents;
	int err;

	if (mutex_lock_killable(&filter->lock))
		return -EINTR;
	contents = bloom_locked_contents(filter);
	filter->stamp++;
	err = contents->kind->clear(contents);
	mutex_unlock(&filter->lock);
	return err;
}
EXPORT_SYMBOL_GPL(bloom_clear);

/* Run @action with two filters locked. With one filter twice there is nothing to do. */
static int with_pair(struct bloom_filter *filter, struct bloom_filter *other,
		     int (*action)(struct bloom_filter *, struct bloom_filter *))
{
	struct bloom_filter *first = min(filter, other), *second = max(filter, other);
	int err;

	if (filter == other)
		return 0;
	if (memcmp(&filter->key, &other->key, sizeof(filter->key)))
		return -EXDEV;
	if (mutex_lock_killable(&first->lock))
		return -EINTR;
	err = mutex_lock_killable_nested(&second->lock, SINGLE_DEPTH_NESTING);
	if (!err) {
		err = action(filter, other);
		mutex_unlock(&second->lock);
	}
	mutex_unlock(&first->lock);
	return err;
}

static int merge_locked(struct bloom_filter *filter, struct bloom_filter *other)
{
	struct bloom_contents *to = bloom_locked_contents(filter);
	struct bloom_contents *from = bloom_locked_contents(other);

	if (!to->kind->merge || !from->kind->merge)
		return -EOPNOTSUPP;
	if (to->kind != from->kind || to->spec.layout != from->spec.layout ||
	    to->spec.bits != from->spec.bits || to->spec.hashes != from->spec.hashes ||
	    to->spec.hash != from->spec.hash ||
	    memcmp(to->spec.seed, from->spec.seed, BLOOM_SEED_SIZE))
		return -EXDEV;
	return to->kind->merge(to, from);
}

int bloom_merge(struct bloom_filter *filter, struct bloom_filter *other)
{
	bloom_filter_enter(other);
	return with_pair(filter, other, merge_locked);
}
EXPORT_SYMBOL_GPL(bloom_merge);

int bloom_hold_removal(struct bloom_filter *filter)
{
	int err = 0;

	if (mutex_lock_killable(&filter->lock))
		return -EINTR;
	if (bloom_locked_contents(filter)->kind->can_remove)
		atomic_inc(&filter->removers);
	else
		err = -EOPNOTSUPP;
	mutex_unlock(&filter->lock);
	return err;
}
EXPORT_SYMBOL_GPL(bloom_hold_removal);

void bloom_release_removal(struct bloom_filter *filter)
{
	atomic_dec(&filter->removers);
}
EXPORT_SYMBOL_GPL(bloom_release_removal);

static bool suits_users(const struct bloom_contents *contents, const struct bloom_filter *filter)
{
	return contents->kind->can_remove || !atomic_read(&filter->removers);
}

static int swap_locked(struct bloom_filter *filter, struct bloom_filter *other)
{
	struct bloom_contents *ours = bloom_locked_contents(filter);

	if (!suits_users(ours, other) || !suits_users(bloom_locked_contents(other), filter))
		return -EXDEV;
	rcu_assign_pointer(filter->contents, bloom_locked_contents(other));
	rcu_assign_pointer(other->contents, ours);
	filter->stamp++;
	other->stamp++;

	/*
	 * The caller's next step may be to clear the other filter, which must not
	 * happen under a reader that still takes its contents for this one's.
	 */
	synchronize_rcu();
	return 0;
}

int bloom_swap(struct bloom_filter *filter, struct bloom_filter *other)
{
	bloom_filter_share(filter);
	bloom_filter_share(other);
	return with_pair(filter, other, swap_locked);
}
EXPORT_SYMBOL_GPL(bloom_swap);

static int check_range(struct bloom_filter *filter, const struct bloom_range *range)
{
	const struct bloom_contents *contents = bloom_locked_contents(filter);
	const struct bloom_kind_ops *kind = contents->kind;
	u64 bytes = 8 * (kind->words_in_use ? kind->words_in_use(contents) : contents->plan.words);

	if (range->stamp != filter->stamp)
		return -ESTALE;
	if (!kind->import)
		return -EOPNOTSUPP;
	return range->offset > bytes || range->length > bytes - range->offset ? -ERANGE : 0;
}

int bloom_filter_transfer(struct bloom_filter *filter, const struct bloom_range *range, u64 at,
			  __le64 *buffer, size_t bytes, bool import)
{
	u64 first = (range->offset + at) / sizeof(*buffer);
	size_t count = bytes / sizeof(*buffer), done = 0;
	struct bloom_contents *contents;
	ssize_t ret;

	if (mutex_lock_killable(&filter->lock))
		return -EINTR;
	contents = bloom_locked_contents(filter);
	for (ret = check_range(filter, range); ret >= 0 && done < count; done += ret)
		ret = import ? contents->kind->import(contents, first + done, buffer + done,
						      count - done) :
			       contents->kind->export(contents, first + done, buffer + done,
						      count - done);
	mutex_unlock(&filter->lock);
	return ret < 0 ? ret : 0;
}
