/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BLOOM_TEST_KFUNCS_H
#define BLOOM_TEST_KFUNCS_H

struct kfunc_call {
	__u64 id;
	__u64 key;	/* 0 for the packet's */
	__u32 op;
	__u32 flags;
	__s64 result;
};

#endif
