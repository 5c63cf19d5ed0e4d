// SPDX-License-Identifier: GPL-2.0
/* The module's core. */
#include "../native/filter.h"
#include "contender.h"

static void *create(enum bloom_hash hash, u64 capacity, double rate, u64 *bits)
{
	struct bloom_spec spec = {
		.capacity = capacity,
		.fp_rate = rate * BLOOM_RATE_ONE,
		.hash = hash,
	};
	struct local_filter *filter = native_create(spec, 1);

	*bits = filter->spec.bits;
	return filter;
}

static void *create_jhash(u64 capacity, double rate, u64 *bits)
{
	return create(BLOOM_HASH_JHASH, capacity, rate, bits);
}

static void *create_siphash(u64 capacity, double rate, u64 *bits)
{
	return create(BLOOM_HASH_SIPHASH, capacity, rate, bits);
}

static void clear(void *opaque)
{
	struct local_filter *filter = opaque;

	memset(filter->words, 0, filter->spec.bits / 8);
}

static void destroy(void *filter)
{
	local_free(filter);
}

static u32 single(void *filter, enum bloom_op op, const struct keys *keys)
{
	return SUM_OVER_KEYS(keys, native_apply(filter, op, key, len));
}

/* In slices, as bloom_apply_batch() does it. */
static u32 batch(void *opaque, enum bloom_op op, const struct keys *keys)
{
	struct bloom_cursor slice = { keys->data, keys->lengths, keys->width };
	struct local_filter *filter = opaque;
	u8 results[BLOOM_SLICE_KEYS];
	bool vector = cpu_has_avx2();
	u32 present = 0, done;

	for (done = 0; done < keys->count; done += slice.count) {
		size_t bytes = bloom_cut_slice(&slice, keys->count - done);

		present += bloom_array_batch(&filter->plan.geometry, filter->words, &filter->hasher,
					     slice, op != BLOOM_OP_TEST, results,
					     vector && slice.count >= BLOOM_VECTOR_KEYS);
		bloom_skip_slice(&slice, bytes);
	}
	return present;
}

#define CONTENDER(title, constructor) {						\
	.name = title, .thread_safe = true, .tests_and_adds = true,		\
	.create = constructor, .clear = clear, .destroy = destroy,		\
	.single = single, .batch = batch, .fill = batch,			\
}

const struct contender bloom_jhash_contender = CONTENDER("bloom", create_jhash);
const struct contender bloom_siphash_contender = CONTENDER("bloom/siphash", create_siphash);
