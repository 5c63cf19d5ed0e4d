/* SPDX-License-Identifier: GPL-2.0 */
/* Warning the user that a filter has passed its capacity, and of what that costs. */
#ifndef BLOOMCTL_CAPACITY_H
#define BLOOMCTL_CAPACITY_H

#include "lib/fullness.h"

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

/* The harm that a full filter with no window does, or NULL if none. */
const char *full_trouble(const struct bloom_info *info);

/* Why a window missed keys between two readings, or NULL if it missed none. */
const char *window_trouble(const struct bloom_info *before, const struct bloom_info *now);

void capacity_begin(struct capacity_watch *watch, struct kbloom *filter, const struct bloom_info *info);
/* @offered keys went to the filter, and @new_keys of them were new. */
void capacity_count(struct capacity_watch *watch, __u32 offered, __u32 new_keys);
/* Returns the exit status. */
int capacity_end(struct capacity_watch *watch);

#endif
