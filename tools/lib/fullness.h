/* SPDX-License-Identifier: GPL-2.0 */
/* Telling whether a filter is full, and adding keys only until it is. This is not installed. */
#ifndef KBLOOM_FULLNESS_H
#define KBLOOM_FULLNESS_H

#include "kbloom.h"

/* Examining a large filter once in this many keys costs only a few bytes of reading for each. */
#define MAX_UNCHECKED	(1 << 20)

/* A lower bound on the filter's keys: its estimate, less a margin for that estimate's error. */
__u64 surely_held(const struct bloom_info *info);

/* Whether the filter surely holds more keys than it was made for. */
bool is_full(const struct bloom_info *info);

/* Whether it has lost keys for lack of room, or is full and errs above its rate. */
bool filter_is_overloaded(const struct bloom_info *info);

/* Whether its error rate is now a hundred times what was asked for, or nearly 1. */
bool errs_far_too_often(const struct bloom_info *info);

/* Whether endless test-and-add would fill it, until it takes every key for seen. */
static inline bool fills_up_for_good(const struct bloom_spec *spec)
{
	return spec->kind == BLOOM_KIND_BITS && !spec->window_ns;
}

/* What test_and_add_within_rate() remembers of one filter. The caller starts it as zeroes. */
struct fill_guard {
	struct bloom_info info;	/* when the filter was last examined */
	__u64 held;		/* the keys that it had at first, and those that we added */
	__u64 room;		/* new keys that it may take before it is examined again */
	__u64 unchecked;	/* keys offered since then */
};

/*
 * As kbloom_batch(), but it returns -EOVERFLOW at the first new key that would take a filter of
 * fixed size above its error rate. A full filter still answers for the keys that it holds.
 * @batch needs its results, and its @done and @present must start at zero.
 */
int test_and_add_within_rate(struct fill_guard *guard, struct kbloom *filter, struct kbloom_keys *batch);

/*
 * Its two steps, for a caller that has work to do between them. The first returns how many keys
 * from the start of @rest may go in next, which is at least one, or an error. It may overwrite
 * the results. The second is the test-and-add of no more than those.
 */
int fill_guard_admit(struct fill_guard *guard, struct kbloom *filter, const struct kbloom_keys *rest);
int fill_guard_add(struct fill_guard *guard, struct kbloom *filter, struct kbloom_keys *part);

#endif
