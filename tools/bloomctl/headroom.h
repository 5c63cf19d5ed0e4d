/* SPDX-License-Identifier: GPL-2.0 */
/* Test-and-add that stops before a filter of fixed size errs above its rate. */
#ifndef BLOOMCTL_HEADROOM_H
#define BLOOMCTL_HEADROOM_H

#include <kbloom.h>

/* Starts as zeroes. */
struct headroom {
	struct bloom_info info;	/* when the filter was last examined */
	__u64 held;		/* the keys that it had at first, and those that we added */
	__u64 room;		/* new keys that it may take before it is examined again */
	__u64 unchecked;	/* keys offered since then */
};

/* As kbloom_batch(), but -EOVERFLOW tells that the key after the last one done is one too many. */
int test_and_add_within_rate(struct headroom *headroom, struct kbloom *filter, struct kbloom_keys *batch);

#endif
