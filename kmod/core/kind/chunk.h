/* SPDX-License-Identifier: GPL-2.0 */
/* A batch goes a chunk at a time. A kind draws the hashes of a chunk's keys from here. */
#ifndef BLOOM_KIND_CHUNK_H
#define BLOOM_KIND_CHUNK_H

#include "core/hash/hash.h"

/* These bound how long a batch delays preemption or a grace period. */
#define BLOOM_CHUNK_KEYS	512
#define BLOOM_CHUNK_BYTES	28672U

struct bloom_vector_space;

/**
 * struct bloom_chunk - as much of a batch as is done in one go
 * @data: the keys that remain, end to end
 * @end: where they end
 * @lengths: the length of each, or NULL to use @width
 * @width: bytes in every key
 * @count: how many remain
 * @op: what to do
 * @sole: nobody else can write to the filter meanwhile
 * @makes_room: the caller can sleep, and will make room if a key finds none
 * @results: a byte for each key that remains, to be set to whether it was present
 * @hasher: the filter's; or NULL if @data holds hashes, not keys
 * @vector: unless NULL, the vector registers may be used, and this memory with them
 */
struct bloom_chunk {
	const u8 *data;
	const u8 *end;
	const u32 *lengths;
	u32 width;
	u32 count;
	enum bloom_op op;
	bool sole;
	bool makes_room;
	u8 *results;
	const struct bloom_hasher *hasher;
	struct bloom_vector_space *vector;
};

/*
 * Make a chunk of as many of the @left keys as fit, or of one key that is too long to fit. This
 * sets the chunk's count and end, and returns the total length of its keys.
 */
size_t bloom_cut_chunk(struct bloom_chunk *chunk, u32 left);

/* Move the chunk's data and lengths past its first @done keys, and return the bytes in those. */
static inline size_t bloom_skip_keys(struct bloom_chunk *chunk, u32 done)
{
	size_t bytes = 0;
	u32 i;

	if (likely(done == chunk->count))
		bytes = chunk->end - chunk->data;
	else
		for (i = 0; i < done; i++)
			bytes += chunk->lengths ? chunk->lengths[i] : chunk->width;
	chunk->data += bytes;
	if (chunk->lengths)
		chunk->lengths += done;
	return bytes;
}

/* Hash the next BLOOM_GROUP keys, or all that remain, and return how many. */
u32 bloom_take_hashes(struct bloom_chunk *chunk, u64 hashes[BLOOM_GROUP]);

/* The sum of @count bytes of 0 or 1. */
u32 bloom_count_present(const u8 *results, u32 count);

/* Whether bloom_take_hashes() is faster with the vector registers. */
static inline bool bloom_vector_hashes(const struct bloom_chunk *chunk)
{
	return chunk->hasher->kind == BLOOM_HASH_JHASH && !chunk->lengths;
}

/*
 * Call @apply on each hash in order, and @prefetch on it a group earlier. Returns 0,
 * or the first error of @apply, with chunk->results left at that key.
 */
static __always_inline int bloom_pipeline_keys(struct bloom_chunk *chunk, const void *context,
					       void (*prefetch_one)(const void *, u64),
					       int (*apply)(const void *, enum bloom_op, u64))
{
	u64 hashes[2][BLOOM_GROUP];
	u32 waiting = 0, round, i;

	for (round = 0; chunk->count || waiting; round++) {
		u64 *ahead = hashes[round % 2], *due = hashes[!(round % 2)];
		u32 fresh = bloom_take_hashes(chunk, ahead);

		for (i = 0; i < fresh || i < waiting; i++) {
			int present;

			if (i < fresh)
				prefetch_one(context, ahead[i]);
			if (i >= waiting)
				continue;
			present = apply(context, chunk->op, due[i]);
			if (unlikely(present < 0))
				return present;
			*chunk->results++ = present;
		}
		waiting = fresh;
	}
	return 0;
}

#endif
