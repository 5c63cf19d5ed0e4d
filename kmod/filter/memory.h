/* SPDX-License-Identifier: GPL-2.0 */
/* Allocating arrays, within the cap on all filters' memory. */
#ifndef BLOOM_MEMORY_H
#define BLOOM_MEMORY_H

#include <linux/atomic.h>

void bloom_memory_init(void);

/* Returns zeroed words for bloom_host_free_words(), or an ERR_PTR(). */
atomic64_t *bloom_words_alloc(u64 count);

#endif
