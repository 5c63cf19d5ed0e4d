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

/* admission.c */

struct mem_cgroup;

/* An allocation that has been allowed, and that the cgroups may not have counted yet. */
struct bloom_claim {
	struct list_head node;
	struct mem_cgroup *memcg;
	unsigned long pages;
};

/*
 * Returns 0 if the machine, and every cgroup that will be charged, can spare @pages. Then
 * allocate them and end the claim. Otherwise returns -ENOMEM or -EINTR. This may sleep.
 */
int bloom_claim_headroom(struct bloom_claim *claim, unsigned long pages);
void bloom_end_claim(struct bloom_claim *claim);

#endif
