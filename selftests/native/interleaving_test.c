// SPDX-License-Identifier: GPL-2.0
/*
 * Every interleaving of the module's own test-and-add on bits: with itself, with other keys,
 * with rotation, with a generation filling up, with a clear, and with a caller that is killed.
 */
#include <kselftest_harness.h>

#include "explorer.h"

#define BLOCKED(hashes)	bloom_make_geometry(BLOOM_LAYOUT_BLOCKED, BLOOM_LINE_BITS, hashes)
#define CLASSIC(bits)	bloom_make_geometry(BLOOM_LAYOUT_CLASSIC, bits, 4)
#define ONE_BIT		bloom_make_geometry(BLOOM_LAYOUT_CLASSIC, BLOOM_LINE_BITS, 1)

#define MAX_CALLERS	3

struct caller {
	struct call call;
	u8 rotations_at_start, rotations_at_end;
	bool started, ended, present, overloaded, killed;
	bool before_clear;	/* it ended before a clear began */
	bool delays_grace;	/* it started before the last rotation */
	bool must_find;		/* the key was added before it started */
	bool began_unsettled;	/* during a rotation, so before the next window started */
	signed char rotations_at_add;
};

#include "kmod/core/bits/array.c"
#include "kmod/core/bits/claims.c"
#include "kmod/core/window/generations.c"

struct world {
	struct bloom_generations set;
	atomic64_t words[BLOOM_GENERATIONS][BLOOM_LINE_WORDS];
	atomic64_t claims[2];	/* the keys here pick no others */
	struct caller callers[MAX_CALLERS];
	u8 rotations, fills, kills;
	enum { NOT_CLEARED, CLEARING, CLEARED } clear;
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
	u32 (*apply)(struct bloom_generations *set, atomic64_t *claims, enum bloom_op op, u64 hash);
	int fills;	/* how often other keys fill the current generation */
	int kills;
	enum { NO_CLEAR, CLEAR, HASTY_CLEAR } clear;
	u64 first_claim;	/* what the key's claim holds at the start */
};

static struct world world;
static const struct scene *scene;

static struct outcome {
	u64 states, new_twice, never_new, false_negatives, overloads, early_rotations, survivors;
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
		    !other->overloaded && !other->killed &&
		    (!other->present || scene->calls[j].op == BLOOM_OP_ADD)) {
			caller->must_find = true;
			caller->rotations_at_add = other->rotations_at_start -
						   (other->present && other->began_unsettled);
		}
	}
}

static u32 run_caller(int i)
{
	return scene->apply(&world.set, world.claims, scene->calls[i].op, scene->calls[i].hash);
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

static bool step_kill(int i)
{
	struct caller *caller = &world.callers[i];

	if (world.kills == scene->kills || !caller->started || caller->ended)
		return false;
	world.kills++;
	caller->call = (struct call){};
	caller->killed = caller->ended = caller->present = true;
	return true;
}

static bool grace_has_passed(void)
{
	for (int i = 0; i < scene->callers; i++)
		if (world.callers[i].delays_grace && !world.callers[i].ended)
			return false;
	return true;
}

/* As bloom_filter_clear(). A hasty clear does not wait for earlier callers. */
static bool step_clear(void)
{
	if (!scene->clear || world.clear == CLEARED)
		return false;
	if (world.clear == NOT_CLEARED) {
		for (int i = 0; i < scene->callers; i++) {
			world.callers[i].before_clear = world.callers[i].ended;
			world.callers[i].delays_grace = world.callers[i].started;
		}
	} else if (scene->clear == HASTY_CLEAR || grace_has_passed()) {
		memset(world.words, 0, sizeof(world.words));
	} else {
		return false;
	}
	world.clear++;
	return true;
}

/* The timer, and then settle() in window.c. */
static bool step_rotation(void)
{
	int state = atomic_read(&world.set.state), generation = BLOOM_GENERATION(state);

	if (BLOOM_PHASE(state) == BLOOM_READY) {
		if (world.rotations >= scene->rotations)
			return false;
		if (bloom_generations_rotate(&world.set, state))
			note_rotation();
	} else if (BLOOM_PHASE(state) == BLOOM_SETTLING) {
		if (!grace_has_passed())
			return false;
		bloom_generations_next_phase(&world.set);
	} else {
		memset(world.words[bloom_generation_after(generation)], 0, sizeof(*world.words));
		world.set.keys[bloom_generation_after(generation)].counter = 0;
		bloom_generations_next_phase(&world.set);
	}
	return true;
}

static bool is_present(int i)
{
	return bloom_generations_apply(&world.set, NULL, BLOOM_OP_TEST, scene->calls[i].hash);
}

/* A key that was added only before the clear is gone. The words are all wiped at one instant. */
static void judge_clear(void)
{
	for (int i = 0; i < scene->callers; i++) {
		bool only_before = true;

		for (int j = 0; j < scene->callers; j++)
			only_before &= !same_key(i, j) || world.callers[j].before_clear;
		outcome.survivors += only_before && is_present(i);
	}
}

/* A caller that was killed may be the one to which the key was new. */
static bool was_new_to_someone(int i)
{
	for (int j = 0; j < scene->callers; j++)
		if (same_key(i, j) && scene->calls[j].op != BLOOM_OP_TEST &&
		    (!world.callers[j].present || world.callers[j].killed))
			return true;
	return false;
}

/*
 * A key may be forgotten once two rotations have followed the start of its add. For a key that
 * was there already, one that is still settling counts: a whole window follows it. Copies
 * that were left out of a full generation are all new, but never all seen.
 */
static void judge(void)
{
	if (scene->clear)
		return judge_clear();
	for (int i = 0; i < scene->callers; i++) {
		const struct caller *a = &world.callers[i];

		outcome.never_new += !was_new_to_someone(i);
		if (a->present)
			continue;
		outcome.false_negatives += a->must_find && a->rotations_at_end - a->rotations_at_add < 2;
		outcome.false_negatives += scene->calls[i].op != BLOOM_OP_TEST && !a->overloaded &&
					   world.rotations - a->rotations_at_start < 2 && !is_present(i);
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
}

static bool move(int which)
{
	if (which < scene->callers)
		return step_caller(which);
	which -= scene->callers;
	if (which < scene->callers)
		return step_kill(which);
	which -= scene->callers;
	return !which ? step_rotation() : which == 1 ? step_fill() : step_clear();
}

static struct outcome check(struct scene wanted)
{
	struct bloom_spec spec = { 1000, .flags = wanted.refresh ? BLOOM_SPEC_F_REFRESH : 0 };

	wanted.apply = wanted.apply ?: bloom_generations_apply;
	/* The longer scenes have too many states, unless a key is a single bit. */
	if (!wanted.geometry.bits)
		wanted.geometry = wanted.fills || wanted.rotations > (wanted.callers == 3 ? 0 : 2) ?
				  ONE_BIT : BLOCKED(8);
	scene = &wanted;
	memset(&world, 0, sizeof(world));
	memset(&outcome, 0, sizeof(outcome));
	bloom_generations_init(&world.set, &spec, &wanted.geometry, world.words[0]);
	world.claims[0].counter = wanted.first_claim;
	outcome.states = explore((struct model){ &world, sizeof(world), 2 * wanted.callers + 3, move, judge });
	scene = NULL;
	return outcome;
}

/* These keys have the same bits in their last word. The neighbour has the key's claim too. */
#define KEY		0x0000000812345600ULL
#define NEIGHBOUR	0x8000000812347700ULL
#define STRANGER	0x0000000912348801ULL

#define COPY	{ BLOOM_OP_TEST_AND_ADD, KEY }
#define OTHER	{ BLOOM_OP_TEST_AND_ADD, NEIGHBOUR }
#define APART	{ BLOOM_OP_TEST_AND_ADD, STRANGER }
#define ADDER	{ BLOOM_OP_ADD, KEY }
#define TESTER	{ BLOOM_OP_TEST, KEY }

static void expect_sound(struct __test_metadata *_metadata, struct scene wanted)
{
	struct outcome got = check(wanted);

	TH_LOG("%llu states", got.states);
	EXPECT_EQ(0, got.new_twice);
	EXPECT_EQ(0, got.never_new);
	EXPECT_EQ(0, got.false_negatives);
	EXPECT_EQ(0, got.survivors);
	EXPECT_EQ(!!wanted.fills, !!got.early_rotations);
	EXPECT_EQ(!!wanted.fills, !!got.overloads);
}

/* As bloom_bits_test_and_add(). */
static u32 array_only(struct bloom_generations *set, atomic64_t *claims, enum bloom_op op, u64 hash)
{
	struct bloom_claimant claimant = {
		claims, &set->geometry, set->words[0], .add = bloom_add_to_only_array
	};

	return holds(set, 0, hash) || bloom_claim(&claimant, hash);
}

TEST(the_other_keys_can_complete_the_key)
{
	const u64 others[] = { NEIGHBOUR, STRANGER };
	struct bloom_geometry line = BLOCKED(8);
	struct bloom_probe key[2], other[2];

	bloom_locate_blocked(&line, KEY, key);
	for (u32 i = 0; i < ARRAY_SIZE(others); i++) {
		bloom_locate_blocked(&line, others[i], other);
		ASSERT_EQ(0, memcmp(&key[1], &other[1], sizeof(*key)));
		ASSERT_NE(key[0].mask, other[0].mask);
		ASSERT_EQ(i, others[i] % BLOOM_CLAIMS);
	}
}

FIXTURE(one_array) {
};

FIXTURE_VARIANT(one_array) {
	struct scene scene;
};

FIXTURE_VARIANT_ADD(one_array, three_copies) { { { COPY, COPY, COPY }, 3 } };
FIXTURE_VARIANT_ADD(one_array, one_claim) { { { COPY, COPY, OTHER }, 3 } };
FIXTURE_VARIANT_ADD(one_array, two_claims) { { { COPY, COPY, APART }, 3 } };
FIXTURE_VARIANT_ADD(one_array, a_kill) { { { COPY, COPY, OTHER }, 3, .kills = 1 } };
FIXTURE_VARIANT_ADD(one_array, a_clear) { { { COPY, OTHER }, 2, .clear = CLEAR } };
FIXTURE_VARIANT_ADD(one_array, a_forgotten_key_returns) { { { COPY, COPY, OTHER }, 3, .first_claim = NEIGHBOUR } };
FIXTURE_VARIANT_ADD(one_array, a_damaged_claim) { { { COPY, COPY }, 2, .first_claim = U64_MAX } };

FIXTURE_SETUP(one_array) {}
FIXTURE_TEARDOWN(one_array) {}

TEST_F_TIMEOUT(one_array, is_sound, 300)
{
	struct scene wanted = variant->scene;

	wanted.apply = array_only;
	expect_sound(_metadata, wanted);
}

TEST(other_shapes)
{
	const struct bloom_geometry shapes[] = { BLOCKED(16), CLASSIC(128), CLASSIC(512) };

	for (u32 i = 0; i < ARRAY_SIZE(shapes); i++) {
		expect_sound(_metadata, (struct scene){ { COPY, COPY }, 2, 0, false, shapes[i], array_only });
		expect_sound(_metadata, (struct scene){ { COPY, OTHER }, 2, 0, false, shapes[i], array_only });
	}
}

static u32 unclaimed(struct bloom_generations *set, atomic64_t *claims, enum bloom_op op, u64 hash)
{
	return bloom_array_add(&set->geometry, set->words[0], hash);
}

/* Levels and generations count a key when a plain add says that it was absent. */
TEST(racing_adds_count_a_key_once)
{
	const struct bloom_geometry shapes[] = { BLOCKED(8), BLOCKED(16), CLASSIC(128), CLASSIC(512) };

	for (u32 i = 0; i < ARRAY_SIZE(shapes); i++)
		expect_sound(_metadata, (struct scene){ { COPY, COPY, COPY }, 3, 0, false, shapes[i], unclaimed });
}

FIXTURE(rotating) {
};

FIXTURE_VARIANT(rotating) {
	struct scene scene;
};

FIXTURE_VARIANT_ADD(rotating, a_stranger) { { { COPY, APART }, 2, 2 } };
FIXTURE_VARIANT_ADD(rotating, expiry) { { { COPY, OTHER }, 2, 3, true } };
FIXTURE_VARIANT_ADD(rotating, two_copies) { { { COPY, COPY }, 2, 1 } };
FIXTURE_VARIANT_ADD(rotating, an_add_races_a_copy) { { { COPY, ADDER }, 2, 1 } };
FIXTURE_VARIANT_ADD(rotating, an_adder) { { { COPY, COPY, ADDER }, 3, 1 } };
FIXTURE_VARIANT_ADD(rotating, a_tester) { { { COPY, ADDER, TESTER }, 3, 2 } };
FIXTURE_VARIANT_ADD(rotating, full_circle) { { { COPY, COPY }, 2, 4 } };
FIXTURE_VARIANT_ADD(rotating, full_circle_refresh) { { { COPY, COPY }, 2, 4, true } };
FIXTURE_VARIANT_ADD(rotating, overload) { { { COPY, COPY }, 2, 2, .fills = 3 } };
FIXTURE_VARIANT_ADD(rotating, overload_refresh) { { { COPY, COPY }, 2, 2, true, .fills = 3 } };
FIXTURE_VARIANT_ADD(rotating, overload_a_tester) { { { COPY, ADDER, TESTER }, 3, 0, .fills = 2 } };
#ifdef DEEP
FIXTURE_VARIANT_ADD(rotating, three_copies) { { { COPY, COPY, COPY }, 3, 1 } };
FIXTURE_VARIANT_ADD(rotating, three_copies_refresh) { { { COPY, COPY, COPY }, 3, 1, true } };
FIXTURE_VARIANT_ADD(rotating, a_neighbour) { { { COPY, COPY, OTHER }, 3, 1, true } };
#endif

FIXTURE_SETUP(rotating) {}
FIXTURE_TEARDOWN(rotating) {}

TEST_F_TIMEOUT(rotating, is_sound, 300)
{
	expect_sound(_metadata, variant->scene);
}

/* The check must be able to fail. */
TEST(the_naive_ways_are_caught)
{
	ASSERT_GT(check((struct scene){ { COPY, APART }, 2, .apply = unclaimed }).never_new, 0);
	ASSERT_GT(check((struct scene){ { COPY, OTHER }, 2, .apply = array_only, .clear = HASTY_CLEAR }).survivors, 0);
}

TEST_HARNESS_MAIN
