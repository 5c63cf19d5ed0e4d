// SPDX-License-Identifier: GPL-2.0
/* The error rate asked for is the rate delivered. All seeds are fixed. */
#include <kselftest_harness.h>

#include "families.h"

/* Emulators and sanitizers stop at the rates that take few probes. */
#ifndef LOWEST_RATE
#define LOWEST_RATE 1e-6
#endif

FIXTURE(rate) {
};

FIXTURE_VARIANT(rate) {
	enum bloom_layout layout;
	enum bloom_hash hash;
};

FIXTURE_VARIANT_ADD(rate, blocked_jhash) { BLOOM_LAYOUT_BLOCKED, BLOOM_HASH_JHASH };
FIXTURE_VARIANT_ADD(rate, classic_jhash) { BLOOM_LAYOUT_CLASSIC, BLOOM_HASH_JHASH };
FIXTURE_VARIANT_ADD(rate, blocked_siphash) { BLOOM_LAYOUT_BLOCKED, BLOOM_HASH_SIPHASH };
FIXTURE_VARIANT_ADD(rate, blocked_nh) { BLOOM_LAYOUT_BLOCKED, BLOOM_HASH_NH };
FIXTURE_VARIANT_ADD(rate, classic_nh) { BLOOM_LAYOUT_CLASSIC, BLOOM_HASH_NH };

FIXTURE_SETUP(rate) {}
FIXTURE_TEARDOWN(rate) {}

static struct bloom_spec spec_for(const FIXTURE_VARIANT(rate) * variant, u64 capacity, double rate)
{
	return (struct bloom_spec){ .capacity = capacity, .fp_rate = rate * BLOOM_RATE_ONE,
				    .layout = variant->layout, .hash = variant->hash };
}

/* Fill a filter, check that it lost nothing, and count false positives in @probes. */
static u64 trial(struct __test_metadata *_metadata, struct bloom_spec spec, u64 seed,
		 enum family family, u64 probes)
{
	struct bloom_storage *filter = native_create(spec, seed);
	struct key_source adding = key_source(filter, family), testing = adding;
	u64 false_positives;

	apply_next(filter, &adding, BLOOM_OP_ADD, spec.capacity);
	ASSERT_EQ(spec.capacity, apply_next(filter, &testing, BLOOM_OP_TEST, spec.capacity));
	false_positives = apply_next(filter, &testing, BLOOM_OP_TEST, probes);
	bloom_storage_put(filter);
	return false_positives;
}

TEST_F_TIMEOUT(rate, for_every_family_of_keys, 300)
{
	static const double rates[] = { 0.5, 0.1, 1e-2, 1e-3, 1e-4, 1e-6 };

	for (u32 i = 0; i < ARRAY_SIZE(rates) && rates[i] >= LOWEST_RATE; i++) {
		u64 probes = fmax(fmin(400 / rates[i], 2e7), 1e5), all = 0;
		double expected = probes * rates[i];

		for (enum family family = 0; family < FAMILIES; family++) {
			u64 got = trial(_metadata, spec_for(variant, 50000, rates[i]), i, family, probes);

			ASSERT_LE(got, (u64)expected + chance_allows(expected))
				TH_LOG("family %d at %g", family, rates[i]);
			all += got;
		}
		TH_LOG("asked %g, measured %.3g", rates[i], (double)all / FAMILIES / probes);
		ASSERT_LE(all, (u64)(FAMILIES * expected) + chance_allows(FAMILIES * expected));
	}
}

TEST_F_TIMEOUT(rate, for_tiny_filters, 300)
{
	static const u64 capacities[] = { 1, 2, 5, 17, 100, 1000 };
	static const double rates[] = { 0.5, 1e-2, 1e-3, 1e-6 };

	for (u32 i = 0; i < ARRAY_SIZE(rates) && rates[i] >= LOWEST_RATE; i++) {
		for (u32 j = 0; j < ARRAY_SIZE(capacities); j++) {
			struct bloom_spec spec = spec_for(variant, capacities[j], rates[i]);
			u64 seeds = 50, probes = fmax(fmin(2 / rates[i], 1e5), 200), all = 0;
			double expected = seeds * probes * rates[i];

			for (u64 seed = 0; seed < seeds; seed++)
				all += trial(_metadata, spec, seed, seed % FAMILIES, probes);
			ASSERT_LE(all, (u64)expected + chance_allows(expected))
				TH_LOG("%llu keys at %g", capacities[j], rates[i]);
		}
	}
}

/* Unlike the bounds above, this also fails if the filter is better than predicted. */
TEST_F_TIMEOUT(rate, follows_the_model, 300)
{
	static const u32 hashes[] = { 2, 4, 8, 16 };
	const u64 bits = 1 << 20, probes = 400000;

	for (u32 i = 0; i < 3 * ARRAY_SIZE(hashes); i++) {
		struct bloom_spec spec = spec_for(variant, bits / (6 + i % 3 * 4), 0);
		struct bloom_plan plan;
		u32 k = hashes[i / 3];
		double expected;

		spec.bits = bits;
		spec.hashes = k;
		ASSERT_EQ(0, bloom_make_plan(&spec, &plan));
		if (spec.layout == BLOOM_LAYOUT_CLASSIC)
			expected = probes * pow(1 - exp(-(double)k * spec.capacity / bits), k);
		else
			expected = probes * ((double)spec.fp_rate / BLOOM_RATE_ONE);
		/* One filter's fill also strays from the mean. */
		ASSERT_LE((u64)fabs(trial(_metadata, spec, i, i % FAMILIES, probes) - expected),
			  chance_allows(expected) + (u64)(expected / 50));
	}
}

/* jhash adds key words to its state, so a step in one field could undo a step in another. */
TEST_F_TIMEOUT(rate, for_two_fields_that_count, 300)
{
	for (u32 pair = 0; pair < 36; pair++) {
		struct bloom_storage *filter = native_create(spec_for(variant, 1 << 15, 1e-2), pair);
		u32 key[6] = {}, got = 0;

		for (u32 i = 0; pair / 6 < pair % 6 && i < 1 << 16; i++) {
			key[pair / 6] = htole32(i & 255);
			key[pair % 6] = htole32(i >> 8);
			if (i < 1 << 15)
				native_apply(filter, BLOOM_OP_ADD, key, sizeof(key));
			else
				got += native_apply(filter, BLOOM_OP_TEST, key, sizeof(key));
		}
		ASSERT_LE(got, 328 + chance_allows(328));
		bloom_storage_put(filter);
	}
}

/* A multiplying hash could treat a counter worse in some bits of a word, or with some seeds. */
TEST_F_TIMEOUT(rate, for_a_counter_at_every_bit, 300)
{
	const u32 keys = 1 << 13;
	u64 all = 0;

	for (u32 round = 0; round < 2 * 176; round++) {
		struct bloom_storage *filter = native_create(spec_for(variant, keys, 1e-2), round);
		u32 bit = round / 2, got = 0;

		for (u32 i = 0; i < 2 * keys; i++) {
			u8 key[28] = {};
			u32 counter = round & 1 ? htobe32(i << bit % 8) : htole32(i << bit % 8);

			memcpy(key + bit / 8, &counter, sizeof(counter));
			got += native_apply(filter, i < keys ? BLOOM_OP_ADD : BLOOM_OP_TEST, key,
					    sizeof(key)) && i >= keys;
		}
		ASSERT_LE(got, 82 + chance_allows(82));
		all += got;
		bloom_storage_put(filter);
	}
	ASSERT_LE(all, 2 * 176 * keys / 100);
}

/* With this seed, __jhash_final() leaves each pair with the same b and the same c. */
TEST(counters_that_jhash_confuses_stay_apart)
{
	const u64 pairs[][2] = {
		{ 177207889, 460464052 }, { 17313416, 69345603 }, { 160504536, 77056525 },
	};
	struct bloom_storage *filter = native_create((struct bloom_spec){ 10, BLOOM_MIN_RATE }, 1);

	for (u32 i = 0; i < 6; i++) {
		__le64 key = htole64(pairs[i / 2][i % 2]);

		EXPECT_FALSE(native_apply(filter, BLOOM_OP_TEST_AND_ADD, &key, sizeof(key)));
	}
	bloom_storage_put(filter);
}

TEST(bits_past_four_billion_are_used_evenly)
{
	struct bloom_geometry classic = { .bits = BLOOM_MAX_BITS };
	struct bloom_geometry blocked = bloom_make_geometry(BLOOM_LAYOUT_BLOCKED, BLOOM_MAX_BITS, 8);
	struct bloom_storage *filter = native_create((struct bloom_spec){ .capacity = 1 }, 1);
	struct key_source source = key_source(filter, COUNTERS);
	const u64 words_per_part = (1ULL << 32) / BLOOM_WORD_BITS;
	struct bloom_probe probe[2];
	int parts[2][16] = {};

	for (int i = 0; i < 16 * 10000; i++) {
		u64 hash = next_hash(&source);

		bloom_locate_blocked(&blocked, hash, probe);
		parts[0][probe[0].word / words_per_part]++;
		parts[1][bloom_locate_classic(&classic, hash).word / words_per_part]++;
	}
	for (int i = 0; i < 32; i++)
		ASSERT_LE(abs(parts[i / 16][i % 16] - 10000), chance_allows(10000));
	bloom_storage_put(filter);
}

TEST_HARNESS_MAIN
