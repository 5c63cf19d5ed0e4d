/* SPDX-License-Identifier: GPL-2.0 */
/* Allocating arrays, within the cap on all filters' memory. */
#ifndef BLOOM_MEMORY_H
#define BLOOM_MEMORY_H

#include <linux/atomic.h>
#include <linux/list.h>
#include <linux/refcount.h>
#include <linux/rwsem.h>

#include "core/base/base.h"

#define BLOOM_PAGES_PER_ARRAY	BIT(BLOOM_MAP_SHIFT - PAGE_SHIFT)

struct mem_cgroup;

/* An allocation that has been allowed. Until it ends, the cgroups may not have counted it. */
struct bloom_admission {
	struct list_head node;
	struct mem_cgroup *memcg;
	unsigned long pages;
};

/**
 * struct bloom_memory - one array, counted against the cap until it is revoked or has no user
 * @words: zeroed, in whole pages that hold nothing else, so that processes can map them.
 *	NULL once they are revoked.
 * @count: how many words were asked for
 * @refs: one for the storage that it belongs to, and one for each mapping
 * @lock: held for reading to map a page of @words, and for writing to revoke them
 * @first_page: where its mappings lie in bloom_address_space; a multiple of BLOOM_PAGES_PER_ARRAY
 * @admission: tells which cgroup pays for @words
 * @link: its entry in the storage's &struct bloom_arrays
 */
struct bloom_memory {
	atomic64_t *words;
	u64 count;
	refcount_t refs;
	struct rw_semaphore lock;
	pgoff_t first_page;
	struct bloom_admission admission;
	struct list_head link;
};

void bloom_memory_init(void);

/* The result has one reference, or is an ERR_PTR(). Both may sleep. */
struct bloom_memory *bloom_memory_alloc(u64 count);
void bloom_memory_put(struct bloom_memory *memory);

/* Free the words now, even if they are mapped. Mappings then show zeroes. This may sleep. */
void bloom_memory_revoke(struct bloom_memory *memory);

unsigned long bloom_memory_pages(const struct bloom_memory *memory);
/* The caller holds memory->lock until it has mapped the frame. */
unsigned long bloom_memory_pfn(const struct bloom_memory *memory, unsigned long page);

/* address_space.c */

/* The f_mapping of every filter's file. */
extern struct address_space *bloom_address_space;

int bloom_address_space_init(void);
void bloom_address_space_exit(void);

/* admission.c */

/*
 * Returns 0 if the machine, and every cgroup that will be charged, can spare @pages. The caller
 * then allocates them and calls bloom_end_admission(), and once it no longer has them,
 * bloom_forget_admission(). Otherwise this returns -ENOMEM or -EINTR. All three may sleep.
 */
int bloom_admit_pages(struct bloom_admission *admission, unsigned long pages);
void bloom_end_admission(struct bloom_admission *admission);
void bloom_forget_admission(struct bloom_admission *admission);

/*
 * Returns @memcg, or its nearest ancestor that has not been removed, which lasts as long as
 * @memcg does. A removed cgroup keeps its memory.max, though the kernel charges that ancestor.
 */
struct mem_cgroup *bloom_live_memcg(struct mem_cgroup *memcg);

/* reclaim.c */

/* Try to free @pages in @memcg, and return once they are uncharged. This sleeps. */
void bloom_reclaim(struct mem_cgroup *memcg, unsigned long pages);

#endif
