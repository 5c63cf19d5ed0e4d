// SPDX-License-Identifier: GPL-2.0
/*
 * The size of each level of a growing filter. While the filter is small, each level is four times
 * the last, so that a lookup has few to visit. Once memory matters, each level only doubles the
 * filter's capacity.
 */
#include "core/base/key_types.h"
#include "level_sizing.h"

/* A filter with a larger capacity than this grows by doubling. */
#define MOST_FOURFOLD_CAPACITY	500000

/*
 * Spend up to this much more memory than the optimum, to visit fewer cache lines. At the usual
 * rates, a first level then visits no more lines than plain bits do.
 */
#define FOURFOLD_SPARE_PERCENT	35
/* This keeps a default filter within 17 bytes a key, even when it has just doubled. */
#define DOUBLING_SPARE_PERCENT	28

/* A doubling level gets one part in this many of the error rate that is left. */
#define DOUBLING_RATE_PARTS	6

/* The error rate of one try, which all levels share. */
static u64 whole_rate(const struct bloom_spec *spec)
{
	return div_u64(spec->fp_rate, bloom_key_tries(&spec->key));
}

static int choose_geometry(struct bloom_level *level, u32 spare_percent)
{
	level->geometry = bloom_smallest_blocked(bloom_most_keys(level->capacity), level->rate,
						 spare_percent);
	return level->geometry.bits > BLOOM_MAX_BITS ? -EFBIG : 0;
}

/*
 * The shares of the error rate are 1/4, 3/16, 9/64 and so on, which sum to under one. Snapshots of
 * formats 2 and 3 are read through this and bloom_smallest_blocked(), so no result may ever change.
 */
int bloom_plan_fourfold(const struct bloom_spec *spec, u32 index, struct bloom_level *level)
{
	u32 i;

	if (index >= BLOOM_MAX_LEVELS || spec->capacity > BLOOM_MAX_CAPACITY >> 2 * index)
		return -EFBIG;
	level->capacity = spec->capacity << 2 * index;
	level->rate = whole_rate(spec) / 4;
	for (i = 0; i < index; i++)
		level->rate = level->rate / 4 * 3;
	return choose_geometry(level, FOURFOLD_SPARE_PERCENT);
}

static int plan_capacity(u64 capacity, u64 rate_left, struct bloom_level *level)
{
	/* No number of bits tells apart two keys with one 64-bit hash, so allow for those first. */
	u64 same_hash = mul_u64_u64_shr(bloom_most_keys(capacity), BLOOM_RATE_ONE / 2, 63);

	if (!capacity || capacity > BLOOM_MAX_CAPACITY ||
	    rate_left < same_hash + DOUBLING_RATE_PARTS)
		return -EFBIG;
	level->capacity = capacity;
	level->rate = same_hash + div_u64(rate_left - same_hash, DOUBLING_RATE_PARTS);
	return choose_geometry(level, DOUBLING_SPARE_PERCENT);
}

/* At the limits of an array or of the error rate, a level of half the size may still fit. */
static int plan_doubling(const struct bloom_spec *spec, const struct bloom_level_totals *before,
			 struct bloom_level *level)
{
	u64 rate_left = whole_rate(spec) - before->rate;

	if (before->count >= BLOOM_MAX_LEVELS)
		return -EFBIG;
	if (!plan_capacity(before->capacity, rate_left, level))
		return 0;
	return plan_capacity(before->capacity / 2, rate_left, level);
}

static bool grows_fourfold(const struct bloom_level_totals *before)
{
	return before->fourfold == before->count && before->capacity <= MOST_FOURFOLD_CAPACITY;
}

int bloom_plan_level(const struct bloom_spec *spec, const struct bloom_level_totals *before,
		     struct bloom_level *level)
{
	return grows_fourfold(before) ? bloom_plan_fourfold(spec, before->count, level) :
					plan_doubling(spec, before, level);
}

int bloom_plan_given_level(const struct bloom_spec *spec, u32 fourfold,
			   const struct bloom_level_totals *before, struct bloom_level *level)
{
	if (!fourfold || before->count < fourfold)
		return bloom_plan_fourfold(spec, before->count, level);
	return plan_doubling(spec, before, level);
}

static bool doubles_to_given_bits(const struct bloom_spec *spec, struct bloom_level_totals totals)
{
	struct bloom_level level;

	while (totals.bits < spec->bits && !plan_doubling(spec, &totals, &level))
		bloom_count_level(spec, &totals, &level);
	return totals.bits == spec->bits;
}

/*
 * Snapshots of formats 2 and 3 give only the bits, even of a filter that has doubled. They are read
 * through this and plan_doubling(), so bits that are recognised here must always be.
 */
u32 bloom_given_fourfold(const struct bloom_spec *spec)
{
	struct bloom_level_totals totals = {};
	u32 fourfold = 0, matches = 0;
	struct bloom_level level;

	if (spec->fourfold_levels)
		return spec->fourfold_levels;
	while (totals.bits < spec->bits && !bloom_plan_fourfold(spec, totals.count, &level)) {
		bloom_count_level(spec, &totals, &level);
		if (totals.bits == spec->bits)
			return 0;
		if (!grows_fourfold(&totals) && doubles_to_given_bits(spec, totals)) {
			fourfold = totals.count;
			matches++;
		}
	}
	/* A wrong guess would lose keys, whereas zero has the bits refused. */
	return matches == 1 ? fourfold : 0;
}

u64 bloom_next_capacity(const struct bloom_spec *spec, const struct bloom_level_totals *before)
{
	return grows_fourfold(before) ? spec->capacity << 2 * before->count : before->capacity;
}

void bloom_count_level(const struct bloom_spec *spec, struct bloom_level_totals *totals,
		       const struct bloom_level *level)
{
	struct bloom_level fourfold;

	if (totals->fourfold == totals->count &&
	    !bloom_plan_fourfold(spec, totals->count, &fourfold) &&
	    bloom_same_level(level, &fourfold))
		totals->fourfold++;
	totals->count++;
	totals->capacity += level->capacity;
	totals->bits += level->geometry.bits;
	totals->rate += level->rate;
}

void bloom_uncount_level(struct bloom_level_totals *totals, const struct bloom_level *last)
{
	totals->count--;
	totals->fourfold = min(totals->fourfold, totals->count);
	totals->capacity -= last->capacity;
	totals->bits -= last->geometry.bits;
	totals->rate -= last->rate;
}

u64 bloom_level_rate(const struct bloom_level *level)
{
	return bloom_error_rate(&level->geometry, bloom_most_keys(level->capacity));
}

bool bloom_same_level(const struct bloom_level *a, const struct bloom_level *b)
{
	return a->capacity == b->capacity && a->rate == b->rate &&
	       a->geometry.bits == b->geometry.bits &&
	       bloom_hashes(&a->geometry) == bloom_hashes(&b->geometry);
}

struct bloom_level_spec bloom_spec_of_level(const struct bloom_level *level)
{
	return (struct bloom_level_spec){
		.capacity = level->capacity,
		.fp_rate = level->rate,
		.bits = level->geometry.bits,
		.hashes = bloom_hashes(&level->geometry),
	};
}

struct bloom_level bloom_level_of_spec(const struct bloom_level_spec *given)
{
	return (struct bloom_level){
		.geometry = bloom_make_geometry(BLOOM_LAYOUT_BLOCKED, given->bits, given->hashes),
		.capacity = given->capacity,
		.rate = given->fp_rate,
	};
}

static bool is_in_range(const struct bloom_level_spec *given)
{
	return given->capacity <= BLOOM_MAX_CAPACITY && !given->reserved &&
	       given->bits && given->bits <= BLOOM_MAX_BITS && !(given->bits % BLOOM_LINE_BITS) &&
	       given->hashes && given->hashes <= BLOOM_MAX_HASHES &&
	       bloom_suits_blocked(given->hashes);
}

int bloom_check_levels(const struct bloom_spec *spec, const struct bloom_level_table *table)
{
	struct bloom_level_totals totals = {};

	while (totals.count < BLOOM_MAX_LEVELS && table->level[totals.count].capacity) {
		const struct bloom_level_spec *given = &table->level[totals.count];
		struct bloom_level level;

		if (!is_in_range(given) || given->fp_rate > whole_rate(spec) - totals.rate)
			return -EINVAL;
		level = bloom_level_of_spec(given);
		if (bloom_level_rate(&level) > level.rate)
			return -EINVAL;
		bloom_count_level(spec, &totals, &level);
	}
	/* The first level follows from the definition. */
	if (!totals.fourfold ||
	    memchr_inv(table->level + totals.count, 0,
		       (BLOOM_MAX_LEVELS - totals.count) * sizeof(*table->level)))
		return -EINVAL;
	return totals.count;
}
