// SPDX-License-Identifier: GPL-2.0
/* The plain Bloom filter: one bit array, whose keys stay until it is cleared. */
#include "core/kind/kind.h"
#include "batch.h"
#include "bits.h"
#include "fill.h"

/* Spend up to this much more memory than the classic optimum, to visit fewer cache lines. */
#define SPARE_PERCENT	20

static u64 just_the_capacity(u64 capacity)
{
	return capacity;
}

static int bits_plan(struct bloom_spec *spec, struct bloom_plan *plan)
{
	struct bloom_usage usage = {
		just_the_capacity, bloom_key_tries(&spec->key), SPARE_PERCENT
	};
	int err = bloom_size(spec, &usage, &plan->geometry, &plan->flaw);

	if (err)
		return err;
	plan->words = bloom_geometry_words(&plan->geometry);
	plan->predicted_rate = bloom_rate_at_capacity(&plan->geometry, &usage, spec->capacity);
	return 0;
}

static struct bloom_claimant claimant_of(const struct bloom_storage *storage)
{
	return (struct bloom_claimant){
		.claims = storage->claims, .geometry = &storage->plan.geometry,
		.words = storage->words, .add = bloom_add_to_only_array,
	};
}

static noinline int claim_hash(const struct bloom_storage *storage, u64 hash)
{
	struct bloom_claimant claimant = claimant_of(storage);

	return bloom_claim(&claimant, hash);
}

/* Out of line, so that the one-line path does not pay for saving these loops' registers. */
static noinline int test_and_add_any(const struct bloom_storage *storage, u64 hash)
{
	const struct bloom_geometry *geometry = &storage->plan.geometry;
	const struct bloom_geometry full = bloom_full_lines(geometry);
	bool present;

	/* The key needs all of its lines, whether it is present or not. */
	bloom_array_prefetch(geometry, storage->words, hash);
	present = likely(bloom_has_full_lines(geometry)) ?
		  bloom_array_test_inline(&full, storage->words, hash) :
		  bloom_array_test(geometry, storage->words, hash);
	return present ? 1 : claim_hash(storage, hash);
}

int bloom_bits_test_and_add(const struct bloom_storage *storage, u64 hash)
{
	const struct bloom_geometry full = bloom_full_lines(&storage->plan.geometry);

	if (unlikely(storage->plan.geometry.path != BLOOM_PATH_ONE_LINE))
		return test_and_add_any(storage, hash);
	return bloom_line_test(&full, storage->words, hash) ? 1 : claim_hash(storage, hash);
}

void bloom_bits_batch(const struct bloom_storage *storage, struct bloom_chunk *chunk)
{
	bool claims = bloom_claims_for(storage->claims, chunk->op, chunk->sole);
	struct bloom_claimant claimant = claimant_of(storage);

	bloom_array_batch(claimant.geometry, claimant.words, claims ? &claimant : NULL, chunk);
}

static int bits_apply_chunk(const struct bloom_storage *storage, struct bloom_chunk *chunk)
{
	bloom_borrow_vectors(&storage->plan.geometry, chunk);
	bloom_bits_batch(storage, chunk);
	bloom_return_vectors(chunk);
	return 0;
}

static int bits_describe(struct bloom_storage *storage, struct bloom_info *info)
{
	return bloom_describe_array(&storage->plan.geometry, storage->words, info);
}

static int bits_clear(struct bloom_storage *storage)
{
	return bloom_words_clear(storage->words, storage->plan.words);
}

static int bits_merge(struct bloom_storage *storage, const struct bloom_storage *other)
{
	return bloom_words_merge(storage->words, other->words, storage->plan.words);
}

static ssize_t bits_export(struct bloom_storage *storage, u64 first, __le64 *words, size_t count)
{
	bloom_words_export(storage->words + first, words, count);
	return count;
}

static ssize_t bits_import(struct bloom_storage *storage, u64 first, const __le64 *words,
			   size_t count)
{
	bloom_words_import(storage->words + first, words, count);
	return count;
}

const struct bloom_kind_ops bloom_bits_ops = {
	.has_sole_owner = true,
	.has_claims = true,
	.plan = bits_plan,
	.apply = bloom_bits_apply_hash,
	.apply_chunk = bits_apply_chunk,
	.describe = bits_describe,
	.clear = bits_clear,
	.merge = bits_merge,
	.export = bits_export,
	.import = bits_import,
};
