// SPDX-License-Identifier: GPL-2.0
/* How many slots a capacity takes, and the error rate that they give. */
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/math64.h>
#include <linux/minmax.h>

#include "plan.h"
#include "slots.h"

/* At this load, two choices among buckets of eight leave out under one key in 10^7. */
#define LOAD_PERCENT	55

#define PAIR_BITS	(BLOOM_KEY_SLOTS * BLOOM_SLOT_BITS)

/* A key may outlive its window by a tick. */
static u64 most_keys(const struct bloom_spec *spec)
{
	return spec->capacity + (spec->window_ns ? spec->capacity / BLOOM_TICKS_PER_WINDOW : 0);
}

/* Keys are told apart by their left bucket and their fingerprint. */
u64 bloom_slots_rate(const struct bloom_spec *spec, u64 keys)
{
	u64 per_key = BLOOM_RATE_ONE >> bloom_fingerprint_bits(spec->window_ns);
	u32 buckets = spec->bits / PAIR_BITS;

	keys = min_t(u64, keys, (u64)buckets * BLOOM_KEY_SLOTS);
	return mul_u64_u64_div_u64(per_key, keys, buckets);
}

static u64 bits_needed(const struct bloom_spec *spec)
{
	u64 keys = most_keys(spec);
	/* A small table strays further from its mean load, so it gets more to spare. */
	u64 for_room = (div_u64(keys * 100, LOAD_PERCENT) + 4 * int_sqrt64(keys) + 32) *
		       BLOOM_SLOT_BITS;

	if (spec->fp_rate >= BLOOM_SLOTS_RATE)
		return for_room;
	/* The error rate is in proportion to the load, so a lower one takes emptier buckets. */
	return max(for_room,
		   (div64_u64((BLOOM_RATE_ONE >> BLOOM_SLOT_BITS) * keys, spec->fp_rate) + 1) *
		   PAIR_BITS);
}

int bloom_plan_slots(struct bloom_spec *spec, struct bloom_plan *plan)
{
	u64 floor = spec->window_ns ? BLOOM_SLOTS_WINDOW_RATE : BLOOM_MIN_RATE;

	if (!spec->capacity || spec->millibits_per_key || (spec->hashes && spec->hashes != 2) ||
	    (spec->layout != BLOOM_LAYOUT_AUTO && spec->layout != BLOOM_LAYOUT_BUCKETS))
		return -EINVAL;
	if (spec->window_ns && (spec->window_ns < BLOOM_SLOTS_MIN_WINDOW_NS ||
				spec->window_ns > BLOOM_SLOTS_MAX_WINDOW_NS))
		return -ERANGE;
	spec->fp_rate = spec->fp_rate ?: floor;
	if (spec->fp_rate < floor || spec->fp_rate > BLOOM_MAX_RATE)
		return -ERANGE;
	if (spec->capacity > BLOOM_MAX_CAPACITY)
		return -EFBIG;

	spec->bits = spec->bits ?: bits_needed(spec);
	if (spec->bits > BLOOM_MAX_BITS)
		return -EFBIG;
	spec->bits = round_up(spec->bits, (u64)PAIR_BITS);
	spec->layout = BLOOM_LAYOUT_BUCKETS;
	spec->hashes = 2;

	plan->geometry = (struct bloom_geometry){ .bits = spec->bits, .layout = spec->layout };
	plan->words = spec->bits / BLOOM_WORD_BITS;
	plan->predicted_rate = bloom_slots_rate(spec, most_keys(spec));
	return 0;
}
