// SPDX-License-Identifier: GPL-2.0
/*
 * Every interleaving of the module's own slots with each other and with the passing of time.
 * A caller may stall between any two of its steps, for as long as the scene lasts.
 */
#include <kselftest_harness.h>

#include "explorer.h"

#define MAX_CALLERS	7
#define TICK_NS		1000
#define LIFE		8	/* ticks that a key lasts at least, and one fewer than at most */
#define FAR_FROM_THE_WRAP 1000

static bool stays_empty(const void *word);
static bool is_shared_lease(const void *word);

/* Reading what nobody writes is no step: the table's settings, and most of its words. */
#undef READ_ONCE
#define READ_ONCE(x) (x)
#undef atomic64_read_acquire
#define atomic64_read_acquire(v) (stays_empty(v) ? 0 : SHARED((v)->counter))
#undef atomic64_read
#define atomic64_read(v) (is_shared_lease(v) ? SHARED((v)->counter) : (v)->counter)

#include "kmod/core/slots/table.c"

/* Each neighbour shares just one bucket with the key. */
enum key { KEY = 1, LEFT, RIGHT, KEYS };

static const struct bloom_place places[KEYS] = {
	[KEY] = { { 0, 2 }, 0x100 }, [LEFT] = { { 0, 3 }, 0x10 }, [RIGHT] = { { 1, 2 }, 0x1 },
};

struct caller {
	struct call call;
	u32 did;
	u8 start, end;		/* the time, in ticks */
	u8 ended_before;	/* a bit for each caller that had when this one started */
	bool started, ended;
};

static struct world {
	atomic64_t words[2 * BLOOM_KEY_SLOTS];
	struct caller callers[MAX_CALLERS];
	struct bloom_lease lease;	/* the table's, between steps */
	u32 now, leaps;
} world;

struct step {
	enum bloom_op op;
	enum key key;
	bool follows;	/* it starts only when the call before it has ended */
	bool imports;	/* it adds the key as a load does, to the slot that it had */
	bool lags;	/* its CPU's clock is behind, and still shows the last tick */
	bool batched;	/* it tests by a tick that it read first, as a batch does */
};

static const struct scene {
	struct step calls[MAX_CALLERS];	/* up to one with no key */
	u32 done;			/* so many calls come before all else, */
	u32 then_ticks;			/* and then this much time */
	u32 leaps[2];			/* ticks that pass at once, up to a 0 */
	bool refresh;
	bool leases;			/* there is a cycle counter, so adds can skip the clock */
} *scene;

static struct bloom_slots table;

/* A bit for each word that the scene is known to write. Finding another starts it over. */
static u32 written;
static bool must_start_over;

static struct outcome {
	u64 states, new_twice, never_new, unbalanced, false_negatives, ghosts, twins_left;
} outcome;

/* How many ticks the running caller's clock is behind. */
static u32 lag;

u64 bloom_env_now(const struct bloom_env *env)
{
	return (SHARED(world.now) - lag) * TICK_NS;
}

u64 bloom_env_cycles(void)
{
	return scene->leases ? bloom_env_now(NULL) : 0;
}

u64 bloom_env_cycles_in(u32 ns)
{
	return scene->leases ? ns : 0;
}

static bool is_shared_lease(const void *word)
{
	return scene->leases && (word == &table.lease.end || word == &table.lease.tick);
}

static bool stays_empty(const void *word)
{
	return !(written >> ((const atomic64_t *)word - world.words) & 1);
}

static u32 run_caller(int who)
{
	struct bloom_slot_key saved = { places[scene->calls[who].key], table.first_tick, 5 };

	if (scene->calls[who].batched)
		return bloom_slots_test_at(&table, &saved.place, bloom_tick_now(&table));
	if (scene->calls[who].imports)
		return bloom_slots_import_key(&table, &saved, true);
	return bloom_slots_apply(&table, scene->calls[who].op, &places[scene->calls[who].key]);
}

static bool holds(enum key key)
{
	return bloom_slots_apply(&table, BLOOM_OP_TEST, &places[key]);
}

#define for_each_call(i, of) \
	for (int i = next_call(0, of); i < MAX_CALLERS; i = next_call(i + 1, of))

static int next_call(int from, enum key key)
{
	while (from < MAX_CALLERS && scene->calls[from].key != key)
		from++;
	return from;
}

static bool step_caller(int who)
{
	struct caller *caller = &world.callers[who];

	if (!scene->calls[who].key || caller->ended || (scene->calls[who].follows && !caller[-1].ended))
		return false;
	if (!caller->started) {
		caller->started = true;
		caller->start = world.now - scene->calls[who].lags;
		for_each_call(i, scene->calls[who].key)
			caller->ended_before |= world.callers[i].ended << i;
	}
	lag = scene->calls[who].lags;
	table.lease = world.lease;
	caller->ended = step_call(&caller->call, who, run_caller, &caller->did);
	world.lease = table.lease;
	lag = 0;
	if (caller->ended)
		caller->end = world.now;
	for (u32 i = 0; i < ARRAY_SIZE(world.words); i++) {
		if (world.words[i].counter && stays_empty(&world.words[i])) {
			written |= BIT(i);
			must_start_over = true;
		}
	}
	return true;
}

static bool move(int which)
{
	if (must_start_over)
		return false;
	if (which < MAX_CALLERS)
		return step_caller(which);
	if (world.leaps == ARRAY_SIZE(scene->leaps) || !scene->leaps[world.leaps])
		return false;
	world.now += scene->leaps[world.leaps++];
	return true;
}

static bool was_present(int who)
{
	return world.callers[who].did & BLOOM_SLOT_PRESENT;
}

static bool adds(int who)
{
	return bloom_op_adds(scene->calls[who].op);
}

static bool was_new(int who)
{
	return adds(who) && !was_present(who);
}

static bool starts_a_life(int who)
{
	return was_new(who) ||
	       (adds(who) && (!table.timed || scene->refresh || scene->calls[who].op == BLOOM_OP_ADD));
}

/* A bit for each call that removed the key. */
static u32 removals(enum key key)
{
	u32 set = 0;

	for_each_call(i, key)
		set |= (scene->calls[i].op == BLOOM_OP_REMOVE && was_present(i)) << i;
	return set;
}

/* The last tick to which the life that @adder began is sure to last, with the calls that renew it. */
static int lasts_until(enum key key, const struct caller *adder)
{
	int until = adder->start + LIFE;

	for_each_call(i, key)
		if (starts_a_life(i) && world.callers[i].end <= until)
			until = max(until, world.callers[i].start + LIFE);
	return until;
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
			     !(removals(key) & ~adder->ended_before) &&
			     asker->end <= (removals(key) ? adder->start + LIFE : lasts_until(key, adder));
		may_find |= adds(i) && asker->start - adder->end <= LIFE;
	}
	outcome.false_negatives += must_find && !present;
	outcome.ghosts += present && !may_find;
}

/* Copies cannot all owe their being seen to each other. */
static bool has_a_forerunner(enum key key, const struct caller *copy)
{
	for_each_call(i, key)
		if (adds(i) && (was_new(i) || world.callers[i].start < copy->start) &&
		    copy->start - world.callers[i].end <= LIFE)
			return true;
	return false;
}

/* Of the calls that lie wholly within one life, from the tick @first on. */
static int news_from(enum key key, int first)
{
	int news = 0;

	for_each_call(i, key)
		news += was_new(i) && world.callers[i].start >= first && world.callers[i].end <= first + LIFE;
	return news;
}

static int live_slots(enum key key)
{
	struct view view = { .timed = table.timed };

	return hweight32(find(&table, &places[key], &view, NULL));
}

static void judge_calls(enum key key)
{
	int removed = hweight32(removals(key)), first = world.now;

	for_each_call(i, key) {
		const struct caller *caller = &world.callers[i];

		judge_answer(key, caller, was_present(i));
		outcome.never_new += adds(i) && was_present(i) && !has_a_forerunner(key, caller);
		outcome.new_twice += news_from(key, caller->start) > 1 + removed;
		first = min(first, caller->start);
	}
	/* Unless one can have expired, each life that began has been ended by a removal or goes on. */
	if (world.now - first <= LIFE)
		outcome.unbalanced += news_from(key, first) != removed + holds(key);
	outcome.twins_left += live_slots(key) > 1;
}

/* Then let time pass: keys go when they should, and no sooner. */
static void judge(void)
{
	if (must_start_over)
		return;
	for (enum key key = KEY; key < KEYS; key++)
		judge_calls(key);
	for (int ticks = 0; ticks < (table.timed ? LIFE + 2 : 1); ticks++, world.now++) {
		struct caller later = { .start = world.now, .end = world.now, .ended_before = 255 };

		for (enum key key = KEY; key < KEYS; key++)
			judge_answer(key, &later, holds(key));
	}
}

static void check(struct __test_metadata *_metadata, const struct scene *wanted, bool timed,
		  u32 first_tick)
{
	struct bloom_spec spec = { .bits = timed ? 2048 : 1024, .window_ns = timed * LIFE * TICK_NS,
				   .flags = wanted->refresh ? BLOOM_SPEC_F_REFRESH : 0 };

	scene = wanted;
	bloom_slots_init(&table, &spec, world.words, NULL);
	table.first_tick = first_tick;
	do {
		must_start_over = false;
		memset(&world, 0, sizeof(world));
		memset(&outcome, 0, sizeof(outcome));
		for (u32 i = 0; i < scene->done; i++)
			while (!must_start_over && step_caller(i))
				;
		world.now = scene->then_ticks;
		outcome.states = explore((struct model){ &world, sizeof(world), MAX_CALLERS + timed,
							 move, judge });
	} while (must_start_over);

	TH_LOG("%llu states", outcome.states);
	EXPECT_EQ(0, outcome.new_twice);
	EXPECT_EQ(0, outcome.never_new);
	EXPECT_EQ(0, outcome.unbalanced);
	EXPECT_EQ(0, outcome.false_negatives);
	EXPECT_EQ(0, outcome.ghosts);
	EXPECT_EQ(0, outcome.twins_left);
}

#define COPY		{ BLOOM_OP_TEST_AND_ADD, KEY }
#define ADDER		{ BLOOM_OP_ADD, KEY }
#define TESTER		{ BLOOM_OP_TEST, KEY }
#define REMOVER		{ BLOOM_OP_REMOVE, KEY }
#define ARRIVES(key)	{ BLOOM_OP_ADD, key }
#define LEAVES(key)	{ BLOOM_OP_REMOVE, key }
#define IMPORTER	{ BLOOM_OP_ADD, KEY, .imports = true }
#define LAGGING(op, key) { BLOOM_OP_##op, key, .lags = true }
#define BATCH_TESTER	{ BLOOM_OP_TEST, KEY, .batched = true }
#define THEN(op, key)	{ BLOOM_OP_##op, key, true }

/* These scenes run with and without a window. Without one, no time passes. */
FIXTURE(slots) {
};

FIXTURE_VARIANT(slots) {
	struct scene scene;
};

FIXTURE_VARIANT_ADD(slots, three_copies) {
	{ { COPY, COPY, COPY } }
};

FIXTURE_VARIANT_ADD(slots, a_neighbour_arrives) {
	{ { COPY, COPY, ARRIVES(LEFT) }, .leaps = { 1 } }
};

FIXTURE_VARIANT_ADD(slots, two_neighbours_arrive) {
	{ { COPY, COPY, ARRIVES(LEFT), THEN(ADD, RIGHT) } }
};

FIXTURE_VARIANT_ADD(slots, a_neighbour_leaves) {
	{ { ARRIVES(LEFT), COPY, COPY, LEAVES(LEFT) }, 1, .leaps = { 1 } }
};

FIXTURE_VARIANT_ADD(slots, a_neighbour_comes_and_goes) {
	{ { COPY, COPY, ARRIVES(LEFT), THEN(REMOVE, LEFT) } }
};

FIXTURE_VARIANT_ADD(slots, three_copies_and_a_neighbour) {
	{ { ARRIVES(LEFT), COPY, COPY, COPY, LEAVES(LEFT) }, 1 }
};

FIXTURE_VARIANT_ADD(slots, a_reader) {
	{ { ARRIVES(LEFT), COPY, COPY, THEN(TEST, KEY), LEAVES(LEFT) }, 1 }
};

FIXTURE_VARIANT_ADD(slots, a_remover) {
	{ { ARRIVES(LEFT), COPY, COPY, REMOVER, LEAVES(LEFT) }, 1 }
};

FIXTURE_VARIANT_ADD(slots, a_copy_after_a_removal) {
	{ { ARRIVES(LEFT), COPY, COPY, THEN(REMOVE, KEY), THEN(TEST_AND_ADD, KEY), LEAVES(LEFT) }, 1 }
};

FIXTURE_VARIANT_ADD(slots, three_copies_and_a_remover) {
	{ { COPY, COPY, COPY, REMOVER } }
};

FIXTURE_VARIANT_ADD(slots, a_load_beside_copies) {
	{ { IMPORTER, COPY, COPY } }
};

FIXTURE_VARIANT_ADD(slots, two_removers) {
	{ { COPY, REMOVER, COPY, REMOVER }, 1 }
};

FIXTURE_VARIANT_ADD(slots, three_copies_a_remover_and_a_neighbour) {
	{ { ARRIVES(LEFT), COPY, COPY, COPY, REMOVER, LEAVES(LEFT) }, 1 }
};

/*
 * A limit that docs/guarantees.md states.
 * A copy stalls just before it empties a twin. Meanwhile the key is removed, and
 * added again to that very slot. The copy then empties the key's only slot, and until it has put
 * the key back, readers miss it. a_copy_after_a_removal shows that the counts still come right.
 */
FIXTURE_VARIANT_ADD(slots, a_reader_after_a_removal_and_a_copy) {
	{ { ARRIVES(LEFT), COPY, COPY, THEN(REMOVE, KEY), THEN(TEST_AND_ADD, KEY), THEN(TEST, KEY),
	    LEAVES(LEFT) }, 1 }
};

FIXTURE_SETUP(slots) {}
FIXTURE_TEARDOWN(slots) {}

TEST_F_TIMEOUT(slots, with_no_window, 1800)
{
	check(_metadata, &variant->scene, false, 0);
}

TEST_F_TIMEOUT(slots, with_a_window, 1800)
{
	check(_metadata, &variant->scene, true, FAR_FROM_THE_WRAP);
}

XFAIL_ADD(slots, a_reader_after_a_removal_and_a_copy, with_no_window);
XFAIL_ADD(slots, a_reader_after_a_removal_and_a_copy, with_a_window);

FIXTURE(time) {
};

FIXTURE_VARIANT(time) {
	struct scene scene;
};

FIXTURE_VARIANT_ADD(time, a_neighbour_expires) {
	{ { ARRIVES(LEFT), COPY, COPY }, 1, 8, { 1 } }
};

FIXTURE_VARIANT_ADD(time, a_neighbour_expires_under_a_reader) {
	{ { ARRIVES(LEFT), COPY, COPY, THEN(TEST, KEY) }, 1, 8, { 1 } }
};

FIXTURE_VARIANT_ADD(time, a_neighbour_is_refreshed) {
	{ { ARRIVES(LEFT), COPY, COPY, ARRIVES(LEFT) }, 1, 8, { 1 } }
};

FIXTURE_VARIANT_ADD(time, the_key_expires) {
	{ { COPY, COPY, COPY }, 1, 8, { 1 } }
};

FIXTURE_VARIANT_ADD(time, the_key_has_expired) {
	{ { COPY, COPY, COPY, ARRIVES(LEFT) }, 1, 9 }
};

FIXTURE_VARIANT_ADD(time, refresh_and_expiry) {
	{ { COPY, COPY, COPY, COPY }, 1, 8, { 1 }, true }
};

FIXTURE_VARIANT_ADD(time, refresh_beside_a_free_slot) {
	{ { ARRIVES(LEFT), COPY, COPY, COPY }, 2, 8, { 1 }, true }
};

FIXTURE_VARIANT_ADD(time, refresh_of_twins) {
	{ { ARRIVES(LEFT), COPY, COPY, THEN(ADD, KEY) }, 1, 8, { 1, 1 }, true }
};

FIXTURE_VARIANT_ADD(time, refresh_and_removal) {
	{ { COPY, COPY, COPY, REMOVER }, 1, 3, { 1 }, true }
};

FIXTURE_VARIANT_ADD(time, a_stalled_copy) {
	{ { COPY, COPY, ARRIVES(LEFT) }, 0, 0, { 2, 20 } }
};

FIXTURE_VARIANT_ADD(time, a_stalled_twin) {
	{ { ARRIVES(LEFT), COPY, COPY }, 1, 8, { 8, 1 } }
};

FIXTURE_VARIANT_ADD(time, a_stalled_reader) {
	{ { COPY, ADDER, TESTER }, 1, 5, { 5 } }
};

FIXTURE_VARIANT_ADD(time, a_stalled_remover) {
	{ { COPY, ADDER, REMOVER }, 1, 5, { 5 } }
};

FIXTURE_VARIANT_ADD(time, a_stalled_refresh) {
	{ { COPY, ADDER, ADDER, TESTER }, 1, 1, { 7, 20 } }
};

FIXTURE_VARIANT_ADD(time, three_copies_as_a_neighbour_expires) {
	{ { ARRIVES(LEFT), COPY, COPY, COPY }, 1, 8, { 1 } }
};

/* An add reads its tick first, so a stall leaves it with one that is older than the slots. */
FIXTURE_VARIANT_ADD(time, an_old_tick_beside_a_young_neighbour) {
	{ { COPY, ARRIVES(LEFT), ARRIVES(RIGHT) }, .leaps = { 2, 20 } }
};

FIXTURE_VARIANT_ADD(time, an_old_tick_and_a_young_copy) {
	{ { COPY, COPY, COPY }, 1, 9, { 3, 20 } }
};

FIXTURE_VARIANT_ADD(time, an_old_tick_in_a_batch_of_tests) {
	{ { COPY, ADDER, BATCH_TESTER }, 1, 5, { 2, 20 } }
};

FIXTURE_VARIANT_ADD(time, a_lagging_copy) {
	{ { ARRIVES(LEFT), COPY, LAGGING(TEST_AND_ADD, KEY) }, 1, 8, { 1, 1 } }
};

FIXTURE_VARIANT_ADD(time, a_lagging_neighbour_and_reader) {
	{ { COPY, LAGGING(ADD, LEFT), LAGGING(TEST, KEY), ARRIVES(RIGHT) }, 0, 1, { 1 } }
};

FIXTURE_VARIANT_ADD(time, a_lagging_refresh) {
	{ { COPY, COPY, LAGGING(TEST_AND_ADD, KEY) }, 1, 8, { 1, 1 }, true }
};

FIXTURE_VARIANT_ADD(time, copies_share_a_lease) {
	{ { ARRIVES(LEFT), COPY, COPY }, 1, 0, { 1, 8 }, .leases = true }
};

FIXTURE_VARIANT_ADD(time, leases_are_renewed_at_once) {
	{ { ARRIVES(LEFT), ARRIVES(RIGHT), THEN(TEST_AND_ADD, KEY) }, 0, 0, { 1, 1 }, .leases = true }
};

#ifdef DEEP
FIXTURE_VARIANT_ADD(time, three_refreshing_copies) {
	{ { ARRIVES(LEFT), COPY, COPY, COPY }, 1, 8, { 1, 1 }, true }
};
#endif

FIXTURE_SETUP(time) {}
FIXTURE_TEARDOWN(time) {}

TEST_F_TIMEOUT(time, passes, 1800)
{
	check(_metadata, &variant->scene, true, FAR_FROM_THE_WRAP);
}

/* The ticks wrap just as the first keys expire, and new keys then take the general path. */
TEST_F_TIMEOUT(time, wraps, 1800)
{
	check(_metadata, &variant->scene, true, BLOOM_TICK_MASK - LIFE);
}

/* A lease that is torn, or ends far ahead because the counter jumped back, must not be believed. */
TEST(only_a_sound_lease_stands_in_for_the_clock)
{
	static const struct scene leasing = { .leases = true };
	const u64 end = 3 * TICK_NS + 1, far = end + BLOOM_MAX_LEASE_CYCLES;

	scene = &leasing;
	table.tick_ns = TICK_NS;
	world.now = 3;
	table.lease = (struct bloom_lease){ { end }, { end << BLOOM_TICK_BITS | 77 } };
	EXPECT_EQ(77, bloom_recent_tick(&table));
	table.lease.end.counter++;
	EXPECT_EQ(3, bloom_recent_tick(&table));
	table.lease = (struct bloom_lease){ { far }, { far << BLOOM_TICK_BITS | 77 } };
	EXPECT_EQ(3, bloom_recent_tick(&table));
}

/* The counter may have gone back, and would come to the lease again long after its tick. */
TEST(a_lease_ends_once_the_counter_is_no_longer_trusted)
{
	static const struct scene not_leasing;

	scene = &not_leasing;
	table.tick_ns = TICK_NS;
	world.now = 3;
	table.lease = (struct bloom_lease){ { 500 }, { 500ULL << BLOOM_TICK_BITS | 77 } };
	ASSERT_EQ(77, bloom_recent_tick(&table));
	ASSERT_EQ(3, bloom_renew_lease(&table, 1000));
	EXPECT_EQ(3, bloom_recent_tick(&table));
}

TEST_HARNESS_MAIN
