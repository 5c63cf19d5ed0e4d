// SPDX-License-Identifier: GPL-2.0
/* Seeding, and hashing a key that comes in pieces. */
#include <linux/minmax.h>
#include <linux/string.h>

#include "hash.h"

#define SIPHASH_BLOCK	8

void bloom_hasher_init(struct bloom_hasher *hasher, enum bloom_hash kind,
		       const u8 seed[BLOOM_SEED_SIZE])
{
	hasher->kind = kind;
	hasher->siphash.key[0] = get_unaligned_le64(seed);
	hasher->siphash.key[1] = get_unaligned_le64(seed + 8);

	/* jhash only adds its seed, so even seeds 0 and 1 must differ everywhere. */
	hasher->jhash.a = siphash_1u64(0, &hasher->siphash);
	hasher->jhash.b = siphash_1u64(1, &hasher->siphash);
	hasher->jhash.c = siphash_1u64(2, &hasher->siphash);
}

void bloom_digest_init_siphash(struct bloom_digest *digest, const siphash_key_t *key)
{
	digest->kind = BLOOM_HASH_SIPHASH;
	digest->pending_len = 0;
	digest->len = 0;
	digest->siphash[0] = key->key[0] ^ SIPHASH_CONST_0;
	digest->siphash[1] = key->key[1] ^ SIPHASH_CONST_1;
	digest->siphash[2] = key->key[0] ^ SIPHASH_CONST_2;
	digest->siphash[3] = key->key[1] ^ SIPHASH_CONST_3;
}

void bloom_digest_init(struct bloom_digest *digest, const struct bloom_hasher *hasher)
{
	if (hasher->kind == BLOOM_HASH_JHASH)
		*digest = (struct bloom_digest){ .jhash = hasher->jhash, .kind = hasher->kind };
	else
		bloom_digest_init_siphash(digest, &hasher->siphash);
}

static __always_inline void siphash_two_rounds(u64 v[4])
{
	SIPHASH_PERMUTATION(v[0], v[1], v[2], v[3]);
	SIPHASH_PERMUTATION(v[0], v[1], v[2], v[3]);
}

static __always_inline void siphash_block(u64 v[4], u64 block)
{
	v[3] ^= block;
	siphash_two_rounds(v);
	v[0] ^= block;
}

/*
 * Absorb the whole blocks and return how many bytes remain. The state is copied
 * because @data could alias it, which would keep it out of registers.
 */
static size_t absorb(struct bloom_digest *digest, const u8 *data, size_t len)
{
	if (digest->kind == BLOOM_HASH_JHASH) {
		struct bloom_jhash s = digest->jhash;

		for (; len >= BLOOM_JHASH_BLOCK; len -= BLOOM_JHASH_BLOCK) {
			bloom_jhash_block(&s, data);
			data += BLOOM_JHASH_BLOCK;
		}
		digest->jhash = s;
	} else {
		u64 *state = digest->siphash;
		u64 v[4] = { state[0], state[1], state[2], state[3] };

		for (; len >= SIPHASH_BLOCK; len -= SIPHASH_BLOCK) {
			siphash_block(v, get_unaligned_le64(data));
			data += SIPHASH_BLOCK;
		}
		state[0] = v[0];
		state[1] = v[1];
		state[2] = v[2];
		state[3] = v[3];
	}
	return len;
}

void bloom_digest_update(struct bloom_digest *digest, const void *data, size_t len)
{
	size_t block = digest->kind == BLOOM_HASH_JHASH ? BLOOM_JHASH_BLOCK : SIPHASH_BLOCK;
	const u8 *bytes = data;

	if (!len)
		return;
	digest->len += len;
	if (digest->pending_len) {
		size_t taken = min(len, block - digest->pending_len);

		memcpy(digest->pending + digest->pending_len, bytes, taken);
		digest->pending_len += taken;
		if (digest->pending_len < block)
			return;
		absorb(digest, digest->pending, block);
		bytes += taken;
		len -= taken;
	}
	digest->pending_len = absorb(digest, bytes, len);
	memcpy(digest->pending, bytes + len - digest->pending_len, digest->pending_len);
}

u64 bloom_digest_final(const struct bloom_digest *digest)
{
	u64 v[4];

	if (digest->kind == BLOOM_HASH_JHASH)
		return bloom_jhash_tail(digest->jhash, digest->pending, digest->pending_len,
					digest->len);

	memcpy(v, digest->siphash, sizeof(v));
	siphash_block(v, (u64)digest->len << 56 |
			 bloom_load_short(digest->pending, digest->pending_len));
	v[2] ^= 0xff;
	siphash_two_rounds(v);
	siphash_two_rounds(v);
	return v[0] ^ v[1] ^ v[2] ^ v[3];
}
