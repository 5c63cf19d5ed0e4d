// SPDX-License-Identifier: GPL-2.0
/* The module's core. */
#include <stdlib.h>

#include "selftests/native/filter.h"
#include "contender.h"
#include "ioctl.h"

static void *create(enum bloom_kind kind, enum bloom_hash hash, u64 capacity, double rate,
		    u64 *bits)
{
	struct bloom_spec spec = {
		.capacity = capacity,
		.fp_rate = rate * BLOOM_RATE_ONE,
		.kind = kind,
		.hash = hash,
	};
	struct bloom_storage *filter = native_create(spec, 1);

	*bits = filter->spec.bits;
	return filter;
}

static void *create_jhash(u64 capacity, double rate, u64 *bits)
{
	return create(BLOOM_KIND_BITS, BLOOM_HASH_JHASH, capacity, rate, bits);
}

static void *create_nh(u64 capacity, double rate, u64 *bits)
{
	return create(BLOOM_KIND_BITS, BLOOM_HASH_NH, capacity, rate, bits);
}

static void *create_growing(u64 capacity, double rate, u64 *bits)
{
	return create(BLOOM_KIND_GROWING, BLOOM_HASH_NH, capacity, rate, bits);
}

static struct bloom_filter *behind_ioctl;

static void *create_ioctl(u64 capacity, double rate, u64 *bits)
{
	struct bloom_storage *filter = create_nh(capacity, rate, bits);

	behind_ioctl = ioctl_filter_over(filter);
	return filter;
}

static void clear(void *opaque)
{
	struct bloom_storage *filter = opaque;

	if (filter->kind->clear(filter))
		abort();
}

static void destroy(void *filter)
{
	bloom_storage_put(filter);
}

static u32 single(void *filter, enum bloom_op op, const struct keys *keys)
{
	return SUM_OVER_KEYS(keys, native_apply(filter, op, key, len));
}

/* The library shares the core with these contenders, and only it has AVX-512. */
static void keep_to_avx2(bool on)
{
	struct bloom_vector_space *space = bloom_env_vector_begin();

	if (space)
		space->as_in_module = on;
}

/* In chunks, as bloom_apply_batch() does it. */
static u32 in_chunks(struct bloom_storage *filter, enum bloom_op op, const struct keys *keys, bool sole)
{
	u8 results[BLOOM_CHUNK_KEYS];
	struct bloom_chunk chunk = {
		.data = keys->data, .lengths = keys->lengths, .width = keys->width,
		.op = op, .sole = sole, .results = results, .hasher = &filter->hasher,
	};
	u32 present = 0, done;

	keep_to_avx2(true);
	for (done = 0; done < keys->count; done += chunk.count) {
		bloom_cut_chunk(&chunk, keys->count - done);
		bloom_borrow_vectors(&filter->plan.geometry, &chunk);
		present += native_chunk(filter, chunk, chunk.vector);
		bloom_skip_keys(&chunk, chunk.count);
	}
	keep_to_avx2(false);
	return present;
}

static u32 batch(void *filter, enum bloom_op op, const struct keys *keys)
{
	return in_chunks(filter, op, keys, false);
}

static u32 batch_alone(void *filter, enum bloom_op op, const struct keys *keys)
{
	return in_chunks(filter, op, keys, true);
}

static u32 batch_by_ioctl(void *filter, enum bloom_op op, const struct keys *keys)
{
	static u8 results[SAMPLE_KEYS];
	struct bloom_batch arg = {
		.keys = (uintptr_t)keys->data, .lengths = (uintptr_t)keys->lengths,
		.results = (uintptr_t)results, .count = keys->count, .width = keys->width,
	};

	keep_to_avx2(true);
	if (keys->count > SAMPLE_KEYS || ioctl_run(behind_ioctl, op, &arg))
		abort();
	keep_to_avx2(false);
	return arg.present;
}

#define CONTENDER(title, constructor, ...) {					\
	.name = title, .tests_and_adds = true, .create = constructor,		\
	.clear = clear, .destroy = destroy, .fill = batch_alone, __VA_ARGS__	\
}
#define SHARED_FILTER .thread_safe = true, .single = single, .batch = batch

const struct contender bloom_contenders[BLOOM_CONTENDERS] = {
	[BLOOM_JHASH] = CONTENDER("bloom", create_jhash, SHARED_FILTER),
	[BLOOM_NH] = CONTENDER("bloom/nh", create_nh, SHARED_FILTER),
	[BLOOM_SOLE] = CONTENDER("bloom/nh/sole", create_nh, .batch = batch_alone),
	[BLOOM_IOCTL] = CONTENDER("bloom/nh/ioctl", create_ioctl, .batch = batch_by_ioctl),
	[BLOOM_GROWING] = CONTENDER("bloom/growing", create_growing, .single = single,
				    .batch = batch),
};
