// SPDX-License-Identifier: GPL-2.0
/* The bits kind with no window: one bit array. */
#include <linux/minmax.h>

#include "../core/batch.h"
#include "contents.h"
#include "vector.h"
#include "words.h"

static int bits_apply(const struct bloom_contents *contents, enum bloom_op op, u64 hash)
{
	return bloom_array_apply(&contents->plan.geometry, contents->words, op, hash);
}

static int bits_apply_slice(const struct bloom_contents *contents, struct bloom_slice *slice)
{
	const struct bloom_geometry *geometry = &contents->plan.geometry;

	slice->vector = bloom_vector_pays(geometry, slice) ? bloom_vector_begin() : NULL;
	bloom_array_batch(geometry, contents->words, slice);
	if (slice->vector)
		bloom_vector_end();
	return 0;
}

static int bits_clear(struct bloom_contents *contents)
{
	return bloom_words_clear(contents->words, contents->plan.words);
}

int bloom_describe_array(const struct bloom_geometry *geometry, const atomic64_t *words,
			 struct bloom_info *info)
{
	u32 all = bloom_geometry_words(geometry), counted = bloom_words_to_examine(all, info);
	s64 weight = bloom_words_weight(words, counted);
	u64 set_bits, keys, rate;

	if (weight < 0)
		return weight;
	set_bits = counted == all ? weight : div_u64(weight * all, counted);
	keys = bloom_model_keys(geometry, set_bits);
	rate = set_bits == geometry->bits ? BLOOM_RATE_ONE : bloom_model_rate(geometry, keys);

	info->set_bits += set_bits;
	info->estimated_keys += keys;
	info->estimated_fp_rate = min(info->estimated_fp_rate + rate, BLOOM_RATE_ONE);
	return 0;
}

static int bits_describe(struct bloom_contents *contents, struct bloom_info *info)
{
	return bloom_describe_array(&contents->plan.geometry, contents->words, info);
}

static int bits_merge(struct bloom_contents *contents, const struct bloom_contents *other)
{
	return bloom_words_merge(contents->words, other->words, contents->plan.words);
}

ssize_t bloom_export_words(struct bloom_contents *contents, u64 first, __le64 *words, size_t count)
{
	bloom_words_export(contents->words + first, words, count);
	return count;
}

static ssize_t bits_import(struct bloom_contents *contents, u64 first, const __le64 *words,
			   size_t count)
{
	size_t i;

	for (i = 0; i < count; i++)
		bloom_word_or(&contents->words[first + i], le64_to_cpu(words[i]));
	return count;
}

const struct bloom_kind_ops bloom_bits_ops = {
	.has_sole_owner = true,
	.apply = bits_apply,
	.apply_slice = bits_apply_slice,
	.clear = bits_clear,
	.describe = bits_describe,
	.merge = bits_merge,
	.export = bloom_export_words,
	.import = bits_import,
};
