// SPDX-License-Identifier: GPL-2.0
/* Sizing's integer arithmetic, against floating point. */
#include <kselftest_harness.h>
#include <math.h>

#include "selftests/random.h"
#include "model.h"

TEST(blocked_is_within_a_fifth_of_the_classic_optimum)
{
	static const u64 capacities[] = { 10000, 12345, 100000, 30000000, 500000000 };
	struct bloom_plan plan;

	for (u32 i = 0; i < ARRAY_SIZE(capacities); i++) {
		for (double rate = 1e-9; rate < 0.5 * 1.1; rate *= 1.1) {
			struct bloom_spec spec = {
				.capacity = capacities[i],
				.fp_rate = fmin(rate, 0.5) * BLOOM_RATE_ONE + 0.5,
			};
			double optimum = spec.capacity * -log(fmin(rate, 0.5)) / (M_LN2 * M_LN2);
			double modelled, predicted;

			ASSERT_EQ(0, bloom_make_plan(&spec, &plan));
			ASSERT_EQ(BLOOM_LAYOUT_BLOCKED, spec.layout);
			modelled = blocked_rate(&plan.geometry, capacities[i]);
			predicted = (double)plan.predicted_rate / BLOOM_RATE_ONE;
			ASSERT_TRUE(modelled <= predicted * 1.001 && predicted <= modelled * 2)
				TH_LOG("predicted %g, modelled %g", predicted, modelled);
			ASSERT_TRUE(predicted <= fmin(rate, 0.5));
			ASSERT_LE(spec.bits, (u64)(optimum * 1.2))
				TH_LOG("%llu keys at %g", spec.capacity, rate);
		}
	}
}

TEST(the_classic_model_is_the_textbook_formula)
{
	u64 random = 1;

	for (int round = 0; round < 2000; round++) {
		u64 bits = (1000ULL + random_below(&random, 1 << (round % 30))) * 64;
		u32 hashes = 1 + random_below(&random, 30);
		u64 keys = bits / hashes * (50 + random_below(&random, 100)) / 100;
		struct bloom_geometry geometry = bloom_make_geometry(BLOOM_LAYOUT_CLASSIC, bits, hashes);
		double want = pow(-expm1(-(double)hashes * keys / bits), hashes) + ldexp(keys, -64);
		double got = (double)bloom_error_rate(&geometry, keys) / BLOOM_RATE_ONE;

		ASSERT_TRUE(fabs(got - want) <= want / 1000 + 2e-18);
	}
}

/* Whatever is asked, the answer is an error or a spec that gives itself again. */
TEST(a_complete_spec_is_a_fixed_point)
{
	struct bloom_plan plan;
	u64 random = 2;
	int accepted = 0;

	for (int round = 0; round < 3000; round++) {
		struct bloom_spec again, spec = {
			.capacity = random_next(&random) >> (25 + random_below(&random, 39)),
			.layout = random_below(&random, 3),
			.window_ns = random_below(&random, 2) * BLOOM_MIN_WINDOW_NS,
		};
		u64 size = random_next(&random) >> random_below(&random, 64);

		if (round % 3 == 0)
			spec.fp_rate = size;
		else if (round % 3 == 1)
			spec.millibits_per_key = size;
		else
			spec.bits = size;
		spec.hashes = round % 3 ? random_below(&random, 70) : 0;
		if (bloom_make_plan(&spec, &plan))
			continue;
		accepted++;
		ASSERT_TRUE(spec.bits && spec.bits <= BLOOM_MAX_BITS && spec.bits % 64 == 0);
		again = spec;
		ASSERT_EQ(0, bloom_make_plan(&again, &plan));
		ASSERT_EQ(0, memcmp(&spec, &again, sizeof(spec)));
	}
	ASSERT_GT(accepted, 500);
}

/* Hosts on two releases merge filters that they made with the same options. */
TEST(released_definitions_keep_their_geometry)
{
	u64 random = 3, digest = 0;

	for (int round = 0; round < 2000; round++) {
		struct bloom_spec spec = { 1 + (random_next(&random) >> (34 + round % 29)) };
		u64 size = random_next(&random);
		struct bloom_plan plan;

		spec.layout = random_below(&random, 3);
		spec.hash = random_below(&random, 2);
		if (round % 4)
			spec.fp_rate = BLOOM_MIN_RATE + (size >> (6 + round % 31));
		else
			spec.millibits_per_key = 1000 + size % 40000;
		ASSERT_EQ(0, bloom_make_plan(&spec, &plan));
		digest = scramble(digest + spec.bits * 1000 + spec.hashes * 10 + spec.layout);
	}
	/* What release 0.2.0 gives. */
	ASSERT_EQ(0x1ead375cbd6ab8d6ULL, digest);
}

/* These kinds merge too, and each has sizing rules of its own. */
TEST(released_levels_and_slots_keep_their_geometry)
{
	u64 random = 4, digest = 0;

	for (int round = 0; round < 900; round++) {
		struct bloom_spec spec = { 1 + (random_next(&random) >> (38 + round % 25)) };
		struct bloom_plan plan;

		spec.fp_rate = BLOOM_SLOTS_RATE + (random_next(&random) >> (6 + round % 31));
		spec.kind = round & 1 ? BLOOM_KIND_GROWING : BLOOM_KIND_SLOTS;
		ASSERT_EQ(0, bloom_make_plan(&spec, &plan));
		digest = scramble(digest + spec.bits * 1000 + spec.hashes * 10 + spec.layout);
	}
	/* What release 0.2.0 gives. */
	ASSERT_EQ(0xdd63be87398e01c5ULL, digest);
}

TEST(the_estimate_of_keys_follows_the_fill)
{
	for (enum bloom_layout layout = 1; layout <= 2; layout++) {
		struct bloom_spec spec = { .capacity = 100000, .layout = layout };
		struct bloom_storage *filter = native_create(spec, 1);
		u64 key = 0, set_bits, estimate;

		ASSERT_EQ(0, bloom_estimate_keys(&filter->plan.geometry, 0));
		for (u64 keys = 1; keys < 400000; keys *= 3) {
			for (; key < keys; key++)
				native_apply(filter, BLOOM_OP_ADD, &key, sizeof(key));
			set_bits = 0;
			for (u32 i = 0; i < bloom_geometry_words(&filter->plan.geometry); i++)
				set_bits += __builtin_popcountll(filter->words[i].counter);
			estimate = bloom_estimate_keys(&filter->plan.geometry, set_bits);
			ASSERT_LE(llabs((s64)(estimate - keys)), keys / 100);
		}
		ASSERT_LT(bloom_estimate_keys(&filter->plan.geometry, filter->spec.bits), 4000000);
		bloom_storage_put(filter);
	}
}

TEST_HARNESS_MAIN
