/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of bloom.ko share with each other. */
#ifndef BLOOM_INTERNAL_H
#define BLOOM_INTERNAL_H

#include <linux/bloom.h>
#include <linux/rbtree.h>
#include <linux/workqueue.h>

#include "core/filter.h"
#include "flock.h"

/**
 * struct bloom_entry - what descriptors, names and rules refer to
 * @filter: the part that the core knows
 * @owner: the only task that has used it so far, or NULL. Compared, never followed.
 * @exclusive: the owner may still be writing with plain stores
 * @found_by_id: bloom_find_rcu() has returned it at least once
 * @refs: descriptors, users and the name
 * @users: rules and modules; raised from zero only under the names lock
 * @id: 0 if anonymous; under the names lock
 * @name: empty if anonymous; under the names lock
 * @by_name: its node in the namespace's tree of names; under the names lock
 * @flock: what flock() on a descriptor takes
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
	struct bloom_flock flock;
	struct rcu_work free;
};

static inline struct bloom_entry *bloom_entry_of(const struct bloom_filter *filter)
{
	return container_of((struct bloom_filter *)filter, struct bloom_entry, filter);
}

/* lifetime.c */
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
 * owner.c
 *
 * An anonymous filter that only its maker uses needs no locked writes. Claim one before
 * anybody else can reach it. From then on each task must enter it before every use, and
 * share it before it becomes reachable in any other way. Both may sleep.
 */
void bloom_filter_claim(struct bloom_filter *filter);
void bloom_filter_enter(struct bloom_filter *filter);
void bloom_filter_share(struct bloom_filter *filter);

/* names.c */
int bloom_names_init(void);
void bloom_names_exit(void);

/* Take a reference, and if @user also keep the filter from being destroyed. */
struct bloom_filter *bloom_lookup(struct net *net, const char *name, bool user);

/* Copy out the name and return the id. An anonymous filter has "" and 0. */
u64 bloom_read_name(const struct bloom_filter *filter, char name[BLOOM_NAME_SIZE]);

/* device.c */
int bloom_device_init(void);
void bloom_device_exit(void);

/* ioctl_batch.c */
int bloom_user_batch_init(void);
void bloom_user_batch_exit(void);
/* Sets batch->done and batch->present, after an error too. */
int bloom_user_batch(struct bloom_filter *filter, enum bloom_op op, struct bloom_batch *batch);

/* mmap.c */
struct vm_area_struct;
int bloom_user_map(struct bloom_filter *filter, struct vm_area_struct *vma);

/* env.c and vector.c, which also define the functions of core/base/env.h */
int bloom_env_init(void);
void bloom_env_exit(void);
struct bloom_arrays *bloom_env_arrays(struct bloom_env *env);
int bloom_vector_init(void);
void bloom_vector_exit(void);

#endif
