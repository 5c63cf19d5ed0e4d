// SPDX-License-Identifier: GPL-2.0
/* The error rate and the fill that a number of keys gives, in fixed point. */
#include "geometry.h"

#define SHIFT	62
#define ONE	(1ULL << SHIFT)

static u64 times(u64 a, u64 b)
{
	return mul_u64_u64_shr(a, b, SHIFT);
}

static u64 power(u64 base, u64 exponent)
{
	u64 result = ONE;

	for (; exponent; exponent >>= 1) {
		if (exponent & 1)
			result = times(result, base);
		base = times(base, base);
	}
	return result;
}

/* The chance that a given bit is still clear. */
static u64 chance_clear(const struct bloom_geometry *geometry, u64 keys)
{
	u64 hit = div64_u64(ONE, geometry->bits) * bloom_bits_per_visit(geometry);

	return power(ONE - hit, keys * geometry->visits);
}

/*
 * The chance that one visit to a blocked array finds all its bits set: by
 * inclusion and exclusion, a sum over i bits of the first word and j of the
 * second all being clear.
 *
 * Another visit to the line takes a given word 1 time in 4, and both of ours 5
 * times in 128 (see bloom_locate_blocked()). Having taken a word, it sets one
 * of i given bits with the chance in sets[i].
 */
static u64 chance_line_passes(const struct bloom_geometry *geometry, u64 keys)
{
	u32 n = geometry->bits_per_word, i, j;
	u64 sets[5], ways[5], sum = 0;

	for (i = 0; i <= n; i++) {
		sets[i] = ONE - power(ONE - ONE / BLOOM_WORD_BITS * n, i);
		ways[i] = i ? (u32)ways[i - 1] * (n - i + 1) / i : 1;
	}
	for (i = 0; i <= n; i++) {
		for (j = 0; j <= n; j++) {
			u64 hit = (sets[i] + sets[j]) / 4 - times(sets[i], sets[j]) / 128 * 5;
			u64 clear = power(ONE - div_u64(hit, geometry->lines),
					  keys * geometry->visits);
			u64 term = ways[i] * ways[j] * clear;

			/* Partial sums wrap; the total does not. */
			sum += (i + j) & 1 ? -term : term;
		}
	}
	return (s64)sum < 0 ? 0 : min(sum, ONE);
}

u64 bloom_error_rate(const struct bloom_geometry *geometry, u64 keys)
{
	u64 visit_passes = bloom_is_blocked(geometry) ? chance_line_passes(geometry, keys) :
							ONE - chance_clear(geometry, keys);
	/* Two keys with one 64-bit hash are the same key to any layout. */
	u64 same_hash = keys >> (64 - SHIFT);

	return times(min(power(visit_passes, geometry->visits) + same_hash, ONE), BLOOM_RATE_ONE);
}

/* A full array counts as half a bit short of full, to keep this finite. */
u64 bloom_estimate_keys(const struct bloom_geometry *geometry, u64 set_bits)
{
	u64 clear_halves = 2 * (geometry->bits - set_bits) ?: 1;
	u64 clear = div64_u64(ONE / 2, geometry->bits) * clear_halves;
	u64 low = 0, high = geometry->bits * 32;

	/* The most keys that leave at least as many bits clear as there are. */
	while (low < high) {
		u64 middle = high - (high - low) / 2;

		if (chance_clear(geometry, middle) >= clear)
			low = middle;
		else
			high = middle - 1;
	}
	/* Round to the nearer. */
	return low + (chance_clear(geometry, low) + chance_clear(geometry, low + 1) > 2 * clear);
}
