// SPDX-License-Identifier: GPL-2.0
/* Seeding NH, and keys that are longer than its table. */
#include "nh.h"
#include "sip.h"

#define PRIME_BITS	61
#define PRIME		((1ULL << PRIME_BITS) - 1)

/* Seeds are the SipHash of consecutive numbers, and jhash has taken 0 to 2. */
#define FIRST_NUMBER	3

const u8 bloom_nh_masks[2 * BLOOM_NH_PADDED_BLOCKS * BLOOM_NH_BLOCK] __aligned(64) = {
	[0 ... BLOOM_NH_PADDED_BLOCKS * BLOOM_NH_BLOCK - 1] = 0xff,
};

void bloom_nh_init(struct bloom_nh *nh, const siphash_key_t *seed)
{
	u32 number = FIRST_NUMBER, i;

	nh->zeroes[0].low = bloom_siphash_number(seed, number++);
	nh->zeroes[0].high = bloom_siphash_number(seed, number++);
	nh->radix = bloom_siphash_number(seed, number++) & PRIME;
	for (i = 0; i < ARRAY_SIZE(nh->words); i++)
		nh->words[i] = bloom_siphash_number(seed, number++);
	for (i = 0; i < BLOOM_NH_PADDED_BLOCKS; i++)
		nh->zeroes[i + 1] = bloom_nh_block(nh->zeroes[i], nh->words + 2 * i,
						   (struct bloom_pair){});
}

/* (@joined * @radix + @digit) modulo PRIME, in which 2^61 is 1. */
static u64 append_digit(u64 joined, u64 radix, u32 digit)
{
	u64 sum = (joined * radix & PRIME) + mul_u64_u64_shr(joined, radix, PRIME_BITS) + digit;

	sum = (sum & PRIME) + (sum >> PRIME_BITS);
	return sum >= PRIME ? sum - PRIME : sum;
}

u64 bloom_nh_join(const struct bloom_nh *nh, u64 joined, struct bloom_pair sum)
{
	joined = append_digit(joined, nh->radix, sum.low);
	joined = append_digit(joined, nh->radix, sum.low >> 32);
	joined = append_digit(joined, nh->radix, sum.high);
	return append_digit(joined, nh->radix, sum.high >> 32);
}

u64 bloom_nh_long(const struct bloom_nh *nh, const u8 *key, size_t len, const u8 *mask)
{
	u64 joined = 0;
	size_t at;

	for (at = 0; at < len; at += BLOOM_NH_SEGMENT)
		joined = bloom_nh_join(nh, joined,
				       bloom_nh_sum(nh->zeroes[0], nh->words, key + at,
						    min_t(size_t, len - at, BLOOM_NH_SEGMENT),
						    at ? NULL : mask));
	return bloom_nh_final_long(nh, joined, len);
}
