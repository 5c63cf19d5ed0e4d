/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the core takes from the kernel. In userspace, tools/lib/shim.h stands in for all of it,
 * so core files include no other kernel header, but for the ABI's.
 */
#ifndef BLOOM_BASE_BASE_H
#define BLOOM_BASE_BASE_H

#ifdef __KERNEL__
#include <linux/atomic.h>
#include <linux/bitops.h>
#include <linux/cache.h>
#include <linux/err.h>
#include <linux/indirect_call_wrapper.h>
#include <linux/jhash.h>
#include <linux/kernel.h>
#include <linux/log2.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/prefetch.h>
#include <linux/rcupdate.h>
#include <linux/refcount.h>
#include <linux/siphash.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/string.h>
#include <linux/time64.h>
#include <linux/unaligned.h>
#endif

#include <uapi/linux/bloom.h>
#include <uapi/linux/bloom_map.h>

#define BLOOM_WORD_BITS	64

static inline bool bloom_op_adds(enum bloom_op op)
{
	return op == BLOOM_OP_ADD || op == BLOOM_OP_TEST_AND_ADD;
}

static inline bool bloom_op_is_valid(enum bloom_op op)
{
	return op == BLOOM_OP_TEST || bloom_op_adds(op) || op == BLOOM_OP_REMOVE;
}

static __always_inline void bloom_prefetch(const atomic64_t *word)
{
	prefetch(word);
	/* GCC deletes a function that does nothing but prefetch. */
	barrier();
}

/*
 * Refuse a definition: set *@flaw to @reason, which has `options` in backquotes, and return @err.
 */
static inline int bloom_refuse(const char **flaw, int err, const char *reason)
{
	*flaw = reason;
	return err;
}

#endif
