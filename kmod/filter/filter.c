// SPDX-License-Identifier: GPL-2.0
/* A filter's lifetime. */
#include <linux/module.h>
#include <linux/slab.h>

#include "filter.h"

static struct workqueue_struct *free_queue;

/* Filters with no reference left whose memory has not come back yet. */
static atomic_t dying;

static void free_filter(struct work_struct *work)
{
	struct bloom_filter *filter = container_of(to_rcu_work(work), struct bloom_filter, free);

	bloom_contents_free(rcu_dereference_protected(filter->contents, true));
	free_percpu(filter->counters);
	kfree(filter);
	/* Pairs with the acquire in some_are_dying(). */
	atomic_dec_return_release(&dying);
}

/* Pairs with free_filter(): with none dying, all their memory is back. */
static bool some_are_dying(void)
{
	return atomic_read_acquire(&dying);
}

/* Destroying a filter must make room for the next at once, as its owner sees it. */
static bool is_worth_a_retry(int err, bool some_were_dying)
{
	if (!some_were_dying || (err != -EDQUOT && err != -EUSERS && err != -ENOMEM))
		return false;
	rcu_barrier();
	flush_workqueue(free_queue);
	return true;
}

static struct bloom_contents *create_contents(const struct bloom_spec *spec)
{
	bool some_were_dying = some_are_dying();
	struct bloom_contents *contents = bloom_contents_create(spec);

	if (is_worth_a_retry(PTR_ERR_OR_ZERO(contents), some_were_dying))
		return bloom_contents_create(spec);
	return contents;
}

static int try_to_make_room(struct bloom_filter *filter)
{
	struct bloom_contents *contents;
	int err;

	if (mutex_lock_killable(&filter->lock))
		return -EINTR;
	contents = bloom_locked_contents(filter);
	if (contents->kind->make_room)
		err = contents->kind->make_room(contents);
	else if (READ_ONCE(filter->had_no_room) && READ_ONCE(filter->had_no_room) != contents)
		err = 0;	/* A swap has taken away the contents that were full. */
	else
		err = -ENOSPC;
	mutex_unlock(&filter->lock);
	return err;
}

int bloom_make_room(struct bloom_filter *filter)
{
	bool some_were_dying = some_are_dying();
	int err = try_to_make_room(filter);

	return is_worth_a_retry(err, some_were_dying) ? try_to_make_room(filter) : err;
}
EXPORT_SYMBOL_GPL(bloom_make_room);

void bloom_filter_keep_reserve(struct bloom_filter *filter)
{
	struct bloom_contents *contents;
	bool lacks;

	rcu_read_lock();
	contents = rcu_dereference(filter->contents);
	lacks = contents->kind->lacks_reserve && contents->kind->lacks_reserve(contents);
	rcu_read_unlock();
	if (!lacks || mutex_lock_killable(&filter->lock))
		return;
	bloom_contents_keep_reserve(bloom_locked_contents(filter));
	mutex_unlock(&filter->lock);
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
	filter->key_traits = bloom_key_traits(filter->key.type);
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
