// SPDX-License-Identifier: GPL-2.0
/*
 * Every interleaving of the module's own test-and-add on bits: with itself, with rotation,
 * and with a generation filling up.
 */
#include <kselftest_harness.h>

#include "explorer.h"

#define BLOCKED(hashes)	bloom_make_geometry(BLOOM_LAYOUT_BLOCKED, BLOOM_LINE_BITS, hashes)
#define CLASSIC(bits)	bloom_make_geometry(BLOOM_LAYOUT_CLASSIC, bits, 4)

#define MAX_CALLERS	3

struct caller {
	struct call call;
	u8 rotations_at_start, rotations_at_end;
	bool started, ended, present, overloaded;
	bool delays_grace;	/* it started before the last rotation */
	bool must_find;		/* the key was added before it started */
	bool began_unsettled;	/* during a rotation, so before the next window started */
	signed char rotations_at_add;
};

#include "kmod/core/bits/array.c"
#include "kmod/core/window/generations.c"

struct world {
	struct bloom_generations set;
	atomic64_t words[BLOOM_GENERATIONS][BLOOM_LINE_WORDS];
	struct caller callers[MAX_CALLERS];
	u8 rotations, fills;
};

struct scene {
	struct {
		enum bloom_op op;
		u64 hash;
	} calls[MAX_CALLERS];
	int callers;
	int rotations;
	bool refresh;
	struct bloom_geometry geometry;
	u32 (*apply)(struct bloom_generations *set, enum bloom_op op, u64 hash);
	int fills;	/* how often other keys fill the current generation */
};

static struct world world;
static const struct scene *scene;

static struct outcome {
	u64 states, new_twice, never_new, false_negatives, overloads, early_rotations;
} outcome;

static void note_rotation(void)
{
	world.rotations++;
	for (int i = 0; i < scene->callers; i++)
		world.callers[i].delays_grace = world.callers[i].started;
}

static bool same_key(int i, int j)
{
	return scene->calls[i].hash == scene->calls[j].hash;
}

static void start_caller(int i)
{
	struct caller *caller = &world.callers[i];

	caller->started = true;
	caller->rotations_at_start = world.rotations;
	caller->began_unsettled = BLOOM_PHASE(atomic_read(&world.set.state)) == BLOOM_SETTLING;
	for (int j = 0; j < scene->callers; j++) {
		const struct caller *other = &world.callers[j];

		if (other->ended && same_key(i, j) && scene->calls[j].op != BLOOM_OP_TEST &&
		    !other->overloaded &&
		    (!other->present || scene->calls[j].op == BLOOM_OP_ADD)) {
			caller->must_find = true;
			caller->rotations_at_add = other->rotations_at_start -
						   (other->present && other->began_unsettled);
		}
	}
}

static u32 run_caller(int i)
{
	return scene->apply(&world.set, scene->calls[i].op, scene->calls[i].hash);
}

static bool step_caller(int i)
{
	int generation = BLOOM_GENERATION(atomic_read(&world.set.state));
	struct caller *caller = &world.callers[i];
	u32 did;

	if (caller->ended)
		return false;
	if (!caller->started)
		start_caller(i);
	caller->ended = step_call(&caller->call, i, run_caller, &did);
	if (caller->ended) {
		caller->present = did & BLOOM_GEN_PRESENT;
		caller->overloaded = did & BLOOM_GEN_OVERLOADED;
		caller->rotations_at_end = world.rotations;
		outcome.overloads += caller->overloaded;
	}
	if (generation != BLOOM_GENERATION(atomic_read(&world.set.state))) {
		outcome.early_rotations++;
		note_rotation();
	}
	return true;
}

static bool step_fill(void)
{
	atomic64_t *keys = &world.set.keys[BLOOM_GENERATION(atomic_read(&world.set.state))];

	if (world.fills == scene->fills || keys->counter)
		return false;
	world.fills++;
	keys->counter = world.set.limit + 1;
	return true;
}

/* The timer, and then settle() in filter/window.c. */
static bool step_rotation(void)
{
	int state = atomic_read(&world.set.state), generation = BLOOM_GENERATION(state);

	if (BLOOM_PHASE(state) == BLOOM_READY) {
		if (world.rotations >= scene->rotations)
			return false;
		if (bloom_generations_rotate(&world.set, state))
			note_rotation();
	} else if (BLOOM_PHASE(state) == BLOOM_SETTLING) {
		for (int i = 0; i < scene->callers; i++)
			if (world.callers[i].delays_grace && !world.callers[i].ended)
				return false;
		bloom_generations_next_phase(&world.set);
	} else {
		memset(world.words[bloom_generation_after(generation)], 0, sizeof(*world.words));
		world.set.keys[bloom_generation_after(generation)].counter = 0;
		bloom_generations_next_phase(&world.set);
	}
	return true;
}

/*
 * A key may be forgotten once two rotations have followed the start of its add. For a key that
 * was there already, one that is still settling counts: a whole window follows it. Copies
 * that were left out of a full generation are all new, but never all seen.
 */
static void judge(void)
{
	bool one_key = true, some_new = false;

	for (int i = 0; i < scene->callers; i++) {
		const struct caller *a = &world.callers[i];

		one_key &= same_key(0, i);
		if (a->present)
			continue;
		outcome.false_negatives += a->must_find && a->rotations_at_end - a->rotations_at_add < 2;
		some_new |= scene->calls[i].op != BLOOM_OP_TEST;
		if (scene->calls[i].op != BLOOM_OP_TEST_AND_ADD)
			continue;
		for (int j = 0; j < i; j++) {
			const struct caller *b = &world.callers[j];

			outcome.new_twice += same_key(i, j) && !b->present &&
					     !a->overloaded && !b->overloaded &&
					     scene->calls[j].op == BLOOM_OP_TEST_AND_ADD &&
					     abs(a->rotations_at_start - b->rotations_at_start) < 2;
		}
	}
	outcome.never_new += one_key && !some_new;
}

static bool move(int which)
{
	if (which < scene->callers)
		return step_caller(which);
	return which == scene->callers ? step_rotation() : step_fill();
}

static struct outcome check(struct scene wanted)
{
	struct bloom_spec spec = { 1000, .flags = wanted.refresh ? BLOOM_SPEC_F_REFRESH : 0 };

	wanted.apply = wanted.apply ?: bloom_generations_apply;
	if (!wanted.geometry.bits)
		wanted.geometry = BLOCKED(8);
	scene = &wanted;
	memset(&world, 0, sizeof(world));
	memset(&outcome, 0, sizeof(outcome));
	bloom_generations_init(&world.set, &spec, &wanted.geometry, world.words[0]);
	outcome.states = explore((struct model){ &world, sizeof(world), wanted.callers + 2, move, judge });
	scene = NULL;
	return outcome;
}

/* Two keys in the same two words, in opposite order, that share all but one bit of each. */
#define KEY		0x0000000812345600ULL
#define NEIGHBOUR	0x0000003c56011235ULL

#define COPY	{ BLOOM_OP_TEST_AND_ADD, KEY }
#define OTHER	{ BLOOM_OP_TEST_AND_ADD, NEIGHBOUR }
#define ADDER	{ BLOOM_OP_ADD, KEY }
#define TESTER	{ BLOOM_OP_TEST, KEY }

static void expect_sound(struct __test_metadata *_metadata, struct scene wanted)
{
	struct outcome got = check(wanted);

	TH_LOG("%llu states", got.states);
	EXPECT_EQ(0, got.new_twice);
	EXPECT_EQ(0, got.never_new);
	EXPECT_EQ(0, got.false_negatives);
	EXPECT_EQ(!!wanted.fills, !!got.early_rotations);
	EXPECT_EQ(!!wanted.fills, !!got.overloads);
}

static u32 array_only(struct bloom_generations *set, enum bloom_op op, u64 hash)
{
	return bloom_array_add(&set->geometry, set->words[0], hash);
}

TEST(the_neighbour_overlaps)
{
	struct bloom_geometry line = BLOCKED(8);
	struct bloom_probe key[2], neighbour[2];

	bloom_locate_blocked(&line, KEY, key);
	bloom_locate_blocked(&line, NEIGHBOUR, neighbour);
	for (int i = 0; i < 2; i++) {
		ASSERT_EQ(key[i].word, neighbour[!i].word);
		ASSERT_EQ(3, __builtin_popcountll(key[i].mask & neighbour[!i].mask));
	}
}

TEST(one_array)
{
	const struct bloom_geometry shapes[] = { BLOCKED(8), BLOCKED(16), CLASSIC(128), CLASSIC(512) };

	for (u32 i = 0; i < ARRAY_SIZE(shapes); i++) {
		struct scene copies = { { COPY, COPY, COPY }, 3, 0, false, shapes[i], array_only };
		struct scene mixed = { { COPY, COPY, OTHER }, 3, 0, false, shapes[i], array_only };

		expect_sound(_metadata, copies);
		expect_sound(_metadata, mixed);
	}
}

FIXTURE(rotating) {
};

FIXTURE_VARIANT(rotating) {
	struct scene scene;
};

FIXTURE_VARIANT_ADD(rotating, three_copies) { { { COPY, COPY, COPY }, 3, 1 } };
FIXTURE_VARIANT_ADD(rotating, three_copies_refresh) { { { COPY, COPY, COPY }, 3, 1, true } };
FIXTURE_VARIANT_ADD(rotating, a_neighbour) { { { COPY, COPY, OTHER }, 3, 1, true } };
FIXTURE_VARIANT_ADD(rotating, an_add_races_a_copy) { { { COPY, ADDER }, 2, 1 } };
FIXTURE_VARIANT_ADD(rotating, an_adder) { { { COPY, COPY, ADDER }, 3, 1 } };
FIXTURE_VARIANT_ADD(rotating, a_tester) { { { COPY, ADDER, TESTER }, 3, 2 } };
FIXTURE_VARIANT_ADD(rotating, full_circle) { { { COPY, COPY }, 2, 4 } };
FIXTURE_VARIANT_ADD(rotating, full_circle_refresh) { { { COPY, COPY }, 2, 4, true } };
FIXTURE_VARIANT_ADD(rotating, overload) { { { COPY, COPY }, 2, 2, .fills = 3 } };
FIXTURE_VARIANT_ADD(rotating, overload_refresh) { { { COPY, COPY }, 2, 2, true, .fills = 3 } };
FIXTURE_VARIANT_ADD(rotating, overload_a_tester) { { { COPY, ADDER, TESTER }, 3, 0, .fills = 2 } };

FIXTURE_SETUP(rotating) {}
FIXTURE_TEARDOWN(rotating) {}

TEST_F_TIMEOUT(rotating, is_sound, 300)
{
	expect_sound(_metadata, variant->scene);
}

static u32 new_if_any_bit_flipped(struct bloom_generations *set, enum bloom_op op, u64 hash)
{
	struct bloom_probe probe[2];
	u64 flipped = 0;

	bloom_locate_blocked(&set->geometry, hash, probe);
	for (int i = 0; i < 2; i++)
		flipped |= probe[i].mask &
			   ~atomic64_fetch_or(probe[i].mask, &set->words[0][probe[i].word]);
	return !flipped;
}

static u32 old_then_current(struct bloom_generations *set, enum bloom_op op, u64 hash)
{
	u32 generation = BLOOM_GENERATION(read_state(set));

	return holds(set, bloom_generation_before(generation), hash) ||
	       insert(set, generation, hash) & BLOOM_GEN_PRESENT;
}

/* The check must be able to fail. */
TEST(the_naive_ways_are_caught)
{
	struct scene flips = { { COPY, COPY }, 2, 0, .apply = new_if_any_bit_flipped };
	struct scene rotates = { { COPY, COPY }, 2, 1, .apply = old_then_current };

	ASSERT_GT(check(flips).new_twice, 0);
	ASSERT_GT(check(rotates).new_twice, 0);
}

TEST_HARNESS_MAIN
