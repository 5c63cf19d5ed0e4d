// SPDX-License-Identifier: GPL-2.0
/* The plain Bloom filter: one bit array, whose keys stay until it is cleared. */
#include "core/kind/kind.h"
#include "batch.h"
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

static int bits_apply(const struct bloom_storage *storage, enum bloom_op op, u64 hash)
{
	return bloom_array_apply(&storage->plan.geometry, storage->words, op, hash);
}

static int bits_apply_chunk(const struct bloom_storage *storage, struct bloom_chunk *chunk)
{
	bloom_borrow_vectors(&storage->plan.geometry, chunk);
	bloom_array_batch(&storage->plan.geometry, storage->words, chunk);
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
	.plan = bits_plan,
	.apply = bits_apply,
	.apply_chunk = bits_apply_chunk,
	.describe = bits_describe,
	.clear = bits_clear,
	.merge = bits_merge,
	.export = bits_export,
	.import = bits_import,
};
