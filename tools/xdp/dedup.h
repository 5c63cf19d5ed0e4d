/* SPDX-License-Identifier: GPL-2.0 */
/* What bloom-xdp tells its program. */
#ifndef BLOOM_DEDUP_H
#define BLOOM_DEDUP_H

#include <linux/types.h>

/* A later bloom-xdp reads this back from a running program, so its size stays. */
struct dedup_settings {
	__u64 filter_id;
	__u32 verdict_if_present;
	__u16 only_test;
	__u16 packet_flags;
};

#endif
