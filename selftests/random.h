/* SPDX-License-Identifier: GPL-2.0 */
/* Seeded numbers for tests and benchmarks. */
#ifndef BLOOM_TEST_RANDOM_H
#define BLOOM_TEST_RANDOM_H

#include <linux/types.h>
#include <stddef.h>

/* One-to-one, so distinct inputs make distinct keys. The constants are SplitMix64's. */
static inline __u64 scramble(__u64 x)
{
	x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ULL;
	x = (x ^ x >> 27) * 0x94d049bb133111ebULL;
	return x ^ x >> 31;
}

static inline __u64 random_next(__u64 *state)
{
	return scramble(*state += 0x9e3779b97f4a7c15ULL);
}

static inline __u32 random_below(__u64 *state, __u32 bound)
{
	return (random_next(state) >> 32) * bound >> 32;
}

static inline void random_fill(__u64 *state, void *to, size_t len)
{
	__u8 *bytes = to;

	while (len--)
		*bytes++ = random_next(state);
}

#endif
