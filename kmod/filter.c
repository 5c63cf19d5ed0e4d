// SPDX-License-Identifier: GPL-2.0
/* A filter's lifetime, and the operations on all of it at once. */
#include <linux/module.h>
#include <linux/slab.h>

#include "filter.h"
#include "memory.h"

static struct workqueue_struct *free_queue;

/* Filters with no reference left whose memory has not come back yet. */
static atomic_t dying;

static void free_filter(struct work_struct *work)
{
	struct bloom_filter *filter = container_of(to_rcu_work(work), struct bloom_filter, free);

	bloom_contents_free(rcu_dereference_protected(filter->contents, true));
	free_percpu(filter->counters);
	kfree(filter);
	/* Pairs with the acquire in create_contents(). */
	atomic_dec_return_release(&dying);
}

/* Destroying a filter must make room for the next at once, as its owner sees it. */
static struct bloom_contents *create_contents(const struct bloom_spec *spec)
{
	/* Pairs with free_filter(): with none dying, all their memory is back. */
	bool room_is_coming = atomic_read_acquire(&dying);
	struct bloom_contents *contents = bloom_contents_create(spec);
	int err = PTR_ERR_OR_ZERO(contents);

	if (!room_is_coming || (err != -EDQUOT && err != -EUSERS && err != -ENOMEM))
		return contents;
	rcu_barrier();
	flush_workqueue(free_queue);
	return bloom_contents_create(spec);
}

struct bloom_filter *bloom_filter_create(const struct bloom_spec *spec)
{
	struct bloom_contents *contents = create_contents(spec);
	struct bloom_filter *filter;

	if (IS_ERR(contents))
		return ERR_CAST(contents);
	filter = kzalloc(sizeof(*filter), GFP_KERNEL_ACCOUNT);
	if (!filter)
		goto free_contents;
	filter->counters = alloc_percpu_gfp(struct bloom_counters, GFP_KERNEL_ACCOUNT);
	if (!filter->counters)
		goto free_filter;

	RCU_INIT_POINTER(filter->contents, contents);
	filter->key = contents->spec.key;
	mutex_init(&filter->lock);
	refcount_set(&filter->refs, 1);
	INIT_RCU_WORK(&filter->free, free_filter);
	__module_get(THIS_MODULE);
	return filter;

free_filter:
	kfree(filter);
free_contents:
	bloom_contents_free(contents);
	return ERR_PTR(-ENOMEM);
}

void bloom_filter_put(struct bloom_filter *filter)
{
	if (!refcount_dec_and_test(&filter->refs))
		return;
	atomic_inc(&dying);
	queue_rcu_work(free_queue, &filter->free);
	/* Unloading waits for that work, and for a namespace's exit that calls us. */
	module_put(THIS_MODULE);
}

struct bloom_filter *bloom_create(const struct bloom_spec *spec)
{
	struct bloom_filter *filter = bloom_filter_create(spec);

	if (!IS_ERR(filter))
		atomic_set(&filter->users, 1);
	return filter;
}
EXPORT_SYMBOL_GPL(bloom_create);

void bloom_close(struct bloom_filter *filter)
{
	atomic_dec(&filter->users);
	bloom_filter_put(filter);
}
EXPORT_SYMBOL_GPL(bloom_close);

enum bloom_key_type bloom_key_type(const struct bloom_filter *filter)
{
	return filter->key.type;
}
EXPORT_SYMBOL_GPL(bloom_key_type);

int bloom_filter_describe(struct bloom_filter *filter, struct bloom_info *info)
{
	int err, cpu;

	if (mutex_lock_killable(&filter->lock))
		return -EINTR;
	err = bloom_contents_describe(bloom_locked_contents(filter), info);
	info->stamp = filter->stamp;
	mutex_unlock(&filter->lock);

	for_each_possible_cpu(cpu) {
		const struct bloom_counters *counters = per_cpu_ptr(filter->counters, cpu);

		info->new_keys += READ_ONCE(counters->new_keys);
		info->seen_keys += READ_ONCE(counters->seen_keys);
		info->unkeyed += READ_ONCE(counters->unkeyed);
	}
	info->users = atomic_read(&filter->users);
	return err;
}

int bloom_clear(struct bloom_filter *filter)
{
	int err;

	if (mutex_lock_killable(&filter->lock))
		return -EINTR;
	filter->stamp++;
	err = bloom_contents_clear(bloom_locked_contents(filter));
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

	if (to->window || from->window)
		return -EOPNOTSUPP;
	if (to->spec.layout != from->spec.layout || to->spec.bits != from->spec.bits ||
	    to->spec.hashes != from->spec.hashes || !bloom_hasher_equal(&to->hasher, &from->hasher))
		return -EXDEV;
	return bloom_words_merge(to->words, from->words, bloom_geometry_words(&to->geometry));
}

int bloom_merge(struct bloom_filter *filter, struct bloom_filter *other)
{
	return with_pair(filter, other, merge_locked);
}
EXPORT_SYMBOL_GPL(bloom_merge);

static int swap_locked(struct bloom_filter *filter, struct bloom_filter *other)
{
	struct bloom_contents *ours = bloom_locked_contents(filter);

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
	return with_pair(filter, other, swap_locked);
}
EXPORT_SYMBOL_GPL(bloom_swap);

int __init bloom_filters_init(void)
{
	free_queue = alloc_workqueue("bloom_free", WQ_UNBOUND, 0);
	return free_queue ? 0 : -ENOMEM;
}

void bloom_filters_exit(void)
{
	rcu_barrier();
	destroy_workqueue(free_queue);
}
