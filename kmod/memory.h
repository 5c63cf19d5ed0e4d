/* SPDX-License-Identifier: GPL-2.0 */
/* Allocating arrays, within the cap on all filters' memory. */
#ifndef BLOOM_MEMORY_H
#define BLOOM_MEMORY_H

#include <linux/atomic.h>
#include <linux/list.h>
#include <linux/refcount.h>

/**
 * struct bloom_memory - one array, counted against the cap until its last user has gone
 * @words: zeroed, in whole pages that hold nothing else, so that processes can map them
 * @count: how many words were asked for
 * @refs: its contents, and each mapping
 * @link: among the arrays of its contents
 */
struct bloom_memory {
	atomic64_t *words;
	u64 count;
	refcount_t refs;
	struct list_head link;
};

void bloom_memory_init(void);

/* The result has one reference, or is an ERR_PTR(). Both may sleep. */
struct bloom_memory *bloom_memory_alloc(u64 count);
void bloom_memory_put(struct bloom_memory *memory);

unsigned long bloom_memory_pages(const struct bloom_memory *memory);
unsigned long bloom_memory_pfn(const struct bloom_memory *memory, unsigned long page);

#endif
