// SPDX-License-Identifier: GPL-2.0
/*
 * A window of bits in a file. The core's rotation waits for earlier callers, and a process cannot
 * wait for others. So writers take a lock and rotate for themselves, and readers work out from the
 * time which generations count. Each step is one store, so a writer may be killed between any two.
 */
#include "core/bits/fill.h"
#include "core/window/generations.h"
#include "file_window.h"

static struct kbloom_file_window *window_of(const struct bloom_storage *storage)
{
	return container_of(storage->kind, struct kbloom_file_window, kind);
}

static u64 read_word(const struct bloom_storage *storage)
{
	/* Pairs with write_word(): a generation is seen wiped. */
	return atomic64_read_acquire(window_of(storage)->word);
}

static void write_word(const struct bloom_storage *storage, u64 word)
{
	/* Fully ordered; pairs with both reads in test(). */
	atomic64_xchg(window_of(storage)->word, word);
}

static u32 generation_words(const struct bloom_storage *storage)
{
	return bloom_geometry_words(&storage->plan.geometry);
}

static atomic64_t *words_of(const struct bloom_storage *storage, u32 generation)
{
	return storage->words + (size_t)generation * generation_words(storage);
}

/* Returns a bit for each generation whose keys have not expired. */
static u32 live_generations(const struct bloom_storage *storage, u64 word)
{
	u64 now = bloom_env_now(storage->env);
	u32 current = KBLOOM_GENERATION(word);

	if (now < KBLOOM_DUE(word))
		return BIT(current) | BIT(bloom_generation_before(current));
	return now - KBLOOM_DUE(word) < storage->spec.window_ns ? BIT(current) : 0;
}

static bool holds(const struct bloom_storage *storage, u32 generation, u64 hash)
{
	return bloom_array_test_fast(&storage->plan.geometry, words_of(storage, generation), hash);
}

/* A wipe does not wait for readers, so test again if one may have begun during the test. */
static bool test(const struct bloom_storage *storage, u64 hash)
{
	u64 word;
	u32 live;

	do {
		word = read_word(storage);
		for (live = live_generations(storage, word); live; live &= live - 1)
			if (holds(storage, __ffs(live), hash))
				return true;
		/* Pairs with write_word(): if we saw a wipe, we see the word before it. */
		smp_rmb();
	} while (read_word(storage) != word);
	return false;
}

/* Words that are zero are left alone, so that their pages need not be written out. */
static void wipe(const struct bloom_storage *storage, u32 generation)
{
	atomic64_t *words = words_of(storage, generation);
	u32 i;

	for (i = 0; i < generation_words(storage); i++)
		if (atomic64_read(&words[i]))
			atomic64_set(&words[i], 0);
	atomic64_set(&window_of(storage)->keys[generation], 0);
}

/* Returns the new word, in which the next generation is the current one until @due. */
static u64 rotate(const struct bloom_storage *storage, u64 word, u64 due)
{
	u32 next = bloom_generation_after(KBLOOM_GENERATION(word));

	wipe(storage, next);
	word = KBLOOM_GENERATION_WORD(next, due);
	write_word(storage, word);
	atomic64_add(1, &window_of(storage)->rotations);
	return word;
}

/* Make the rotations that are due, and return the current generation. */
static u32 catch_up(const struct bloom_storage *storage)
{
	u64 now = bloom_env_now(storage->env), length = storage->spec.window_ns;
	u64 word = read_word(storage);

	if (now >= KBLOOM_DUE(word))
		word = rotate(storage, word, KBLOOM_DUE(word) + length);
	/* If every key has expired, the window starts now. */
	if (now >= KBLOOM_DUE(word))
		word = rotate(storage, word, now + length);
	return KBLOOM_GENERATION(word);
}

static bool add(const struct bloom_storage *storage, enum bloom_op op, u64 hash)
{
	struct kbloom_file_window *window = window_of(storage);
	const struct bloom_spec *spec = &storage->spec;
	u32 current = catch_up(storage);
	bool present;

	if (holds(storage, current, hash))
		return true;
	present = holds(storage, bloom_generation_before(current), hash);
	if (present && op != BLOOM_OP_ADD && !(spec->flags & BLOOM_SPEC_F_REFRESH))
		return true;
	if (atomic64_read(&window->keys[current]) > spec->capacity + bloom_count_slack(spec->capacity)) {
		current = KBLOOM_GENERATION(rotate(storage, read_word(storage),
						   bloom_env_now(storage->env) + spec->window_ns));
		atomic64_add(1, &window->early_rotations);
	}
	atomic64_add(1, &window->keys[current]);
	bloom_array_add_alone(&storage->plan.geometry, words_of(storage, current), hash);
	return present;
}

static int file_window_apply(const struct bloom_storage *storage, enum bloom_op op, u64 hash)
{
	return bloom_op_adds(op) ? add(storage, op, hash) : test(storage, hash);
}

static __always_inline void prefetch_one(const void *context, u64 hash)
{
	const struct bloom_storage *storage = context;
	u32 current = KBLOOM_GENERATION(read_word(storage));

	bloom_array_prefetch(&storage->plan.geometry, words_of(storage, current), hash);
	bloom_array_prefetch(&storage->plan.geometry,
			     words_of(storage, bloom_generation_before(current)), hash);
}

static __always_inline int apply_one(const void *context, enum bloom_op op, u64 hash)
{
	return file_window_apply(context, op, hash);
}

static int file_window_apply_chunk(const struct bloom_storage *storage, struct bloom_chunk *chunk)
{
	return bloom_pipeline_keys(chunk, storage, prefetch_one, apply_one);
}

static int file_window_describe(struct bloom_storage *storage, struct bloom_info *info)
{
	u32 live = live_generations(storage, read_word(storage));
	int err = 0;

	info->rotations = atomic64_read(&window_of(storage)->rotations);
	info->early_rotations = atomic64_read(&window_of(storage)->early_rotations);
	info->full_early = info->early_rotations;
	for (; live && !err; live &= live - 1)
		err = bloom_describe_array(&storage->plan.geometry, words_of(storage, __ffs(live)), info);
	return err;
}

/* The clock as it would stand if a writer had caught up. */
static struct bloom_clock file_window_read_clock(const struct bloom_storage *storage)
{
	u64 word = read_word(storage), now = bloom_env_now(storage->env);
	u64 due = KBLOOM_DUE(word), length = storage->spec.window_ns;

	if (now < due)
		return (struct bloom_clock){ KBLOOM_GENERATION(word), length - min(due - now, length) };
	return (struct bloom_clock){
		bloom_generation_after(KBLOOM_GENERATION(word)), min(now - due, length)
	};
}

/* A generation that has expired may not have been wiped, so it is exported as empty. */
static ssize_t file_window_export(struct bloom_storage *storage, u64 first, __le64 *words,
				  size_t count)
{
	u32 live = live_generations(storage, read_word(storage)), length = generation_words(storage);

	if (first >= storage->plan.words) {
		first -= storage->plan.words;
		*words = cpu_to_le64(live & BIT(first) ? atomic64_read(&window_of(storage)->keys[first]) : 0);
		return 1;
	}
	count = min_t(u64, count, length - first % length);
	if (live & BIT(first / length))
		bloom_words_export(storage->words + first, words, count);
	else
		memset(words, 0, count * sizeof(*words));
	return count;
}

void kbloom_start_file_window(struct kbloom_file_window *window, struct bloom_storage *storage,
			      struct kbloom_header_pages *pages)
{
	window->kind = (struct bloom_kind_ops){
		.stop = storage->kind->stop,
		.apply = file_window_apply,
		.apply_chunk = file_window_apply_chunk,
		.describe = file_window_describe,
		.export = file_window_export,
		.read_clock = file_window_read_clock,
	};
	window->word = (atomic64_t *)&pages->state[KBLOOM_STATE_GENERATION];
	window->keys = (atomic64_t *)pages->counts;
	storage->kind = &window->kind;
}
