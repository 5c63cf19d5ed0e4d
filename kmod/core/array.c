// SPDX-License-Identifier: GPL-2.0
/* Testing and adding one hash in one bit array, with no lock. */
#include "array.h"

#define HALF_MASK(i)		(1U << ((i) & 15) | 1U << (16 + (i) / 16))
#define HALF_MASKS_4(i)		HALF_MASK(i), HALF_MASK((i) + 1), HALF_MASK((i) + 2), \
				HALF_MASK((i) + 3)
#define HALF_MASKS_16(i)	HALF_MASKS_4(i), HALF_MASKS_4((i) + 4), HALF_MASKS_4((i) + 8), \
				HALF_MASKS_4((i) + 12)
#define HALF_MASKS_64(i)	HALF_MASKS_16(i), HALF_MASKS_16((i) + 16), \
				HALF_MASKS_16((i) + 32), HALF_MASKS_16((i) + 48)

const u32 bloom_half_masks[256] = {
	HALF_MASKS_64(0), HALF_MASKS_64(64), HALF_MASKS_64(128), HALF_MASKS_64(192)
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

/*
 * Make @probe the write that is held back, if it has a bit to set, and release
 * the one held before. Probes of one word merge, or the first could set the
 * second's bits and a new key would seem present.
 */
static __always_inline void hold_back(atomic64_t *words, struct bloom_probe *held,
				      struct bloom_probe probe)
{
	if (!bloom_missing(words, probe))
		return;
	if (held->word == probe.word)
		probe.mask |= held->mask;
	else if (held->mask)
		atomic64_or(held->mask, &words[held->word]);
	*held = probe;
}

/*
 * "New if I set any bit" would tell two racing copies of a key that both are
 * new. Here the write that completes the key decides: the last write is held
 * back until all the key's other bits are known to be set. Bits are only ever
 * set, so only one write can take a key from incomplete to complete.
 */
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
			hold_back(words, &held, probe[0]);
			hold_back(words, &held, probe[1]);
		} else {
			hold_back(words, &held, bloom_locate_classic(geometry, hash));
		}
		hash = bloom_remix(hash);
	} while (--visits);

	if (!held.mask)
		return true;

	/*
	 * Fully ordered: it comes after the reads and writes above, and pairs
	 * with the same operation in a racing caller.
	 */
	return !(held.mask & ~atomic64_fetch_or(held.mask, &words[held.word]));
}
