// SPDX-License-Identifier: GPL-2.0
/*
 * A long key is known by its BLAKE2b-512 digest, as RFC 7693 defines it. The filter's own hash
 * cannot serve, since a lent filter hides its seed. With no secret, only a cryptographic hash
 * keeps others from making two keys collide.
 */
#include <endian.h>
#include <string.h>

#include "long_keys.h"

#define BLOCK_BYTES	128
#define ROUNDS		12
/* A digest of 64 bytes, with no key and no tree. */
#define PARAMETERS	0x01010040

static const uint64_t initial[8] = {
	0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
	0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179,
};

static const uint8_t schedule[10][16] = {
	{ 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 },
	{ 14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3 },
	{ 11, 8, 12, 0, 5, 2, 15, 13, 10, 14, 3, 6, 7, 1, 9, 4 },
	{ 7, 9, 3, 1, 13, 12, 11, 14, 2, 6, 5, 10, 4, 0, 15, 8 },
	{ 9, 0, 5, 7, 2, 4, 10, 15, 14, 1, 11, 12, 6, 8, 3, 13 },
	{ 2, 12, 6, 10, 0, 11, 8, 3, 4, 13, 7, 5, 15, 14, 1, 9 },
	{ 12, 5, 1, 15, 14, 13, 4, 10, 0, 7, 6, 3, 9, 2, 8, 11 },
	{ 13, 11, 7, 14, 12, 1, 3, 9, 5, 0, 15, 4, 8, 6, 2, 10 },
	{ 6, 15, 14, 9, 11, 3, 0, 8, 12, 2, 13, 7, 1, 4, 10, 5 },
	{ 10, 2, 8, 4, 7, 6, 1, 5, 15, 11, 9, 14, 3, 12, 13, 0 },
};

static __always_inline uint64_t rotate_right(uint64_t word, int bits)
{
	return word >> bits | word << (64 - bits);
}

static __always_inline void mix(uint64_t v[16], int a, int b, int c, int d, uint64_t x, uint64_t y)
{
	v[a] += v[b] + le64toh(x);
	v[d] = rotate_right(v[d] ^ v[a], 32);
	v[c] += v[d];
	v[b] = rotate_right(v[b] ^ v[c], 24);
	v[a] += v[b] + le64toh(y);
	v[d] = rotate_right(v[d] ^ v[a], 16);
	v[c] += v[d];
	v[b] = rotate_right(v[b] ^ v[c], 63);
}

/* @total counts the key's bytes up to the end of this block. */
static void compress_block(uint64_t state[8], const uint8_t *block, uint64_t total, bool is_last)
{
	uint64_t words[16], v[16];
	int i;

	memcpy(words, block, BLOCK_BYTES);
	memcpy(v, state, sizeof(initial));
	memcpy(v + 8, initial, sizeof(initial));
	v[12] ^= total;
	v[14] ^= is_last ? UINT64_MAX : 0;
#pragma GCC unroll 12
	for (i = 0; i < ROUNDS; i++) {
		const uint8_t *order = schedule[i % 10];

		mix(v, 0, 4, 8, 12, words[order[0]], words[order[1]]);
		mix(v, 1, 5, 9, 13, words[order[2]], words[order[3]]);
		mix(v, 2, 6, 10, 14, words[order[4]], words[order[5]]);
		mix(v, 3, 7, 11, 15, words[order[6]], words[order[7]]);
		mix(v, 0, 5, 10, 15, words[order[8]], words[order[9]]);
		mix(v, 1, 6, 11, 12, words[order[10]], words[order[11]]);
		mix(v, 2, 7, 8, 13, words[order[12]], words[order[13]]);
		mix(v, 3, 4, 9, 14, words[order[14]], words[order[15]]);
	}
	for (i = 0; i < 8; i++)
		state[i] ^= v[i] ^ v[i + 8];
}

void kbloom_stand_in(const void *key, size_t len, uint8_t stand_in[STAND_IN_BYTES])
{
	uint8_t last[BLOCK_BYTES] = {};
	const uint8_t *bytes = key;
	uint64_t state[8];
	size_t at;
	int i;

	memcpy(state, initial, sizeof(state));
	state[0] ^= PARAMETERS;
	for (at = 0; len - at > BLOCK_BYTES; at += BLOCK_BYTES)
		compress_block(state, bytes + at, at + BLOCK_BYTES, false);
	memcpy(last, bytes + at, len - at);
	compress_block(state, last, len, true);
	for (i = 0; i < 8; i++)
		state[i] = htole64(state[i]);

	/* No line holds the first of these, and no record of -z the second. */
	stand_in[0] = '\n';
	stand_in[1] = '\0';
	memcpy(stand_in + 2, state, sizeof(state));
}
