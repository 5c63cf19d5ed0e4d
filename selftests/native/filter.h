/* SPDX-License-Identifier: GPL-2.0 */
/* Filters in this process, as tests want them. */
#ifndef BLOOM_NATIVE_FILTER_H
#define BLOOM_NATIVE_FILTER_H

#include "../../kmod/core/batch.h"
#include "../../tools/lib/local.h"

/* This thread's, or NULL if the CPU has no AVX2. */
struct bloom_vector_space *native_vector_space(void);

/* The spec's own seed is replaced by one made from @seed. Aborts on a bad spec. */
struct local_filter *native_create(struct bloom_spec spec, u64 seed);

/* As bloom_apply() in the module, less RCU and the counters. */
int native_apply(struct local_filter *filter, enum bloom_op op, const void *key, size_t len);

/* Run a slice that has been cut, on bits that are plain or growing. Returns how many keys were present. */
u32 native_slice(struct local_filter *filter, struct bloom_slice slice, bool vector);

#endif
