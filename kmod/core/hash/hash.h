/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keys to 64-bit hashes. Snapshots depend on every bit of this: see
 * docs/format.md.
 */
#ifndef BLOOM_HASH_HASH_H
#define BLOOM_HASH_HASH_H

#include "jhash64.h"
#include "nh.h"

/* A batch makes its hashes this many at a time. */
#define BLOOM_GROUP	16

struct bloom_hasher {
	enum bloom_hash kind;
	struct bloom_jhash jhash;
	siphash_key_t siphash;
	struct bloom_nh nh;
};

void bloom_hasher_init(struct bloom_hasher *hasher, enum bloom_hash kind,
		       const u8 seed[BLOOM_SEED_SIZE]);

static inline bool bloom_hash_is_known(enum bloom_hash kind)
{
	switch (kind) {
	case BLOOM_HASH_JHASH:
	case BLOOM_HASH_SIPHASH:
	case BLOOM_HASH_NH:
		return true;
	}
	return false;
}

u64 bloom_hash_any(const struct bloom_hasher *hasher, const void *key, size_t len);

/* Returns the hash that the key would have if the bits in @mask were zero. */
u64 bloom_hash_masked(const struct bloom_hasher *hasher, const u8 *key, size_t len,
		      const u8 mask[BLOOM_MASK_BYTES]);

static __always_inline u64 bloom_hash(const struct bloom_hasher *hasher, const void *key,
				      size_t len)
{
	/* Addresses have this length, and a constant unrolls to straight code. */
	if (likely(len == 16)) {
		if (hasher->kind == BLOOM_HASH_NH)
			return bloom_nh(&hasher->nh, key, 16, NULL);
		if (hasher->kind == BLOOM_HASH_JHASH)
			return bloom_jhash(hasher->jhash, key, 16, NULL);
	}
	return bloom_hash_any(hasher, key, len);
}

/*
 * Hash the first BLOOM_GROUP of @count keys of one width. Returns false, having done nothing,
 * if there are too few to load them without reading past the last. The caller must
 * have borrowed the vector registers.
 */
bool bloom_avx2_jhash(const struct bloom_jhash *seed, const u8 *keys, u32 width, u32 count,
		      u64 hashes[BLOOM_GROUP]);

#endif
