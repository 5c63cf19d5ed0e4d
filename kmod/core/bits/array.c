// SPDX-License-Identifier: GPL-2.0
/* Testing and adding one hash in one bit array, with no lock. */
#include "array.h"

#define HALF(i)	((1ULL << (i) % 16 | 1ULL << (16 + (i) / 16 % 16)) << (i) / 256 * 32)
#define ROW(i)										\
	[(i) % 256] =									\
	HALF((i) + 0), HALF((i) + 1), HALF((i) + 2), HALF((i) + 3), HALF((i) + 4),	\
	HALF((i) + 5), HALF((i) + 6), HALF((i) + 7), HALF((i) + 8), HALF((i) + 9),	\
	HALF((i) + 10), HALF((i) + 11), HALF((i) + 12), HALF((i) + 13), HALF((i) + 14),	\
	HALF((i) + 15)

const u64 bloom_half_masks[2][256] = {
	{ ROW(0), ROW(16), ROW(32), ROW(48), ROW(64), ROW(80), ROW(96), ROW(112),
	  ROW(128), ROW(144), ROW(160), ROW(176), ROW(192), ROW(208), ROW(224), ROW(240) },
	{ ROW(256), ROW(272), ROW(288), ROW(304), ROW(320), ROW(336), ROW(352), ROW(368),
	  ROW(384), ROW(400), ROW(416), ROW(432), ROW(448), ROW(464), ROW(480), ROW(496) },
};

static noinline bool test_any(const struct bloom_geometry *geometry, const atomic64_t *words,
			      u64 hash)
{
	return bloom_array_test_inline(geometry, words, hash);
}

bool bloom_array_test(const struct bloom_geometry *geometry, const atomic64_t *words, u64 hash)
{
	const struct bloom_geometry full = bloom_full_lines(geometry);

	if (unlikely(!bloom_has_full_lines(geometry)))
		return test_any(geometry, words, hash);
	return bloom_array_test_inline(&full, words, hash);
}

static __always_inline void add_line(const struct bloom_geometry *geometry, atomic64_t *words,
				     u64 hash, struct bloom_probe *held)
{
	struct bloom_probe probe[2];

	bloom_locate_blocked(geometry, hash, probe);
	bloom_hold_back(words, held, probe[0]);
	bloom_hold_back(words, held, probe[1]);
}

static __always_inline bool add_visits(const struct bloom_geometry *geometry, atomic64_t *words,
				       u64 hash)
{
	struct bloom_probe held = {};
	u32 visits = geometry->visits;

	/* Later lines would otherwise be asked for only after a locked write. */
	if (visits > 1)
		bloom_array_prefetch(geometry, words, hash);

	do {
		if (bloom_is_blocked(geometry))
			add_line(geometry, words, hash, &held);
		else
			bloom_hold_back(words, &held, bloom_locate_classic(geometry, hash));
		hash = bloom_remix(hash);
	} while (--visits);

	return bloom_write_last(words, held);
}

/* Out of line, so that the one-line path does not pay for saving these loops' registers. */
static noinline bool add_any(const struct bloom_geometry *geometry, atomic64_t *words, u64 hash)
{
	const struct bloom_geometry full = bloom_full_lines(geometry);

	if (likely(bloom_has_full_lines(geometry)))
		return add_visits(&full, words, hash);
	return add_visits(geometry, words, hash);
}

bool bloom_array_add(const struct bloom_geometry *geometry, atomic64_t *words, u64 hash)
{
	struct bloom_probe held = {};

	if (unlikely(geometry->path != BLOOM_PATH_ONE_LINE))
		return add_any(geometry, words, hash);
	add_line(geometry, words, hash, &held);
	return bloom_write_last(words, held);
}

bool bloom_array_add_alone(const struct bloom_geometry *geometry, atomic64_t *words, u64 hash)
{
	u32 visits = geometry->visits;
	struct bloom_probe probe[2];
	u64 missing = 0;

	do {
		if (bloom_is_blocked(geometry)) {
			bloom_locate_blocked(geometry, hash, probe);
			missing |= bloom_set_alone(words, probe[0]);
			missing |= bloom_set_alone(words, probe[1]);
		} else {
			missing |= bloom_set_alone(words, bloom_locate_classic(geometry, hash));
		}
		hash = bloom_remix(hash);
	} while (--visits);
	return !missing;
}

void bloom_array_wipe_key(const struct bloom_geometry *geometry, atomic64_t *words, u64 hash)
{
	u32 visits = geometry->visits;
	struct bloom_probe probe[2];

	do {
		if (bloom_is_blocked(geometry)) {
			bloom_locate_blocked(geometry, hash, probe);
			atomic64_set(&words[probe[1].word], 0);
		} else {
			probe[0] = bloom_locate_classic(geometry, hash);
		}
		atomic64_set(&words[probe[0].word], 0);
		hash = bloom_remix(hash);
	} while (--visits);
}
