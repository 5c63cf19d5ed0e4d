// SPDX-License-Identifier: GPL-2.0
/* Operations on a filter as a whole: making it, giving it room, clear, merge and swap. */
#include "filter.h"

int bloom_filter_init_on(struct bloom_filter *filter, struct bloom_storage *storage)
{
	if (IS_ERR(storage))
		return PTR_ERR(storage);
	filter->counters = alloc_percpu_gfp(struct bloom_counters, GFP_KERNEL_ACCOUNT);
	if (!filter->counters) {
		bloom_storage_put(storage);
		return -ENOMEM;
	}
	RCU_INIT_POINTER(filter->storage, storage);
	filter->key = storage->spec.key;
	filter->key_traits = bloom_key_traits(filter->key.type);
	mutex_init(&filter->lock);
	return 0;
}

void bloom_filter_exit(struct bloom_filter *filter)
{
	bloom_storage_put(rcu_dereference_protected(filter->storage, true));
	free_percpu(filter->counters);
}

int bloom_filter_make_room(struct bloom_filter *filter)
{
	const struct bloom_storage *full = READ_ONCE(filter->had_no_room);
	struct bloom_storage *storage;
	int err;

	if (mutex_lock_killable(&filter->lock))
		return -EINTR;
	storage = bloom_locked_storage(filter);
	if (storage->kind->make_room)
		err = storage->kind->make_room(storage);
	else if (full && full != storage)
		err = 0;	/* A swap has taken away the storage that was full. */
	else
		err = -ENOSPC;
	mutex_unlock(&filter->lock);
	return err;
}

static bool lacks_reserve(const struct bloom_filter *filter, const struct bloom_storage *storage)
{
	return READ_ONCE(filter->keeps_reserve) && storage->kind->lacks_reserve &&
	       storage->kind->lacks_reserve(storage);
}

void bloom_keep_reserve_in(const struct bloom_filter *filter, struct bloom_storage *storage)
{
	if (lacks_reserve(filter, storage))
		storage->kind->keep_reserve(storage);
}

void bloom_filter_keep_reserve(struct bloom_filter *filter)
{
	bool lacks;

	rcu_read_lock();
	lacks = lacks_reserve(filter, rcu_dereference(filter->storage));
	rcu_read_unlock();
	if (!lacks || mutex_lock_killable(&filter->lock))
		return;
	bloom_keep_reserve_in(filter, bloom_locked_storage(filter));
	mutex_unlock(&filter->lock);
}

static void raise_stamp(struct bloom_filter *filter)
{
	/* Fully ordered; pairs with the acquire in bloom_filter_describe(). */
	atomic64_add_return(1, &filter->stamp);
}

int bloom_filter_clear(struct bloom_filter *filter)
{
	struct bloom_storage *storage;
	int err;

	if (mutex_lock_killable(&filter->lock))
		return -EINTR;
	storage = bloom_locked_storage(filter);
	/*
	 * A caller may still be finishing the claim of an add that has returned. Wait for it, or
	 * it could put that key back after the clear.
	 */
	if (storage->claims)
		bloom_env_wait_for_readers(true);
	err = storage->kind->clear(storage);
	if (!err && storage->short_prefixes)
		err = bloom_words_clear(storage->short_prefixes, BLOOM_SHORT_PREFIX_WORDS);
	raise_stamp(filter);
	bloom_keep_reserve_in(filter, storage);
	mutex_unlock(&filter->lock);
	return err;
}

/* Run @action with both filters locked. If they are the same filter, there is nothing to do. */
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
	struct bloom_storage *to = bloom_locked_storage(filter);
	struct bloom_storage *from = bloom_locked_storage(other);
	int err;

	if (!to->kind->merge || !from->kind->merge)
		return -EOPNOTSUPP;
	if (bloom_differences(&to->spec, &from->spec))
		return -EXDEV;
	err = to->kind->merge(to, from);
	if (err)
		return err;
	bloom_keep_reserve_in(filter, to);
	if (!to->short_prefixes)
		return 0;
	return bloom_words_merge(to->short_prefixes, from->short_prefixes,
				 BLOOM_SHORT_PREFIX_WORDS);
}

int bloom_filter_merge(struct bloom_filter *filter, struct bloom_filter *other)
{
	return with_pair(filter, other, merge_locked);
}

int bloom_filter_hold_removal(struct bloom_filter *filter)
{
	int err = 0;

	if (mutex_lock_killable(&filter->lock))
		return -EINTR;
	if (bloom_locked_storage(filter)->kind->can_remove)
		atomic_inc(&filter->removers);
	else
		err = -EOPNOTSUPP;
	mutex_unlock(&filter->lock);
	return err;
}

static bool suits_users(const struct bloom_storage *storage, const struct bloom_filter *filter)
{
	return storage->kind->can_remove || !atomic_read(&filter->removers);
}

static int swap_locked(struct bloom_filter *filter, struct bloom_filter *other)
{
	struct bloom_storage *ours = bloom_locked_storage(filter);
	struct bloom_storage *theirs = bloom_locked_storage(other);

	if (!suits_users(ours, other) || !suits_users(theirs, filter))
		return -EXDEV;
	bloom_keep_reserve_in(filter, theirs);
	bloom_keep_reserve_in(other, ours);

	bloom_env_mark_swap(ours->env);
	bloom_env_mark_swap(theirs->env);
	rcu_assign_pointer(filter->storage, theirs);
	rcu_assign_pointer(other->storage, ours);
	bloom_env_mark_swap(ours->env);
	bloom_env_mark_swap(theirs->env);
	raise_stamp(filter);
	raise_stamp(other);

	/*
	 * The caller may clear the other filter next, so wait for the readers that found its
	 * storage through this filter.
	 */
	bloom_env_wait_for_readers(false);
	return 0;
}

int bloom_filter_swap(struct bloom_filter *filter, struct bloom_filter *other)
{
	return with_pair(filter, other, swap_locked);
}
