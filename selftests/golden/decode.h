/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a snapshot by docs/format.md alone. Only siphash and the classic layout are known. */
#ifndef BLOOM_TEST_GOLDEN_DECODE_H
#define BLOOM_TEST_GOLDEN_DECODE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <zlib.h>

#define BODY		96
#define AFTER_CLOCK	(BODY + 24)
#define PREFIX_BYTES	16448

struct snapshot {
	uint8_t bytes[1 << 15];
	size_t len;
};

static struct snapshot read_snapshot(const char *path)
{
	FILE *from = fopen(path, "r");
	struct snapshot file;

	file.len = fread(file.bytes, 1, sizeof(file.bytes), from);
	fclose(from);
	return file;
}

static uint64_t little_endian(const uint8_t *bytes, size_t count)
{
	return count ? *bytes | little_endian(bytes + 1, count - 1) << 8 : 0;
}

static uint64_t number_at(const struct snapshot *file, size_t at, size_t bytes)
{
	return little_endian(file->bytes + at, bytes);
}

static bool bit_at(const struct snapshot *file, size_t start, uint64_t bit)
{
	return file->bytes[start + bit / 8] >> bit % 8 & 1;
}

static uint32_t checksum_of(const struct snapshot *file)
{
	return crc32(crc32(0, file->bytes, 92), file->bytes + BODY, file->len - BODY - 4);
}

static uint64_t rotated(uint64_t word, int bits)
{
	return word << bits | word >> (64 - bits);
}

static void stir(uint64_t v[4], int rounds)
{
	while (rounds--) {
		v[0] += v[1];
		v[2] += v[3];
		v[1] = rotated(v[1], 13) ^ v[0];
		v[3] = rotated(v[3], 16) ^ v[2];
		v[0] = rotated(v[0], 32) + v[3];
		v[2] += v[1];
		v[1] = rotated(v[1], 17) ^ v[2];
		v[3] = rotated(v[3], 21) ^ v[0];
		v[2] = rotated(v[2], 32);
	}
}

/* SipHash-2-4, with the file's seed. */
static uint64_t hash_in(const struct snapshot *file, const uint8_t *key, size_t len)
{
	uint64_t k0 = number_at(file, 64, 8), k1 = number_at(file, 72, 8);
	uint64_t v[4] = {
		k0 ^ 0x736f6d6570736575, k1 ^ 0x646f72616e646f6d,
		k0 ^ 0x6c7967656e657261, k1 ^ 0x7465646279746573,
	};

	for (size_t at = 0; at <= len; at += 8) {
		uint64_t word = len - at >= 8 ? little_endian(key + at, 8) :
				little_endian(key + at, len - at) | (uint64_t)len << 56;

		v[3] ^= word;
		stir(v, 2);
		v[0] ^= word;
	}
	v[2] ^= 0xff;
	stir(v, 4);
	return v[0] ^ v[1] ^ v[2] ^ v[3];
}

/* a * b >> 64, for a b under 2^32. */
static uint64_t scale_to(uint64_t a, uint64_t b)
{
	return ((a >> 32) * b + ((a & 0xffffffff) * b >> 32)) >> 32;
}

static bool is_in_array(const struct snapshot *file, size_t start, const void *key, size_t len)
{
	uint64_t h = hash_in(file, key, len);

	for (uint64_t visits = number_at(file, 48, 4); visits; visits--) {
		if (!bit_at(file, start, scale_to(h, number_at(file, 32, 8))))
			return false;
		h = (h ^ h >> 32) * 0xd6e8feb86659fd93;
		h ^= h >> 32;
	}
	return true;
}

/* 0 for the current generation, 1 for the old one, and -1 for neither. */
static int age_in_bits(const struct snapshot *file, const void *key, size_t len)
{
	uint64_t current = number_at(file, BODY + 8, 8), bytes = number_at(file, 32, 8) / 8;

	if (is_in_array(file, AFTER_CLOCK + current * bytes, key, len))
		return 0;
	return is_in_array(file, AFTER_CLOCK + (current + 2) % 3 * bytes, key, len) ? 1 : -1;
}

/* In ticks, or -1 if the key is absent. */
static int age_in_slots(const struct snapshot *file, const void *key, size_t len)
{
	uint64_t h = hash_in(file, key, len), n = number_at(file, 32, 8) / 1024;
	uint64_t fingerprint = h % (1ULL << 34) ?: 1, left = (h >> 34) * n >> 30;
	uint64_t buckets[] = { left, n + (left + (fingerprint * n >> 34)) % n };

	for (int i = 0; i < 16; i++) {
		uint64_t slot = number_at(file, AFTER_CLOCK + 64 * buckets[i / 8] + 8 * (i % 8), 8);

		if (slot % (1ULL << 34) == fingerprint)
			return (number_at(file, BODY + 8, 8) - (slot >> 34)) % (1 << 30);
	}
	return -1;
}

#endif
