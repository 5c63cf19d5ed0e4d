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
 * @refs: one for the storage that it belongs to, and one for each mapping
 * @link: its entry in the storage's &struct bloom_arrays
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
struct bloom_admission {
	struct list_head node;
	struct mem_cgroup *memcg;
	unsigned long pages;
};

/*
 * Returns 0 if the machine, and every cgroup that will be charged, can spare @pages. The caller
 * then allocates them and calls bloom_end_admission(). Otherwise this returns -ENOMEM or -EINTR.
 * It may sleep.
 */
int bloom_admit_pages(struct bloom_admission *admission, unsigned long pages);
void bloom_end_admission(struct bloom_admission *admission);

/*
 * Returns @memcg, or its nearest ancestor that has not been removed, which lasts as long as
 * @memcg does. A removed cgroup keeps its memory.max, though the kernel charges that ancestor.
 */
struct mem_cgroup *bloom_live_memcg(struct mem_cgroup *memcg);

/* reclaim.c */

/* Try to free @pages in @memcg, and return once they are uncharged. This sleeps. */
void bloom_reclaim(struct mem_cgroup *memcg, unsigned long pages);

#endif
