// SPDX-License-Identifier: GPL-2.0
/* From what the user asked for to a geometry. */
#include "geometry.h"

#define LOG_SHIFT	24
#define LN2		11629080ULL	/* ln(2) << LOG_SHIFT */

/* Blocked hash counts, fastest first: by lines visited, and 8 has the fast path. */
static const u8 blocked_hashes[] = { 8, 4, 2, 16, 24, 32, 40, 48, 56, 64 };

static u32 unit_bits(enum bloom_layout layout)
{
	return layout == BLOOM_LAYOUT_BLOCKED ? BLOOM_LINE_BITS : BLOOM_WORD_BITS;
}

struct bloom_geometry bloom_make_geometry(enum bloom_layout layout, u64 bits, u32 hashes)
{
	struct bloom_geometry geometry = {
		.bits = round_up(bits, (u64)unit_bits(layout)),
		.layout = layout,
		.path = BLOOM_PATH_GENERAL,
		.visits = hashes,
	};

	if (layout == BLOOM_LAYOUT_BLOCKED) {
		geometry.lines = geometry.bits / BLOOM_LINE_BITS;
		geometry.visits = DIV_ROUND_UP(hashes, 8);
		geometry.bits_per_word = min(hashes / 2, 4U);
		if (hashes == 8)
			geometry.path = BLOOM_PATH_ONE_LINE;
		else if (hashes == 16)
			geometry.path = BLOOM_PATH_TWO_LINES;
	}
	return geometry;
}

u64 bloom_rate_at_capacity(const struct bloom_geometry *geometry, const struct bloom_usage *usage,
			   u64 capacity)
{
	u64 rate = bloom_error_rate(geometry, usage->most_keys(capacity));

	return bloom_rate_of_tries(rate, usage->arrays_read);
}

/* log2(1 / rate) << LOG_SHIFT: squaring a number doubles its logarithm. */
static u64 log2_inverse(u64 rate)
{
	u64 mantissa, log = 0;
	int bit;

	for (; rate * 2 <= BLOOM_RATE_ONE; rate *= 2)
		log += 1 << LOG_SHIFT;
	mantissa = div64_u64(BLOOM_RATE_ONE, rate >> 30);
	for (bit = LOG_SHIFT - 1; bit >= 0; bit--) {
		mantissa = mantissa * mantissa >> 30;
		if (mantissa >> 31) {
			mantissa >>= 1;
			log += 1 << bit;
		}
	}
	return log;
}

/* The smallest array that meets @rate. It is over BLOOM_MAX_BITS if none does. */
static struct bloom_geometry smallest(enum bloom_layout layout, u32 hashes, u64 keys, u64 rate)
{
	u64 unit = unit_bits(layout), low = 1, high = div64_u64(BLOOM_MAX_BITS, unit) + 1;

	/*
	 * The model gives the mean over seeds. Room for a few more keys brings
	 * nearly every seed under the rate, however small the filter.
	 */
	keys += 2 * int_sqrt64(keys) + div_u64(keys, 400) + 1;

	while (low < high) {
		u64 middle = (low + high) / 2;
		struct bloom_geometry geometry = bloom_make_geometry(layout, middle * unit, hashes);

		if (bloom_error_rate(&geometry, keys) <= rate)
			high = middle;
		else
			low = middle + 1;
	}
	return bloom_make_geometry(layout, low * unit, hashes);
}

struct bloom_geometry bloom_smallest_blocked(u64 keys, u64 rate, u32 spare_percent)
{
	u64 optimum_per_key = div64_u64(log2_inverse(rate) << LOG_SHIFT, LN2);
	u64 allowance = div_u64(mul_u64_u64_shr(keys, optimum_per_key * (100 + spare_percent),
						LOG_SHIFT), 100);
	struct bloom_geometry best = { .bits = U64_MAX };
	u32 i;

	allowance = min(allowance, BLOOM_MAX_BITS);
	for (i = 0; i < ARRAY_SIZE(blocked_hashes) && best.bits > allowance; i++) {
		struct bloom_geometry next = smallest(BLOOM_LAYOUT_BLOCKED, blocked_hashes[i],
						      keys, rate);

		if (next.bits < best.bits)
			best = next;
	}
	return best;
}

int bloom_complete_rate(struct bloom_spec *spec, const char **flaw)
{
	spec->fp_rate = spec->fp_rate ?: BLOOM_DEFAULT_RATE;
	if (spec->fp_rate < BLOOM_MIN_RATE || spec->fp_rate > BLOOM_MAX_RATE)
		return bloom_refuse(flaw, -ERANGE, "`rate` is out of range; give 1e-9 to 0.5");
	return 0;
}

static int size_by_rate(struct bloom_spec *spec, const struct bloom_usage *usage,
			struct bloom_geometry *geometry, const char **flaw)
{
	u64 keys = usage->most_keys(spec->capacity), rate;
	u32 hashes;

	if (spec->hashes)
		return bloom_refuse(flaw, -EINVAL,
				    "`hashes` needs `bits` or `bits-per-key`; with an error rate it is chosen for you");
	if (!spec->capacity)
		return bloom_refuse(flaw, -EINVAL, BLOOM_NEEDS_CAPACITY);
	if (bloom_complete_rate(spec, flaw))
		return -ERANGE;
	rate = div_u64(spec->fp_rate, usage->arrays_read);

	if (spec->layout == BLOOM_LAYOUT_CLASSIC) {
		hashes = (log2_inverse(rate) + (1 << LOG_SHIFT) / 2) >> LOG_SHIFT;
		*geometry = smallest(BLOOM_LAYOUT_CLASSIC, hashes, keys, rate);
	} else {
		*geometry = bloom_smallest_blocked(keys, rate, usage->spare_percent);
	}
	return 0;
}

/* The hash count that gives the lowest error rate. */
static u32 best_hashes(enum bloom_layout layout, u64 bits, u64 keys)
{
	u64 lowest = U64_MAX;
	u32 hashes, best = 0;

	for (hashes = 1; hashes <= BLOOM_MAX_HASHES; hashes++) {
		struct bloom_geometry geometry = bloom_make_geometry(layout, bits, hashes);
		u64 rate;

		if (layout == BLOOM_LAYOUT_BLOCKED && !bloom_suits_blocked(hashes))
			continue;
		rate = bloom_error_rate(&geometry, keys);
		if (rate < lowest) {
			lowest = rate;
			best = hashes;
		}
	}
	return best;
}

static int size_by_bits_per_key(struct bloom_spec *spec, struct bloom_geometry *geometry,
				const char **flaw)
{
	enum bloom_layout layout = spec->layout;
	u64 bits;

	if (spec->fp_rate || spec->bits)
		return bloom_refuse(flaw, -EINVAL,
				    "`rate`, `bits-per-key` and `bits` each set the size; give only one");
	if (!spec->capacity)
		return bloom_refuse(flaw, -EINVAL, BLOOM_NEEDS_CAPACITY);
	if (spec->capacity > div_u64(BLOOM_MAX_BITS * 1000, spec->millibits_per_key))
		return -EFBIG;
	bits = div_u64(spec->capacity * spec->millibits_per_key + 999, 1000);

	if (layout == BLOOM_LAYOUT_AUTO)
		layout = bloom_suits_blocked(spec->hashes) ? BLOOM_LAYOUT_BLOCKED :
							     BLOOM_LAYOUT_CLASSIC;
	*geometry = bloom_make_geometry(layout, bits,
					spec->hashes ?: best_hashes(layout, bits, spec->capacity));
	return 0;
}

static int size_by_bits(struct bloom_spec *spec, struct bloom_geometry *geometry, const char **flaw)
{
	if (!spec->hashes)
		return bloom_refuse(flaw, -EINVAL, "`bits` needs `hashes`");
	if (spec->fp_rate > BLOOM_RATE_ONE)
		return bloom_refuse(flaw, -ERANGE, "`rate` is over 1");
	*geometry = bloom_make_geometry(spec->layout ?: BLOOM_LAYOUT_CLASSIC, spec->bits,
					spec->hashes);

	/* The number of keys that fills half the bits. */
	if (!spec->capacity)
		spec->capacity = div_u64(geometry->bits * LN2 >> LOG_SHIFT, spec->hashes) ?: 1;
	return 0;
}

/**
 * bloom_size() - choose a geometry
 * @spec: what is asked for; on success, rewritten to name the result exactly
 * @usage: how the kind will use the array
 * @geometry: the result
 * @flaw: set to the reason for an error other than -EFBIG
 *
 * Return: 0, or an error as for BLOOM_IOC_PLAN.
 */
int bloom_size(struct bloom_spec *spec, const struct bloom_usage *usage,
	       struct bloom_geometry *geometry, const char **flaw)
{
	int err;

	if (spec->layout > BLOOM_LAYOUT_CLASSIC)
		return bloom_refuse(flaw, -EINVAL,
				    "bits are blocked or classic; `layout buckets` needs `kind slots`");
	if (spec->hashes > BLOOM_MAX_HASHES)
		return bloom_refuse(flaw, -EINVAL, "`hashes` is out of range; give 1 to 64");
	if (spec->layout == BLOOM_LAYOUT_BLOCKED && !bloom_suits_blocked(spec->hashes))
		return bloom_refuse(flaw, -EINVAL,
				    "the blocked layout takes 2, 4 or a multiple of 8 hashes; or use `layout classic`");
	if (spec->capacity > BLOOM_MAX_CAPACITY || spec->bits > BLOOM_MAX_BITS)
		return -EFBIG;

	if (spec->millibits_per_key)
		err = size_by_bits_per_key(spec, geometry, flaw);
	else if (spec->bits)
		err = size_by_bits(spec, geometry, flaw);
	else
		err = size_by_rate(spec, usage, geometry, flaw);
	if (err)
		return err;
	if (geometry->bits > BLOOM_MAX_BITS)
		return -EFBIG;

	spec->layout = geometry->layout;
	spec->bits = geometry->bits;
	spec->hashes = bloom_hashes(geometry);
	spec->millibits_per_key = 0;
	spec->fp_rate = spec->fp_rate ?: bloom_rate_at_capacity(geometry, usage, spec->capacity);
	return 0;
}
