/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keys to 64-bit hashes. Snapshots depend on every bit of this: see
 * docs/format.md.
 */
#ifndef BLOOM_CORE_HASH_H
#define BLOOM_CORE_HASH_H

#include <linux/jhash.h>
#include <linux/siphash.h>
#include <linux/unaligned.h>
#include <uapi/linux/bloom.h>

#define BLOOM_JHASH_BLOCK	12

struct bloom_jhash {
	u32 a, b, c;
};

struct bloom_hasher {
	enum bloom_hash kind;
	struct bloom_jhash jhash;
	siphash_key_t siphash;
};

/* A hash in progress. The result does not depend on where the key is cut. */
struct bloom_digest {
	union {
		struct bloom_jhash jhash;
		u64 siphash[4];
	};
	u8 pending[BLOOM_JHASH_BLOCK];
	u8 pending_len;
	u8 kind;
	u8 len;		/* both hashes take the length modulo 256 */
};

void bloom_hasher_init(struct bloom_hasher *hasher, enum bloom_hash kind,
		       const u8 seed[BLOOM_SEED_SIZE]);
void bloom_digest_init(struct bloom_digest *digest, const struct bloom_hasher *hasher);
void bloom_digest_init_siphash(struct bloom_digest *digest, const siphash_key_t *key);
void bloom_digest_update(struct bloom_digest *digest, const void *data, size_t len);
u64 bloom_digest_final(const struct bloom_digest *digest);

static inline bool bloom_hash_is_known(enum bloom_hash kind)
{
	switch (kind) {
	case BLOOM_HASH_JHASH:
	case BLOOM_HASH_SIPHASH:
		return true;
	}
	return false;
}

static inline bool bloom_hasher_equal(const struct bloom_hasher *a, const struct bloom_hasher *b)
{
	return a->kind == b->kind && a->siphash.key[0] == b->siphash.key[0] &&
	       a->siphash.key[1] == b->siphash.key[1];
}

/* Load 0 to 7 bytes, little-endian. Overlapping loads save a loop. */
static __always_inline u64 bloom_load_short(const u8 *p, u32 len)
{
	if (len >= 4)
		return get_unaligned_le32(p) |
		       (u64)get_unaligned_le32(p + len - 4) << 8 * (len - 4);
	if (len)
		return p[0] | p[len / 2] << 8 * (len / 2) | p[len - 1] << 8 * (len - 1);
	return 0;
}

static __always_inline void bloom_jhash_block(struct bloom_jhash *s, const u8 *block)
{
	s->a += get_unaligned_le32(block);
	s->b += get_unaligned_le32(block + 4);
	s->c += get_unaligned_le32(block + 8);
	__jhash_mix(s->a, s->b, s->c);
}

/*
 * The last block is always short of key bytes, and the length goes in the byte
 * that they cannot reach, so no two keys pad to the same blocks.
 */
static __always_inline u64 bloom_jhash_tail(struct bloom_jhash s, const u8 *tail, u32 tail_len,
					    u32 key_len)
{
	u64 low;

	if (tail_len >= 8) {
		low = get_unaligned_le64(tail);
		s.c += (u64)get_unaligned_le32(tail + tail_len - 4) >> 8 * (12 - tail_len);
	} else {
		low = bloom_load_short(tail, tail_len);
	}
	s.a += low;
	s.b += low >> 32;
	s.c += key_len << 24;
	__jhash_final(s.a, s.b, s.c);
	/*
	 * Words b and c alone, the usual 64-bit result, collide far more often than by
	 * chance for keys that differ in one word. Adding word a cures that.
	 */
	return (u64)(s.c + s.a) << 32 | s.b;
}

static __always_inline u64 bloom_jhash(struct bloom_jhash s, const u8 *key, size_t len)
{
	size_t left;

	for (left = len; left >= BLOOM_JHASH_BLOCK; left -= BLOOM_JHASH_BLOCK) {
		bloom_jhash_block(&s, key);
		key += BLOOM_JHASH_BLOCK;
	}
	return bloom_jhash_tail(s, key, left, len);
}

static __always_inline u64 bloom_hash(const struct bloom_hasher *hasher, const void *key,
				      size_t len)
{
	if (unlikely(hasher->kind == BLOOM_HASH_SIPHASH))
		return siphash(key, len, &hasher->siphash);
	/* Addresses have this length, and a constant unrolls to straight code. */
	if (likely(len == 16))
		return bloom_jhash(hasher->jhash, key, 16);
	return bloom_jhash(hasher->jhash, key, len);
}

#endif
