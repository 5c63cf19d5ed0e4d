// SPDX-License-Identifier: GPL-2.0
/* Every interleaving of the module's own test-and-add in a growing filter, while it fills and grows. */
#include <kselftest_harness.h>

#include "explorer.h"

/* The keys here all pick the first claim. The others stay zero, so to read one is not a step. */
static bool is_idle_claim(const void *word);
#undef atomic64_read_acquire
#define atomic64_read_acquire(word) (is_idle_claim(word) ? 0 : atomic64_read(word))

#include "kmod/core/bits/array.c"
#include "kmod/core/bits/claims.c"
#include "kmod/core/growing/levels.c"
#define prefetch_one prefetch_in_array
#define apply_one apply_in_array
#include "kmod/core/bits/batch.c"
#undef prefetch_one
#undef apply_one
#include "kmod/core/growing/levels_batch.c"

#define MAX_CALLERS	3
#define LEVELS		3
#define CAPACITY	100

struct bloom_vector_space *bloom_env_vector_begin(void)
{
	abort();
}

void bloom_env_vector_end(void)
{
}

/* A chunk here is one hash, which is less than the vector code takes. */
void bloom_avx2_probe(const struct bloom_geometry *geometry, atomic64_t *words,
		      struct bloom_claimant *claimant, struct bloom_chunk *chunk)
{
}

void bloom_avx512_probe(const struct bloom_geometry *geometry, atomic64_t *words,
			struct bloom_claimant *claimant, struct bloom_chunk *chunk)
{
}

u32 bloom_take_hashes(struct bloom_chunk *chunk, u64 hashes[BLOOM_GROUP])
{
	u32 count = chunk->count;

	memmove(hashes, chunk->data, count * sizeof(u64));
	chunk->count = 0;
	return count;
}

u32 bloom_count_present(const u8 *results, u32 count)
{
	return count && *results;
}

struct caller {
	struct call call;
	bool started, ended, present, left_out;
	bool must_find;		/* the key was added before it started */
};

static struct {
	struct world {
		struct bloom_levels levels;
		atomic64_t words[LEVELS][BLOOM_LINE_WORDS];
		struct caller callers[MAX_CALLERS];
		u8 fills;
		atomic64_t claims[1];
	} explored;
	atomic64_t idle_claims[BLOOM_CLAIMS];
} memory;

#define world memory.explored

static bool is_idle_claim(const void *word)
{
	return word > (void *)world.claims && word < (void *)(&memory + 1);
}

struct request {
	enum bloom_op op;
	bool batch;
	bool other;	/* it has another key, with the same claim and the same last word */
};

static struct scene {
	struct request calls[MAX_CALLERS];
	int callers;
	int fills;	/* how often other keys fill the last level in use */
	bool one_bit;	/* a key is a single bit, for fewer states; not with batches */
	bool naive;
} scene;

static struct outcome {
	u64 new_twice, never_new, false_negatives, left_out, most_levels;
} outcome;

static const u64 keys[] = { 0x0000000812345600ULL, 0x0000000812347700ULL };

static u32 older_then_last(u64 key)
{
	u64 room;
	u32 older = BLOOM_LEVELS_USED(state_to_use(&world.levels, &room)) - 1;

	return any_holds(&world.levels, older, key) ||
	       bloom_array_add(&world.levels.level[older].geometry, world.words[older], key);
}

static u32 run_caller(int i)
{
	static struct bloom_vector_space space;
	struct bloom_levels_caller caller = { world.claims };
	u64 key = keys[scene.calls[i].other];
	u8 present;
	struct bloom_chunk chunk = {
		.data = (const u8 *)&key, .count = 1, .op = scene.calls[i].op, .results = &present,
		.vector = &space,
	};

	if (scene.naive)
		return older_then_last(key);
	if (!scene.calls[i].batch)
		return bloom_levels_apply(&world.levels, &caller, chunk.op, key);
	return bloom_levels_batch(&world.levels, world.claims, &chunk) ? BLOOM_LEVEL_NO_ROOM : present;
}

static bool step_caller(int i)
{
	struct caller *caller = &world.callers[i];
	u32 did;

	if (caller->ended)
		return false;
	for (int j = 0; j < scene.callers && !caller->started; j++)
		caller->must_find |= world.callers[j].ended && !world.callers[j].left_out &&
				     scene.calls[j].op != BLOOM_OP_TEST &&
				     scene.calls[j].other == scene.calls[i].other;
	caller->started = true;
	caller->ended = step_call(&caller->call, i, run_caller, &did);
	caller->present = caller->ended && did & BLOOM_LEVEL_PRESENT;
	caller->left_out = caller->ended && did & BLOOM_LEVEL_NO_ROOM;
	return true;
}

static bool step_fill(void)
{
	atomic64_t *keys = &world.levels.keys[BLOOM_LEVELS_USED(world.levels.state.counter) - 1];

	if (world.fills == scene.fills || keys->counter > CAPACITY)
		return false;
	world.fills++;
	keys->counter += 2 * CAPACITY;
	return true;
}

static bool step_append(void)
{
	int ready = BLOOM_LEVELS_READY(world.levels.state.counter);
	struct bloom_level level = {
		bloom_make_geometry(BLOOM_LAYOUT_BLOCKED, BLOOM_LINE_BITS, 8), world.words[ready], CAPACITY
	};

	if (ready > scene.fills)
		return false;
	if (scene.one_bit)
		level.geometry = bloom_make_geometry(BLOOM_LAYOUT_CLASSIC, BLOOM_LINE_BITS, 1);
	bloom_levels_append(&world.levels, &level, !ready);
	return true;
}

static bool move(int which)
{
	if (which < scene.callers)
		return step_caller(which);
	return which == scene.callers ? step_fill() : step_append();
}

/* Copies that found no room are all taken for new. */
static void judge_key(bool other)
{
	int copies = 0, news = 0, left_out = 0;

	for (int i = 0; i < scene.callers; i++) {
		const struct caller *caller = &world.callers[i];

		if (scene.calls[i].other != other)
			continue;
		copies++;
		outcome.false_negatives += caller->must_find && !caller->present;
		news += scene.calls[i].op != BLOOM_OP_TEST && !caller->present && !caller->left_out;
		left_out += caller->left_out;
	}
	outcome.new_twice += news > 1;
	outcome.never_new += copies && !news && !left_out;
	outcome.false_negatives += news && !bloom_levels_test(&world.levels, keys[other]);
	outcome.left_out += left_out;
}

static void judge(void)
{
	u64 levels = BLOOM_LEVELS_USED(world.levels.state.counter);

	judge_key(false);
	judge_key(true);
	outcome.most_levels = levels > outcome.most_levels ? levels : outcome.most_levels;
}

static u64 check(struct scene wanted)
{
	scene = wanted;
	memset(&world, 0, sizeof(world));
	step_append();
	return explore((struct model){ &world, sizeof(world), scene.callers + 2, move, judge });
}

#define COPY		{ BLOOM_OP_TEST_AND_ADD }
#define BATCH		{ BLOOM_OP_TEST_AND_ADD, true }
#define OTHER		{ BLOOM_OP_TEST_AND_ADD, false, true }
#define TESTER		{ BLOOM_OP_TEST }
#define BATCH_TESTER	{ BLOOM_OP_TEST, true }

FIXTURE(growing) {
};

FIXTURE_VARIANT(growing) {
	struct scene scene;
};

FIXTURE_VARIANT_ADD(growing, two_levels_on) { { { COPY, COPY }, 2, 2 } };
FIXTURE_VARIANT_ADD(growing, another_key) { { { BATCH, OTHER }, 2, 1 } };
FIXTURE_VARIANT_ADD(growing, a_tester) { { { COPY, COPY, TESTER }, 3, 1, true } };
FIXTURE_VARIANT_ADD(growing, a_batch) { { { COPY, BATCH }, 2, 1 } };
FIXTURE_VARIANT_ADD(growing, a_batch_tester) { { { BATCH, BATCH_TESTER }, 2, 1 } };
#ifdef DEEP
FIXTURE_VARIANT_ADD(growing, three_copies) { { { COPY, COPY, COPY }, 3, 1, true } };
FIXTURE_VARIANT_ADD(growing, a_batch_two_levels_on) { { { COPY, BATCH }, 2, 2 } };
FIXTURE_VARIANT_ADD(growing, two_batches) { { { BATCH, BATCH }, 2, 1 } };
#endif

FIXTURE_SETUP(growing) {}
FIXTURE_TEARDOWN(growing) {}

TEST_F_TIMEOUT(growing, is_sound, 600)
{
	u64 states = check(variant->scene);

	TH_LOG("%llu states", states);
	EXPECT_EQ(0, outcome.new_twice);
	EXPECT_EQ(0, outcome.never_new);
	EXPECT_EQ(0, outcome.false_negatives);
	EXPECT_GT(outcome.left_out, 0);
	EXPECT_EQ(variant->scene.fills + 1, outcome.most_levels);
}

/* A level that is full but for the room of @left keys, and a second one that is ready if @more. */
static void start_with_room(u64 left, bool more)
{
	scene = (struct scene){ { BATCH, COPY }, 2, .fills = more };
	memset(&world, 0, sizeof(world));
	while (step_append())
		;
	world.levels.keys[0].counter = bloom_level_most_keys(world.levels.level) - left;
}

static u32 precharge_ten(int who)
{
	return precharge(&world.levels, 0, 10);
}

TEST(a_precharge_never_takes_the_last_room)
{
	for (u64 left = 1; left < 30; left++) {
		struct call call = {};
		bool ended = false;
		u32 precharged;

		start_with_room(left, false);
		while (!ended) {
			ended = step_call(&call, 0, precharge_ten, &precharged);
			ASSERT_GT(bloom_levels_room(&world.levels), 0);
		}
		EXPECT_EQ(left >= 20, precharged);
	}
}

/* A chunk that stalls goes on to put its keys into every level that was added meanwhile. */
TEST(a_precharge_holds_room_in_later_levels)
{
	start_with_room(50, true);
	ASSERT_TRUE(precharge_ten(0));
	EXPECT_EQ(CAPACITY + 1 - 10, bloom_level_room(&world.levels, 1));
}

TEST(a_level_that_is_no_longer_the_last_cannot_be_precharged)
{
	start_with_room(50, true);
	world.levels.state.counter = BLOOM_LEVELS_STATE(2, 2);
	EXPECT_FALSE(precharge_ten(0));
}

/* The check must be able to fail. */
TEST(the_naive_way_is_caught)
{
	check((struct scene){ { COPY, COPY }, 2, 1, .naive = true });
	ASSERT_GT(outcome.new_twice, 0);
}

TEST_HARNESS_MAIN
