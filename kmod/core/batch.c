// SPDX-License-Identifier: GPL-2.0
/* Many keys at once: each is hashed and prefetched well before it is probed. */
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

u32 bloom_take_hashes(struct bloom_slice *slice, u64 *hashes, u32 most)
{
	u32 count;

	for (count = 0; slice->keys.count && count < most; count++)
		hashes[count] = bloom_next_hash(slice->hasher, &slice->keys);
	return count;
}

u32 bloom_count_present(const u8 *results, u32 count)
{
	u32 present = 0, i;

	/* The product's top byte is the sum of all eight. */
	for (i = 0; i + 8 <= count; i += 8)
		present += get_unaligned_le64(results + i) * 0x0101010101010101ULL >> 56;
	for (; i < count; i++)
		present += results[i];
	return present;
}

u32 bloom_array_batch(const struct bloom_geometry *geometry, atomic64_t *words,
		      const struct bloom_hasher *hasher, struct bloom_cursor keys, bool add,
		      u8 *results, bool vector)
{
	u32 count = keys.count, present = 0, hashed, probed;
	u64 hashes[BLOOM_AHEAD];

	if (IS_ENABLED(CONFIG_X86_64) && vector)
		present = bloom_avx2_batch(geometry, words, hasher, &keys, add, results);

	hashed = count - keys.count;
	for (probed = hashed; probed < count; probed++) {
		u64 hash;

		for (; keys.count && hashed - probed < BLOOM_AHEAD; hashed++) {
			hash = bloom_next_hash(hasher, &keys);
			hashes[hashed % BLOOM_AHEAD] = hash;
			bloom_array_prefetch(geometry, words, hash);
		}
		/* A key's words are read only after the writes of the key before. */
		hash = hashes[probed % BLOOM_AHEAD];
		results[probed] = add ? bloom_array_add(geometry, words, hash) :
					bloom_array_test_fast(geometry, words, hash);
		present += results[probed];
	}
	return present;
}
