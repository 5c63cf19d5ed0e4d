/* SPDX-License-Identifier: GPL-2.0 */
/* The geometry of each level of a growing filter. */
#ifndef BLOOM_CORE_LEVEL_SIZING_H
#define BLOOM_CORE_LEVEL_SIZING_H

#include "levels.h"

/* Fill in all of a level but its words, from a complete @spec. Returns 0 or -EFBIG. */
int bloom_plan_level(const struct bloom_spec *spec, u32 index, struct bloom_level *level);

/* What a full level adds to the error rate of one try. */
u64 bloom_level_rate(const struct bloom_level *level);

#endif
