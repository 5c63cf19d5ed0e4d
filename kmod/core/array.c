// SPDX-License-Identifier: GPL-2.0
/* Testing and adding one hash in one bit array, with no lock. */
#include "array.h"

#define HALF(i)		((1ULL << (i) % 16 | 1ULL << (16 + (i) / 16 % 16)) << (i) / 256 * 32)
#define HALVES_4(i)	HALF(i), HALF((i) + 1), HALF((i) + 2), HALF((i) + 3)
#define HALVES_16(i)	HALVES_4(i), HALVES_4((i) + 4), HALVES_4((i) + 8), HALVES_4((i) + 12)
#define HALVES_64(i)	HALVES_16(i), HALVES_16((i) + 16), HALVES_16((i) + 32), HALVES_16((i) + 48)

const u64 bloom_half_masks[2][256] = {
	{ HALVES_64(0), HALVES_64(64), HALVES_64(128), HALVES_64(192) },
	{ HALVES_64(256), HALVES_64(320), HALVES_64(384), HALVES_64(448) },
};

bool bloom_array_test(const struct bloom_geometry *geometry, const atomic64_t *words, u64 hash)
{
	u32 visits = geometry->visits;
	bool present;

	do {
		if (geometry->lines)
			present = bloom_line_test(geometry, words, hash);
		else
			present = !bloom_missing(words, bloom_locate_classic(geometry, hash));
		hash = bloom_remix(hash);
	} while (--visits && present);
	return present;
}

bool bloom_array_add(const struct bloom_geometry *geometry, atomic64_t *words, u64 hash)
{
	struct bloom_probe held = {}, probe[2];
	u32 visits = geometry->visits;

	/* Later lines would otherwise be asked for only after a locked write. */
	if (visits > 1)
		bloom_array_prefetch(geometry, words, hash);

	do {
		if (geometry->lines) {
			bloom_locate_blocked(geometry, hash, probe);
			bloom_hold_back(words, &held, probe[0]);
			bloom_hold_back(words, &held, probe[1]);
		} else {
			bloom_hold_back(words, &held, bloom_locate_classic(geometry, hash));
		}
		hash = bloom_remix(hash);
	} while (--visits);

	return bloom_write_last(words, held);
}
