// SPDX-License-Identifier: GPL-2.0
/* Bits with no window: one bit array. */
#include "batch.h"
#include "fill.h"
#include "core/kind.h"

/* Memory beyond the classic optimum to spend on fewer cache lines a key. */
#define SPARE_PERCENT	20

static u64 just_the_capacity(u64 capacity)
{
	return capacity;
}

static int bits_plan(struct bloom_spec *spec, struct bloom_plan *plan)
{
	struct bloom_duty duty = { just_the_capacity, bloom_key_tries(&spec->key), SPARE_PERCENT };
	int err = bloom_size(spec, &duty, &plan->geometry, &plan->flaw);

	if (err)
		return err;
	plan->words = bloom_geometry_words(&plan->geometry);
	plan->predicted_rate = bloom_rate_at_capacity(&plan->geometry, &duty, spec->capacity);
	return 0;
}

static int bits_apply(const struct bloom_contents *contents, enum bloom_op op, u64 hash)
{
	return bloom_array_apply(&contents->plan.geometry, contents->words, op, hash);
}

static int bits_apply_slice(const struct bloom_contents *contents, struct bloom_slice *slice)
{
	bloom_borrow_vectors(&contents->plan.geometry, slice);
	bloom_array_batch(&contents->plan.geometry, contents->words, slice);
	bloom_return_vectors(slice);
	return 0;
}

static int bits_describe(struct bloom_contents *contents, struct bloom_info *info)
{
	return bloom_describe_array(&contents->plan.geometry, contents->words, info);
}

static int bits_clear(struct bloom_contents *contents)
{
	return bloom_words_clear(contents->words, contents->plan.words);
}

static int bits_merge(struct bloom_contents *contents, const struct bloom_contents *other)
{
	return bloom_words_merge(contents->words, other->words, contents->plan.words);
}

static ssize_t bits_export(struct bloom_contents *contents, u64 first, __le64 *words, size_t count)
{
	bloom_words_export(contents->words + first, words, count);
	return count;
}

static ssize_t bits_import(struct bloom_contents *contents, u64 first, const __le64 *words,
			   size_t count)
{
	bloom_words_import(contents->words + first, words, count);
	return count;
}

const struct bloom_kind_ops bloom_bits_ops = {
	.has_sole_owner = true,
	.plan = bits_plan,
	.apply = bits_apply,
	.apply_slice = bits_apply_slice,
	.describe = bits_describe,
	.clear = bits_clear,
	.merge = bits_merge,
	.export = bits_export,
	.import = bits_import,
};
