/* SPDX-License-Identifier: GPL-2.0 */
/* A filter and all that can be done to it, the same in the module and in the library. */
#ifndef BLOOM_FILTER_H
#define BLOOM_FILTER_H

#include "storage.h"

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
 * struct bloom_filter - what stays the same through a swap. The module and the library embed it.
 * @storage: replaced under @lock
 * @counters: per CPU
 * @key: the key spec, which no swap can change
 * @key_traits: the traits of the key's type
 * @keeps_reserve: the filter must grow ahead of need, because packets cannot wait for that
 * @had_no_room: the storage that last refused a key. It is only compared, never dereferenced.
 * @lock: held to change the storage as a whole. An add takes it only to make room.
 * @stamp: raised at the end of each clear and swap
 * @zero: what the sums of @counters were when they were last zeroed
 * @removers: how many users need a kind that can remove keys; raised only under @lock
 */
struct bloom_filter {
	struct bloom_storage __rcu *storage;
	struct bloom_counters __percpu *counters;
	struct bloom_key_spec key;
	const struct bloom_key_traits *key_traits;
	bool keeps_reserve;
	const struct bloom_storage *had_no_room;
	struct mutex lock;	/* see above */
	atomic64_t stamp;
	struct bloom_counters zero;
	atomic_t removers;
};

/* filter.c. These may sleep, and fail as the ioctls of the same names do. */

/* @filter is zeroed. This takes @storage over, even on failure, or passes its ERR_PTR() on. */
int bloom_filter_init_on(struct bloom_filter *filter, struct bloom_storage *storage);

/* Fails as BLOOM_IOC_CREATE does. */
static inline int bloom_filter_init(struct bloom_filter *filter, const struct bloom_spec *spec,
				    bool one_thread)
{
	return bloom_filter_init_on(filter, bloom_storage_create(spec, one_thread));
}

/* Nobody may be using it any more. */
void bloom_filter_exit(struct bloom_filter *filter);
int bloom_filter_clear(struct bloom_filter *filter);
int bloom_filter_merge(struct bloom_filter *filter, struct bloom_filter *other);
int bloom_filter_swap(struct bloom_filter *filter, struct bloom_filter *other);
/* These implement bloom_hold_removal() and bloom_make_room(). */
int bloom_filter_hold_removal(struct bloom_filter *filter);
int bloom_filter_make_room(struct bloom_filter *filter);
/* Call this after anything that may have used the filter's room up. */
void bloom_filter_keep_reserve(struct bloom_filter *filter);
/* Keep the reserve of a locked filter in @storage, which the filter has or is about to get. */
void bloom_keep_reserve_in(const struct bloom_filter *filter, struct bloom_storage *storage);

/* transfer.c */

/* How many bytes an export with BLOOM_RANGE_F_EXTRA has besides the spec's bits. */
u64 bloom_extra_bytes(const struct bloom_spec *spec, const struct bloom_plan *plan);
/* Export or import @bytes, from @at within @range. All are multiples of eight. */
int bloom_filter_transfer(struct bloom_filter *filter, const struct bloom_range *range, u64 at,
			  __le64 *buffer, size_t bytes, bool import);

/* info.c. The first two fill in a whole @info, which is zero but for its flags. */

int bloom_describe_spec(const struct bloom_spec *spec, struct bloom_info *info);
/* This may sleep, but waits for no other work on the filter. */
int bloom_filter_describe(struct bloom_filter *filter, struct bloom_info *info);
/* Whether a caller's struct is long enough for its flags, and has no unknown one. */
bool bloom_info_is_valid(const struct bloom_info *info);
/* Copy as much of @whole as to->size has room for. */
void bloom_copy_info(struct bloom_info *to, struct bloom_info *whole);

/* batch.c */

struct bloom_tally {
	u32 done;
	u32 present;
};

/* The most keys that a chunk should have: fewer where each costs many cache misses. */
u32 bloom_filter_chunk_keys(struct bloom_filter *filter);

/* Apply one chunk, and add the keys that were done to @tally, even after an error. */
int bloom_filter_apply_chunk(struct bloom_filter *filter, struct bloom_chunk chunk,
			     struct bloom_tally *tally);

/*
 * Apply any number of keys, and move the data and lengths of @batch past those that were done.
 * @tally starts at zero, and batch->results may be NULL. If batch->makes_room, this may sleep.
 */
int bloom_filter_apply_batch(struct bloom_filter *filter, struct bloom_chunk *batch,
			     struct bloom_tally *tally);

static inline struct bloom_storage *bloom_locked_storage(struct bloom_filter *filter)
{
	return rcu_dereference_protected(filter->storage, lockdep_is_held(&filter->lock));
}

static __always_inline void bloom_filter_count(struct bloom_filter *filter, enum bloom_op op,
					       u32 keys, u32 present)
{
	if (op == BLOOM_OP_TEST_AND_ADD) {
		if (present)
			this_cpu_add(filter->counters->seen_keys, present);
		if (keys > present)
			this_cpu_add(filter->counters->new_keys, keys - present);
	} else if (op == BLOOM_OP_REMOVE) {
		this_cpu_add(filter->counters->removed_keys, present);
	}
}

/* A key that finds no room is counted, unless the caller is going to make some. */
static inline void bloom_note_no_room(struct bloom_filter *filter,
				      const struct bloom_storage *storage, bool makes_room)
{
	if (!makes_room)
		this_cpu_inc(filter->counters->no_room);
	if (READ_ONCE(filter->had_no_room) != storage)
		WRITE_ONCE(filter->had_no_room, storage);
}

/* @err is the result of making room for a key. Count the key as left out if that failed. */
static inline int bloom_count_refusal(struct bloom_filter *filter, int err)
{
	if (err && err != -EINTR)
		this_cpu_inc(filter->counters->no_room);
	return err;
}

/* The caller found @storage in @filter, and still holds rcu_read_lock(). */
static __always_inline int bloom_filter_apply_hash(struct bloom_filter *filter,
						   const struct bloom_storage *storage,
						   enum bloom_op op, u64 hash, bool makes_room)
{
	int ret = bloom_storage_apply(storage, op, hash);

	if (likely(ret >= 0))
		bloom_filter_count(filter, op, 1, ret);
	else if (ret == -ENOSPC)
		bloom_note_no_room(filter, storage, makes_room);
	return ret;
}

/* As bloom_apply(). */
static __always_inline int bloom_filter_apply(struct bloom_filter *filter, enum bloom_op op,
					      const void *key, size_t len, bool makes_room)
{
	const struct bloom_storage *storage;
	int ret;

	if (!bloom_op_is_valid(op))
		return -EINVAL;
	rcu_read_lock();
	storage = rcu_dereference(filter->storage);
	ret = bloom_filter_apply_hash(filter, storage, op, bloom_hash(&storage->hasher, key, len),
				      makes_room);
	ret = bloom_check_prefix(storage, op, key, len, ret);
	rcu_read_unlock();
	return ret;
}

#endif
