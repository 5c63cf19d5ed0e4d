// SPDX-License-Identifier: GPL-2.0
/*
 * Every interleaving of the module's own slots: callers, the sweep and the passing of time.
 * A caller may stall anywhere, for as long as the scene lasts.
 */
#include <kselftest_harness.h>

#include "explorer.h"

#define MAX_CALLERS	4
#define TICK_NS		1000
#define LIFE		8	/* ticks that a key lasts at least, and one fewer than at most */

static bool stays_empty(const void *word);

/* With so few keys half of the words are never written, and reading those is no step. */
#undef atomic64_read
#define atomic64_read(v) (stays_empty(v) ? 0 : READ_ONCE((v)->counter))

#include "../../kmod/core/slots/clock.c"
#include "../../kmod/core/slots/slots.c"

enum key { KEY = 1, NEIGHBOUR, KEYS };

struct caller {
	struct call call;
	u32 did;
	u8 start, end;			/* the time, in ticks */
	u8 counted_start, counted_end;	/* as the filter's clock has it */
	u8 ended_before;		/* a bit for each caller that had when this one started */
	bool started, ended;
};

static struct world {
	struct bloom_slots slots;
	atomic64_t words[2 * BLOOM_BUCKET_WORDS];
	struct caller callers[MAX_CALLERS];
	struct call sweep;
	u32 now, counted, leaps, sweeps;
	bool awake;
} world;

struct step {
	enum bloom_op op;
	enum key key;
};

static const struct scene {
	struct step calls[MAX_CALLERS];	/* up to one with no key */
	bool first_is_done;		/* the first call comes before all else, */
	u32 then_ticks;			/* and so does this much time */
	u32 leaps[3];			/* ticks that pass at once, up to a 0 */
	u32 sweeps;
	bool windowed, refresh;
} *scene;

static struct outcome {
	u64 states, new_twice, never_new, false_negatives, ghosts, lost_sweeper, removal_failed;
} outcome;

static bool stays_empty(const void *word)
{
	size_t index = (const atomic64_t *)word - world.words;

	return index < ARRAY_SIZE(world.words) && index % BLOOM_BUCKET_WORDS >= 2;
}

static u32 run(struct step step)
{
	struct bloom_place place = bloom_place_from(&world.slots, 0, step.key);

	if (scene->windowed)
		bloom_clock_advance(&world.slots.clock, READ_ONCE(world.now) * TICK_NS);
	return bloom_slots_apply(&world.slots, step.op, &place);
}

static u32 run_caller(int who)
{
	return run(scene->calls[who]);
}

static u32 run_sweep(int who)
{
	u32 began = bloom_clock_begin_sweep(&world.slots.clock);
	bool left = bloom_slots_sweep(&world.slots, world.words, 2);

	left |= bloom_slots_sweep(&world.slots, world.words + BLOOM_BUCKET_WORDS, 2);
	return bloom_clock_end_sweep(&world.slots.clock, began, left);
}

static u32 tick(void)
{
	return bloom_tick_of(world.slots.clock.reading.counter);
}

static bool step_caller(int who)
{
	struct caller *caller = &world.callers[who];
	u32 before = tick();

	if (!scene->calls[who].key || caller->ended)
		return false;
	if (!caller->started) {
		caller->started = true;
		caller->start = world.now;
		caller->counted_start = world.counted;
		for (int i = 0; i < MAX_CALLERS; i++)
			caller->ended_before |= world.callers[i].ended << i;
	}
	caller->ended = step_call(&caller->call, who, run_caller, &caller->did);
	world.counted += (tick() + 63 - before) % 63;
	if (caller->ended) {
		caller->end = world.now;
		caller->counted_end = world.counted;
		world.awake |= caller->did & BLOOM_SLOT_WAKE;
	}
	return true;
}

static bool step_sweep(void)
{
	u32 again;

	if (!world.awake || world.sweeps == scene->sweeps)
		return false;
	/* Each sweep has a log of its own, as an earlier one may have to be taken up again. */
	if (step_call(&world.sweep, MAX_CALLERS + world.sweeps, run_sweep, &again)) {
		world.awake = again;
		world.sweeps++;
	}
	return true;
}

static bool move(int which)
{
	if (which < MAX_CALLERS)
		return step_caller(which);
	if (which == MAX_CALLERS)
		return step_sweep();
	if (world.leaps == ARRAY_SIZE(scene->leaps) || !scene->leaps[world.leaps])
		return false;
	world.now += scene->leaps[world.leaps++];
	return true;
}

static int next_call(int from, enum key key)
{
	while (from < MAX_CALLERS && scene->calls[from].key != key)
		from++;
	return from;
}

#define for_each_call(i, key) for (int i = next_call(0, key); i < MAX_CALLERS; i = next_call(i + 1, key))

static bool was_present(int who)
{
	return world.callers[who].did & BLOOM_SLOT_PRESENT;
}

static bool adds(int who)
{
	return bloom_op_adds(scene->calls[who].op);
}

static bool starts_a_life(int who)
{
	return adds(who) && (!was_present(who) || scene->refresh || scene->calls[who].op == BLOOM_OP_ADD);
}

static int removals(enum key key)
{
	int count = 0;

	for_each_call(i, key)
		count += scene->calls[i].op == BLOOM_OP_REMOVE && was_present(i);
	return count;
}

/* Whether @asker, which may be a call after all the others, was right to find the key or not. */
static void judge_answer(enum key key, const struct caller *asker, bool present)
{
	bool must_find = false, may_find = false;

	for_each_call(i, key) {
		const struct caller *adder = &world.callers[i];

		if (adder == asker)
			continue;
		must_find |= starts_a_life(i) && asker->ended_before >> i & 1 &&
			     asker->end - adder->start <= LIFE;
		may_find |= adds(i) && asker->counted_start - adder->counted_end <= LIFE;
	}
	outcome.false_negatives += must_find && !present && !removals(key);
	outcome.ghosts += present && !may_find;
}

static void judge_calls(enum key key)
{
	int adders = 0, news = 0, first = 255, last = 0;

	for_each_call(i, key) {
		judge_answer(key, &world.callers[i], was_present(i));
		adders += adds(i);
		if (!adds(i) || was_present(i))
			continue;
		news++;
		first = min(first, world.callers[i].start);
		last = -min(-last, -world.callers[i].end);
	}
	outcome.new_twice += news > 1 + removals(key) && last - first <= LIFE;
	outcome.never_new += adders && !news;
}

/* A removal that began after every add had ended leaves nothing. */
static bool was_removed_last(enum key key)
{
	u8 adders = 0;

	for_each_call(i, key)
		adders |= adds(i) << i;
	for_each_call(i, key)
		if (scene->calls[i].op == BLOOM_OP_REMOVE && !(adders & ~world.callers[i].ended_before))
			return true;
	return false;
}

static void pass_a_tick(void)
{
	u32 before = tick();

	if (world.awake && !bloom_clock_ns_to_sweep(&world.slots.clock))
		world.awake = run_sweep(0);
	bloom_clock_advance(&world.slots.clock, ++world.now * TICK_NS);
	world.counted += (tick() + 63 - before) % 63;
}

/* Then let the clock go once round: keys go when they should, and none comes back. */
static void judge(void)
{
	for (int i = 0; i < ARRAY_SIZE(world.words); i++)
		if (stays_empty(&world.words[i]) && world.words[i].counter)
			abort();
	for (enum key key = KEY; key < KEYS; key++) {
		judge_calls(key);
		outcome.removal_failed += was_removed_last(key) && run((struct step){ BLOOM_OP_TEST, key });
	}
	for (int ticks = 0; ticks < (scene->windowed ? 70 : 1); ticks++) {
		for (enum key key = KEY; key < KEYS; key++) {
			struct caller later = { .end = world.now, .counted_start = world.counted,
						.ended_before = 255 };

			judge_answer(key, &later, run((struct step){ BLOOM_OP_TEST, key }));
		}
		if (scene->windowed)
			pass_a_tick();
	}
	outcome.lost_sweeper += scene->windowed &&
				(world.awake || memchr_inv(world.words, 0, sizeof(world.words)));
}

static struct outcome check(const struct scene *wanted)
{
	struct bloom_spec spec = { .bits = 512, .window_ns = wanted->windowed * LIFE * TICK_NS,
				   .flags = wanted->refresh ? BLOOM_SPEC_F_REFRESH : 0 };

	scene = wanted;
	bloom_slots_init(&world.slots, &spec, world.words, 0);
	while (scene->first_is_done && step_caller(0))
		;
	while (world.now < scene->then_ticks)
		pass_a_tick();
	outcome.states = explore((struct model){ &world, sizeof(world), MAX_CALLERS + 2, move, judge });
	return outcome;
}

#define COPY		{ BLOOM_OP_TEST_AND_ADD, KEY }
#define ADDER		{ BLOOM_OP_ADD, KEY }
#define TESTER		{ BLOOM_OP_TEST, KEY }
#define REMOVER		{ BLOOM_OP_REMOVE, KEY }
#define ARRIVES		{ BLOOM_OP_ADD, NEIGHBOUR }
#define LEAVES		{ BLOOM_OP_REMOVE, NEIGHBOUR }

FIXTURE(slots) {
};

FIXTURE_VARIANT(slots) {
	bool all_may_be_seen;	/* the price of a neighbour that goes during a race */
	struct scene scene;
};

FIXTURE_VARIANT_ADD(slots, three_copies) {
	false, { { COPY, COPY, COPY } }
};

FIXTURE_VARIANT_ADD(slots, a_neighbour_arrives) {
	false, { { COPY, COPY, ARRIVES } }
};

FIXTURE_VARIANT_ADD(slots, a_neighbour_leaves) {
	true, { { ARRIVES, COPY, COPY, LEAVES }, true }
};

FIXTURE_VARIANT_ADD(slots, three_copies_and_a_remover) {
	false, { { COPY, COPY, COPY, REMOVER } }
};

FIXTURE_VARIANT_ADD(slots, two_removers) {
	false, { { COPY, REMOVER, COPY, REMOVER }, true }
};

FIXTURE_VARIANT_ADD(slots, a_tester) {
	false, { { COPY, ADDER, TESTER } }
};

FIXTURE_VARIANT_ADD(slots, a_neighbour_expires) {
	true, { { ARRIVES, COPY, COPY }, true, 8, { 1 }, .windowed = true }
};

FIXTURE_VARIANT_ADD(slots, the_key_expires) {
	false, { { COPY, COPY, COPY }, true, 8, { 1 }, .windowed = true }
};

FIXTURE_VARIANT_ADD(slots, refresh_and_expiry) {
	false, { { COPY, COPY, COPY }, true, 8, { 1 }, 0, true, true }
};

FIXTURE_VARIANT_ADD(slots, refresh_and_removal) {
	false, { { COPY, COPY, REMOVER }, true, 3, { 1 }, 0, true, true }
};

FIXTURE_VARIANT_ADD(slots, refresh_and_the_sweep) {
	false, { { COPY, COPY }, true, 8, { 1 }, 1, true, true }
};

FIXTURE_VARIANT_ADD(slots, the_sweeper_falls_asleep) {
	false, { { ARRIVES, COPY }, true, 9, { 1 }, 2, true }
};

FIXTURE_VARIANT_ADD(slots, a_stalled_adder) {
	false, { { ARRIVES, COPY, { BLOOM_OP_TEST, NEIGHBOUR } }, true, 0, { 50 }, 1, true }
};

FIXTURE_VARIANT_ADD(slots, a_stalled_tester) {
	false, { { COPY, TESTER }, true, 9, { 45, 9 }, 1, true }
};

FIXTURE_VARIANT_ADD(slots, a_stalled_adder_and_a_fresh_key) {
	false, { { TESTER, ARRIVES, COPY }, true, 0, { 1, 20 }, 0, true }
};

FIXTURE_SETUP(slots) {}
FIXTURE_TEARDOWN(slots) {}

TEST_F_TIMEOUT(slots, are_sound, 600)
{
	struct outcome got = check(&variant->scene);

	TH_LOG("%llu states", got.states);
	EXPECT_EQ(0, got.new_twice);
	EXPECT_EQ(variant->all_may_be_seen, !!got.never_new);
	EXPECT_EQ(0, got.false_negatives);
	EXPECT_EQ(0, got.ghosts);
	EXPECT_EQ(0, got.lost_sweeper);
	EXPECT_EQ(0, got.removal_failed);
}

TEST_HARNESS_MAIN
