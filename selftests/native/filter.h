/* SPDX-License-Identifier: GPL-2.0 */
/* The module's core as a filter in this process. */
#ifndef BLOOM_NATIVE_FILTER_H
#define BLOOM_NATIVE_FILTER_H

#include "../../kmod/contents.h"

/* Zeroed, and in huge pages if the machine gives them. */
void *huge_alloc(size_t bytes);
void huge_free(void *memory, size_t bytes);
bool cpu_has_avx2(void);

/* The spec's own seed is replaced by one made from @seed. Aborts on a bad spec. */
struct bloom_contents *native_create(struct bloom_spec spec, u64 seed);
void native_free(struct bloom_contents *filter);

/* As bloom_apply() in the module, less RCU and the counters. */
bool native_apply(const struct bloom_contents *filter, enum bloom_op op, const void *key,
		  size_t len);

/* Do at once what the module's rotation work does after a rotation. */
void native_settle(struct bloom_contents *filter);

#endif
