// SPDX-License-Identifier: GPL-2.0
/* The arrays of a filter's storage, and the page that tells processes when they change. */
#include "arrays.h"

static atomic64_t last_id;

int bloom_arrays_init(struct bloom_arrays *arrays, const struct bloom_spec *spec, u64 clock_offset)
{
	struct bloom_memory *memory = bloom_memory_alloc(sizeof(*arrays->page) / sizeof(u64));

	if (IS_ERR(memory))
		return PTR_ERR(memory);
	spin_lock_init(&arrays->lock);
	INIT_LIST_HEAD(&arrays->list);
	list_add(&memory->link, &arrays->list);
	arrays->page = (struct bloom_map_page *)memory->words;
	arrays->page->version = BLOOM_MAP_VERSION;
	arrays->page->id = atomic64_inc_return(&last_id);
	arrays->page->clock_offset = clock_offset;
	arrays->page->spec = *spec;
	return 0;
}

void bloom_arrays_exit(struct bloom_arrays *arrays)
{
	/* A mapping can keep the page after the storage has gone, so wipe the seed from it. */
	memzero_explicit(arrays->page->spec.seed, sizeof(arrays->page->spec.seed));
	bloom_memory_put(list_first_entry(&arrays->list, struct bloom_memory, link));
}

static void raise_sequence(struct bloom_arrays *arrays, u32 step)
{
	lockdep_assert_held(&arrays->lock);
	/*
	 * Fully ordered. It pairs with a reader's barriers: one that sees the new value sees what
	 * came before, and one that sees a key added after this also sees the new value.
	 */
	atomic64_add_return(step, (atomic64_t *)&arrays->page->sequence);
}

/* Readers learn of a new array before the kind can put a key into it. */
atomic64_t *bloom_arrays_add(struct bloom_arrays *arrays, u64 count)
{
	struct bloom_memory *memory = bloom_memory_alloc(count);

	if (IS_ERR(memory))
		return ERR_CAST(memory);
	spin_lock(&arrays->lock);
	list_add_tail(&memory->link, &arrays->list);
	arrays->page->words += count;
	raise_sequence(arrays, 2);
	spin_unlock(&arrays->lock);
	return memory->words;
}

void bloom_arrays_remove(struct bloom_arrays *arrays, const atomic64_t *words)
{
	struct bloom_memory *memory;

	spin_lock(&arrays->lock);
	/* Removing any other would change the numbers of those after it. */
	memory = list_last_entry(&arrays->list, struct bloom_memory, link);
	if (WARN_ON_ONCE(memory->words != words)) {
		spin_unlock(&arrays->lock);
		return;
	}
	list_del(&memory->link);
	arrays->page->words -= memory->count;
	raise_sequence(arrays, 2);
	spin_unlock(&arrays->lock);
	/* A reader that finds zeroes here then finds the new sequence, and discards its answer. */
	bloom_memory_revoke(memory);
	bloom_memory_put(memory);
}

void bloom_arrays_mark_swap(struct bloom_arrays *arrays)
{
	spin_lock(&arrays->lock);
	raise_sequence(arrays, 1);
	spin_unlock(&arrays->lock);
}

struct bloom_memory *bloom_arrays_get(struct bloom_arrays *arrays, unsigned long number)
{
	struct bloom_memory *memory, *found = NULL;

	spin_lock(&arrays->lock);
	list_for_each_entry(memory, &arrays->list, link) {
		if (!number--) {
			refcount_inc(&memory->refs);
			found = memory;
			break;
		}
	}
	spin_unlock(&arrays->lock);
	return found;
}
