// SPDX-License-Identifier: GPL-2.0
/* Cutting a batch into chunks, and hashing a chunk's keys. */
#include "core/hash/hash.h"
#include "chunk.h"

static u64 sum_of_eight(const u32 *lengths)
{
	u64 bytes = 0;
	u32 i;

#pragma GCC unroll 8
	for (i = 0; i < 8; i++)
		bytes += lengths[i];
	return bytes;
}

static size_t cut_by_lengths(struct bloom_chunk *chunk, u32 most)
{
	const u32 *lengths = chunk->lengths;
	u64 bytes = lengths[0];
	u32 count = 1;

	for (; count + 8 <= most && bytes + sum_of_eight(lengths + count) <= BLOOM_CHUNK_BYTES;
	     count += 8)
		bytes += sum_of_eight(lengths + count);
	for (; count < most && bytes + lengths[count] <= BLOOM_CHUNK_BYTES; count++)
		bytes += lengths[count];
	chunk->count = count;
	return bytes;
}

size_t bloom_cut_chunk(struct bloom_chunk *chunk, u32 left)
{
	u32 most = min_t(u32, left, BLOOM_CHUNK_KEYS);
	size_t bytes;

	if (chunk->lengths) {
		bytes = cut_by_lengths(chunk, most);
	} else {
		chunk->count = min(BLOOM_CHUNK_BYTES / (chunk->width ?: 1) ?: 1, most);
		bytes = (size_t)chunk->count * chunk->width;
	}
	chunk->end = chunk->data + bytes;
	return bytes;
}

/* These return where the keys end. Constant arguments give each case a loop of its own. */
static __always_inline const u8 *nh_one_width(const struct bloom_nh *__restrict nh, const u8 *key,
					      u32 width, u64 *__restrict hashes)
{
	u32 i;

#pragma GCC unroll 16
	for (i = 0; i < BLOOM_GROUP; i++, key += width)
		hashes[i] = bloom_nh(nh, key, width, NULL);
	return key;
}

static __always_inline const u8 *nh_short_lines(const struct bloom_chunk *chunk, u32 blocks,
						u32 count, u64 *__restrict hashes)
{
	const struct bloom_nh *nh = &chunk->hasher->nh;
	struct bloom_pair surplus = bloom_pair_sub(nh->zeroes[0], nh->zeroes[blocks]);
	const u8 *key = chunk->data, *last_start = chunk->end - blocks * BLOOM_NH_BLOCK;
	const u32 *lengths = chunk->lengths, *end = lengths + count;

	for (; lengths < end; key += *lengths++) {
		if (likely(*lengths <= blocks * BLOOM_NH_BLOCK && key <= last_start))
			*hashes++ = bloom_nh_padded(nh, key, *lengths, blocks, surplus);
		else
			*hashes++ = bloom_hash_any(chunk->hasher, key, *lengths);
	}
	return key;
}

static noinline const u8 *one_by_one(const struct bloom_chunk *chunk, u32 count, u64 *hashes)
{
	const u8 *key = chunk->data;
	u32 i;

	for (i = 0; i < count; i++) {
		u32 len = chunk->lengths ? chunk->lengths[i] : chunk->width;

		hashes[i] = bloom_hash(chunk->hasher, key, len);
		key += len;
	}
	return key;
}

/*
 * Pad to a number of blocks that nearly all keys are likely to fit, going by their mean
 * length: one block of 16 bytes for a mean up to 11, two up to 22, and four up to 56.
 */
static noinline const u8 *nh_by_lengths(const struct bloom_chunk *chunk, u32 count, u64 *hashes)
{
	size_t bytes = chunk->end - chunk->data;

	if (bytes < BLOOM_NH_PADDED_BLOCKS * BLOOM_NH_BLOCK || bytes > 56 * chunk->count)
		return one_by_one(chunk, count, hashes);
	if (bytes <= 11 * chunk->count)
		return nh_short_lines(chunk, 1, count, hashes);
	if (bytes <= 22 * chunk->count)
		return nh_short_lines(chunk, 2, count, hashes);
	return nh_short_lines(chunk, 4, count, hashes);
}

static noinline const u8 *nh_any_width(const struct bloom_nh *__restrict nh, const u8 *key,
				       u32 width, u64 *__restrict hashes)
{
	u32 i;

	for (i = 0; i < BLOOM_GROUP; i++, key += width)
		hashes[i] = bloom_nh(nh, key, width, NULL);
	return key;
}

static noinline const u8 *nh_by_width(const struct bloom_chunk *chunk, u32 count, u64 *hashes)
{
	const struct bloom_nh *nh = &chunk->hasher->nh;

	/* With 32-bit registers, the unrolled loops would spill 3 KiB to the stack. */
	if (count < BLOOM_GROUP || sizeof(long) < sizeof(u64))
		return one_by_one(chunk, count, hashes);
	/* Addresses, numbers and flows. */
	switch (chunk->width) {
	case 16:
		return nh_one_width(nh, chunk->data, 16, hashes);
	case 8:
		return nh_one_width(nh, chunk->data, 8, hashes);
	case 4:
		return nh_one_width(nh, chunk->data, 4, hashes);
	case 40:
		return nh_one_width(nh, chunk->data, 40, hashes);
	default:
		return nh_any_width(nh, chunk->data, chunk->width, hashes);
	}
}

static const u8 *already_hashed(const struct bloom_chunk *chunk, u32 count, u64 *hashes)
{
	const u64 *from = (const u64 *)chunk->data;
	u32 i;

	for (i = 0; i < count; i++)
		hashes[i] = from[i];
	return (const u8 *)(from + count);
}

u32 bloom_take_hashes(struct bloom_chunk *chunk, u64 hashes[BLOOM_GROUP])
{
	u32 count = min_t(u32, chunk->count, BLOOM_GROUP);

	if (!chunk->hasher)
		chunk->data = already_hashed(chunk, count, hashes);
	else if (chunk->hasher->kind == BLOOM_HASH_NH)
		chunk->data = chunk->lengths ? nh_by_lengths(chunk, count, hashes) :
					       nh_by_width(chunk, count, hashes);
	else if (IS_ENABLED(CONFIG_X86_64) && chunk->vector && bloom_vector_hashes(chunk) &&
		 bloom_avx2_jhash(&chunk->hasher->jhash, chunk->data, chunk->width, chunk->count,
				  hashes))
		chunk->data += (size_t)count * chunk->width;
	else
		chunk->data = one_by_one(chunk, count, hashes);
	if (chunk->lengths)
		chunk->lengths += count;
	chunk->count -= count;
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
