// SPDX-License-Identifier: GPL-2.0
/* Seeding, and hashing a key that lies in one piece. */
#include "hash.h"
#include "sip.h"

void bloom_hasher_init(struct bloom_hasher *hasher, enum bloom_hash kind,
		       const u8 seed[BLOOM_SEED_SIZE])
{
	hasher->kind = kind;
	hasher->siphash.key[0] = get_unaligned_le64(seed);
	hasher->siphash.key[1] = get_unaligned_le64(seed + 8);

	switch (kind) {
	case BLOOM_HASH_JHASH:
		/* jhash only adds its seed, so even seeds 0 and 1 must differ everywhere. */
		hasher->jhash.a = bloom_siphash_number(&hasher->siphash, 0);
		hasher->jhash.b = bloom_siphash_number(&hasher->siphash, 1);
		hasher->jhash.c = bloom_siphash_number(&hasher->siphash, 2);
		break;
	case BLOOM_HASH_SIPHASH:
		break;
	case BLOOM_HASH_NH:
		bloom_nh_init(&hasher->nh, &hasher->siphash);
		break;
	}
}

u64 bloom_hash_any(const struct bloom_hasher *hasher, const void *key, size_t len)
{
	switch (hasher->kind) {
	case BLOOM_HASH_JHASH:
		return bloom_jhash(hasher->jhash, key, len, NULL);
	case BLOOM_HASH_SIPHASH:
		return bloom_siphash(&hasher->siphash, key, len, NULL);
	case BLOOM_HASH_NH:
		return bloom_nh(&hasher->nh, key, len, NULL);
	}
	return 0;
}

u64 bloom_hash_masked(const struct bloom_hasher *hasher, const u8 *key, size_t len,
		      const u8 mask[BLOOM_MASK_BYTES])
{
	/* This also lets the compiler drop the same test from every block. */
	if (!mask)
		return bloom_hash_any(hasher, key, len);
	switch (hasher->kind) {
	case BLOOM_HASH_JHASH:
		return bloom_jhash(hasher->jhash, key, len, mask);
	case BLOOM_HASH_SIPHASH:
		return bloom_siphash(&hasher->siphash, key, len, mask);
	case BLOOM_HASH_NH:
		return bloom_nh(&hasher->nh, key, len, mask);
	}
	return 0;
}
