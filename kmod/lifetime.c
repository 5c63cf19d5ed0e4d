// SPDX-License-Identifier: GPL-2.0
/* A filter's lifetime. */
#include <linux/module.h>
#include <linux/slab.h>

#include "internal.h"

static struct workqueue_struct *free_queue;

/* Filters with no reference left whose memory has not come back yet. */
static atomic_t dying;

static void free_filter(struct work_struct *work)
{
	struct bloom_entry *entry = container_of(to_rcu_work(work), struct bloom_entry, free);

	bloom_filter_exit(&entry->filter);
	kfree(entry);
	/* Pairs with the acquire in some_are_dying(). */
	atomic_dec_return_release(&dying);
}

/* Pairs with free_filter(): with none dying, all their memory is back. */
static bool some_are_dying(void)
{
	return atomic_read_acquire(&dying);
}

/* Users expect a destroyed filter's memory to be free at once, so wait for it and retry. */
static bool is_worth_a_retry(int err, bool some_were_dying)
{
	if (!some_were_dying || (err != -EDQUOT && err != -EUSERS && err != -ENOMEM))
		return false;
	rcu_barrier();
	flush_workqueue(free_queue);
	return true;
}

int bloom_make_room(struct bloom_filter *filter)
{
	bool some_were_dying = some_are_dying();
	int err = bloom_filter_make_room(filter);

	return is_worth_a_retry(err, some_were_dying) ? bloom_filter_make_room(filter) : err;
}
EXPORT_SYMBOL_GPL(bloom_make_room);

struct bloom_filter *bloom_filter_create(const struct bloom_spec *spec)
{
	struct bloom_entry *entry = kzalloc(sizeof(*entry), GFP_KERNEL_ACCOUNT);
	bool some_were_dying = some_are_dying();
	int err;

	if (!entry)
		return ERR_PTR(-ENOMEM);
	err = bloom_filter_init(&entry->filter, spec, false);
	if (is_worth_a_retry(err, some_were_dying))
		err = bloom_filter_init(&entry->filter, spec, false);
	if (err) {
		kfree(entry);
		return ERR_PTR(err);
	}
	refcount_set(&entry->refs, 1);
	bloom_flock_init(&entry->flock);
	INIT_RCU_WORK(&entry->free, free_filter);
	__module_get(THIS_MODULE);
	return &entry->filter;
}

void bloom_filter_put(struct bloom_filter *filter)
{
	if (!refcount_dec_and_test(&bloom_entry_of(filter)->refs))
		return;
	atomic_inc(&dying);
	queue_rcu_work(free_queue, &bloom_entry_of(filter)->free);
	/* Unloading waits for that work, and for a namespace's exit that calls us. */
	module_put(THIS_MODULE);
}

struct bloom_filter *bloom_create(const struct bloom_spec *spec)
{
	struct bloom_filter *filter = bloom_filter_create(spec);

	if (!IS_ERR(filter))
		atomic_set(&bloom_entry_of(filter)->users, 1);
	return filter;
}
EXPORT_SYMBOL_GPL(bloom_create);

void bloom_close(struct bloom_filter *filter)
{
	atomic_dec(&bloom_entry_of(filter)->users);
	bloom_filter_put(filter);
}
EXPORT_SYMBOL_GPL(bloom_close);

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
