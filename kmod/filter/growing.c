// SPDX-License-Identifier: GPL-2.0
/*
 * The growing kind: core/chain.c and its memory. A caller that may sleep makes the
 * next level when it needs it. For the others a worker keeps one ready.
 */
#include <linux/memcontrol.h>
#include <linux/mutex.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "../core/batch.h"
#include "../core/chain.h"
#include "../core/key_types.h"
#include "contents.h"
#include "inserts.h"
#include "memory.h"
#include "upkeep.h"
#include "vector.h"
#include "words.h"

/* Room for some milliseconds of packets, however small the levels still are. */
#define LEAST_RESERVE	SZ_64K
/* Room for the first packets after an ioctl, until they have woken the worker. */
#define FIRST_RESERVE	SZ_4K

/* After a failure the worker waits, twice as long each time. */
#define FIRST_RETRY_MS	100
#define LAST_RETRY_MS	10000

/**
 * struct growth - a chain and its machinery
 * @chain: the levels; the first one's words are the contents'
 * @inserts: per CPU, for bloom_count_insert()
 * @per_report: for the same, of each level
 * @asked: the worker has been asked for room, or is waiting to try again
 * @retry_ms: how long the worker waited after its last try; 0 if that succeeded
 * @spec: the contents'
 * @memcg: the creator's, which pays for every level
 * @lock: held to append a level or cut the chain back; inside the filter's lock
 * @imported_bits: how many set bits each level has been given, under the filter's lock
 * @upkeep: its work makes room, and its timer ends the wait after a failure
 * @rcu: for freeing
 */
struct growth {
	struct bloom_chain chain;
	unsigned long __percpu *inserts;
	u32 per_report[BLOOM_MAX_LEVELS];
	atomic_t asked;
	u32 retry_ms;
	const struct bloom_spec *spec;
	struct mem_cgroup *memcg;
	struct mutex lock;	/* see above */
	u64 imported_bits[BLOOM_MAX_LEVELS];
	struct bloom_upkeep upkeep;
	struct rcu_head rcu;
};

static u32 levels_used(const struct growth *growth)
{
	return BLOOM_LEVELS_USED(bloom_chain_state(&growth->chain));
}

static u32 levels_ready(const struct growth *growth)
{
	return BLOOM_LEVELS_READY(bloom_chain_state(&growth->chain));
}

static void append(struct growth *growth, const struct bloom_level *level, bool use)
{
	growth->per_report[levels_ready(growth)] = bloom_inserts_per_report(level->capacity);
	bloom_chain_append(&growth->chain, level, use);
}

static int add_level(struct growth *growth, bool use)
{
	struct bloom_level level;
	struct mem_cgroup *callers;

	if (bloom_plan_level(growth->spec, levels_ready(growth), &level))
		return -ENOSPC;
	callers = set_active_memcg(growth->memcg);
	level.words = bloom_words_alloc(bloom_geometry_words(&level.geometry));
	set_active_memcg(callers);
	if (IS_ERR(level.words))
		return PTR_ERR(level.words);
	append(growth, &level, use);
	return 0;
}

static void free_later_levels(struct growth *growth, u32 ready)
{
	while (--ready) {
		const struct bloom_level *level = &growth->chain.levels[ready];

		bloom_words_free(level->words, bloom_geometry_words(&level->geometry));
	}
}

/*
 * Whether it is time to make the next level for packets. With a quarter of this one left,
 * the worker can zero the next before packets have filled that quarter.
 */
static bool is_short_of_room(const struct growth *growth)
{
	u64 capacity = growth->chain.levels[levels_used(growth) - 1].capacity;

	return bloom_chain_room(&growth->chain) < max_t(u64, capacity / 4, LEAST_RESERVE);
}

static void keep_room(struct growth *growth)
{
	if (!atomic_read(&growth->asked) && is_short_of_room(growth) &&
	    !atomic_xchg(&growth->asked, true))
		bloom_upkeep_kick(&growth->upkeep);
}

static void make_reserve(struct work_struct *work)
{
	struct growth *growth = container_of(work, struct growth, upkeep.work);
	int err = 0;

	mutex_lock(&growth->lock);
	while (!err && is_short_of_room(growth))
		err = add_level(growth, false);
	mutex_unlock(&growth->lock);
	growth->retry_ms = err ? clamp_t(u32, 2 * growth->retry_ms, FIRST_RETRY_MS, LAST_RETRY_MS) : 0;
	if (err)
		bloom_upkeep_set_timer(&growth->upkeep,
				       ktime_add_ms(ktime_get(), growth->retry_ms));
	else
		atomic_set(&growth->asked, false);
}

static enum hrtimer_restart end_wait(struct hrtimer *timer)
{
	struct growth *growth = container_of(timer, struct growth, upkeep.timer);

	atomic_set(&growth->asked, false);
	return HRTIMER_NORESTART;
}

static int growing_make_room(struct bloom_contents *contents)
{
	struct growth *growth = contents->state;
	int err;

	if (mutex_lock_killable(&growth->lock))
		return -EINTR;
	err = bloom_chain_room(&growth->chain) ? 0 : add_level(growth, false);
	mutex_unlock(&growth->lock);
	return err;
}

static bool growing_lacks_reserve(const struct bloom_contents *contents)
{
	const struct growth *growth = contents->state;

	return bloom_chain_room(&growth->chain) < FIRST_RESERVE;
}

static void growing_keep_reserve(struct bloom_contents *contents)
{
	struct growth *growth = contents->state;

	if (mutex_lock_killable(&growth->lock))
		return;
	while (growing_lacks_reserve(contents) && !add_level(growth, false))
		;
	mutex_unlock(&growth->lock);
}

static int growing_apply(const struct bloom_contents *contents, enum bloom_op op, u64 hash)
{
	struct growth *growth = contents->state;
	struct bloom_chain_caller caller = {};
	u32 outcome = bloom_chain_apply(&growth->chain, &caller, op, hash), i;

	if (unlikely(outcome & BLOOM_CHAIN_NO_ROOM)) {
		keep_room(growth);
		return -ENOSPC;
	}
	for (i = 0; outcome >= BLOOM_CHAIN_INSERTED(i); i++)
		if (outcome & BLOOM_CHAIN_INSERTED(i) &&
		    bloom_count_insert(growth->inserts, growth->per_report[i],
				       &growth->chain.keys[i]))
			keep_room(growth);
	return outcome & BLOOM_CHAIN_PRESENT;
}

static int growing_apply_slice(const struct bloom_contents *contents, struct bloom_slice *slice)
{
	struct growth *growth = contents->state;
	int err;

	slice->vector = bloom_vector_pays(&contents->plan.geometry, slice) ? bloom_vector_begin() :
									     NULL;
	err = bloom_chain_batch(&growth->chain, slice);
	if (slice->vector)
		bloom_vector_end();
	if (bloom_op_adds(slice->op) && !slice->makes_room)
		keep_room(growth);
	return err;
}

static void growing_stop(struct bloom_contents *contents)
{
	struct growth *growth = contents->state;

	bloom_upkeep_stop(&growth->upkeep);
	free_later_levels(growth, levels_ready(growth));
	mem_cgroup_put(growth->memcg);
	free_percpu(growth->inserts);
	kfree_rcu(growth, rcu);
}

static int growing_start(struct bloom_contents *contents)
{
	struct bloom_level first = { .words = contents->words };
	struct growth *growth = kzalloc(sizeof(*growth), GFP_KERNEL_ACCOUNT);
	int err = 0;

	if (!growth)
		return -ENOMEM;
	growth->inserts = alloc_percpu_gfp(unsigned long, GFP_KERNEL_ACCOUNT);
	if (!growth->inserts) {
		kfree(growth);
		return -ENOMEM;
	}
	growth->spec = &contents->spec;
	growth->memcg = get_mem_cgroup_from_mm(NULL);
	mutex_init(&growth->lock);
	bloom_upkeep_prepare(&growth->upkeep, BLOOM_GROWTH, end_wait, make_reserve);
	/* The plan has shown that this cannot fail. */
	bloom_plan_level(&contents->spec, 0, &first);
	append(growth, &first, true);
	contents->state = growth;

	while (!err && levels_ready(growth) < contents->plan.levels)
		err = add_level(growth, true);
	if (err)
		growing_stop(contents);
	return err;
}

/*
 * The first level is wiped while the others still take keys. Until those are freed, a
 * grace period later, no level can be added, so packets have only the first one's room.
 */
static int growing_clear(struct bloom_contents *contents)
{
	struct growth *growth = contents->state;
	s64 keys;
	u32 ready;
	int err;

	if (mutex_lock_killable(&growth->lock))
		return -EINTR;
	/* Fully ordered: a key that outlasts the wipe is counted after this. */
	keys = atomic64_xchg(&growth->chain.keys[0], 0);
	err = bloom_words_clear(contents->words, contents->plan.words);
	if (err) {
		atomic64_add(keys, &growth->chain.keys[0]);
	} else {
		memset(growth->imported_bits, 0, sizeof(growth->imported_bits));
		ready = bloom_chain_cut_back(&growth->chain);
		if (ready > 1)
			synchronize_rcu();
		free_later_levels(growth, ready);
	}
	mutex_unlock(&growth->lock);
	return err;
}

static int growing_describe(struct bloom_contents *contents, struct bloom_info *info)
{
	const struct growth *growth = contents->state;
	int state = bloom_chain_state(&growth->chain), err = 0;
	u32 tries = bloom_key_tries(&info->spec.key), i;

	info->spec.bits = 0;
	info->bytes = 0;
	info->predicted_fp_rate = 0;
	info->capacity_now = 0;
	for (i = 0; i < BLOOM_LEVELS_READY(state) && !err; i++) {
		const struct bloom_level *level = &growth->chain.levels[i];

		info->bytes += level->geometry.bits / BITS_PER_BYTE;
		if (i >= BLOOM_LEVELS_USED(state))
			continue;
		info->spec.bits += level->geometry.bits;
		info->capacity_now += level->capacity;
		info->predicted_fp_rate += bloom_level_rate(level) * tries;
		err = bloom_describe_array(&level->geometry, level->words, info);
	}
	return err;
}

/*
 * The levels in use count as one array. Returns the level that has word @at of it, and
 * changes @at to that word's offset within the level.
 */
static u32 find_level(const struct growth *growth, u64 *at)
{
	u32 last = levels_used(growth) - 1, i;

	for (i = 0; i < last && *at >= bloom_geometry_words(&growth->chain.levels[i].geometry); i++)
		*at -= bloom_geometry_words(&growth->chain.levels[i].geometry);
	return i;
}

static u64 growing_words_in_use(const struct bloom_contents *contents)
{
	const struct growth *growth = contents->state;
	u32 used = levels_used(growth);
	u64 words = 0;

	while (used--)
		words += bloom_geometry_words(&growth->chain.levels[used].geometry);
	return words;
}

static ssize_t growing_export(struct bloom_contents *contents, u64 first, __le64 *words,
			      size_t count)
{
	const struct growth *growth = contents->state;
	const struct bloom_level *level = &growth->chain.levels[find_level(growth, &first)];

	count = min_t(u64, count, bloom_geometry_words(&level->geometry) - first);
	bloom_words_export(level->words + first, words, count);
	return count;
}

/* A snapshot has no counts, so the keys that came with the bits are estimated from them. */
static ssize_t growing_import(struct bloom_contents *contents, u64 first, const __le64 *words,
			      size_t count)
{
	struct growth *growth = contents->state;
	u32 index = find_level(growth, &first);
	const struct bloom_level *level = &growth->chain.levels[index];
	u64 before = growth->imported_bits[index], after = before;
	size_t i;

	count = min_t(u64, count, bloom_geometry_words(&level->geometry) - first);
	for (i = 0; i < count; i++) {
		bloom_word_or(&level->words[first + i], le64_to_cpu(words[i]));
		after += hweight64(le64_to_cpu(words[i]));
	}
	after = min(after, level->geometry.bits);
	growth->imported_bits[index] = after;
	atomic64_add(bloom_model_keys(&level->geometry, after) -
		     bloom_model_keys(&level->geometry, before), &growth->chain.keys[index]);
	return count;
}

/**
 * struct level_merge - what a merge will do to one level
 * @counted: its count of keys before its bits were examined
 * @keys: those in the bits of both filters together
 * @gain: how many of them are new to this filter
 * @is_larger: the union has more bits than either filter, so its error rate is higher
 */
struct level_merge {
	s64 counted;
	u64 keys;
	u64 gain;
	bool is_larger;
};

/* A level that this filter lacks counts as empty. */
static int estimate_merge(const struct growth *growth, u32 index, const struct bloom_level *theirs,
			  struct level_merge *merge)
{
	const atomic64_t *ours = index < levels_ready(growth) ? growth->chain.levels[index].words : NULL;
	u64 our_bits = 0, their_bits = 0, union_bits = 0;
	size_t i;

	merge->counted = ours ? atomic64_read(&growth->chain.keys[index]) : 0;
	for (i = 0; i < bloom_geometry_words(&theirs->geometry); i++) {
		u64 our_word = ours ? atomic64_read(&ours[i]) : 0;
		u64 their_word = atomic64_read(&theirs->words[i]);

		if (bloom_killed_at(i))
			return -EINTR;
		our_bits += hweight64(our_word);
		their_bits += hweight64(their_word);
		union_bits += hweight64(our_word | their_word);
	}
	merge->keys = bloom_model_keys(&theirs->geometry, union_bits);
	merge->gain = merge->keys - bloom_model_keys(&theirs->geometry, our_bits);
	merge->is_larger = union_bits > max(our_bits, their_bits);
	return 0;
}

/* @arrived keys have been added to the level since it was examined. */
static bool merge_fits(const struct bloom_level *level, const struct level_merge *merge, u64 arrived)
{
	if (!merge->gain || (!merge->is_larger && !arrived))
		return true;
	return bloom_model_rate(&level->geometry, merge->keys + arrived) <= level->rate;
}

/* Count the keys before they come, so that other callers leave room for them. */
static int count_merged_keys(struct bloom_chain *chain, const struct level_merge *merges, u32 levels)
{
	bool fits = true;
	u32 i;

	for (i = 0; i < levels; i++) {
		s64 before = atomic64_fetch_add(merges[i].gain, &chain->keys[i]);

		fits &= merge_fits(&chain->levels[i], &merges[i], before - merges[i].counted);
	}
	for (i = 0; i < levels && !fits; i++)
		atomic64_sub(merges[i].gain, &chain->keys[i]);
	return fits ? 0 : -ENOSPC;
}

/* Get ready to take the keys in the first @levels of @other, or fail with no key changed. */
static int prepare_merge(struct growth *growth, const struct bloom_chain *other, u32 levels)
{
	struct level_merge merges[BLOOM_MAX_LEVELS];
	int err = 0;
	u32 i;

	for (i = 0; i < levels && !err; i++) {
		err = estimate_merge(growth, i, &other->levels[i], &merges[i]);
		if (!err && !merge_fits(&other->levels[i], &merges[i], 0))
			err = -ENOSPC;
	}
	while (!err && levels_ready(growth) < levels)
		err = add_level(growth, false);
	return err ?: count_merged_keys(&growth->chain, merges, levels);
}

/* Keys cannot move between levels, so each level must have room for the keys of both. */
static int growing_merge(struct bloom_contents *contents, const struct bloom_contents *other)
{
	const struct growth *theirs = other->state;
	struct growth *growth = contents->state;
	u32 levels = levels_used(theirs), i;
	int err;

	if (mutex_lock_killable(&growth->lock))
		return -EINTR;
	err = prepare_merge(growth, &theirs->chain, levels);
	mutex_unlock(&growth->lock);
	if (err)
		return err;
	bloom_chain_use(&growth->chain, levels);
	for (i = 0; i < levels && !err; i++)
		err = bloom_words_merge(growth->chain.levels[i].words, theirs->chain.levels[i].words,
					bloom_geometry_words(&theirs->chain.levels[i].geometry));
	return err;
}

const struct bloom_kind_ops bloom_growing_ops = {
	.has_sole_owner = true,
	.start = growing_start,
	.stop = growing_stop,
	.apply = growing_apply,
	.apply_slice = growing_apply_slice,
	.make_room = growing_make_room,
	.lacks_reserve = growing_lacks_reserve,
	.keep_reserve = growing_keep_reserve,
	.merge = growing_merge,
	.clear = growing_clear,
	.describe = growing_describe,
	.words_in_use = growing_words_in_use,
	.export = growing_export,
	.import = growing_import,
};
