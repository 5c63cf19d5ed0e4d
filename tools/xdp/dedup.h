/* SPDX-License-Identifier: GPL-2.0 */
/* What bloom-xdp tells its program. */
#ifndef BLOOM_DEDUP_H
#define BLOOM_DEDUP_H

#include <linux/types.h>

struct dedup_settings {
	__u64 filter_id;
	__u32 verdict_on_copy;
	__u32 unused;
};

#endif
