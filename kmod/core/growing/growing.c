// SPDX-License-Identifier: GPL-2.0
/*
 * The growing kind, which allocates and frees the levels of levels.c. A caller that may sleep
 * makes the next level when it needs it. For other callers, a worker keeps one ready.
 */
#include "core/bits/batch.h"
#include "core/bits/fill.h"
#include "level_sizing.h"

/* Room for some milliseconds of packets, however small the levels still are. */
#define LEAST_RESERVE	SZ_64K
/* The worker can zero a level before packets have brought one part in this many of its keys. */
#define RESERVE_PARTS	16

/* After a reserve could not be made, the next try waits, twice as long each time. */
#define FIRST_WAIT_NS	(100ULL * NSEC_PER_MSEC)
#define LAST_WAIT_NS	(10ULL * NSEC_PER_SEC)

#define SIZED_BY_RATE \
	"a growing filter is sized by `capacity` and `rate` alone; `bits`, `bits-per-key`, `hashes` and `layout` are for `kind bits`"

/* Where a request to the worker stands. Callers ask only when there is none. */
enum request {
	NOT_ASKED,
	ASKED,
	REFUSED,
};

/**
 * struct growth - the state of a growing filter
 * @levels: the levels. The first one uses the storage's words.
 * @inserts: per CPU, for bloom_count_insert()
 * @per_report: bloom_inserts_per_report() for each level
 * @reserve: for each level, the least room to keep for packets while it is the last in use
 * @totals: of the levels that are ready; under @lock
 * @fourfold: as in @totals when a level was last appended, for readers that have no lock
 * @asked: an &enum request
 * @next_try: no reserve is made before this time. Written under @lock.
 * @wait_ns: the wait after the last try to make a reserve, or 0 if that worked; under @lock
 * @storage: the storage that owns this state
 * @lock: held to append a level or cut them back; inside the filter's lock
 * @imported_bits: how many set bits each level has been given, under the filter's lock
 */
struct growth {
	struct bloom_levels levels;
	unsigned long __percpu *inserts;
	u32 per_report[BLOOM_MAX_LEVELS];
	u64 reserve[BLOOM_MAX_LEVELS];
	struct bloom_level_totals totals;
	u32 fourfold;
	atomic_t asked;
	atomic64_t next_try;
	u64 wait_ns;
	const struct bloom_storage *storage;
	struct mutex lock;	/* see above */
	u64 imported_bits[BLOOM_MAX_LEVELS];
};

/* If @spec has the bits of a filter that has grown, the plan starts with all its levels. */
static int growing_plan(struct bloom_spec *spec, struct bloom_plan *plan)
{
	struct bloom_level_totals totals = {};
	struct bloom_level level;
	u32 fourfold;

	if (spec->window_ns)
		return bloom_refuse(&plan->flaw, -EINVAL,
				    "a growing filter never forgets, so it takes no `window`; use `kind slots` or bits");
	if (spec->millibits_per_key || spec->layout > BLOOM_LAYOUT_BLOCKED ||
	    (spec->hashes && !spec->bits))
		return bloom_refuse(&plan->flaw, -EINVAL, SIZED_BY_RATE);
	if (!spec->capacity)
		return bloom_refuse(&plan->flaw, -EINVAL, BLOOM_NEEDS_CAPACITY);
	if (bloom_complete_rate(spec, &plan->flaw))
		return -ERANGE;
	fourfold = bloom_given_fourfold(spec);
	do {
		if (bloom_plan_given_level(spec, fourfold, &totals, &level))
			return -EFBIG;
		if (!totals.count)
			plan->geometry = level.geometry;
		plan->predicted_rate += bloom_level_rate(&level) * bloom_key_tries(&spec->key);
		bloom_count_level(spec, &totals, &level);
	} while (totals.bits < spec->bits);

	if (spec->bits &&
	    (spec->bits != totals.bits || spec->hashes != bloom_hashes(&plan->geometry)))
		return bloom_refuse(&plan->flaw, -EINVAL, SIZED_BY_RATE);
	plan->words = bloom_geometry_words(&plan->geometry);
	plan->bytes = totals.bits / BITS_PER_BYTE;
	plan->capacity_now = totals.capacity;
	spec->layout = BLOOM_LAYOUT_BLOCKED;
	spec->bits = totals.bits;
	if (totals.fourfold == totals.count)
		spec->fourfold_levels = 0;
	spec->hashes = bloom_hashes(&plan->geometry);
	return 0;
}

static u32 levels_used(const struct growth *growth)
{
	return BLOOM_LEVELS_USED(bloom_levels_state(&growth->levels));
}

static u32 levels_ready(const struct growth *growth)
{
	return BLOOM_LEVELS_READY(bloom_levels_state(&growth->levels));
}

static u64 growing_words_in_use(const struct bloom_storage *storage)
{
	const struct growth *growth = storage->state;
	u32 used = levels_used(growth);
	u64 words = 0;

	while (used--)
		words += bloom_geometry_words(&growth->levels.level[used].geometry);
	return words;
}

/* Make @level ready, with memory of its own unless it has some. */
static int append(struct growth *growth, struct bloom_level level, bool use)
{
	const struct bloom_storage *storage = growth->storage;
	u32 index = growth->totals.count;
	u64 next_capacity;

	bloom_env_mapped_levels(storage->env)->level[index] = bloom_spec_of_level(&level);
	if (!level.words)
		level.words = bloom_env_alloc_words(storage->env,
						    bloom_geometry_words(&level.geometry));
	if (IS_ERR(level.words))
		return PTR_ERR(level.words);
	bloom_count_level(&storage->spec, &growth->totals, &level);
	WRITE_ONCE(growth->fourfold, growth->totals.fourfold);
	next_capacity = bloom_next_capacity(&storage->spec, &growth->totals);
	growth->reserve[index] = max_t(u64, next_capacity / RESERVE_PARTS, LEAST_RESERVE);
	growth->per_report[index] = bloom_inserts_per_report(level.capacity);
	bloom_levels_append(&growth->levels, &level, use);
	return 0;
}

int bloom_growing_append(struct bloom_storage *storage, const struct bloom_level *level)
{
	return append(storage->state, *level, false);
}

static int add_level(struct growth *growth)
{
	struct bloom_level_file *file = bloom_file_of(&growth->levels);
	struct bloom_level level = {};

	if (file)
		return file->grow(file);
	if (bloom_plan_level(&growth->storage->spec, &growth->totals, &level))
		return -ENOSPC;
	return append(growth, level, false);
}

/* Free the levels from number @kept on, which nobody can reach any more. */
static void free_later_levels(struct growth *growth, u32 kept)
{
	struct bloom_level_totals *totals = &growth->totals;

	while (totals->count > kept) {
		const struct bloom_level *level = &growth->levels.level[totals->count - 1];

		bloom_env_free_words(growth->storage->env, level->words,
				     bloom_geometry_words(&level->geometry));
		bloom_uncount_level(totals, level);
	}
}

/* Give up the levels from number @kept on, unless one of them is in use. */
static int drop_reserve(struct growth *growth, u32 kept)
{
	int state = bloom_levels_state(&growth->levels), seen;

	for (;; state = seen) {
		if (BLOOM_LEVELS_USED(state) > kept)
			return -EXDEV;
		seen = atomic_cmpxchg(&growth->levels.state, state,
				      BLOOM_LEVELS_STATE(BLOOM_LEVELS_USED(state), kept));
		if (seen == state)
			break;
	}
	bloom_env_wait_for_readers(false);
	free_later_levels(growth, kept);
	return 0;
}

static bool has_level(const struct growth *growth, u32 index, const struct bloom_level *level)
{
	return index < levels_ready(growth) &&
	       bloom_same_level(&growth->levels.level[index], level);
}

/*
 * Have a level like @level ready as number @index, after levels that are already as they should
 * be. Fails with -EXDEV if another is in use there.
 */
static int adopt_level(struct growth *growth, u32 index, struct bloom_level level)
{
	int err;

	if (has_level(growth, index, &level))
		return 0;
	err = index < levels_ready(growth) ? drop_reserve(growth, index) : 0;
	level.words = NULL;
	return err ?: append(growth, level, false);
}

/* Whether it is time to make the next level for packets, whoever has used the room up. */
static bool is_short_of_room(const struct growth *growth)
{
	return bloom_levels_room(&growth->levels) < growth->reserve[levels_used(growth) - 1];
}

static void ask_for_room(struct growth *growth)
{
	if (atomic_read(&growth->asked) == NOT_ASKED && is_short_of_room(growth) &&
	    atomic_cmpxchg(&growth->asked, NOT_ASKED, ASKED) == NOT_ASKED)
		bloom_env_kick(growth->storage->env);
}

static bool is_waiting(const struct growth *growth)
{
	return bloom_env_now(growth->storage->env) < atomic64_read(&growth->next_try);
}

/* The caller holds the lock. Returns 0, or the time at which to try again. */
static u64 make_reserve(struct growth *growth)
{
	u64 next_try = 0;
	int err = 0;

	if (is_waiting(growth))
		return atomic64_read(&growth->next_try);
	while (!err && is_short_of_room(growth))
		err = add_level(growth);
	if (err) {
		growth->wait_ns = clamp_t(u64, 2 * growth->wait_ns, FIRST_WAIT_NS, LAST_WAIT_NS);
		next_try = bloom_env_now(growth->storage->env) + growth->wait_ns;
	} else {
		growth->wait_ns = 0;
	}
	atomic64_set(&growth->next_try, next_try);
	return next_try;
}

/* After a failure this runs once more, only to let the next packet ask again. */
static u64 growing_maintain(struct bloom_storage *storage)
{
	struct growth *growth = storage->state;
	u64 next_try = 0;

	if (atomic_read(&growth->asked) == ASKED) {
		mutex_lock(&growth->lock);
		next_try = make_reserve(growth);
		mutex_unlock(&growth->lock);
	}
	atomic_set(&growth->asked, next_try ? REFUSED : NOT_ASKED);
	return next_try;
}

static int growing_make_room(struct bloom_storage *storage)
{
	struct growth *growth = storage->state;
	int err;

	if (mutex_lock_killable(&growth->lock))
		return -EINTR;
	err = bloom_levels_room(&growth->levels) ? 0 : add_level(growth);
	mutex_unlock(&growth->lock);
	return err;
}

static bool growing_lacks_reserve(const struct bloom_storage *storage)
{
	return is_short_of_room(storage->state) && !is_waiting(storage->state);
}

static void growing_keep_reserve(struct bloom_storage *storage)
{
	struct growth *growth = storage->state;

	if (mutex_lock_killable(&growth->lock))
		return;
	make_reserve(growth);
	mutex_unlock(&growth->lock);
}

/* @room is what level @index had before the key. While that is ample, there is no need to ask. */
static __always_inline void count_insert(struct growth *growth, u32 index, u64 room)
{
	u32 per_report = growth->per_report[index];

	if (bloom_count_insert(growth->inserts, per_report,
			       bloom_level_keys(&growth->levels, index)) &&
	    room < growth->reserve[index] + per_report)
		ask_for_room(growth);
}

/* Out of line, so that a lookup does not pay for saving its registers. */
static noinline int add_hash(struct growth *growth, enum bloom_op op, u64 hash)
{
	struct bloom_levels_caller caller = {
		.claims = growth->storage->claims, .sole = growth->storage->one_thread,
	};
	u32 outcome = bloom_levels_apply(&growth->levels, &caller, op, hash);

	if (unlikely(outcome & BLOOM_LEVEL_NO_ROOM)) {
		ask_for_room(growth);
		return -ENOSPC;
	}
	if (outcome & BLOOM_LEVEL_INSERTED)
		count_insert(growth, caller.level, caller.room);
	return outcome & BLOOM_LEVEL_PRESENT;
}

/* A plain add to a filter that has one level, with room in it. All else goes to add_hash(). */
static noinline int add_to_first(struct growth *growth, u64 hash)
{
	const struct bloom_level *first = &growth->levels.level[0];
	u64 room = bloom_may_have_grown(&growth->levels) ? 0 : bloom_level_room(&growth->levels, 0);

	if (unlikely(!room))
		return add_hash(growth, BLOOM_OP_ADD, hash);
	if (bloom_array_add(&first->geometry, first->words, hash))
		return 1;
	count_insert(growth, 0, room);
	return 0;
}

int bloom_growing_apply_hash(const struct bloom_storage *storage, enum bloom_op op, u64 hash)
{
	struct growth *growth = storage->state;

	if (!bloom_op_adds(op))
		return bloom_levels_test(&growth->levels, hash);
	if (op == BLOOM_OP_ADD && !storage->one_thread)
		return add_to_first(growth, hash);
	return add_hash(growth, op, hash);
}

static int growing_apply_chunk(const struct bloom_storage *storage, struct bloom_chunk *chunk)
{
	struct growth *growth = storage->state;
	int err;

	bloom_borrow_vectors(&storage->plan.geometry, chunk);
	err = bloom_levels_batch(&growth->levels, storage->claims, chunk);
	bloom_return_vectors(chunk);
	if (bloom_op_adds(chunk->op) && !chunk->makes_room)
		ask_for_room(growth);
	return err;
}

static void growing_stop(struct bloom_storage *storage)
{
	struct growth *growth = storage->state;

	free_later_levels(growth, 1);
	free_percpu(growth->inserts);
	kfree(growth);
}

static int growing_start(struct bloom_storage *storage)
{
	struct growth *growth = kzalloc(sizeof(*growth), GFP_KERNEL_ACCOUNT);
	u32 fourfold = bloom_given_fourfold(&storage->spec);
	int err = 0;

	if (!growth)
		return -ENOMEM;
	growth->inserts = alloc_percpu_gfp(unsigned long, GFP_KERNEL_ACCOUNT);
	if (!growth->inserts) {
		kfree(growth);
		return -ENOMEM;
	}
	growth->storage = storage;
	mutex_init(&growth->lock);
	storage->state = growth;

	while (!err && growth->totals.bits < storage->spec.bits) {
		struct bloom_level level = {};

		/* The plan has shown that this cannot fail. */
		bloom_plan_given_level(&storage->spec, fourfold, &growth->totals, &level);
		level.words = growth->totals.count ? NULL : storage->words;
		err = append(growth, level, true);
	}
	if (err)
		growing_stop(storage);
	return err;
}

/*
 * The first level is wiped while the others still take keys. Until those are freed, a
 * grace period later, no level can be added, so packets have only the first one's room.
 */
static int growing_clear(struct bloom_storage *storage)
{
	struct growth *growth = storage->state;
	s64 keys;
	int err;

	if (mutex_lock_killable(&growth->lock))
		return -EINTR;
	/* Fully ordered: a key that outlasts the wipe is counted after this. */
	keys = atomic64_xchg(&growth->levels.keys[0], 0);
	err = bloom_words_clear(storage->words, storage->plan.words);
	if (err) {
		atomic64_add(keys, &growth->levels.keys[0]);
	} else {
		memset(growth->imported_bits, 0, sizeof(growth->imported_bits));
		if (bloom_levels_cut_back(&growth->levels) > 1)
			bloom_env_wait_for_readers(false);
		free_later_levels(growth, 1);
		atomic64_set(&growth->next_try, 0);
	}
	mutex_unlock(&growth->lock);
	return err;
}

/* Copy level @index, whose words then last until rcu_read_unlock(). False if it is not ready. */
static bool read_level(const struct growth *growth, u32 index, struct bloom_level *level)
{
	if (index >= levels_ready(growth))
		return false;
	*level = growth->levels.level[index];
	return true;
}

/*
 * A clear may free the level at any time, and a smaller one may then take its place. So it is
 * found and measured anew for each stretch.
 */
static s64 weigh_level(const struct growth *growth, u32 index, u32 words)
{
	/* bloom_words_weight() does not sleep in a pass this short. */
	const u32 stretch = BLOOM_WORDS_PER_BREAK / 2;
	struct bloom_level level;
	s64 weight = 0;
	u32 at;

	for (at = 0; at < words; at += stretch) {
		rcu_read_lock();
		if (read_level(growth, index, &level) &&
		    words <= bloom_geometry_words(&level.geometry))
			weight += bloom_words_weight(level.words + at, min(words - at, stretch));
		rcu_read_unlock();
		if (bloom_env_interrupted())
			return -EINTR;
	}
	return weight;
}

static int growing_describe(struct bloom_storage *storage, struct bloom_info *info)
{
	const struct growth *growth = storage->state;
	u32 tries = bloom_key_tries(&info->spec.key), used = levels_used(growth), i;
	u32 fourfold = READ_ONCE(growth->fourfold);

	info->spec.fourfold_levels = fourfold < used ? fourfold : 0;
	info->spec.bits = 0;
	info->bytes = 0;
	info->predicted_fp_rate = 0;
	info->capacity_now = 0;
	for (i = 0;; i++) {
		struct bloom_level level;
		u32 examined;
		s64 weight;
		bool ready;

		rcu_read_lock();
		ready = read_level(growth, i, &level);
		rcu_read_unlock();
		if (!ready)
			return 0;
		info->bytes += level.geometry.bits / BITS_PER_BYTE;
		if (i >= used)
			continue;
		info->spec.bits += level.geometry.bits;
		info->capacity_now += level.capacity;
		info->predicted_fp_rate += bloom_level_rate(&level) * tries;
		examined = bloom_words_to_examine(bloom_geometry_words(&level.geometry), info);
		weight = weigh_level(growth, i, examined);
		if (weight < 0)
			return weight;
		bloom_add_fill(&level.geometry, weight, examined, info);
	}
}

/*
 * The levels in use count as one array. Returns the level that has word @at of it, and
 * changes @at to that word's offset within the level.
 */
static u32 find_level(const struct growth *growth, u64 *at)
{
	u32 last = levels_used(growth) - 1, i;

	for (i = 0; i < last && *at >= bloom_geometry_words(&growth->levels.level[i].geometry); i++)
		*at -= bloom_geometry_words(&growth->levels.level[i].geometry);
	return i;
}

static ssize_t growing_export(struct bloom_storage *storage, u64 first, __le64 *words,
			      size_t count)
{
	const struct growth *growth = storage->state;
	const struct bloom_level *level = &growth->levels.level[find_level(growth, &first)];

	count = min_t(u64, count, bloom_geometry_words(&level->geometry) - first);
	bloom_words_export(level->words + first, words, count);
	return count;
}

/* A snapshot has no counts, so the keys that came with the bits are estimated from them. */
static ssize_t growing_import(struct bloom_storage *storage, u64 first, const __le64 *words,
			      size_t count)
{
	struct growth *growth = storage->state;
	u32 index = find_level(growth, &first);
	const struct bloom_level *level = &growth->levels.level[index];
	u64 before = growth->imported_bits[index], after;

	count = min_t(u64, count, bloom_geometry_words(&level->geometry) - first);
	after = min(before + bloom_words_import(level->words + first, words, count),
		    level->geometry.bits);
	growth->imported_bits[index] = after;
	atomic64_add(bloom_estimate_keys(&level->geometry, after) -
		     bloom_estimate_keys(&level->geometry, before), &growth->levels.keys[index]);
	return count;
}

static void growing_export_levels(const struct bloom_storage *storage,
				  struct bloom_level_table *table)
{
	const struct growth *growth = storage->state;
	u32 used = levels_used(growth), i;

	memset(table, 0, sizeof(*table));
	for (i = 0; i < used; i++)
		table->level[i] = bloom_spec_of_level(&growth->levels.level[i]);
}

static int growing_import_levels(struct bloom_storage *storage,
				 const struct bloom_level_table *table)
{
	int count = bloom_check_levels(&storage->spec, table), err = 0, i;
	struct growth *growth = storage->state;

	if (count < 0)
		return count;
	if (mutex_lock_killable(&growth->lock))
		return -EINTR;
	for (i = 0; i < count && !err; i++)
		err = adopt_level(growth, i, bloom_level_of_spec(&table->level[i]));
	mutex_unlock(&growth->lock);
	if (!err)
		bloom_levels_use(&growth->levels, count);
	return err;
}

/**
 * struct level_merge - what a merge will do to one level
 * @counted: the level's count of keys before its bits were examined
 * @keys: how many keys the union of both filters' bits holds
 * @gain: how many of @keys are new to this filter
 * @is_larger: the union has more bits than either filter, so its error rate is higher
 */
struct level_merge {
	s64 counted;
	u64 keys;
	u64 gain;
	bool is_larger;
};

/* A level that this filter lacks, so that @is_shared is false, counts as empty. */
static int estimate_merge(const struct growth *growth, u32 index, bool is_shared,
			  const struct bloom_level *theirs, struct level_merge *merge)
{
	const atomic64_t *ours = is_shared ? growth->levels.level[index].words : NULL;
	u64 our_bits = 0, their_bits = 0, union_bits = 0;
	size_t i;

	merge->counted = ours ? atomic64_read(bloom_level_keys(&growth->levels, index)) : 0;
	for (i = 0; i < bloom_geometry_words(&theirs->geometry); i++) {
		u64 our_word = ours ? atomic64_read(&ours[i]) : 0;
		u64 their_word = atomic64_read(&theirs->words[i]);

		if (bloom_interrupted_at(i))
			return -EINTR;
		our_bits += hweight64(our_word);
		their_bits += hweight64(their_word);
		union_bits += hweight64(our_word | their_word);
	}
	merge->keys = bloom_estimate_keys(&theirs->geometry, union_bits);
	merge->gain = merge->keys - bloom_estimate_keys(&theirs->geometry, our_bits);
	merge->is_larger = union_bits > max(our_bits, their_bits);
	return 0;
}

/* @arrived keys have come to the level since it was examined, or are on their way. */
static bool merge_fits(const struct bloom_level *level, const struct level_merge *merge,
		       u64 arrived)
{
	if (!merge->gain || (!merge->is_larger && !arrived))
		return true;
	return bloom_error_rate(&level->geometry, merge->keys + arrived) <= level->rate;
}

/* Count the keys before they come, so that other callers leave room for them. */
static int count_merged_keys(struct bloom_levels *levels, const struct level_merge *merges,
			     u32 used)
{
	bool fits = true;
	u32 i;

	for (i = 0; i < used; i++) {
		s64 arriving;

		/* Fully ordered: a chunk that precharges later will see these keys. */
		atomic64_add_return(merges[i].gain, bloom_level_keys(levels, i));
		/* Pairs with commit_precharge(), as in bloom_level_room(). */
		arriving = atomic64_read_acquire(bloom_precharged(levels));
		arriving += atomic64_read(bloom_level_keys(levels, i));
		arriving -= merges[i].gain + merges[i].counted;
		fits &= merge_fits(&levels->level[i], &merges[i], arriving);
	}
	for (i = 0; i < used && !fits; i++)
		atomic64_add(-merges[i].gain, bloom_level_keys(levels, i));
	return fits ? 0 : -ENOSPC;
}

/* Get ready to take the keys in the first @used levels of @other, or fail with no key changed. */
static int prepare_merge(struct growth *growth, const struct bloom_levels *other, u32 used)
{
	struct level_merge *merges = kzalloc(used * sizeof(*merges), GFP_KERNEL_ACCOUNT);
	int err = merges ? 0 : -ENOMEM;
	bool is_shared = true;
	u32 i;

	for (i = 0; i < used && !err; i++) {
		is_shared = is_shared && has_level(growth, i, &other->level[i]);
		err = estimate_merge(growth, i, is_shared, &other->level[i], &merges[i]);
		if (!err && !merge_fits(&other->level[i], &merges[i], 0))
			err = -ENOSPC;
	}
	for (i = 0; i < used && !err; i++)
		err = adopt_level(growth, i, other->level[i]);
	err = err ?: count_merged_keys(&growth->levels, merges, used);
	kfree(merges);
	/* A level of another size has no room for the other filter's keys. */
	return err == -EXDEV ? -ENOSPC : err;
}

/* Keys cannot move between levels, so each level must have room for the keys of both. */
static int growing_merge(struct bloom_storage *storage, const struct bloom_storage *other)
{
	const struct growth *theirs = other->state;
	struct growth *growth = storage->state;
	u32 used = levels_used(theirs), i;
	int err;

	if (mutex_lock_killable(&growth->lock))
		return -EINTR;
	err = prepare_merge(growth, &theirs->levels, used);
	mutex_unlock(&growth->lock);
	if (err)
		return err;
	bloom_levels_use(&growth->levels, used);
	for (i = 0; i < used && !err; i++)
		err = bloom_words_merge(growth->levels.level[i].words,
					theirs->levels.level[i].words,
					bloom_geometry_words(&theirs->levels.level[i].geometry));
	return err;
}

const struct bloom_kind_ops bloom_growing_ops = {
	.has_sole_owner = true,
	.has_claims = true,
	.sized_by_rate = true,
	.plan = growing_plan,
	.start = growing_start,
	.stop = growing_stop,
	.apply = bloom_growing_apply_hash,
	.apply_chunk = growing_apply_chunk,
	.maintain = growing_maintain,
	.make_room = growing_make_room,
	.lacks_reserve = growing_lacks_reserve,
	.keep_reserve = growing_keep_reserve,
	.merge = growing_merge,
	.clear = growing_clear,
	.describe = growing_describe,
	.words_in_use = growing_words_in_use,
	.export = growing_export,
	.import = growing_import,
	.export_levels = growing_export_levels,
	.import_levels = growing_import_levels,
};
