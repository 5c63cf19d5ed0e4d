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

static int add_level(struct local_filter *filter, bool use)
{
	u32 index = BLOOM_LEVELS_READY(bloom_chain_state(&filter->chain));
	struct bloom_level level;

	if (bloom_plan_level(&filter->spec, index, &level) || level.geometry.bits / 8 > SIZE_MAX)
		return -ENOSPC;
	level.words = index ? huge_alloc(level.geometry.bits / 8) : filter->words;
	if (!level.words)
		return -ENOMEM;
	bloom_chain_append(&filter->chain, &level, use);
	return 0;
}

int local_grow(struct local_filter *filter)
{
	return add_level(filter, false);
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
	if (spec.kind == BLOOM_KIND_SLOTS)
		bloom_slots_init(&filter->slots, &spec, filter->words, 0);
	else if (spec.window_ns)
		bloom_generations_init(&filter->set, &spec, &plan.geometry, filter->words);
	while (!err && plan.levels--)
		err = add_level(filter, true);
	if (err)
		local_free(filter);
	else
		*result = filter;
	return err;
}

void local_free(struct local_filter *filter)
{
	const struct bloom_level *levels = filter->chain.levels;
	int i;

	for (i = 1; i < BLOOM_LEVELS_READY(bloom_chain_state(&filter->chain)); i++)
		huge_free(levels[i].words, levels[i].geometry.bits / 8);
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

void local_advance(struct local_filter *filter, u64 now_ns)
{
	struct bloom_clock *clock = &filter->slots.clock;
	u32 began;

	if (likely(now_ns < bloom_tick_ends_ns(bloom_clock_read(clock))))
		return;
	bloom_clock_advance(clock, now_ns);
	if (!filter->sweeping || bloom_clock_ns_to_sweep(clock))
		return;
	began = bloom_clock_begin_sweep(clock);
	filter->sweeping = bloom_clock_end_sweep(clock, began,
						 bloom_slots_sweep(&filter->slots, filter->words,
								   filter->plan.words));
}

static int apply_slots(struct local_filter *filter, enum bloom_op op, u64 hash)
{
	struct bloom_place place = bloom_place_of(&filter->slots, hash);
	u32 outcome = bloom_slots_apply(&filter->slots, op, &place);

	if (likely(outcome <= BLOOM_SLOT_PRESENT))
		return outcome;
	filter->sweeping |= !!(outcome & BLOOM_SLOT_WAKE);
	filter->evictions += !!(outcome & BLOOM_SLOT_EVICTED);
	filter->overloads += !!(outcome & BLOOM_SLOT_NO_ROOM);
	return outcome & BLOOM_SLOT_NO_ROOM ? -ENOSPC : (int)(outcome & BLOOM_SLOT_PRESENT);
}

static int apply_chain(struct local_filter *filter, enum bloom_op op, u64 hash)
{
	struct bloom_chain_caller caller = {};
	u32 outcome;

	while ((outcome = bloom_chain_apply(&filter->chain, &caller, op, hash)) & BLOOM_CHAIN_NO_ROOM) {
		if (local_grow(filter)) {
			filter->overloads++;
			return -ENOSPC;
		}
	}
	if (outcome > BLOOM_CHAIN_PRESENT)
		filter->chain.keys[__ffs(outcome / BLOOM_CHAIN_INSERTED(0))].counter++;
	return outcome & BLOOM_CHAIN_PRESENT;
}

int local_apply(struct local_filter *filter, enum bloom_op op, u64 hash)
{
	if (filter->spec.kind == BLOOM_KIND_SLOTS)
		return apply_slots(filter, op, hash);
	if (op == BLOOM_OP_REMOVE)
		return -EOPNOTSUPP;
	if (filter->spec.kind == BLOOM_KIND_GROWING)
		return apply_chain(filter, op, hash);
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
