// SPDX-License-Identifier: GPL-2.0
/*
 * The core beside its peers, in one process. Prints bench.tsv; an argument
 * picks the scenarios whose name contains it, and "targets" picks only what
 * has a target. docs/performance.md has the method.
 */
#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "selftests/cpus.h"
#include "selftests/native/filter.h"
#include "selftests/random.h"
#include "contender.h"
#include "results.h"

#define ABSENT		(1ULL << 40)	/* keys are numbered, and none from here is added */
#define MIXED_RUN	256
#define MIXED_SAMPLES	4

struct scenario {
	const char *name, *key;
	u32 width;	/* 0 for 8 to 64 bytes */
	u64 capacity;
	double rate;
	int rounds;
	u32 probes;	/* samples that measure the error rate */
	bool has_target;
};

static const struct scenario scenarios[] = {
	{ "bits-100k", "16", 16, 100000, 1e-3, 45, 20, true },
	{ "bits-30M", "16", 16, 30000000, 1e-3, 15, 20, true },
	{ "bits-strings", "8-64", 0, 100000, 1e-3, 15, 10 },
	{ "default-100k", "16", 16, 100000, 1e-9, 45, 10, true },
	{ "default-30M", "16", 16, 30000000, 1e-9, 15, 10, true },
	{ "default-8-bytes", "8", 8, 100000, 1e-9, 15, 10 },
	{ "default-40-bytes", "40", 40, 100000, 1e-9, 15, 10 },
	{ "default-strings", "8-64", 0, 100000, 1e-9, 15, 10 },
};

enum task { ADD, TEST_AND_ADD_NEW, HIT, MISS, TEST_AND_ADD_SEEN, MIXED_ALONE, MIXED_PAIR, TASKS };

static const struct {
	const char *name;
	enum bloom_op op;
} tasks[TASKS] = {
	[ADD] = { "add", BLOOM_OP_ADD },
	[TEST_AND_ADD_NEW] = { "test-and-add-new", BLOOM_OP_TEST_AND_ADD },
	[HIT] = { "hit", BLOOM_OP_TEST },
	[MISS] = { "miss", BLOOM_OP_TEST },
	[TEST_AND_ADD_SEEN] = { "test-and-add-seen", BLOOM_OP_TEST_AND_ADD },
	[MIXED_ALONE] = { "mixed" },
	[MIXED_PAIR] = { "mixed" },
};

static struct entrant {
	const struct contender *contender;
	void *filter;
	u64 bits;
	u64 false_positives;
	struct row rows[TASKS][2];
} entrants[BLOOM_CONTENDERS + 5];

static int entrant_count;
static bool only_targets;

#define for_each_entrant(e) for (struct entrant *e = entrants; e < entrants + entrant_count; e++)

/* The result lasts until the next call. */
static struct keys make_keys(const struct scenario *scenario, u64 first, u32 count)
{
	static u8 data[SAMPLE_KEYS * 64 + 8] __aligned(64);
	static u32 lengths[SAMPLE_KEYS];
	u8 *key = data;

	for (u32 i = 0; i < count; i++) {
		u64 word = scramble(first + i);
		u32 len = scenario->width ?: (lengths[i] = 8 + (word >> 32) % 57);

		for (u32 at = 0; at < len; at += sizeof(word), word *= 0x9e3779b97f4a7c15ULL)
			memcpy(key + at, &word, sizeof(word));
		key += len;
	}
	return (struct keys){ data, scenario->width ? NULL : lengths, scenario->width, count };
}

static run_fn *runner(const struct entrant *entrant, enum task task, bool batch)
{
	const struct contender *contender = entrant->contender;

	if ((tasks[task].op == BLOOM_OP_TEST_AND_ADD && !contender->tests_and_adds) ||
	    (task >= MIXED_ALONE && !contender->thread_safe))
		return NULL;
	return batch ? contender->batch : contender->single;
}

static void record(struct entrant *entrant, enum task task, bool batch, double ns)
{
	struct row *row = &entrant->rows[task][batch];

	row->ns[row->rounds++] = ns;
}

/* One sample from each entrant. Those that lack the operation still get the keys. */
static void sample(enum task task, bool batch, const struct keys *keys, bool clear_first)
{
	for_each_entrant(entrant) {
		run_fn *run = runner(entrant, task, batch);
		double start;
		u32 present;

		if (!run) {
			if (task <= TEST_AND_ADD_NEW && !clear_first)
				entrant->contender->fill(entrant->filter, BLOOM_OP_ADD, keys);
			continue;
		}
		if (clear_first)
			entrant->contender->clear(entrant->filter);
		start = thread_ns();
		present = run(entrant->filter, tasks[task].op, keys);
		record(entrant, task, batch, (thread_ns() - start) / keys->count);
		assert(present == keys->count || (task != HIT && task != TEST_AND_ADD_SEEN));
	}
}

/* A small filter is filled anew for each sample; a large one's last keys are timed. */
static void time_adding(const struct scenario *scenario)
{
	int samples = 4 * scenario->rounds;
	bool small = scenario->capacity == SAMPLE_KEYS;
	u64 next = 0, untimed = small ? 0 : scenario->capacity - samples * SAMPLE_KEYS;

	for (; next < untimed; next += SAMPLE_KEYS) {
		struct keys keys = make_keys(scenario, next, SAMPLE_KEYS);

		for_each_entrant(entrant)
			entrant->contender->fill(entrant->filter, BLOOM_OP_ADD, &keys);
	}
	for (int i = 0; i < samples; i++, next += small ? 0 : SAMPLE_KEYS) {
		struct keys keys = make_keys(scenario, next, SAMPLE_KEYS);

		sample(i & 2 ? TEST_AND_ADD_NEW : ADD, i & 1, &keys, small);
	}
}

/* Every sample of a large filter has other keys, so that none finds its lines cached. */
static void time_lookups(const struct scenario *scenario)
{
	int rounds = only_targets ? MAX_ROUNDS : scenario->rounds;
	u64 next = 0;

	for (int round = 0; round < rounds; round++) {
		for (int i = 2 * HIT; i < 2 * (TEST_AND_ADD_SEEN + 1); i++, next += SAMPLE_KEYS) {
			u64 first = i / 2 == MISS ? ABSENT + next : next % scenario->capacity;
			struct keys keys = make_keys(scenario, first, SAMPLE_KEYS);

			sample(i / 2, i & 1, &keys, false);
		}
	}
}

static void count_false_positives(const struct scenario *scenario)
{
	for (u32 i = 0; i < scenario->probes; i++) {
		struct keys keys = make_keys(scenario, ABSENT + (u64)i * SAMPLE_KEYS, SAMPLE_KEYS);

		for_each_entrant(entrant) {
			run_fn *run = entrant->contender->batch ?: entrant->contender->single;

			entrant->false_positives += run(entrant->filter, BLOOM_OP_TEST, &keys);
		}
	}
}

struct mixer {
	void *filter;
	run_fn *run;
	struct keys keys;
	unsigned int *arrivals, threads, cpu;
	double start, end;
};

/* Add and test new keys by turns. */
static void *mix(void *arg)
{
	struct mixer *mixer = arg;
	struct keys run = { mixer->keys.data, NULL, mixer->keys.width, MIXED_RUN };

	pin_to_cpu(mixer->cpu);
	meet(mixer->arrivals, mixer->threads);
	mixer->start = now_ns();
	for (u32 i = 0; i < mixer->keys.count / MIXED_RUN; i++, run.data += MIXED_RUN * run.width)
		mixer->run(mixer->filter, i & 1 ? BLOOM_OP_TEST : BLOOM_OP_ADD, &run);
	mixer->end = now_ns();
	return NULL;
}

/* Wall time per key, with the keys shared out among the threads. */
static double time_mixers(void *filter, run_fn *run, struct keys keys, int threads)
{
	struct mixer mixers[2];
	unsigned int arrivals = 0;
	pthread_t other;

	keys.count /= threads;
	for (int i = 0; i < threads; i++, keys.data += keys.count * keys.width)
		mixers[i] = (struct mixer){ filter, run, keys, &arrivals, threads, i };
	if (threads == 1) {
		mix(mixers);
		return (mixers[0].end - mixers[0].start) / keys.count;
	}
	if (pthread_create(&other, NULL, mix, &mixers[1]))
		abort();
	mix(mixers);
	pthread_join(other, NULL);
	return (mixers[mixers[1].end > mixers[0].end].end - min(mixers[0].start, mixers[1].start)) /
	       (2 * keys.count);
}

/* This comes last, as it takes the filter past its capacity. */
static void time_threads(const struct scenario *scenario)
{
	u32 count = MIXED_SAMPLES * SAMPLE_KEYS / (4 * MIXED_RUN) * (4 * MIXED_RUN);

	for (int i = 0; i < 4 * 9; i++) {
		struct keys keys = make_keys(scenario, 2 * ABSENT + (u64)i * count, count);
		enum task task = i & 1 ? MIXED_PAIR : MIXED_ALONE;
		bool batch = i & 2;

		for_each_entrant(entrant)
			if (runner(entrant, task, batch))
				record(entrant, task, batch,
				       time_mixers(entrant->filter, runner(entrant, task, batch), keys,
						   1 + (task == MIXED_PAIR)));
	}
}

static void report(const struct scenario *scenario)
{
	for (int i = 0; i < 2 * TASKS; i++) {
		for_each_entrant(entrant) {
			struct row *row = &entrant->rows[i / 2][i & 1];

			row->filter = entrant->contender->name;
			row->key = scenario->key;
			row->capacity = scenario->capacity;
			row->rate = scenario->rate;
			row->op = tasks[i / 2].name;
			row->calls = i & 1 ? "batch" : "single";
			row->threads = 1 + (i / 2 == MIXED_PAIR);
			row->measured_rate = (double)entrant->false_positives / scenario->probes /
					     SAMPLE_KEYS;
			row->bits_per_key = (double)entrant->bits / scenario->capacity;
			print_row(row);
		}
	}
}

static void enter(const struct scenario *scenario, const struct contender *contender)
{
	struct entrant *entrant = &entrants[entrant_count++];

	*entrant = (struct entrant){ contender };
	entrant->filter = contender->create(scenario->capacity, scenario->rate, &entrant->bits);
}

/* Contenders stay out where no figure needs them, as a large filter takes seconds to fill. */
static void enter_all(const struct scenario *scenario)
{
	bool strict = scenario->rate < 1e-8, all = !only_targets && !strict;
	bool core = !only_targets || !strict || scenario->capacity == SAMPLE_KEYS;

	entrant_count = 0;
	for (int i = 0; core && i < BLOOM_CONTENDERS; i++)
		if (i == BLOOM_GROWING ? strict : all || i == BLOOM_NH)
			enter(scenario, &bloom_contenders[i]);
	enter(scenario, &library_bits_contender);
	if (strict)
		enter(scenario, &library_default_contender);
	else
		enter(scenario, &bpf_contender);
	if (all && scenario->capacity == SAMPLE_KEYS)
		enter(scenario, &libbloom_contender);
	if (&boost_contender && bloom_env_vector_begin())
		enter(scenario, &boost_contender);
}

static void run_scenario(const struct scenario *scenario)
{
	fprintf(stderr, "Measuring: %s\n", scenario->name);
	enter_all(scenario);
	time_adding(scenario);
	time_lookups(scenario);
	count_false_positives(scenario);
	if (!only_targets && !strcmp(scenario->name, "bits-30M"))
		time_threads(scenario);
	report(scenario);
	for_each_entrant(entrant)
		entrant->contender->destroy(entrant->filter);
}

int main(int argc, char **argv)
{
	const char *wanted = argc > 1 ? argv[1] : "";

	only_targets = !strcmp(wanted, "targets");
	pin_to_cpu(0);
	print_heading();
	for (size_t i = 0; i < ARRAY_SIZE(scenarios); i++)
		if (only_targets ? scenarios[i].has_target : !!strstr(scenarios[i].name, wanted))
			run_scenario(&scenarios[i]);
	if (strstr("growth", wanted))
		bench_growth();
	if (strstr("packets", wanted))
		bench_packets();
	return 0;
}
