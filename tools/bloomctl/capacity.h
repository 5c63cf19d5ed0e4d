/* SPDX-License-Identifier: GPL-2.0 */
/* Telling that a filter has passed its capacity, and what that costs. */
#ifndef BLOOMCTL_CAPACITY_H
#define BLOOMCTL_CAPACITY_H

#include <kbloom.h>

/* Bounds the cost of examining a large filter to a few bytes a key. */
#define MAX_UNCHECKED	(1 << 20)

struct capacity_watch {
	struct kbloom *filter;
	struct bloom_info first;
	__u64 keys;		/* the filter holds at least this many */
	__u64 unchecked;	/* keys offered since the filter was last examined */
	bool warned;
	bool forgot;		/* a window lost keys before their time */
	__u64 warned_rate;
	bool guards_lines;	/* the caller stops at a full filter, so that needs no warning */
};

/* A lower bound on its keys: the estimate, less a margin for that estimate's error. */
__u64 surely_held(const struct bloom_info *info);

/* Whether it surely holds more keys than it was made for. */
bool is_full(const struct bloom_info *info);
/* The harm that a full filter with no window does, or NULL if none. */
const char *full_trouble(const struct bloom_info *info);

/* Whether its error rate is now a hundred times what was asked for, or nearly 1. */
bool errs_far_too_often(const struct bloom_info *info);

/* Why a window has missed keys between the two, or NULL if it has not. */
const char *window_trouble(const struct bloom_info *before, const struct bloom_info *now);

void capacity_begin(struct capacity_watch *watch, struct kbloom *filter, const struct bloom_info *info);
/* @offered keys went to the filter, and @new_keys of them were new. */
void capacity_count(struct capacity_watch *watch, __u32 offered, __u32 new_keys);
/* For a window whose counters may not last until the next look, as in a file that is loaded again. */
void capacity_check_window(struct capacity_watch *watch);
/* Returns the exit status. */
int capacity_end(struct capacity_watch *watch);

#endif
