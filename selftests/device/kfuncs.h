/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BLOOM_TEST_KFUNCS_H
#define BLOOM_TEST_KFUNCS_H

#include <stdbool.h>

/* The results of asking for a hold. */
enum { HOLD_REFUSED = 1, HOLD_GIVEN };

struct kfunc_call {
	__u64 id;
	__u64 key;	/* 0 for the packet's */
	__u32 op;
	__u32 flags;
	__s64 result;
	bool own_flow;	/* under XDP: a biflow key, made from 192.0.2.2:key to 192.0.2.1:7 */
};

#endif
