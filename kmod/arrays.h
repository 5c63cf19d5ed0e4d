/* SPDX-License-Identifier: GPL-2.0 */
/* The arrays of a filter's storage, and the page that tells processes when they change. */
#ifndef BLOOM_ARRAYS_H
#define BLOOM_ARRAYS_H

#include <linux/spinlock.h>

#include "core/base/base.h"
#include "memory.h"

/**
 * struct bloom_arrays - all the memory of one storage that can be mapped
 * @lock: held to use @list, and to change the page's sequence or words
 * @list: of &struct bloom_memory, oldest first, which is the order of <linux/bloom_map.h>
 * @page: the first array, which describes the others
 */
struct bloom_arrays {
	spinlock_t lock;	/* see above */
	struct list_head list;
	struct bloom_map_page *page;
};

/* These four may sleep. */
int bloom_arrays_init(struct bloom_arrays *arrays, const struct bloom_spec *spec, u64 clock_offset);
void bloom_arrays_exit(struct bloom_arrays *arrays);
atomic64_t *bloom_arrays_add(struct bloom_arrays *arrays, u64 count);
void bloom_arrays_remove(struct bloom_arrays *arrays, const atomic64_t *words);

/* This implements bloom_env_mark_swap(). */
void bloom_arrays_mark_swap(struct bloom_arrays *arrays);

/* Returns array number @number with a new reference, or NULL. */
struct bloom_memory *bloom_arrays_get(struct bloom_arrays *arrays, unsigned long number);

#endif
