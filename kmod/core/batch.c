// SPDX-License-Identifier: GPL-2.0
/* Many keys at once: hash and prefetch one chunk while the one before is probed. */
#include <linux/minmax.h>

#include "batch.h"

size_t bloom_cut_slice(struct bloom_cursor *slice, u32 left)
{
	u32 most = min_t(u32, left, BLOOM_SLICE_KEYS);
	size_t bytes = 0;

	if (!slice->lengths) {
		slice->count = min(BLOOM_SLICE_BYTES / (slice->width ?: 1) ?: 1, most);
		return (size_t)slice->count * slice->width;
	}
	for (slice->count = 0; slice->count < most && bytes < BLOOM_SLICE_BYTES; slice->count++)
		bytes += slice->lengths[slice->count];
	return bytes;
}

u32 bloom_hash_chunk(const struct bloom_hasher *hasher, struct bloom_cursor *keys, u64 *hashes,
		     bool vector)
{
	u32 count = min_t(u32, keys->count, BLOOM_CHUNK), i = 0;
	const u32 *lengths = keys->lengths;
	const u8 *key = keys->data;

	if (IS_ENABLED(CONFIG_X86_64) && vector && !lengths && hasher->kind == BLOOM_HASH_JHASH) {
		i = bloom_avx2_jhash(&hasher->jhash, keys, count, hashes);
		key += i * keys->width;
	}
	for (; i < count; i++) {
		u32 len = lengths ? lengths[i] : keys->width;

		hashes[i] = bloom_hash(hasher, key, len);
		key += len;
	}
	keys->data = key;
	keys->lengths = lengths ? lengths + count : NULL;
	keys->count -= count;
	return count;
}

static void prefetch_chunk(const struct bloom_geometry *geometry, const atomic64_t *words,
			   const u64 *hashes, u32 count)
{
	u32 i;

	if (geometry->lines && geometry->visits == 1) {
		for (i = 0; i < count; i++)
			prefetch(&words[bloom_line(geometry, hashes[i])]);
	} else {
		for (i = 0; i < count; i++)
			bloom_array_prefetch(geometry, words, hashes[i]);
	}
}

static void probe_chunk(const struct bloom_geometry *geometry, atomic64_t *words,
			const u64 *hashes, u32 count, bool add, u8 *results, bool vector)
{
	u32 i = 0;

	/* A key's words are read only after the writes of the key before. */
	if (add) {
		for (; i < count; i++)
			results[i] = bloom_array_add(geometry, words, hashes[i]);
		return;
	}
	if (IS_ENABLED(CONFIG_X86_64) && vector && geometry->bits_per_word == 4)
		i = bloom_avx2_test(geometry, words, hashes, count, results);
	for (; i < count; i++)
		results[i] = bloom_array_test_fast(geometry, words, hashes[i]);
}

/* Sum bytes that are 0 or 1, eight at a time. */
static u32 count_present(const u8 *results, u32 count)
{
	u64 sums = 0;
	u32 i;

	for (i = 0; i + 8 <= count; i += 8)
		sums += get_unaligned_le64(results + i);
	sums += bloom_load_short(results + i, count - i);
	return sums * 0x0101010101010101ULL >> 56;
}

u32 bloom_array_batch(const struct bloom_geometry *geometry, atomic64_t *words,
		      const struct bloom_hasher *hasher, struct bloom_cursor keys, bool add,
		      u8 *results, bool vector)
{
	u64 hashes[2][BLOOM_CHUNK];
	u32 present = 0, ready = 0, turn = 0;

	do {
		u32 ahead = bloom_hash_chunk(hasher, &keys, hashes[turn], vector);

		prefetch_chunk(geometry, words, hashes[turn], ahead);
		turn ^= 1;
		probe_chunk(geometry, words, hashes[turn], ready, add, results, vector);
		present += count_present(results, ready);
		results += ready;
		ready = ahead;
	} while (ready);
	return present;
}
