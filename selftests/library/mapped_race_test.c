// SPDX-License-Identifier: GPL-2.0
/* Threads and children test keys in mapped memory while the filter changes under them. */
#include <sched.h>
#include <sys/wait.h>

#include "calls.h"

#define READERS		3
#define LASTING		20

/**
 * struct race - what the readers share with the test
 * @filter: the one that they read, under the name "racing"
 * @added: keys below this are in the filter from the time at which they read it
 * @tests: how many they have made
 * @misses: how many of those failed
 * @stop: they are to end
 */
struct race {
	struct kbloom *filter;
	uint64_t added;
	long tests, misses;
	bool stop;
	pthread_t threads[READERS];
};

#define load(x)		__atomic_load_n(&(x), __ATOMIC_SEQ_CST)
#define store(x, value)	__atomic_store_n(&(x), value, __ATOMIC_SEQ_CST)

static long count_misses(struct race *race, struct kbloom *filter)
{
	uint64_t added = load(race->added);

	return LASTING - apply(filter, BLOOM_OP_TEST, added - LASTING, added);
}

/* Now and then a handle of its own makes the kernel map and unmap, even if nothing changed. */
static void *read_keys(void *context)
{
	struct race *race = context;

	for (int round = 0; !load(race->stop); round++) {
		struct kbloom *own = NULL;

		if (round % 64 == 0)
			kbloom_open("racing", &own);
		__sync_fetch_and_add(&race->misses, count_misses(race, own ?: race->filter));
		__sync_fetch_and_add(&race->tests, 1);
		kbloom_close(own);
	}
	return NULL;
}

static void let_readers_run(struct race *race)
{
	for (long before = load(race->tests); load(race->tests) < before + READERS;)
		sched_yield();
}

static void start(struct __test_metadata *_metadata, struct race *race, struct kbloom_definition *definition)
{
	ASSERT_EQ(0, unshare(CLONE_NEWNET));
	*race = (struct race){ create(definition, KBLOOM_KERNEL), LASTING };
	ASSERT_EQ(0, kbloom_publish(race->filter, "racing"));
	ASSERT_EQ(0, apply(race->filter, BLOOM_OP_ADD, 0, LASTING));
	for (int i = 0; i < READERS; i++)
		ASSERT_EQ(0, pthread_create(&race->threads[i], NULL, read_keys, race));
}

static void finish(struct __test_metadata *_metadata, struct race *race)
{
	store(race->stop, true);
	for (int i = 0; i < READERS; i++)
		pthread_join(race->threads[i], NULL);
	kbloom_close(race->filter);
	EXPECT_EQ(0, race->misses);
}

TEST(swap_destroy_and_fork)
{
	static struct race race;
	int status;

	start(_metadata, &race, SEEDED(.capacity = 100));
	for (int i = 0; i < 40; i++) {
		struct kbloom *next = create(DEFINITION(100 + 500 * i, .kind = KBLOOM_BITS + i % 3,
							.window_ns = i % 6 < 2 ? HOUR : 0), KBLOOM_KERNEL);

		/* A reader that stays with the old contents misses the newest key, or all once cleared. */
		ASSERT_EQ(0, apply(next, BLOOM_OP_ADD, 0, race.added));
		ASSERT_EQ(0, kbloom_swap(race.filter, next));
		ASSERT_EQ(0, apply(race.filter, BLOOM_OP_ADD, race.added, race.added + 1));
		store(race.added, race.added + 1);
		ASSERT_EQ(0, kbloom_clear(next));
		kbloom_close(next);
		if (i % 8 == 0) {
			ASSERT_EQ(0, kbloom_destroy("racing"));
			if (!fork())
				_exit(!!count_misses(&race, race.filter));
			ASSERT_TRUE(wait(&status) > 0 && !status);
			ASSERT_EQ(0, kbloom_publish(race.filter, "racing"));
		}
		let_readers_run(&race);
	}
	finish(_metadata, &race);
}

TEST(growth)
{
	static struct race race;

	start(_metadata, &race, SEEDED(.capacity = 1));
	for (uint64_t key = LASTING; key < 30000; key++) {
		ASSERT_EQ(0, apply(race.filter, BLOOM_OP_ADD, key, key + 1));
		store(race.added, key + 1);
	}
	finish(_metadata, &race);
}

/* Only other keys turn the generations, and none comes until the lasting ones are in the new one. */
TEST(rotation)
{
	static struct race race;
	uint64_t key = LASTING;

	start(_metadata, &race, SEEDED(.capacity = 3 * LASTING, .window_ns = HOUR, .kind = KBLOOM_BITS));
	for (uint64_t rotations = 0; rotations < 12; rotations++) {
		uint64_t set_bits;

		for (; info_of(race.filter).rotations == rotations; key++)
			ASSERT_LE(0, apply(race.filter, BLOOM_OP_ADD, key, key + 1));
		/* Keys are copied forward only once the rotation has settled. */
		set_bits = info_of(race.filter).set_bits;
		while (info_of(race.filter).set_bits == set_bits)
			ASSERT_EQ(LASTING, apply(race.filter, BLOOM_OP_ADD, 0, LASTING));
		ASSERT_EQ(LASTING, apply(race.filter, BLOOM_OP_ADD, 0, LASTING));
		let_readers_run(&race);
	}
	finish(_metadata, &race);
}

TEST_HARNESS_MAIN
