// SPDX-License-Identifier: GPL-2.0
/* Claims in each kind that has them: under two real threads, and with whatever they may hold. */
#include <kselftest_harness.h>

#include "selftests/random.h"
#include "writers.h"

#define CAPACITY	KEYS_PER_MEETING

FIXTURE(claims) {
};

FIXTURE_VARIANT(claims) {
	struct bloom_spec spec;
};

FIXTURE_VARIANT_ADD(claims, bits) { { CAPACITY } };
FIXTURE_VARIANT_ADD(claims, classic) { { CAPACITY, .layout = BLOOM_LAYOUT_CLASSIC } };
FIXTURE_VARIANT_ADD(claims, growing) { { CAPACITY / 4, .kind = BLOOM_KIND_GROWING } };
FIXTURE_VARIANT_ADD(claims, window) { { CAPACITY, .window_ns = BLOOM_MAX_WINDOW_NS } };

FIXTURE_SETUP(claims) {}
FIXTURE_TEARDOWN(claims) {}

/* At a rate of 1e-9, half a million keys should meet no false positive. */
static void expect_each_key_new_once(struct __test_metadata *_metadata, struct bloom_spec spec,
				     bool copies)
{
	struct writers writers = { spec, copies, CAPACITY, .rounds = 500, .seconds = 2 };

	run_writers(&writers);
	TH_LOG("%llu keys; %llu of %llu runs overlapped", writers.keys, writers.overlaps, writers.runs);
	EXPECT_EQ(0, writers.never_new);
	EXPECT_EQ(0, writers.new_twice);
}

TEST_F(claims, exactly_one_copy_is_new)
{
	expect_each_key_new_once(_metadata, variant->spec, true);
}

TEST_F(claims, every_distinct_key_is_new)
{
	expect_each_key_new_once(_metadata, variant->spec, false);
}

TEST_F(claims, the_next_caller_finishes_a_dead_writers_key)
{
	struct bloom_storage *filter = native_create(variant->spec, 1);
	const u64 dead = 0x1122334455667742, next = 0x99aabbccddeeff42;

	atomic64_set(&filter->claims[0x42], 0x1122334455667701);
	ASSERT_EQ(0, native_apply_hash(filter, BLOOM_OP_TEST_AND_ADD, next));
	EXPECT_EQ(1, native_apply_hash(filter, BLOOM_OP_TEST, dead));
	EXPECT_EQ(1, native_apply_hash(filter, BLOOM_OP_TEST, next));
	bloom_storage_put(filter);
}

TEST_F(claims, damaged_claims_change_no_answer)
{
	u64 random = 1;

	for (u32 round = 0; round < 100; round++) {
		struct bloom_storage *filter = native_create(variant->spec, round);

		random_fill(&random, filter->claims, BLOOM_CLAIMS * sizeof(u64));
		if (!round)
			memset(filter->claims, 0xff, BLOOM_CLAIMS * sizeof(u64));
		for (u64 key = 0; key < CAPACITY / 2; key++) {
			ASSERT_EQ(0, native_apply(filter, BLOOM_OP_TEST_AND_ADD, &key, sizeof(key)));
			ASSERT_EQ(1, native_apply(filter, BLOOM_OP_TEST_AND_ADD, &key, sizeof(key)));
		}
		bloom_storage_put(filter);
	}
}

TEST_F(claims, only_a_test_and_add_of_an_absent_key_needs_them)
{
	struct bloom_storage *filter = native_create(variant->spec, 1);
	static const u64 untouched[BLOOM_CLAIMS];

	for (u64 key = 0; key < CAPACITY; key++) {
		ASSERT_EQ(0, native_apply(filter, BLOOM_OP_TEST, &key, sizeof(key)));
		ASSERT_EQ(0, native_apply(filter, BLOOM_OP_ADD, &key, sizeof(key)));
		ASSERT_EQ(1, native_apply(filter, BLOOM_OP_TEST_AND_ADD, &key, sizeof(key)));
	}
	EXPECT_EQ(0, memcmp(untouched, filter->claims, sizeof(untouched)));
	bloom_storage_put(filter);
}

TEST_HARNESS_MAIN
