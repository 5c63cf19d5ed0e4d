/* SPDX-License-Identifier: GPL-2.0 */
/* SipHash-2-4 a block at a time. The kernel's siphash() takes neither pieces nor a mask. */
#ifndef BLOOM_HASH_SIP_H
#define BLOOM_HASH_SIP_H

#include "bytes.h"

#define BLOOM_SIP_BLOCK	8

struct bloom_sip {
	u64 v0, v1, v2, v3;
};

static __always_inline struct bloom_sip bloom_sip_start(const siphash_key_t *key)
{
	return (struct bloom_sip){ key->key[0] ^ SIPHASH_CONST_0, key->key[1] ^ SIPHASH_CONST_1,
				   key->key[0] ^ SIPHASH_CONST_2, key->key[1] ^ SIPHASH_CONST_3 };
}

static __always_inline void bloom_sip_two_rounds(struct bloom_sip *s)
{
	SIPHASH_PERMUTATION(s->v0, s->v1, s->v2, s->v3);
	SIPHASH_PERMUTATION(s->v0, s->v1, s->v2, s->v3);
}

static __always_inline void bloom_sip_block(struct bloom_sip *s, u64 block)
{
	s->v3 ^= block;
	bloom_sip_two_rounds(s);
	s->v0 ^= block;
}

static __always_inline u64 bloom_sip_final(struct bloom_sip s, u64 tail, u64 key_len)
{
	bloom_sip_block(&s, key_len << 56 | tail);
	s.v2 ^= 0xff;
	bloom_sip_two_rounds(&s);
	bloom_sip_two_rounds(&s);
	return s.v0 ^ s.v1 ^ s.v2 ^ s.v3;
}

static __always_inline u64 bloom_siphash(const siphash_key_t *seed, const u8 *key, size_t len,
					 const u8 *mask)
{
	struct bloom_sip s = bloom_sip_start(seed);
	struct bloom_pair tail;
	size_t at;

	for (at = 0; len - at >= BLOOM_SIP_BLOCK; at += BLOOM_SIP_BLOCK)
		bloom_sip_block(&s, bloom_load_pair(key + at, 8, bloom_mask_at(mask, at)).low);
	tail = bloom_load_pair(key + at, len - at, bloom_mask_at(mask, at));
	return bloom_sip_final(s, tail.low, len);
}

/* Seeds are made of the hashes of consecutive numbers. */
static inline u64 bloom_siphash_number(const siphash_key_t *seed, u64 number)
{
	struct bloom_sip s = bloom_sip_start(seed);

	bloom_sip_block(&s, number);
	return bloom_sip_final(s, 0, sizeof(number));
}

#endif
