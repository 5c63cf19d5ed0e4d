/* SPDX-License-Identifier: GPL-2.0 */
/* Telling that a filter has passed its capacity, and what that costs. */
#ifndef BLOOMCTL_CAPACITY_H
#define BLOOMCTL_CAPACITY_H

#include <linux/bloom.h>
#include <stdbool.h>

/* Bounds the cost of examining a large filter to a few bytes a key. */
#define MAX_UNCHECKED	(1 << 20)

struct capacity_watch {
	int fd;
	struct bloom_info first;
	__u64 keys;		/* the filter holds at least this many */
	__u64 unchecked;	/* keys offered since the filter was last examined */
	bool warned;
	__u64 warned_rate;
	bool guards_lines;	/* the caller stops at a full filter, so that needs no warning */
};

/* A plan, and a module that has no growing kind, leave the field zero. */
static inline __u64 capacity_now(const struct bloom_info *info)
{
	return info->capacity_now ?: info->spec.capacity;
}

/* Its keys, less more than their estimate errs by, so that a filter just full is not over. */
__u64 surely_held(const struct bloom_info *info);

/* Whether it surely holds more keys than it was made for; and with no window, what harm that does, if any. */
bool is_full(const struct bloom_info *info);
const char *full_trouble(const struct bloom_info *info);

/* Whether its error rate is now a hundred times what was asked for, or nearly 1. */
bool errs_far_too_often(const struct bloom_info *info);

/* Why a window has missed keys between the two, or NULL if it has not. */
const char *window_trouble(const struct bloom_info *before, const struct bloom_info *now);

void capacity_begin(struct capacity_watch *watch, int fd, const struct bloom_info *info);
/* @offered keys went to the filter, and @new_keys of them were new. */
void capacity_count(struct capacity_watch *watch, __u32 offered, __u32 new_keys);
void capacity_end(struct capacity_watch *watch);

#endif
