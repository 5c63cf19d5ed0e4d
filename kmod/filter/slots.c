// SPDX-License-Identifier: GPL-2.0
/* The slots kind: core/slots.c, with counters and a sweeper. */
#include <linux/percpu.h>
#include <linux/slab.h>

#include "contents.h"
#include "memory.h"
#include "sweeper.h"
#include "words.h"

struct table {
	struct bloom_slots slots ____cacheline_aligned;
	u64 __percpu *evictions;
	struct bloom_sweeper sweeper;	/* with a window */
	struct rcu_head rcu;
};

static __always_inline void tell_time(struct table *table)
{
	if (table->slots.windowed)
		bloom_tell_time(&table->sweeper);
}

static __always_inline int apply_place(struct table *table, enum bloom_op op,
				       const struct bloom_place *place)
{
	u32 outcome = bloom_slots_apply(&table->slots, op, place);

	if (likely(outcome <= BLOOM_SLOT_PRESENT))
		return outcome;
	if (outcome & BLOOM_SLOT_NO_ROOM)
		return -ENOSPC;
	if (outcome & BLOOM_SLOT_EVICTED)
		this_cpu_inc(*table->evictions);
	if (outcome & BLOOM_SLOT_WAKE)
		bloom_upkeep_kick(&table->sweeper.upkeep);
	return outcome & BLOOM_SLOT_PRESENT;
}

int bloom_table_apply(const struct bloom_contents *contents, enum bloom_op op, u64 hash)
{
	struct table *table = contents->state;
	struct bloom_place place = bloom_place_of(&table->slots, hash);

	/* Let the buckets arrive while the time is read. */
	bloom_slots_prefetch(&table->slots, &place);
	tell_time(table);
	return apply_place(table, op, &place);
}

static __always_inline void prefetch_one(const void *context, u64 hash)
{
	const struct bloom_contents *contents = context;
	const struct table *table = contents->state;
	struct bloom_place place = bloom_place_of(&table->slots, hash);

	bloom_slots_prefetch(&table->slots, &place);
}

static __always_inline int apply_one(const void *context, enum bloom_op op, u64 hash)
{
	const struct bloom_contents *contents = context;
	struct table *table = contents->state;
	struct bloom_place place = bloom_place_of(&table->slots, hash);

	return apply_place(table, op, &place);
}

static int table_apply_slice(const struct bloom_contents *contents, struct bloom_slice *slice)
{
	tell_time(contents->state);
	return bloom_pipeline_keys(slice, contents, prefetch_one, apply_one);
}

static int table_start(struct bloom_contents *contents)
{
	struct table *table = kzalloc(sizeof(*table), GFP_KERNEL_ACCOUNT);
	int err = -ENOMEM;

	if (!table)
		return err;
	table->evictions = alloc_percpu_gfp(u64, GFP_KERNEL_ACCOUNT);
	if (!table->evictions)
		goto free_table;
	bloom_slots_init(&table->slots, &contents->spec, contents->words, ktime_get_mono_fast_ns());
	if (table->slots.windowed) {
		err = bloom_sweeper_start(&table->sweeper, &table->slots);
		if (err)
			goto free_counters;
	}
	contents->state = table;
	return 0;

free_counters:
	free_percpu(table->evictions);
free_table:
	kfree(table);
	return err;
}

static void table_stop(struct bloom_contents *contents)
{
	struct table *table = contents->state;

	if (table->slots.windowed)
		bloom_sweeper_stop(&table->sweeper);
	free_percpu(table->evictions);
	kfree_rcu(table, rcu);
}

static int table_clear(struct bloom_contents *contents)
{
	return bloom_words_clear(contents->words, contents->plan.words);
}

/* Ties go to the left, so a fair sample takes as much from each side. */
static s64 count_keys(const struct bloom_contents *contents, const struct bloom_info *info)
{
	const struct table *table = contents->state;
	u32 side = contents->plan.words / 2, i;
	u32 counted = bloom_words_to_examine(contents->plan.words, info) / 2;
	u64 keys = 0;

	for (i = 0; i < counted; i++) {
		if (bloom_killed_at(i))
			return -EINTR;
		keys += bloom_slots_count(&table->slots, &contents->words[i]) +
			bloom_slots_count(&table->slots, &contents->words[side + i]);
	}
	return div_u64(keys * side, counted);
}

static int table_describe(struct bloom_contents *contents, struct bloom_info *info)
{
	struct table *table = contents->state;
	s64 keys;
	int cpu;

	tell_time(table);
	keys = count_keys(contents, info);
	if (keys < 0)
		return keys;
	info->estimated_keys = keys;
	info->set_bits = keys * BLOOM_SLOT_BITS;
	info->estimated_fp_rate = bloom_slots_rate(&contents->spec, keys);
	info->lag_ns = atomic64_read(&table->sweeper.lag);
	for_each_possible_cpu(cpu)
		info->evictions += READ_ONCE(*per_cpu_ptr(table->evictions, cpu));
	return 0;
}

/* Whether every key of @other will find a slot, and the table then keep its error rate. */
static int rehearse_merge(const struct bloom_contents *contents, const struct bloom_contents *other)
{
	const struct table *table = contents->state;
	u64 keys = 0, added = 0, scratch = DIV_ROUND_UP(2 * table->slots.buckets, sizeof(u64));
	atomic64_t *taken = bloom_words_alloc(scratch);
	int ret = 0;
	size_t i;

	if (IS_ERR(taken))
		return PTR_ERR(taken);
	for (i = 0; i < contents->plan.words && ret >= 0; i++) {
		ret = bloom_killed_at(i) ? -EINTR :
		      bloom_slots_rehearse(&table->slots, i, atomic64_read(&other->words[i]),
					   (u8 *)taken);
		added += ret;
		keys += bloom_slots_count(&table->slots, &contents->words[i]);
	}
	bloom_words_free(taken, scratch);
	if (ret < 0)
		return ret;
	return added && bloom_slots_rate(&contents->spec, keys + added) > contents->spec.fp_rate ?
	       -ENOSPC : 0;
}

static int table_merge(struct bloom_contents *contents, const struct bloom_contents *other)
{
	struct table *table = contents->state;
	int err = rehearse_merge(contents, other);
	size_t i;

	for (i = 0; i < contents->plan.words && !err; i++)
		err = bloom_killed_at(i) ? -EINTR :
		      bloom_slots_import(&table->slots, i, atomic64_read(&other->words[i]), false);
	return err;
}

/* In place, so that a snapshot always fits an empty table, however full it is. */
static ssize_t table_import(struct bloom_contents *contents, u64 first, const __le64 *words,
			    size_t count)
{
	struct table *table = contents->state;
	int err = 0;
	size_t i;

	for (i = 0; i < count && !err; i++)
		err = bloom_slots_import(&table->slots, first + i, le64_to_cpu(words[i]), true);
	return err ?: (ssize_t)count;
}

#define TABLE_OPS					\
	.can_remove = true,				\
	.start = table_start,				\
	.stop = table_stop,				\
	.apply = bloom_table_apply,			\
	.apply_slice = table_apply_slice,		\
	.clear = table_clear,				\
	.describe = table_describe

const struct bloom_kind_ops bloom_slots_ops = {
	TABLE_OPS,
	.merge = table_merge,
	.export = bloom_export_words,
	.import = table_import,
};

/* A tick means nothing to another filter's clock, so these keys cannot be handed on. */
const struct bloom_kind_ops bloom_slots_window_ops = {
	TABLE_OPS,
};
