// SPDX-License-Identifier: GPL-2.0
/*
 * The geometry of each level of a growing filter. Snapshots are read through this and
 * bloom_smallest_blocked(), so no result may ever change: see docs/format.md.
 */
#include "core/base/key_types.h"
#include "levels.h"

/*
 * Spend up to this much more memory than the optimum, to visit fewer cache lines. At the usual
 * rates, a first level then visits no more lines than plain bits do.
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
	level->capacity = spec->capacity << 2 * index;
	level->rate = rate;
	level->geometry = bloom_smallest_blocked(bloom_most_keys(level->capacity), rate,
						 SPARE_PERCENT);
	return level->geometry.bits > BLOOM_MAX_BITS ? -EFBIG : 0;
}

u64 bloom_level_rate(const struct bloom_level *level)
{
	return bloom_error_rate(&level->geometry, bloom_most_keys(level->capacity));
}
