// SPDX-License-Identifier: GPL-2.0
/* The core's contents in this process, as tests want them. */
#include "filter.h"

static void do_due_work(struct bloom_contents *filter)
{
	bloom_host_enter(filter->host);
	bloom_host_leave(filter->host);
}

struct bloom_contents *native_create(struct bloom_spec spec, u64 seed)
{
	__be64 seed_bytes[2] = { 0, htobe64(seed) };
	struct bloom_contents *filter;

	memcpy(spec.seed, seed_bytes, sizeof(spec.seed));
	spec.flags |= BLOOM_SPEC_F_SEED;
	filter = bloom_contents_create(&spec, false);
	if (IS_ERR(filter))
		abort();
	bloom_host_set_time(filter->host, 0);
	do_due_work(filter);
	return filter;
}

void native_advance(struct bloom_contents *filter, u64 ns)
{
	/* Tests apply keys without entering the host, so it has yet to learn when they came. */
	do_due_work(filter);
	bloom_host_set_time(filter->host, ns);
	do_due_work(filter);
}

static __always_inline int apply_hash(struct bloom_contents *filter, enum bloom_op op, u64 hash)
{
	int result;

	do {
		result = bloom_contents_apply(filter, op, hash);
	} while (unlikely(result == -ENOSPC) && filter->kind->make_room && !filter->kind->make_room(filter));
	return result;
}

int native_apply_hash(struct bloom_contents *filter, enum bloom_op op, u64 hash)
{
	return apply_hash(filter, op, hash);
}

int native_apply(struct bloom_contents *filter, enum bloom_op op, const void *key, size_t len)
{
	return apply_hash(filter, op, bloom_hash(&filter->hasher, key, len));
}

/* As an ioctl does it. */
static void grow_through(struct bloom_contents *filter, struct bloom_slice slice)
{
	struct bloom_slice rest = slice;

	while (bloom_levels_batch(levels_of(filter), &rest)) {
		u32 done = rest.results - slice.results;

		if (filter->kind->make_room(filter))
			abort();
		rest.data = slice.data + bloom_bytes_of_first(&slice, done);
		rest.lengths = slice.lengths ? slice.lengths + done : NULL;
		rest.count = slice.count - done;
	}
}

u32 native_slice(struct bloom_contents *filter, struct bloom_slice slice, bool vector)
{
	const u8 *results = slice.results;
	u32 count = slice.count;

	slice.hasher = &filter->hasher;
	slice.vector = vector ? bloom_host_vector_begin() : NULL;
	if (filter->spec.kind == BLOOM_KIND_BITS)
		bloom_array_batch(&filter->plan.geometry, filter->words, &slice);
	else
		grow_through(filter, slice);
	return bloom_count_present(results, count);
}

struct bloom_info native_info(struct bloom_contents *filter)
{
	struct bloom_info info = { .spec = filter->spec };

	if (filter->kind->describe(filter, &info))
		abort();
	return info;
}
