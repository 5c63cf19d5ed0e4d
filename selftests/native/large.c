// SPDX-License-Identifier: GPL-2.0
/* Error rates that take minutes and gigabytes to measure: "make test-large". */
#include <kselftest_harness.h>

#include "churn.h"
#include "race.h"
#include "writers.h"

#define BATCH 250

static u64 apply_range(struct bloom_storage *filter, bool add, u64 first, u64 count)
{
	u64 keys[BATCH], present = 0;
	u8 results[BATCH];
	struct bloom_chunk all = {
		.data = (u8 *)keys, .end = (u8 *)(keys + BATCH), .width = sizeof(*keys), .count = BATCH,
		.op = add ? BLOOM_OP_ADD : BLOOM_OP_TEST, .sole = true, .results = results,
	};

	for (u64 at = first; at < first + count; at += BATCH) {
		for (u32 i = 0; i < BATCH; i++)
			keys[i] = at + i;
		present += native_chunk(filter, all, true);
	}
	return present;
}

static void check_500_million(struct __test_metadata *_metadata, enum bloom_layout layout,
			      enum bloom_hash hash, double rate, u64 probes)
{
	struct bloom_spec spec = { 500000000, rate * BLOOM_RATE_ONE, .layout = layout, .hash = hash };
	struct bloom_storage *filter = native_create(spec, 1);
	u64 got;

	ASSERT_GT(filter->spec.bits, 1ULL << 32);
	apply_range(filter, true, 0, spec.capacity);
	ASSERT_EQ(spec.capacity, apply_range(filter, false, 0, spec.capacity));
	got = apply_range(filter, false, spec.capacity, probes);
	TH_LOG("%llu bits: asked %g, measured %.3g", filter->spec.bits, rate, (double)got / probes);
	ASSERT_LE(got, (u64)(probes * rate) + chance_allows(probes * rate));
}

FIXTURE(large) {
};

FIXTURE_VARIANT(large) {
	enum bloom_hash hash;
};

FIXTURE_VARIANT_ADD(large, jhash) { BLOOM_HASH_JHASH };
FIXTURE_VARIANT_ADD(large, nh) { BLOOM_HASH_NH };

FIXTURE_SETUP(large) {}
FIXTURE_TEARDOWN(large) {}

TEST_F_TIMEOUT(large, blocked, 1800)
{
	check_500_million(_metadata, BLOOM_LAYOUT_BLOCKED, variant->hash, 1e-3, 50000000);
}

TEST_F_TIMEOUT(large, blocked_one_in_a_million, 1800)
{
	check_500_million(_metadata, BLOOM_LAYOUT_BLOCKED, variant->hash, 1e-6, 2000000000);
}

/*
 * The default rate. Twenty errors are allowed for, and five times as many would show.
 * A small filter stays in the cache, which is what makes so many lookups bearable.
 */
TEST_F_TIMEOUT(large, one_in_a_billion, 3600)
{
	const u64 probes = 20000000000ULL;
	struct bloom_storage *filter = native_create((struct bloom_spec){ 100000, .hash = variant->hash }, 1);
	u64 got;

	apply_range(filter, true, 0, 100000);
	got = apply_range(filter, false, 100000, probes);
	TH_LOG("asked 1e-9, predicted %.3g, measured %.3g",
	       (double)filter->plan.predicted_rate / BLOOM_RATE_ONE, (double)got / probes);
	EXPECT_LE(got, 20 + chance_allows(20));
	EXPECT_GT(got, 0);
}

TEST_F_TIMEOUT(large, classic, 1800)
{
	check_500_million(_metadata, BLOOM_LAYOUT_CLASSIC, variant->hash, 1e-2, 50000000);
}

FIXTURE(slots) {
};

FIXTURE_SETUP(slots) {}
FIXTURE_TEARDOWN(slots) {}

TEST_F_TIMEOUT(slots, under_one_add_in_ten_million_finds_no_room, 1800)
{
	const u64 adds = 100000000;

	for (u64 capacity = 20; capacity <= 200000; capacity *= 100) {
		u64 expiring = misfits_in_churn(capacity, WINDOW_NS, adds);
		u64 removing = misfits_in_churn(capacity, 0, adds);

		TH_LOG("%llu keys: %llu with a window and %llu without, of %llu adds", capacity,
		       expiring, removing, adds);
		EXPECT_LT(expiring, adds / 10000000);
		EXPECT_LT(removing, adds / 10000000);
	}
}

/* The worst case: a key is compared with 16 live fingerprints of 34 bits. */
TEST_F_TIMEOUT(slots, a_full_window_errs_under_once_in_a_billion, 3600)
{
	const u64 probes = 20000000000ULL;
	struct bloom_storage *filter = slots_for(1000, WINDOW_NS, 0);
	struct key_source source = key_source(filter, COUNTERS);
	u64 got;

	apply_next(filter, &source, BLOOM_OP_ADD, 100000);
	got = apply_next(filter, &source, BLOOM_OP_TEST, probes);
	TH_LOG("predicted %.3g, measured %.3g", 16 / 0x1p34, (double)got / probes);
	EXPECT_LE(got, 20 + chance_allows(20));
	EXPECT_GT(got, 0);
}

/* The harness stops these before their own time limit, so they pass only with every round run. */
TEST_F_TIMEOUT(slots, exactly_one_copy_is_new, 1800)
{
	expect_exactly_one_new(_metadata, 0, 100000000, 3600);
}

TEST_F_TIMEOUT(slots, exactly_one_copy_is_new_in_a_window, 1800)
{
	expect_exactly_one_new(_metadata, WINDOW_NS, 100000000, 3600);
}

FIXTURE(writers) {
};

FIXTURE_SETUP(writers) {}
FIXTURE_TEARDOWN(writers) {}

/*
 * The smaller the filter, the more often two keys share a word. Each round fills a new default
 * filter through four levels. No key meets a higher error rate than was asked for.
 */
TEST_F_TIMEOUT(writers, lose_no_more_keys_than_the_rate_allows, 3600)
{
	struct writers writers = {
		.spec = { 1000, .kind = BLOOM_KIND_GROWING, .hash = BLOOM_HASH_NH },
		.keys_per_round = 80 * KEYS_PER_MEETING, .rounds = 1000000000 / (80 * KEYS_PER_MEETING),
		.seconds = 3000,
	};
	double expected;

	run_writers(&writers);
	expected = writers.keys * 1e-9;
	TH_LOG("%llu distinct keys from two threads: %llu were new to nobody; a rate of 1e-9 allows %.2f",
	       writers.keys, writers.never_new, expected);
	TH_LOG("the threads overlapped in %.1f%% of their runs", 100.0 * writers.overlaps / writers.runs);
	EXPECT_EQ(1000000000, writers.keys);
	EXPECT_GT(writers.overlaps, writers.runs / 2);
	EXPECT_LE(writers.never_new, (u64)expected + chance_allows(expected));
}

TEST_HARNESS_MAIN
