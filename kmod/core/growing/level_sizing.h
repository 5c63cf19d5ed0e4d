/* SPDX-License-Identifier: GPL-2.0 */
/* Choosing the size of each level of a growing filter, and checking a table of levels. */
#ifndef BLOOM_GROWING_LEVEL_SIZING_H
#define BLOOM_GROWING_LEVEL_SIZING_H

#include "levels.h"

/**
 * struct bloom_level_totals - all that the size of a level depends on, of the levels before it
 * @count: how many they are
 * @fourfold: how many of them, from the first on, are as bloom_plan_fourfold() gives
 * @capacity: the sum of their capacities
 * @bits: the sum of their bits
 * @rate: the sum of their shares of the error rate
 */
struct bloom_level_totals {
	u32 count;
	u32 fourfold;
	u64 capacity;
	u64 bits;
	u64 rate;
};

/* These three fill in all of @level but its words, and return 0 or -EFBIG. */

/* Level @index of a filter in which each level is four times the last. */
int bloom_plan_fourfold(const struct bloom_spec *spec, u32 index, struct bloom_level *level);
/* The level that a filter adds when it grows. */
int bloom_plan_level(const struct bloom_spec *spec, const struct bloom_level_totals *before,
		     struct bloom_level *level);
/* The next of the levels that make up the bits of @spec, with bloom_given_fourfold() of it. */
int bloom_plan_given_level(const struct bloom_spec *spec, u32 fourfold,
			   const struct bloom_level_totals *before, struct bloom_level *level);

/* The fourfold_levels of @spec, which is worked out from its bits if it is zero. */
u32 bloom_given_fourfold(const struct bloom_spec *spec);

/* The most capacity that bloom_plan_level() will choose. */
u64 bloom_next_capacity(const struct bloom_spec *spec, const struct bloom_level_totals *before);

void bloom_count_level(const struct bloom_spec *spec, struct bloom_level_totals *totals,
		       const struct bloom_level *level);
void bloom_uncount_level(struct bloom_level_totals *totals, const struct bloom_level *last);

/* What a full level adds to the error rate of one try. */
u64 bloom_level_rate(const struct bloom_level *level);

/* Whether they have the same capacity, share of the error rate and geometry. */
bool bloom_same_level(const struct bloom_level *a, const struct bloom_level *b);

struct bloom_level_spec bloom_spec_of_level(const struct bloom_level *level);
struct bloom_level bloom_level_of_spec(const struct bloom_level_spec *given);

/*
 * Returns how many levels the table has, or -EINVAL unless a filter with the completed @spec can
 * have them and keep its error rate.
 */
int bloom_check_levels(const struct bloom_spec *spec, const struct bloom_level_table *table);

#endif
