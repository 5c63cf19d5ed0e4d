// SPDX-License-Identifier: GPL-2.0
/* The slots kind: the table of slots/slots.c, with its sizing, counters and sweeper. */
#include "kind.h"
#include "sweeper.h"

/* At this load, two choices among buckets of eight leave out under one key in 10^7. */
#define LOAD_PERCENT	55

#define PAIR_BITS	(BLOOM_KEY_SLOTS * BLOOM_SLOT_BITS)

/* A key may outlive its window by a tick. */
static u64 most_keys(const struct bloom_spec *spec)
{
	return spec->capacity + (spec->window_ns ? spec->capacity / BLOOM_TICKS_PER_WINDOW : 0);
}

/* The error rate with this many keys. They are told apart by their left bucket and their fingerprint. */
static u64 rate_with(const struct bloom_spec *spec, u64 keys)
{
	u64 per_key = BLOOM_RATE_ONE >> bloom_fingerprint_bits(spec->window_ns);
	u32 buckets = spec->bits / PAIR_BITS;

	keys = min_t(u64, keys, (u64)buckets * BLOOM_KEY_SLOTS);
	return mul_u64_u64_div_u64(per_key, keys, buckets);
}

static u64 bits_needed(const struct bloom_spec *spec)
{
	u64 keys = most_keys(spec);
	/* A small table strays further from its mean load, so it gets more to spare. */
	u64 for_room = (div_u64(keys * 100, LOAD_PERCENT) + 4 * int_sqrt64(keys) + 32) *
		       BLOOM_SLOT_BITS;

	if (spec->fp_rate >= BLOOM_SLOTS_RATE)
		return for_room;
	/* The error rate is in proportion to the load, so a lower one takes emptier buckets. */
	return max(for_room,
		   (div64_u64((BLOOM_RATE_ONE >> BLOOM_SLOT_BITS) * keys, spec->fp_rate) + 1) *
		   PAIR_BITS);
}

static int slots_plan(struct bloom_spec *spec, struct bloom_plan *plan)
{
	if (bloom_key_tries(&spec->key) > 1)
		return bloom_refuse(&plan->flaw, -EINVAL,
				    "`key net` needs `kind bits` or growing: prefixes overlap, so slots could not remove them");
	if (spec->millibits_per_key || (spec->hashes && spec->hashes != 2) ||
	    (spec->layout != BLOOM_LAYOUT_AUTO && spec->layout != BLOOM_LAYOUT_BUCKETS))
		return bloom_refuse(&plan->flaw, -EINVAL,
				    "slots are sized by `capacity` alone; `bits`, `bits-per-key`, `hashes` and `layout` are for `kind bits`");
	if (!spec->capacity)
		return bloom_refuse(&plan->flaw, -EINVAL, BLOOM_NEEDS_CAPACITY);
	if (spec->window_ns && (spec->window_ns < BLOOM_SLOTS_MIN_WINDOW_NS ||
				spec->window_ns > BLOOM_SLOTS_MAX_WINDOW_NS))
		return bloom_refuse(&plan->flaw, -ERANGE, "`window` is out of range; give 1ms to 30d");

	/* A table whose size is given can promise only the rate that holds at any load. */
	if (!spec->fp_rate && (spec->window_ns || spec->bits))
		spec->fp_rate = spec->window_ns ? BLOOM_SLOTS_WINDOW_RATE : BLOOM_SLOTS_RATE;
	if (bloom_complete_rate(spec, &plan->flaw))
		return -ERANGE;
	if (spec->window_ns && spec->fp_rate < BLOOM_SLOTS_WINDOW_RATE)
		return bloom_refuse(&plan->flaw, -ERANGE,
				    "the lowest error rate of slots with a window is 2.4e-07; ask for that or more, or use `kind bits`");
	if (spec->capacity > BLOOM_MAX_CAPACITY)
		return -EFBIG;
	spec->bits = spec->bits ?: bits_needed(spec);
	if (spec->bits > BLOOM_MAX_BITS)
		return -EFBIG;
	spec->bits = round_up(spec->bits, (u64)PAIR_BITS);
	spec->layout = BLOOM_LAYOUT_BUCKETS;
	spec->hashes = 2;

	plan->geometry = (struct bloom_geometry){ .bits = spec->bits, .layout = spec->layout };
	plan->words = spec->bits / BLOOM_WORD_BITS;
	plan->predicted_rate = rate_with(spec, most_keys(spec));
	if (plan->predicted_rate > spec->fp_rate)
		return bloom_refuse(&plan->flaw, -ERANGE, "so few `bits` cannot keep this `rate`");
	return 0;
}

struct table {
	struct bloom_slots slots ____cacheline_aligned;
	u64 __percpu *evictions;
	struct bloom_sweeper sweeper;	/* with a window */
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
		bloom_host_kick(table->sweeper.host);
	return outcome & BLOOM_SLOT_PRESENT;
}

int bloom_slots_apply_hash(const struct bloom_contents *contents, enum bloom_op op, u64 hash)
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

	if (!table)
		return -ENOMEM;
	table->evictions = alloc_percpu_gfp(u64, GFP_KERNEL_ACCOUNT);
	if (!table->evictions) {
		kfree(table);
		return -ENOMEM;
	}
	bloom_slots_init(&table->slots, &contents->spec, contents->words,
			 bloom_host_now(contents->host));
	table->sweeper.slots = &table->slots;
	table->sweeper.host = contents->host;
	contents->state = table;
	return 0;
}

static void table_stop(struct bloom_contents *contents)
{
	struct table *table = contents->state;

	free_percpu(table->evictions);
	kfree(table);
}

static u64 table_tend(struct bloom_contents *contents)
{
	struct table *table = contents->state;

	return bloom_sweeper_tend(&table->sweeper);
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
		if (bloom_interrupted_at(i))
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
	info->estimated_fp_rate = rate_with(&contents->spec, keys);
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
	atomic64_t *taken = bloom_host_alloc_words(contents->host, scratch);
	int ret = 0;
	size_t i;

	if (IS_ERR(taken))
		return PTR_ERR(taken);
	for (i = 0; i < contents->plan.words && ret >= 0; i++) {
		ret = bloom_interrupted_at(i) ? -EINTR :
		      bloom_slots_rehearse(&table->slots, i, atomic64_read(&other->words[i]),
					   (u8 *)taken);
		added += ret;
		keys += bloom_slots_count(&table->slots, &contents->words[i]);
	}
	bloom_host_free_words(taken, scratch);
	if (ret < 0)
		return ret;
	return added && rate_with(&contents->spec, keys + added) > contents->spec.fp_rate ?
	       -ENOSPC : 0;
}

static int table_merge(struct bloom_contents *contents, const struct bloom_contents *other)
{
	struct table *table = contents->state;
	int err = rehearse_merge(contents, other);
	size_t i;

	for (i = 0; i < contents->plan.words && !err; i++)
		err = bloom_interrupted_at(i) ? -EINTR :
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

static ssize_t table_export(struct bloom_contents *contents, u64 first, __le64 *words, size_t count)
{
	bloom_words_export(contents->words + first, words, count);
	return count;
}

const struct bloom_kind_ops bloom_slots_ops = {
	.can_remove = true,
	.plan = slots_plan,
	.start = table_start,
	.stop = table_stop,
	.apply = bloom_slots_apply_hash,
	.apply_slice = table_apply_slice,
	.tend = table_tend,
	.describe = table_describe,
	.clear = table_clear,
	.merge = table_merge,
	.export = table_export,
	.import = table_import,
};
