/* SPDX-License-Identifier: GPL-2.0 */
/* Telling how full a bit array is. */
#ifndef BLOOM_BITS_FILL_H
#define BLOOM_BITS_FILL_H

#include "core/kind/words.h"
#include "geometry.h"

/* Add an array's fill to @info, from the @weight of its first @examined words. */
static inline void bloom_add_fill(const struct bloom_geometry *geometry, u64 weight, u32 examined,
				  struct bloom_info *info)
{
	u32 all = bloom_geometry_words(geometry);
	u64 set_bits = examined == all ? weight : div_u64(weight * all, examined);
	u64 keys = bloom_estimate_keys(geometry, set_bits);
	u64 rate = set_bits == geometry->bits ? BLOOM_RATE_ONE : bloom_error_rate(geometry, keys);

	info->set_bits += set_bits;
	info->estimated_keys += keys;
	info->estimated_fp_rate = min(info->estimated_fp_rate + rate, BLOOM_RATE_ONE);
}

static inline int bloom_describe_array(const struct bloom_geometry *geometry,
				       const atomic64_t *words, struct bloom_info *info)
{
	u32 examined = bloom_words_to_examine(bloom_geometry_words(geometry), info);
	s64 weight = bloom_words_weight(words, examined);

	if (weight < 0)
		return weight;
	bloom_add_fill(geometry, weight, examined, info);
	return 0;
}

#endif
