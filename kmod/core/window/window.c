// SPDX-License-Identifier: GPL-2.0
/*
 * Bits with a window. The worker rotates the generations of generations.c when a window has
 * passed, and any caller does so when the current one is full. The worker then waits for earlier
 * callers, and wipes the spare generation. An empty window needs no worker.
 */
#include "core/bits/fill.h"
#include "generations.h"

/* Cache misses take most of a packet's time, so spend this much more memory to save one. */
#define SPARE_PERCENT	35

/* Wiping one of a key's lines costs about as much as wiping this many words in a row. */
#define WORDS_PER_VISIT	32

/*
 * The mapped state is one word. It goes up by one just after each rotation, before the retired
 * generation is wiped, and by one more after the wipe, before the next rotation can come. So it
 * is odd while a wipe is due or under way.
 */
#define MAPPED_ROTATIONS(word)	(((word) + 1) >> 1)
#define MAPPED_IS_WIPING(word)	((word) & 1)

struct window_cpu {
	unsigned long inserts;
	u64 overloads;
};

/**
 * struct generation - what is known of one generation besides its bits
 * @used: it has a key
 * @found_full: it has been counted in full_early or full_late
 * @opened: when it began to take keys
 * @due: when it will have had its window, which starts once the rotation has settled
 * @written: how many keys it has had, if there is a @log
 * @log: the hashes of the first keys, or NULL. Only a filter with one thread keeps them.
 */
struct generation {
	bool used;
	atomic_t found_full;
	atomic64_t opened;
	atomic64_t due;
	u64 written;
	atomic64_t *log;
};

/**
 * struct window - the state of a window of bits
 * @set: the generations
 * @generations: the state of each generation besides its bits
 * @inserts_per_report: for bloom_count_insert()
 * @log_words: the length of each log
 * @cpu: per-CPU counters
 * @storage: the storage that owns this state
 * @delay: how late the current generation's window began; the worker's own
 * @lag: the greatest sum of the two delays in a generation's life
 * @rotations: how many rotations there have been
 * @early_rotations: how many of those a caller made because a generation was full
 * @full_early: generations that filled up within their window
 * @full_late: generations that filled up after their window, when they were due to retire
 * @import_expiry: when the keys in each array of a saved window are to go, or 0 if they
 *	have gone. Under the filter's lock.
 */
struct window {
	struct bloom_generations set;
	struct generation generations[BLOOM_GENERATIONS] ____cacheline_aligned;
	u32 inserts_per_report;
	u32 log_words;
	struct window_cpu __percpu *cpu;
	const struct bloom_storage *storage;
	u64 delay;
	atomic64_t lag;
	atomic64_t rotations;
	atomic64_t early_rotations;
	atomic64_t full_early;
	atomic64_t full_late;
	u64 import_expiry[BLOOM_GENERATIONS];
};

static int window_plan(struct bloom_spec *spec, struct bloom_plan *plan)
{
	struct bloom_usage usage = {
		bloom_most_keys, 2 * bloom_key_tries(&spec->key), SPARE_PERCENT
	};
	int err;

	if (spec->window_ns < BLOOM_MIN_WINDOW_NS || spec->window_ns > BLOOM_MAX_WINDOW_NS)
		return bloom_refuse(&plan->flaw, -ERANGE, bloom_key_tries(&spec->key) > 1 ?
				    "`window` is out of range; with `key net`, give 10ms to 24h" :
				    "`window` is out of range; bits take 10ms to 24h, and `kind slots` 50us to 30d");
	err = bloom_size(spec, &usage, &plan->geometry, &plan->flaw);
	if (err)
		return err;
	plan->words = (u64)bloom_geometry_words(&plan->geometry) * BLOOM_GENERATIONS;
	plan->count_words = BLOOM_GENERATIONS;
	plan->predicted_rate = bloom_rate_at_capacity(&plan->geometry, &usage, spec->capacity);
	return 0;
}

static u64 now_of(const struct window *window)
{
	return bloom_env_now(window->storage->env);
}

static u64 length_of(const struct window *window)
{
	return window->storage->spec.window_ns;
}

static bool refreshes_keys(const struct window *window)
{
	return window->storage->spec.flags & BLOOM_SPEC_F_REFRESH;
}

static u32 current_generation(const struct window *window)
{
	return BLOOM_GENERATION(atomic_read(&window->set.state));
}

static bool is_used(const struct window *window, u32 generation)
{
	return READ_ONCE(window->generations[generation].used);
}

static bool is_empty(const struct window *window, u32 generation)
{
	return !is_used(window, generation) &&
	       !is_used(window, bloom_generation_before(generation));
}

static u64 due_at(const struct window *window, u32 generation)
{
	return atomic64_read(&window->generations[generation].due);
}

static void open_generation(struct window *window, u32 generation)
{
	u64 now = now_of(window);

	atomic64_set(&window->generations[generation].opened, now);
	atomic64_set(&window->generations[generation].due, now + length_of(window));
}

static u64 opened_at(const struct window *window, u32 generation)
{
	return atomic64_read(&window->generations[generation].opened);
}

static void raise_mapped_state(struct window *window)
{
	/* Fully ordered; pairs with both reads in window_test_mapped(). */
	atomic64_add_return(1, window->storage->mapped_state);
}

/* The caller or worker that has just made a rotation calls this. */
static void note_rotation(struct window *window)
{
	open_generation(window, current_generation(window));
	atomic64_add(1, &window->rotations);
	raise_mapped_state(window);
}

/* Tell a capacity that is too small from a rotation that is late. */
static void note_full(struct window *window, u32 generation)
{
	atomic_t *found = &window->generations[generation].found_full;
	bool late;

	if (atomic_read(found) || atomic_xchg(found, true))
		return;
	late = now_of(window) > opened_at(window, generation) + length_of(window);
	atomic64_add(1, late ? &window->full_late : &window->full_early);
}

/* The worker may be asleep, for lack of keys. */
static void mark_used(struct window *window, u32 generation)
{
	/* Pairs with the barrier in window_maintain(), which then sees the due time. */
	smp_wmb();
	WRITE_ONCE(window->generations[generation].used, true);
	bloom_env_kick(window->storage->env);
}

/* If the filter had no key at all, its window starts now. */
static noinline void note_first_key(struct window *window, u32 generation)
{
	if (!is_used(window, bloom_generation_before(generation)))
		open_generation(window, generation);
	mark_used(window, generation);
}

static void count_insert(struct window *window, u32 index, u64 hash)
{
	struct generation *generation = &window->generations[index];

	if (unlikely(!READ_ONCE(generation->used)))
		note_first_key(window, index);
	if (generation->log && generation->written++ < window->log_words)
		atomic64_set(&generation->log[generation->written - 1], hash);
	bloom_count_insert(&window->cpu->inserts, window->inserts_per_report,
			   &window->set.keys[index]);
}

static int window_apply(const struct bloom_storage *storage, enum bloom_op op, u64 hash)
{
	struct window *window = storage->state;
	u32 outcome = bloom_generations_apply(&window->set, storage->claims, op, hash);
	u32 generation;

	if (outcome == BLOOM_GEN_PRESENT || !outcome)
		return outcome;
	for (generation = 0; generation < BLOOM_GENERATIONS; generation++) {
		if (outcome & BLOOM_GEN_INSERTED(generation))
			count_insert(window, generation, hash);
		if (unlikely(outcome & BLOOM_GEN_HELPED(generation)) &&
		    !is_used(window, generation))
			note_first_key(window, generation);
		if (unlikely(outcome & BLOOM_GEN_FULL(generation)))
			note_full(window, generation);
	}
	if (unlikely(outcome & BLOOM_GEN_OVERLOADED))
		this_cpu_inc(window->cpu->overloads);
	if (unlikely(outcome & BLOOM_GEN_ROTATED)) {
		atomic64_add(1, &window->early_rotations);
		note_rotation(window);
		bloom_env_kick(storage->env);
	}
	return outcome & BLOOM_GEN_PRESENT;
}

static bool holds(const struct bloom_generations *set, u32 generation, u64 hash)
{
	return bloom_array_test_fast(&set->geometry, set->words[generation], hash);
}

static bool holds_mapped(const struct bloom_generations *set, u64 word, u64 hash)
{
	u64 rotations = MAPPED_ROTATIONS(word);
	u32 generation = rotations - div_u64(rotations, BLOOM_GENERATIONS) * BLOOM_GENERATIONS;

	/* The spare may have become the current generation, if the word has yet to be raised. */
	return holds(set, generation, hash) ||
	       holds(set, bloom_generation_before(generation), hash) ||
	       (!MAPPED_IS_WIPING(word) && holds(set, bloom_generation_after(generation), hash));
}

/* A wipe does not wait for processes, so test again if one may have begun during the test. */
static bool window_test_mapped(const struct bloom_storage *storage, u64 hash)
{
	const struct window *window = storage->state;

	for (;;) {
		/* Pairs with raise_mapped_state(): a spare is seen wiped. */
		u64 word = atomic64_read_acquire(storage->mapped_state);

		if (holds_mapped(&window->set, word, hash))
			return true;
		/* Pairs with raise_mapped_state(): if we saw a wipe, we see the word before it. */
		smp_rmb();
		if (atomic64_read(storage->mapped_state) == word)
			return false;
	}
}

static __always_inline void prefetch_one(const void *context, u64 hash)
{
	const struct bloom_storage *storage = context;
	const struct window *window = storage->state;

	bloom_generations_prefetch(&window->set, hash);
}

static __always_inline int apply_one(const void *context, enum bloom_op op, u64 hash)
{
	return window_apply(context, op, hash);
}

static int window_apply_chunk(const struct bloom_storage *storage, struct bloom_chunk *chunk)
{
	return bloom_pipeline_keys(chunk, storage, prefetch_one, apply_one);
}

/* A sparse capture can span millions of windows, each with only a few keys to wipe. */
static int wipe_bits(struct window *window, u32 index)
{
	const struct bloom_geometry *geometry = &window->set.geometry;
	struct generation *generation = &window->generations[index];
	atomic64_t *words = window->set.words[index];
	u64 written;

	if (!generation->log)
		return bloom_words_clear(words, bloom_geometry_words(geometry));
	written = generation->written;
	generation->written = 0;
	if (written > window->log_words)
		return bloom_words_clear(words, bloom_geometry_words(geometry));
	while (written--)
		bloom_array_wipe_key(geometry, words, atomic64_read(&generation->log[written]));
	return 0;
}

static int wipe(struct window *window, u32 index)
{
	struct generation *generation = &window->generations[index];
	s64 keys;
	int err;

	atomic_set(&generation->found_full, false);
	/* Unmark before wiping, so that a key added during a clear marks it again. */
	WRITE_ONCE(generation->used, false);
	/* Fully ordered: pairs with the last write of an add or a claim, before the mark. */
	keys = atomic64_xchg(&window->set.keys[index], 0);
	err = wipe_bits(window, index);
	if (err) {
		atomic64_add(keys, &window->set.keys[index]);
		mark_used(window, index);
	}
	return err;
}

static void wait_for_callers(const struct window *window)
{
	/* An ordinary grace period can outlast a short window several times. */
	bloom_env_wait_for_readers(length_of(window) < NSEC_PER_SEC);
}

static u64 excess(u64 time, u64 due)
{
	return time > due ? time - due : 0;
}

static void settle(struct window *window)
{
	u32 generation = current_generation(window);
	u64 settled, due, lag;

	/* A caller that rotated has then also noted the time. */
	wait_for_callers(window);
	bloom_generations_next_phase(&window->set);

	/* Until now, callers from before the rotation could add to the old generation. */
	settled = now_of(window);
	atomic64_set(&window->generations[generation].due, settled + length_of(window));

	due = due_at(window, bloom_generation_before(generation));
	lag = window->delay + excess(opened_at(window, generation), due);
	if (lag > atomic64_read(&window->lag))
		atomic64_set(&window->lag, lag);
	window->delay = excess(settled, due);

	/* Nothing interrupts the worker, so this cannot fail. */
	wipe(window, bloom_generation_after(generation));
	raise_mapped_state(window);
	bloom_generations_next_phase(&window->set);
}

static u64 window_maintain(struct bloom_storage *storage)
{
	struct window *window = storage->state;
	int state = atomic_read(&window->set.state);
	u32 generation = BLOOM_GENERATION(state);
	u64 due;

	if (BLOOM_PHASE(state) == BLOOM_READY) {
		if (is_empty(window, generation)) {
			window->delay = 0;
			return 0;
		}
		/* Pairs with the barrier in mark_used(). */
		smp_rmb();
		due = due_at(window, generation);
		if (now_of(window) < due)
			return due;
		/* If this fails, a caller has just rotated. */
		if (bloom_generations_rotate(&window->set, state))
			note_rotation(window);
		generation = bloom_generation_after(generation);
	}
	settle(window);
	return due_at(window, generation);
}

static void window_stop(struct bloom_storage *storage)
{
	struct window *window = storage->state;

	if (window->generations[0].log)
		bloom_env_free_words(storage->env, window->generations[0].log,
				     BLOOM_GENERATIONS * window->log_words);
	free_percpu(window->cpu);
	kfree(window);
}

static int start_logs(struct window *window)
{
	const struct bloom_geometry *geometry = &window->set.geometry;
	atomic64_t *logs;
	u32 i;

	window->log_words = bloom_geometry_words(geometry) / WORDS_PER_VISIT / geometry->visits + 1;
	logs = bloom_env_alloc_words(window->storage->env,
				     BLOOM_GENERATIONS * window->log_words);
	if (IS_ERR(logs))
		return PTR_ERR(logs);
	for (i = 0; i < BLOOM_GENERATIONS; i++)
		window->generations[i].log = logs + i * window->log_words;
	return 0;
}

static int window_start(struct bloom_storage *storage)
{
	struct window *window = kzalloc(sizeof(*window), GFP_KERNEL_ACCOUNT);
	int err;

	if (!window)
		return -ENOMEM;
	storage->state = window;
	window->storage = storage;
	bloom_generations_init(&window->set, &storage->spec, &storage->plan.geometry,
			       storage->words);
	window->inserts_per_report = bloom_inserts_per_report(storage->spec.capacity);
	window->cpu = alloc_percpu_gfp(struct window_cpu, GFP_KERNEL_ACCOUNT);
	err = window->cpu ? 0 : -ENOMEM;
	if (!err && storage->one_thread)
		err = start_logs(window);
	if (err)
		window_stop(storage);
	return err;
}

static int window_clear(struct bloom_storage *storage)
{
	struct window *window = storage->state;
	int err = 0;
	u32 i;

	/* A refresh could copy a key from a generation that is not wiped yet into one that is. */
	if (refreshes_keys(window)) {
		bloom_generations_set_refresh(&window->set, false);
		wait_for_callers(window);
	}
	for (i = 0; i < BLOOM_GENERATIONS && !err; i++)
		err = wipe(window, i);
	bloom_generations_set_refresh(&window->set, refreshes_keys(window));
	return err;
}

static int window_describe(struct bloom_storage *storage, struct bloom_info *info)
{
	struct window *window = storage->state;
	const struct bloom_generations *set = &window->set;
	u32 generation = current_generation(window);
	int cpu;

	for_each_possible_cpu(cpu)
		info->overloads += READ_ONCE(per_cpu_ptr(window->cpu, cpu)->overloads);
	info->rotations = atomic64_read(&window->rotations);
	info->early_rotations = atomic64_read(&window->early_rotations);
	info->full_early = atomic64_read(&window->full_early);
	info->full_late = atomic64_read(&window->full_late);
	info->lag_ns = atomic64_read(&window->lag);
	return bloom_describe_array(&set->geometry,
				    set->words[bloom_generation_before(generation)], info) ?:
	       bloom_describe_array(&set->geometry, set->words[generation], info);
}

static struct bloom_clock window_read_clock(const struct bloom_storage *storage)
{
	const struct window *window = storage->state;
	/* Pairs with bloom_generations_next_phase(): when it is ready, its due time is final. */
	int state = atomic_read_acquire(&window->set.state);
	u64 length = length_of(window), left = length;

	if (BLOOM_PHASE(state) == BLOOM_READY && !is_empty(window, BLOOM_GENERATION(state))) {
		/* As in window_maintain(). */
		smp_rmb();
		left = min(excess(due_at(window, BLOOM_GENERATION(state)), now_of(window)), length);
	}
	return (struct bloom_clock){ BLOOM_GENERATION(state), length - left };
}

/* Inserts that CPUs have yet to report would go to the current generation. */
static u64 count_to_save(const struct window *window, u32 generation)
{
	u64 keys = atomic64_read(&window->set.keys[generation]);
	int cpu;

	if (generation != current_generation(window))
		return keys;
	for_each_possible_cpu(cpu)
		keys += READ_ONCE(per_cpu_ptr(window->cpu, cpu)->inserts) &
			(window->inserts_per_report - 1);
	return keys;
}

/*
 * All three arrays are exported as they lie, so rotations meanwhile do no harm: whatever they
 * wipe has expired. Their counts of keys come last, and so cover all the bits before them.
 */
static ssize_t window_export(struct bloom_storage *storage, u64 first, __le64 *words,
			     size_t count)
{
	if (first >= storage->plan.words) {
		*words = cpu_to_le64(count_to_save(storage->state, first - storage->plan.words));
		return 1;
	}
	count = min_t(u64, count, storage->plan.words - first);
	bloom_words_export(storage->words + first, words, count);
	return count;
}

/* The next rotation comes when the saved window's would have, so that no age is rounded. */
static int window_set_clock(struct bloom_storage *storage, struct bloom_clock clock, u64 elapsed)
{
	struct window *window = storage->state;
	u32 generation = current_generation(window);
	u64 length = length_of(window), now = now_of(window), age;

	if (clock.number >= BLOOM_GENERATIONS)
		return -EINVAL;
	if (!is_empty(window, generation))
		return -EBUSY;
	age = min(clock.age_ns, length) + min(elapsed, 2 * length);
	memset(window->import_expiry, 0, sizeof(window->import_expiry));
	if (age >= 2 * length)
		return 0;
	window->import_expiry[clock.number] = now + 2 * length - age;
	if (age < length)
		window->import_expiry[bloom_generation_before(clock.number)] = now + length - age;
	atomic64_set(&window->generations[generation].opened, now);
	atomic64_set(&window->generations[generation].due,
		     now + (age < length ? length : 2 * length) - age);
	return 0;
}

/* Returns the generation that expires with the saved array @source, or -1 if that has expired. */
static int import_target(const struct window *window, u32 source)
{
	/* The acquire is as in read_state(): we see the generations that it names wiped. */
	u32 target = BLOOM_GENERATION(atomic_read_acquire(&window->set.state));
	u64 expiry = window->import_expiry[source];

	if (expiry <= now_of(window))
		return -1;
	/*
	 * Just after a rotation we may read the due time that this array had in its last use.
	 * That is in the past, so the keys go into the current generation, and none is lost.
	 */
	return expiry <= due_at(window, target) ? bloom_generation_before(target) : target;
}

static void import_bits(struct window *window, u32 source, u32 first, const __le64 *words,
			size_t count)
{
	int target = import_target(window, source);

	if (target < 0 || !bloom_words_import(window->set.words[target] + first, words, count))
		return;
	/* No log has these keys, so all of the array has to be wiped. */
	if (window->generations[target].log)
		window->generations[target].written = window->log_words + 1;
	/* Pairs with the xchg in wipe(), as the last write of an add does. */
	smp_mb();
	if (!is_used(window, target))
		mark_used(window, target);
}

static void import_count(struct window *window, u32 source, u64 keys)
{
	u64 most = bloom_most_keys(window->storage->spec.capacity);
	int target = import_target(window, source);

	if (target >= 0 && is_used(window, target))
		atomic64_add(min(keys, most), &window->set.keys[target]);
}

static ssize_t window_import(struct bloom_storage *storage, u64 first, const __le64 *words,
			     size_t count)
{
	struct window *window = storage->state;
	u32 length = bloom_geometry_words(&window->set.geometry), at = first;

	/* This keeps the generation from being wiped meanwhile, as it does for any caller. */
	rcu_read_lock();
	if (first >= storage->plan.words) {
		count = 1;
		import_count(window, first - storage->plan.words, le64_to_cpu(*words));
	} else {
		count = min_t(size_t, count, length - at % length);
		import_bits(window, at / length, at % length, words, count);
	}
	rcu_read_unlock();
	return count;
}

const struct bloom_kind_ops bloom_window_ops = {
	.has_claims = true,
	.plan = window_plan,
	.start = window_start,
	.stop = window_stop,
	.apply = window_apply,
	.apply_chunk = window_apply_chunk,
	.test_mapped = window_test_mapped,
	.maintain = window_maintain,
	.describe = window_describe,
	.clear = window_clear,
	.export = window_export,
	.import = window_import,
	.read_clock = window_read_clock,
	.set_clock = window_set_clock,
};
