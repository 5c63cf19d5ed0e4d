// SPDX-License-Identifier: GPL-2.0
/* The slots kind: sizing, counters, merging and saving for the table of table.c. */
#include "core/bits/geometry.h"
#include "slots.h"
#include "table.h"

/*
 * At these loads, two choices among buckets of eight leave out under one key in 10^7. A window
 * is at its fullest only just before a tick ends, so it can be a little fuller then.
 */
#define LOAD_PERCENT		55
#define TIMED_LOAD_PERCENT	56

/* Two ticks that end within 1/1024 of a tick of each other count as the same. */
#define TICK_TOLERANCE_SHIFT	10

/* The words of the mapped state, which are copies of those in struct bloom_slots. */
enum {
	MAPPED_FIRST_TICK,
	MAPPED_EPOCH,
};

/**
 * struct table - the state of a filter of slots
 * @slots: the table
 * @evictions: per CPU
 * @is_used: a key may have been added, so the clock can no longer be set
 */
struct table {
	struct bloom_slots slots ____cacheline_aligned;
	u64 __percpu *evictions;
	bool is_used;
};

static u32 pair_bits(const struct bloom_spec *spec)
{
	return BLOOM_KEY_SLOTS * bloom_slot_bits(spec->window_ns);
}

/* A key may outlive its window by a tick. */
static u64 most_keys(const struct bloom_spec *spec)
{
	return spec->capacity + (spec->window_ns ? spec->capacity / BLOOM_TICKS_PER_WINDOW : 0);
}

static u64 rate_per_key(const struct bloom_spec *spec)
{
	return BLOOM_RATE_ONE >> bloom_fingerprint_bits(spec->window_ns);
}

/* The error rate with this many keys. They are told apart by left bucket and fingerprint. */
static u64 rate_with(const struct bloom_spec *spec, u64 keys)
{
	u32 buckets = div_u64(spec->bits, pair_bits(spec));

	return div_u64(rate_per_key(spec) * min_t(u64, keys, (u64)buckets * BLOOM_KEY_SLOTS),
		       buckets);
}

static u64 bits_needed(const struct bloom_spec *spec)
{
	u32 load = spec->window_ns ? TIMED_LOAD_PERCENT : LOAD_PERCENT;
	u64 keys = most_keys(spec);
	/* A small table strays further from its mean load, so it gets more to spare. */
	u64 slots = div_u64(keys * 100, load) + 4 * int_sqrt64(keys) + 32;
	/* The error rate is in proportion to the load, so a low one takes emptier buckets. */
	u64 pairs = div64_u64(rate_per_key(spec) * keys, spec->fp_rate) + 1;

	return max(slots * bloom_slot_bits(spec->window_ns), pairs * pair_bits(spec));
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
		return bloom_refuse(&plan->flaw, -ERANGE,
				    "`window` is out of range; give 50us to 30d");

	/* A table whose size is given can promise only the rate that holds at any load. */
	if (!spec->fp_rate && spec->bits && !spec->window_ns)
		spec->fp_rate = BLOOM_SLOTS_RATE;
	if (bloom_complete_rate(spec, &plan->flaw))
		return -ERANGE;
	if (spec->capacity > BLOOM_MAX_CAPACITY)
		return -EFBIG;
	spec->bits = spec->bits ?: bits_needed(spec);
	if (spec->bits > BLOOM_MAX_BITS)
		return -EFBIG;
	spec->bits = round_up(spec->bits, (u64)pair_bits(spec));
	spec->layout = BLOOM_LAYOUT_BUCKETS;
	spec->hashes = 2;

	plan->geometry = (struct bloom_geometry){ .bits = spec->bits, .layout = spec->layout };
	plan->words = spec->bits / BLOOM_WORD_BITS;
	plan->predicted_rate = rate_with(spec, most_keys(spec));
	if (plan->predicted_rate > spec->fp_rate)
		return bloom_refuse(&plan->flaw, -ERANGE, "so few `bits` cannot keep this `rate`");
	return 0;
}

static __always_inline void note_use(struct table *table)
{
	if (unlikely(!READ_ONCE(table->is_used)))
		WRITE_ONCE(table->is_used, true);
}

/* Convert a BLOOM_SLOT_* outcome to what bloom_apply() returns. */
static __always_inline int answer(struct table *table, u32 outcome)
{
	if (likely(outcome <= BLOOM_SLOT_PRESENT))
		return outcome;
	if (outcome & BLOOM_SLOT_NO_ROOM)
		return -ENOSPC;
	if (outcome & BLOOM_SLOT_EVICTED)
		this_cpu_inc(*table->evictions);
	return outcome & BLOOM_SLOT_PRESENT;
}

/* Let the two cache misses overlap, however far apart the reads are. */
static __always_inline struct bloom_place fetch_place(const struct table *table, u64 hash)
{
	struct bloom_place place = bloom_place_of(&table->slots, hash);

	bloom_slots_prefetch(&table->slots, &place);
	return place;
}

static void slots_prefetch_hash(const struct bloom_storage *storage, u64 hash)
{
	fetch_place(storage->state, hash);
}

int bloom_slots_apply_hash(const struct bloom_storage *storage, enum bloom_op op, u64 hash)
{
	struct table *table = storage->state;
	struct bloom_slots *slots = &table->slots;
	struct bloom_place place;

	if (bloom_op_adds(op))
		note_use(table);
	/* Packets come this way, which the compiler specializes for a window. */
	if (slots->timed && bloom_op_adds(op)) {
		place = fetch_place(table, hash);
		return answer(table, bloom_slots_add_at(slots, &place, bloom_recent_tick(slots),
							bloom_restarts_life(slots, op)));
	}
	place = fetch_place(table, hash);
	return answer(table, bloom_slots_apply(slots, op, &place));
}

int bloom_slots_add_pair(const struct bloom_storage *storage, u64 first, u64 second)
{
	struct table *table = storage->state;
	struct bloom_slots *slots = &table->slots;
	struct bloom_place places[] = { fetch_place(table, first), fetch_place(table, second) };
	u32 now, outcome;

	note_use(table);
	now = bloom_recent_tick(slots);
	if (answer(table, bloom_slots_add_at(slots, &places[0], now, false)))
		return -EEXIST;
	outcome = bloom_slots_add_at(slots, &places[1], now, false);
	/* Both keys may have expired since @now, with only the first one overwritten. */
	if (outcome & BLOOM_SLOT_PRESENT) {
		u32 later = bloom_tick_now(slots);

		if (unlikely(later != now))
			outcome = bloom_slots_add_at(slots, &places[1], later, false) |
				  BLOOM_SLOT_LATER;
	}
	if (unlikely(outcome & BLOOM_SLOT_LATER))
		answer(table, bloom_slots_add_at(slots, &places[0], bloom_tick_now(slots), true));
	return answer(table, outcome);
}

/**
 * struct batch - applying a chunk of keys
 * @table: the table
 * @now: the tick at which the chunk began, if the table has a window
 */
struct batch {
	struct table *table;
	u32 now;
};

static __always_inline void prefetch_one(const void *context, u64 hash)
{
	const struct batch *batch = context;

	fetch_place(batch->table, hash);
}

static __always_inline int apply_one(const void *context, enum bloom_op op, u64 hash)
{
	const struct batch *batch = context;
	struct bloom_slots *slots = &batch->table->slots;
	struct bloom_place place = bloom_place_of(slots, hash);

	if (!slots->timed || op == BLOOM_OP_REMOVE)
		return answer(batch->table, bloom_slots_apply(slots, op, &place));
	if (op == BLOOM_OP_TEST)
		return bloom_slots_test_at(slots, &place, batch->now);
	return answer(batch->table, bloom_slots_add_at(slots, &place, batch->now,
						       bloom_restarts_life(slots, op)));
}

static int slots_apply_chunk(const struct bloom_storage *storage, struct bloom_chunk *chunk)
{
	struct batch batch = { storage->state };

	if (bloom_op_adds(chunk->op) && chunk->count)
		note_use(batch.table);
	batch.now = bloom_tick_now(&batch.table->slots);
	return bloom_pipeline_keys(chunk, &batch, prefetch_one, apply_one);
}

static void copy_clock_for_readers(struct bloom_storage *storage)
{
	const struct table *table = storage->state;

	atomic64_set(&storage->mapped_state[MAPPED_FIRST_TICK], table->slots.first_tick);
	atomic64_set(&storage->mapped_state[MAPPED_EPOCH], atomic64_read(&table->slots.epoch));
}

static bool slots_test_mapped(const struct bloom_storage *storage, u64 hash)
{
	const struct table *table = storage->state;
	struct bloom_slots slots = table->slots;
	struct bloom_place place = bloom_place_of(&slots, hash);

	bloom_slots_prefetch(&slots, &place);
	slots.first_tick = atomic64_read(&storage->mapped_state[MAPPED_FIRST_TICK]);
	atomic64_set(&slots.epoch, atomic64_read(&storage->mapped_state[MAPPED_EPOCH]));
	return bloom_slots_apply(&slots, BLOOM_OP_TEST, &place);
}

static int slots_start(struct bloom_storage *storage)
{
	struct table *table = kzalloc(sizeof(*table), GFP_KERNEL_ACCOUNT);

	if (!table)
		return -ENOMEM;
	table->evictions = alloc_percpu_gfp(u64, GFP_KERNEL_ACCOUNT);
	if (!table->evictions) {
		kfree(table);
		return -ENOMEM;
	}
	bloom_slots_init(&table->slots, &storage->spec, storage->words, storage->env);
	storage->state = table;
	copy_clock_for_readers(storage);
	return 0;
}

static void slots_stop(struct bloom_storage *storage)
{
	struct table *table = storage->state;

	free_percpu(table->evictions);
	kfree(table);
}

static int slots_clear(struct bloom_storage *storage)
{
	return bloom_words_clear(storage->words, storage->plan.words);
}

void bloom_slots_sweep(const struct bloom_storage *storage)
{
	const struct table *table = READ_ONCE(storage->state);
	size_t i;

	if (!table || !READ_ONCE(table->is_used))
		return;
	for (i = 0; i < storage->plan.words && !bloom_interrupted_at(i); i++) {
		/* Pairs with the cmpxchg that writes a slot. */
		u64 value = atomic64_read_acquire(&storage->words[i]);

		if (value && !bloom_slot_is_live(value, bloom_tick_now(&table->slots), true))
			atomic64_cmpxchg(&storage->words[i], value, 0);
	}
}

static u32 slots_per_word(const struct bloom_slots *slots)
{
	return slots->timed ? 1 : 2;
}

static u64 slot_in(const struct bloom_slots *slots, u64 word, u32 half)
{
	return slots->timed ? word : (u32)(word >> 32 * half);
}

/**
 * struct pass - going over a table's words
 * @slots: the table
 * @now: a recent tick. The clock is slow to read, so we read it only when a slot is newer.
 */
struct pass {
	const struct bloom_slots *slots;
	u32 now;
};

/* The word, with a slot that is not live as zero. Words are read in order, as a key's are. */
static u64 read_live(struct pass *pass, size_t index)
{
	/* Pairs with the cmpxchg that writes a slot. */
	u64 word = atomic64_read_acquire(&pass->slots->words[index]);

	if (!pass->slots->timed || !word)
		return word;
	if (bloom_ticks_since(bloom_tick_of(word), pass->now) < 0)
		pass->now = bloom_tick_now(pass->slots);
	return bloom_slot_is_live(word, pass->now, true) ? word : 0;
}

static struct pass start_pass(const struct bloom_storage *storage)
{
	const struct table *table = storage->state;

	return (struct pass){ &table->slots, bloom_tick_now(&table->slots) };
}

static u32 keys_in(const struct bloom_slots *slots, u64 live)
{
	return slots->timed ? !!live : !!(u32)live + !!(live >> 32);
}

/* Of two equally full buckets a key takes the left, so a fair sample is of both sides. */
static s64 count_keys(const struct bloom_storage *storage, u32 words_to_examine)
{
	u32 side = storage->plan.words / 2, counted = words_to_examine / 2, i;
	struct pass pass = start_pass(storage);
	u64 keys = 0;

	for (i = 0; i < counted; i++) {
		if (bloom_interrupted_at(i))
			return -EINTR;
		keys += keys_in(pass.slots, read_live(&pass, i)) +
			keys_in(pass.slots, read_live(&pass, side + i));
	}
	return div_u64(keys * side, counted);
}

static int slots_describe(struct bloom_storage *storage, struct bloom_info *info)
{
	s64 keys = count_keys(storage, bloom_words_to_examine(storage->plan.words, info));
	struct table *table = storage->state;
	int cpu;

	if (keys < 0)
		return keys;
	info->estimated_keys = keys;
	info->set_bits = keys * bloom_slot_bits(table->slots.timed);
	info->estimated_fp_rate = rate_with(&storage->spec, keys);
	for_each_possible_cpu(cpu)
		info->evictions += READ_ONCE(*per_cpu_ptr(table->evictions, cpu));
	return 0;
}

static struct bloom_clock slots_read_clock(const struct bloom_storage *storage)
{
	const struct table *table = storage->state;
	const struct bloom_slots *slots = &table->slots;
	u64 time = bloom_slots_time(slots);

	return (struct bloom_clock){ bloom_tick_at(slots, time), bloom_time_in_tick(slots, time) };
}

/* Adopt the saved table's ticks. Rounding them to ours would change the keys' ages. */
static int slots_set_clock(struct bloom_storage *storage, struct bloom_clock clock, u64 elapsed)
{
	struct table *table = storage->state;
	struct bloom_slots *slots = &table->slots;

	if (READ_ONCE(table->is_used))
		return -EBUSY;
	/* After this long every key has expired, and a longer time could wrap the ticks. */
	if (div64_u64(elapsed, slots->tick_ns) > BLOOM_TICK_MASK / 4)
		elapsed = slots->tick_ns * (BLOOM_TICK_MASK / 4);
	WRITE_ONCE(slots->first_tick, clock.number & BLOOM_TICK_MASK);
	atomic64_set(&slots->epoch, bloom_env_now(slots->env) - elapsed -
				    min(clock.age_ns, slots->tick_ns));
	copy_clock_for_readers(storage);
	return 0;
}

/**
 * struct import - importing the keys of another table
 * @table: the table that takes the keys
 * @ticks: what to add to the other table's ticks to get ours
 * @in_place: as for bloom_slots_import_key()
 * @taken: NULL, except in a dry run; see bloom_slots_dry_run()
 * @added: how many new keys a dry run has found
 */
struct import {
	struct table *table;
	u32 ticks;
	bool in_place;
	u8 *taken;
	u64 added;
};

static int import_word(struct import *import, size_t index, u64 word)
{
	struct bloom_slots *slots = &import->table->slots;
	u32 half;
	int ret;

	for (half = 0; half < slots_per_word(slots); half++) {
		u64 value = slot_in(slots, word, half);
		struct bloom_slot_key key;

		if (!value)
			continue;
		key = bloom_slot_key_of(slots, (u64)index * slots_per_word(slots) + half, value);
		key.tick += import->ticks;
		if (import->taken)
			ret = bloom_slots_dry_run(slots, &key.place, import->taken);
		else
			ret = answer(import->table,
				     bloom_slots_import_key(slots, &key, import->in_place));
		if (ret < 0)
			return ret;
		import->added += ret;
	}
	return 0;
}

static int import_table(struct import *import, const struct bloom_storage *other)
{
	struct pass pass = start_pass(other);
	int err = 0;
	size_t i;

	for (i = 0; i < other->plan.words && !err; i++)
		err = bloom_interrupted_at(i) ? -EINTR :
						import_word(import, i, read_live(&pass, i));
	return err;
}

/* Whether every key of @other will find a slot, and the table then keep its error rate. */
static int check_merge(const struct bloom_storage *storage, const struct bloom_storage *other)
{
	struct import import = { .table = storage->state };
	u64 scratch = DIV_ROUND_UP(2 * import.table->slots.buckets, sizeof(u64));
	atomic64_t *taken = bloom_env_alloc_scratch(storage->env, scratch);
	s64 keys;
	int err;

	if (IS_ERR(taken))
		return PTR_ERR(taken);
	import.taken = (u8 *)taken;
	err = import_table(&import, other);
	bloom_env_free_scratch(storage->env, taken, scratch);
	if (err || !import.added)
		return err;
	keys = count_keys(storage, storage->plan.words);
	if (keys < 0)
		return keys;
	keys += import.added;
	return rate_with(&storage->spec, keys) > storage->spec.fp_rate ? -ENOSPC : 0;
}

/*
 * A tick of @other becomes the one of ours in which it ends, so that no key goes early. Ticks
 * normally end together, but two clocks are never read at quite the same time. Without some
 * tolerance, tables that merge each other would renew their keys for ever.
 */
static u32 ticks_to_ours(const struct bloom_storage *storage, const struct bloom_storage *other)
{
	struct bloom_clock theirs = slots_read_clock(other), ours = slots_read_clock(storage);
	const struct table *table = storage->state;
	s64 tick = table->slots.tick_ns;
	s64 ends_later_by = ours.age_ns - theirs.age_ns - (tick >> TICK_TOLERANCE_SHIFT);

	return ours.number - theirs.number + (ends_later_by > 0) - (ends_later_by <= -tick);
}

static int slots_merge(struct bloom_storage *storage, const struct bloom_storage *other)
{
	struct import import = { .table = storage->state };
	int err = check_merge(storage, other);

	if (err)
		return err;
	note_use(import.table);
	if (storage->spec.window_ns)
		import.ticks = ticks_to_ours(storage, other);
	return import_table(&import, other);
}

static ssize_t slots_export(struct bloom_storage *storage, u64 first, __le64 *words, size_t count)
{
	struct pass pass = start_pass(storage);
	size_t i;

	for (i = 0; i < count; i++)
		words[i] = cpu_to_le64(read_live(&pass, first + i));
	return count;
}

static ssize_t slots_import(struct bloom_storage *storage, u64 first, const __le64 *words,
			    size_t count)
{
	struct import import = { .table = storage->state, .in_place = true };
	const struct bloom_slots *slots = &import.table->slots;
	u32 now = bloom_tick_now(slots);
	int err = 0;
	size_t i;

	note_use(import.table);
	for (i = 0; i < count && !err; i++) {
		u64 word = le64_to_cpu(words[i]);
		int age = slots->timed ? bloom_ticks_since(bloom_tick_of(word), now) : 0;

		/*
		 * If the clock has gone back, a key that was added during the save has a negative
		 * age. Adding that age to its tick makes it a new key.
		 */
		import.ticks = min(age, 0);
		if (age <= BLOOM_TICKS_PER_WINDOW)
			err = import_word(&import, first + i, word);
	}
	return err ?: (ssize_t)count;
}

const struct bloom_kind_ops bloom_slots_ops = {
	.can_remove = true,
	.plan = slots_plan,
	.start = slots_start,
	.stop = slots_stop,
	.apply = bloom_slots_apply_hash,
	.prefetch_hash = slots_prefetch_hash,
	.apply_chunk = slots_apply_chunk,
	.test_mapped = slots_test_mapped,
	.describe = slots_describe,
	.clear = slots_clear,
	.merge = slots_merge,
	.export = slots_export,
	.import = slots_import,
	.read_clock = slots_read_clock,
	.set_clock = slots_set_clock,
};
