/* SPDX-License-Identifier: GPL-2.0 */
/* Many keys at once. */
#ifndef BLOOM_CORE_BATCH_H
#define BLOOM_CORE_BATCH_H

#include "array.h"
#include "hash.h"

/* How many keys ahead lines are prefetched; a power of two. */
#define BLOOM_AHEAD		32

/* Borrowing the vector registers costs more than fewer keys would gain. */
#define BLOOM_VECTOR_KEYS	16

/* A batch keeps preemption or grace periods waiting for one slice at most. */
#define BLOOM_SLICE_KEYS	256
#define BLOOM_SLICE_BYTES	32768U

/* The keys that remain: end to end, of the given lengths or else of one width. */
struct bloom_cursor {
	const u8 *data;
	const u32 *lengths;
	u32 width;
	u32 count;
};

/**
 * struct bloom_slice - as much of a batch as is done in one go
 * @keys: those that remain. Kinds see only their hashes.
 * @hasher: makes those
 * @op: what to do
 * @results: a byte for each key
 */
struct bloom_slice {
	struct bloom_cursor keys;
	const struct bloom_hasher *hasher;
	enum bloom_op op;
	u8 *results;
};

/* Hash the next keys, @most of them at most, and return how many. */
u32 bloom_take_hashes(struct bloom_slice *slice, u64 *hashes, u32 most);

/* The sum of @count bytes of 0 or 1. */
u32 bloom_count_present(const u8 *results, u32 count);

/* Set the slice's count to at least one of the @left keys, and return their bytes. */
size_t bloom_cut_slice(struct bloom_cursor *slice, u32 left);

static inline void bloom_skip_slice(struct bloom_cursor *slice, size_t bytes)
{
	slice->data += bytes;
	if (slice->lengths)
		slice->lengths += slice->count;
}

/* Take the next key, and hash it. */
static __always_inline u64 bloom_next_hash(const struct bloom_hasher *hasher,
					   struct bloom_cursor *keys)
{
	u32 len = keys->lengths ? *keys->lengths++ : keys->width;
	const u8 *key = keys->data;

	keys->data += len;
	keys->count--;
	return bloom_hash(hasher, key, len);
}

/*
 * Test or add all of @keys, with the outcome of doing so one by one. Returns how
 * many were present. @vector is what bloom_vector_begin() returned.
 */
u32 bloom_array_batch(const struct bloom_geometry *geometry, atomic64_t *words,
		      const struct bloom_hasher *hasher, struct bloom_cursor keys, bool add,
		      u8 *results, bool vector);

/* avx2.c, built for x86-64 alone: the same, but it leaves up to 15 of @keys. */
u32 bloom_avx2_batch(const struct bloom_geometry *geometry, atomic64_t *words,
		     const struct bloom_hasher *hasher, struct bloom_cursor *keys, bool add,
		     u8 *results);

#endif
