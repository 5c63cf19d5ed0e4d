// SPDX-License-Identifier: GPL-2.0
/* The module's core as a filter in this process. */
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "local.h"

void *huge_alloc(size_t bytes)
{
	void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (memory == MAP_FAILED)
		return NULL;
	madvise(memory, bytes, MADV_HUGEPAGE);
	return memory;
}

void huge_free(void *memory, size_t bytes)
{
	munmap(memory, bytes);
}

int local_create(const struct bloom_spec *wanted, struct local_filter **result)
{
	struct bloom_spec spec = *wanted;
	struct local_filter *filter;
	struct bloom_plan plan;
	int err = bloom_make_plan(&spec, &plan);

	if (err)
		return err;
	filter = aligned_alloc(__alignof__(*filter), sizeof(*filter));
	if (!filter)
		return -ENOMEM;
	*filter = (struct local_filter){ .plan = plan, .spec = spec };
	if (plan.words <= SIZE_MAX / sizeof(u64))
		filter->words = huge_alloc(plan.words * sizeof(u64));
	if (!filter->words) {
		free(filter);
		return -ENOMEM;
	}
	bloom_hasher_init(&filter->hasher, spec.hash, spec.seed);
	if (spec.window_ns)
		bloom_generations_init(&filter->set, &spec, &plan.geometry, filter->words);
	*result = filter;
	return 0;
}

void local_free(struct local_filter *filter)
{
	huge_free(filter->words, filter->plan.words * sizeof(u64));
	free(filter);
}

static int apply_generations(struct local_filter *filter, enum bloom_op op, u64 hash)
{
	u32 outcome = bloom_generations_apply(&filter->set, op, hash), generation;

	for (generation = 0; generation < BLOOM_GENERATIONS; generation++)
		filter->set.keys[generation].counter += !!(outcome & BLOOM_GEN_INSERTED(generation));
	filter->overloads += !!(outcome & BLOOM_GEN_OVERLOADED);
	return outcome & BLOOM_GEN_PRESENT;
}

int local_apply(struct local_filter *filter, enum bloom_op op, u64 hash)
{
	if (filter->spec.window_ns)
		return apply_generations(filter, op, hash);
	return bloom_array_apply(&filter->plan.geometry, filter->words, op, hash);
}

void local_settle(struct local_filter *filter)
{
	struct bloom_generations *set = &filter->set;
	int state = atomic_read(&set->state);
	u32 spare = bloom_generation_after(BLOOM_GENERATION(state));

	if (BLOOM_PHASE(state) == BLOOM_READY)
		return;
	bloom_generations_next_phase(set);
	memset(set->words[spare], 0, set->geometry.bits / 8);
	atomic64_set(&set->keys[spare], 0);
	bloom_generations_next_phase(set);
}
