/* SPDX-License-Identifier: GPL-2.0 */
/* A filter, as the doors see it. */
#ifndef BLOOM_FILTER_H
#define BLOOM_FILTER_H

#include <linux/bloom.h>
#include <linux/mutex.h>
#include <linux/rbtree.h>
#include <linux/refcount.h>
#include <linux/workqueue.h>

#include "../core/key_types.h"
#include "contents.h"

struct bloom_counters {
	u64 new_keys;
	u64 seen_keys;
	u64 removed_keys;
	u64 matched;
	u64 missed;
	u64 unkeyed;
	u64 no_room;
};

/**
 * struct bloom_filter - what descriptors, names and rules refer to
 * @contents: replaced under @lock, and freed only with a filter
 * @counters: per CPU
 * @key: the key spec, which all its contents share
 * @key_traits: of its type
 * @owner: the only task that has used it so far, or NULL. Compared, never followed.
 * @exclusive: the owner may still be writing with plain stores
 * @found_by_id: bloom_find_rcu() has returned it at least once
 * @had_no_room: the contents that last refused a key. Compared, never followed.
 * @lock: held to use @contents while sleeping; for an add only to make room
 * @stamp: counts clears and swaps, under @lock
 * @zero: what the sums of @counters were when they were last zeroed, under @lock
 * @refs: descriptors, users and the name
 * @users: rules and modules; raised from zero only under the names lock
 * @removers: users that need a kind that can remove; raised only under @lock
 * @id: 0 if anonymous; under the names lock
 * @name: likewise
 * @by_name: likewise; its place among its namespace's names
 * @free: frees the filter a grace period after the last reference went
 */
struct bloom_filter {
	struct bloom_contents __rcu *contents;
	struct bloom_counters __percpu *counters;
	struct bloom_key_spec key;
	const struct bloom_key_traits *key_traits;
	const struct task_struct *owner;
	bool exclusive;
	bool found_by_id;
	const struct bloom_contents *had_no_room;
	struct mutex lock;	/* see above */
	u64 stamp;
	struct bloom_counters zero;
	refcount_t refs;
	atomic_t users;
	atomic_t removers;
	unsigned long id;
	char name[BLOOM_NAME_SIZE];
	struct rb_node by_name;
	struct rcu_work free;
};

int bloom_filters_init(void);
void bloom_filters_exit(void);

/* The result has one reference and no user. */
struct bloom_filter *bloom_filter_create(const struct bloom_spec *spec);
void bloom_filter_put(struct bloom_filter *filter);

/*
 * An anonymous filter that only its maker uses needs no locked writes. Claim one before
 * anybody else can reach it. From then on each task must enter it before every use, and
 * share it before it becomes reachable in any other way. Both may sleep.
 */
void bloom_filter_claim(struct bloom_filter *filter);
void bloom_filter_enter(struct bloom_filter *filter);
void bloom_filter_share(struct bloom_filter *filter);

/*
 * Packets can come to a named filter at any time, and cannot wait for it to grow. So call
 * this after anything that may have used its room up. It may sleep.
 */
void bloom_filter_keep_reserve(struct bloom_filter *filter);

static inline bool bloom_filter_is_named(const struct bloom_filter *filter)
{
	return READ_ONCE(filter->id);
}

/* Export or import @bytes, from @at within @range. All are multiples of eight. */
int bloom_filter_transfer(struct bloom_filter *filter, const struct bloom_range *range, u64 at,
			  __le64 *buffer, size_t bytes, bool import);

/* The most keys that a slice should have: fewer where each costs many cache misses. */
u32 bloom_filter_slice_keys(struct bloom_filter *filter);

struct bloom_tally {
	u32 done;
	u32 present;
};

/*
 * This sets the slice's hasher and sole. It adds to @tally, after an error too. A key that
 * finds no room is counted, unless the caller is going to make some.
 */
int bloom_filter_apply_slice(struct bloom_filter *filter, struct bloom_slice slice,
			     struct bloom_tally *tally);

static inline struct bloom_contents *bloom_locked_contents(struct bloom_filter *filter)
{
	return rcu_dereference_protected(filter->contents, lockdep_is_held(&filter->lock));
}

static inline bool bloom_op_is_valid(enum bloom_op op)
{
	return op == BLOOM_OP_TEST || bloom_op_adds(op) || op == BLOOM_OP_REMOVE;
}

static __always_inline void bloom_filter_count(struct bloom_filter *filter, enum bloom_op op,
					       u32 keys, u32 present)
{
	if (op == BLOOM_OP_TEST_AND_ADD) {
		this_cpu_add(filter->counters->seen_keys, present);
		this_cpu_add(filter->counters->new_keys, keys - present);
	} else if (op == BLOOM_OP_REMOVE) {
		this_cpu_add(filter->counters->removed_keys, present);
	}
}

/* @contents are the filter's, under the rcu_read_lock() that found them. */
static __always_inline int bloom_filter_apply(struct bloom_filter *filter,
					      const struct bloom_contents *contents,
					      enum bloom_op op, u64 hash)
{
	int ret = bloom_contents_apply(contents, op, hash);

	if (likely(ret >= 0)) {
		bloom_filter_count(filter, op, 1, ret);
	} else if (ret == -ENOSPC) {
		this_cpu_inc(filter->counters->no_room);
		if (READ_ONCE(filter->had_no_room) != contents)
			WRITE_ONCE(filter->had_no_room, contents);
	}
	return ret;
}

#endif
