/* SPDX-License-Identifier: GPL-2.0 */
/* From a definition, of any kind, to what the filter will be. */
#ifndef BLOOM_CORE_PLAN_H
#define BLOOM_CORE_PLAN_H

#include "geometry.h"

/**
 * struct bloom_plan - all that follows from a definition
 * @geometry: of one array; of a chain, of its first
 * @words: in all arrays together; of a chain, in its first level
 * @later_words: a chain: in its other levels
 * @levels: a chain: how many it starts with
 * @predicted_rate: the error rate at capacity
 */
struct bloom_plan {
	struct bloom_geometry geometry;
	u64 words;
	u64 later_words;
	u32 levels;
	u64 predicted_rate;
};

/* Check @spec and complete it, all but the seed. Fails as BLOOM_IOC_PLAN does. */
int bloom_make_plan(struct bloom_spec *spec, struct bloom_plan *plan);

/* slots_sizing.c */
int bloom_plan_slots(struct bloom_spec *spec, struct bloom_plan *plan);
/* The error rate with this many keys in the table of a complete @spec. */
u64 bloom_slots_rate(const struct bloom_spec *spec, u64 keys);

#endif
