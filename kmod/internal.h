/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's part of a filter: its references, its name and its sole owner. */
#ifndef BLOOM_LIFETIME_H
#define BLOOM_LIFETIME_H

#include <linux/bloom.h>
#include <linux/rbtree.h>
#include <linux/workqueue.h>

#include "core/filter.h"

/**
 * struct bloom_entry - what descriptors, names and rules refer to
 * @filter: the part that the core knows
 * @owner: the only task that has used it so far, or NULL. Compared, never followed.
 * @exclusive: the owner may still be writing with plain stores
 * @found_by_id: bloom_find_rcu() has returned it at least once
 * @refs: descriptors, users and the name
 * @users: rules and modules; raised from zero only under the names lock
 * @id: 0 if anonymous; under the names lock
 * @name: likewise
 * @by_name: likewise; its place among its namespace's names
 * @free: frees the filter a grace period after the last reference went
 */
struct bloom_entry {
	struct bloom_filter filter;
	const struct task_struct *owner;
	bool exclusive;
	bool found_by_id;
	refcount_t refs;
	atomic_t users;
	unsigned long id;
	char name[BLOOM_NAME_SIZE];
	struct rb_node by_name;
	struct rcu_work free;
};

static inline struct bloom_entry *bloom_entry_of(const struct bloom_filter *filter)
{
	return container_of((struct bloom_filter *)filter, struct bloom_entry, filter);
}

int bloom_filters_init(void);
void bloom_filters_exit(void);

/* The result has one reference and no user. */
struct bloom_filter *bloom_filter_create(const struct bloom_spec *spec);
void bloom_filter_put(struct bloom_filter *filter);

static inline void bloom_filter_get(struct bloom_filter *filter)
{
	refcount_inc(&bloom_entry_of(filter)->refs);
}

/*
 * An anonymous filter that only its maker uses needs no locked writes. Claim one before
 * anybody else can reach it. From then on each task must enter it before every use, and
 * share it before it becomes reachable in any other way. Both may sleep.
 */
void bloom_filter_claim(struct bloom_filter *filter);
void bloom_filter_enter(struct bloom_filter *filter);
void bloom_filter_share(struct bloom_filter *filter);

#endif
