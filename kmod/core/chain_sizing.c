// SPDX-License-Identifier: GPL-2.0
/* The geometry of each level of a chain. Snapshots depend on it: see docs/format.md. */
#include <linux/errno.h>

#include "chain.h"
#include "key_types.h"
#include "plan.h"

/*
 * Memory beyond the optimum to spend on fewer cache lines a key: enough that a first
 * level visits no more than plain bits do at the usual rates.
 */
#define SPARE_PERCENT	35

/* The levels' shares of the error rate are 1/4, 3/16, 9/64 and so on, which sum to under one. */
int bloom_plan_level(const struct bloom_spec *spec, u32 index, struct bloom_level *level)
{
	u64 rate = div_u64(spec->fp_rate / 4, bloom_key_tries(&spec->key));
	u32 i;

	if (index >= BLOOM_MAX_LEVELS || spec->capacity > BLOOM_MAX_CAPACITY >> 2 * index)
		return -EFBIG;
	for (i = 0; i < index; i++)
		rate = rate / 4 * 3;
	level->capacity = bloom_level_capacity(spec, index);
	level->rate = rate;
	level->geometry = bloom_smallest_blocked(bloom_generation_most_keys(level->capacity), rate,
						 SPARE_PERCENT);
	return level->geometry.bits > BLOOM_MAX_BITS ? -EFBIG : 0;
}

u64 bloom_level_rate(const struct bloom_level *level)
{
	return bloom_model_rate(&level->geometry, bloom_generation_most_keys(level->capacity));
}

int bloom_plan_chain(struct bloom_spec *spec, struct bloom_plan *plan)
{
	struct bloom_level level;
	u64 bits = 0;

	if (!spec->capacity || spec->window_ns || spec->millibits_per_key ||
	    spec->layout > BLOOM_LAYOUT_BLOCKED || (spec->hashes && !spec->bits))
		return -EINVAL;
	spec->fp_rate = spec->fp_rate ?: BLOOM_DEFAULT_RATE;
	if (spec->fp_rate < BLOOM_MIN_RATE || spec->fp_rate > BLOOM_MAX_RATE)
		return -ERANGE;
	do {
		if (bloom_plan_level(spec, plan->levels, &level))
			return -EFBIG;
		if (!plan->levels++)
			plan->geometry = level.geometry;
		plan->predicted_rate += bloom_level_rate(&level) * bloom_key_tries(&spec->key);
		bits += level.geometry.bits;
	} while (bits < spec->bits);

	if (spec->bits && (spec->bits != bits || spec->hashes != bloom_hashes(&plan->geometry)))
		return -EINVAL;
	plan->words = bloom_geometry_words(&plan->geometry);
	plan->later_words = bits / BLOOM_WORD_BITS - plan->words;
	spec->layout = BLOOM_LAYOUT_BLOCKED;
	spec->bits = bits;
	spec->hashes = bloom_hashes(&plan->geometry);
	return 0;
}
