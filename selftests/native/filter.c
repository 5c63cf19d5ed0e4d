// SPDX-License-Identifier: GPL-2.0
/* The core's storage in this process, as tests want them. */
#include "filter.h"

static void do_due_work(struct bloom_storage *filter)
{
	bloom_env_enter(filter->env);
	bloom_env_leave(filter->env);
}

struct bloom_storage *native_create(struct bloom_spec spec, u64 seed)
{
	__be64 seed_bytes[2] = { 0, htobe64(seed) };
	struct bloom_storage *filter;

	memcpy(spec.seed, seed_bytes, sizeof(spec.seed));
	spec.flags |= BLOOM_SPEC_F_SEED;
	filter = bloom_storage_create(&spec, false);
	if (IS_ERR(filter))
		abort();
	bloom_env_set_time(filter->env, 0);
	do_due_work(filter);
	return filter;
}

void native_advance(struct bloom_storage *filter, u64 ns)
{
	/* Tests apply keys without bloom_env_enter(), so the environment has yet to learn when they came. */
	do_due_work(filter);
	bloom_env_set_time(filter->env, ns);
	do_due_work(filter);
}

static __always_inline int apply_hash(struct bloom_storage *filter, enum bloom_op op, u64 hash)
{
	int result;

	do {
		result = bloom_storage_apply(filter, op, hash);
	} while (unlikely(result == -ENOSPC) && filter->kind->make_room && !filter->kind->make_room(filter));
	return result;
}

int native_apply_hash(struct bloom_storage *filter, enum bloom_op op, u64 hash)
{
	return apply_hash(filter, op, hash);
}

int native_apply(struct bloom_storage *filter, enum bloom_op op, const void *key, size_t len)
{
	return apply_hash(filter, op, bloom_hash(&filter->hasher, key, len));
}

/* As an ioctl does it. */
static void grow_through(struct bloom_storage *filter, struct bloom_chunk chunk)
{
	struct bloom_chunk rest = chunk;

	while (bloom_levels_batch(levels_of(filter), filter->claims, &rest)) {
		u32 done = rest.results - chunk.results;

		if (filter->kind->make_room(filter))
			abort();
		bloom_skip_keys(&chunk, done);
		chunk.count -= done;
		chunk.results += done;
		rest = chunk;
	}
}

u32 native_chunk(struct bloom_storage *filter, struct bloom_chunk chunk, bool vector)
{
	const u8 *results = chunk.results;
	u32 count = chunk.count;

	chunk.hasher = &filter->hasher;
	chunk.vector = vector ? bloom_env_vector_begin() : NULL;
	if (filter->spec.kind == BLOOM_KIND_BITS)
		bloom_bits_batch(filter, &chunk);
	else
		grow_through(filter, chunk);
	return bloom_count_present(results, count);
}

struct bloom_info native_info(struct bloom_storage *filter)
{
	struct bloom_info info = { .spec = filter->spec };

	if (filter->kind->describe(filter, &info))
		abort();
	return info;
}
