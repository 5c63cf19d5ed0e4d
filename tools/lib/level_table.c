// SPDX-License-Identifier: GPL-2.0
/* Taking a growing filter's table of levels out of one filter, and making another from it. */
#include "core/growing/level_sizing.h"
#include "level_table.h"

int kbloom_plan_levels(struct bloom_spec *spec, const struct bloom_level_table *levels)
{
	int count = bloom_check_levels(spec, levels);
	struct bloom_level_totals totals = {};

	if (count < 0)
		return count;
	while (totals.count < count) {
		struct bloom_level level = bloom_level_of_spec(&levels->level[totals.count]);

		bloom_count_level(spec, &totals, &level);
	}
	spec->bits = totals.bits;
	spec->fourfold_levels = totals.fourfold < totals.count ? totals.fourfold : 0;
	return 0;
}

static int transfer_levels(struct kbloom *filter, u64 stamp, const struct bloom_level_table *levels,
			   bool import)
{
	struct bloom_range range = {
		.size = sizeof(range),
		.flags = BLOOM_RANGE_F_LEVELS,
		.stamp = stamp,
		.length = sizeof(*levels),
		.data = (uintptr_t)levels,
	};

	return filter->back_end->transfer(filter, &range, import);
}

void kbloom_trim_levels(struct bloom_level_table *levels, uint64_t bits)
{
	u32 i;

	for (i = 0; i < BLOOM_MAX_LEVELS; i++) {
		if (!bits)
			levels->level[i] = (struct bloom_level_spec){};
		bits -= min_t(u64, bits, levels->level[i].bits);
	}
}

int kbloom_export_levels(struct kbloom *filter, const struct bloom_info *info,
			 struct bloom_level_table *levels)
{
	int err;

	*levels = (struct bloom_level_table){};
	if (!kbloom_needs_levels(&info->spec))
		return 0;
	err = transfer_levels(filter, info->stamp, levels, false);
	/* The filter may have grown since it was described. */
	kbloom_trim_levels(levels, info->spec.bits);
	return err;
}

int kbloom_create_with_levels(const struct bloom_spec *spec, const struct bloom_level_table *levels,
			      unsigned int flags, struct kbloom **result)
{
	struct kbloom *filter = NULL;
	int err;

	if (!kbloom_needs_levels(spec))
		return kbloom_create_exact(spec, flags, result);
	err = kbloom_create_like(spec, flags, &filter) ?: transfer_levels(filter, 0, levels, true);
	if (err)
		kbloom_close(filter);
	else
		*result = filter;
	return err;
}
