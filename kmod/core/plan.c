// SPDX-License-Identifier: GPL-2.0
/* From a definition, of any kind, to what the filter will be. */
#include <linux/errno.h>
#include <linux/string.h>

#include "chain.h"
#include "hash.h"
#include "key_types.h"
#include "plan.h"

static u64 just_the_capacity(u64 capacity)
{
	return capacity;
}

static int plan_arrays(struct bloom_spec *spec, const struct bloom_duty *duty, u32 arrays,
		       struct bloom_plan *plan)
{
	int err = bloom_size(spec, duty, &plan->geometry);

	if (err)
		return err;
	plan->words = (u64)bloom_geometry_words(&plan->geometry) * arrays;
	plan->predicted_rate = bloom_rate_at_capacity(&plan->geometry, duty, spec->capacity);
	return 0;
}

static int plan_bits(struct bloom_spec *spec, struct bloom_plan *plan)
{
	struct bloom_duty duty = { just_the_capacity, bloom_key_tries(&spec->key), 20 };

	return plan_arrays(spec, &duty, 1, plan);
}

static int plan_generations(struct bloom_spec *spec, struct bloom_plan *plan)
{
	/*
	 * With nh, cache misses are most of a packet's time, so a line fewer is worth more
	 * memory. The other hashes keep the geometry that they were released with.
	 */
	u32 spare_percent = spec->hash == BLOOM_HASH_NH ? 35 : 20;
	struct bloom_duty duty = {
		bloom_generation_most_keys, 2 * bloom_key_tries(&spec->key), spare_percent
	};

	if (spec->window_ns < BLOOM_MIN_WINDOW_NS || spec->window_ns > BLOOM_MAX_WINDOW_NS)
		return -ERANGE;
	return plan_arrays(spec, &duty, BLOOM_GENERATIONS, plan);
}

static bool common_fields_are_valid(const struct bloom_spec *spec)
{
	u32 known_flags = BLOOM_SPEC_F_SEED | (spec->window_ns ? BLOOM_SPEC_F_REFRESH : 0);

	if (!(spec->flags & BLOOM_SPEC_F_SEED) && memchr_inv(spec->seed, 0, sizeof(spec->seed)))
		return false;
	return !(spec->flags & ~known_flags) && bloom_hash_is_known(spec->hash) &&
	       bloom_key_spec_is_valid(&spec->key) && !spec->reserved0 &&
	       !memchr_inv(spec->reserved, 0, sizeof(spec->reserved));
}

int bloom_make_plan(struct bloom_spec *spec, struct bloom_plan *plan)
{
	if (!common_fields_are_valid(spec))
		return -EINVAL;
	memset(plan, 0, sizeof(*plan));
	switch ((enum bloom_kind)spec->kind) {
	case BLOOM_KIND_BITS:
		return spec->window_ns ? plan_generations(spec, plan) : plan_bits(spec, plan);
	case BLOOM_KIND_SLOTS:
		/* Prefixes overlap, so removing one would not do what it says. */
		return bloom_key_tries(&spec->key) > 1 ? -EINVAL : bloom_plan_slots(spec, plan);
	case BLOOM_KIND_GROWING:
		return bloom_plan_chain(spec, plan);
	}
	return -EINVAL;
}
