/* SPDX-License-Identifier: GPL-2.0 */
/* The table of a growing filter's levels, for copies, snapshots and views. This is not installed. */
#ifndef KBLOOM_LEVEL_TABLE_H
#define KBLOOM_LEVEL_TABLE_H

#include "handle.h"

/* Fourfold levels follow from the spec in every release. Any others need a table. */
static inline bool kbloom_needs_levels(const struct bloom_spec *spec)
{
	return spec->fourfold_levels;
}

/* Give the completed @spec the size of these levels. Fails with -EINVAL if it cannot have them. */
int kbloom_plan_levels(struct bloom_spec *spec, const struct bloom_level_table *levels);

/* Keep only the first levels, which make up @bits. */
void kbloom_trim_levels(struct bloom_level_table *levels, uint64_t bits);

/* Get the levels that @info describes. The table is left empty if the spec needs none. */
int kbloom_export_levels(struct kbloom *filter, const struct bloom_info *info,
			 struct bloom_level_table *levels);

/* Make an empty filter that can take the bits of the one that has this spec and these levels. */
int kbloom_create_with_levels(const struct bloom_spec *spec, const struct bloom_level_table *levels,
			      unsigned int flags, struct kbloom **filter);

#endif
