// SPDX-License-Identifier: GPL-2.0
/* Filters in this process, as tests want them. */
#include <stdlib.h>

#include "../../kmod/core/avx2.h"
#include "filter.h"

struct bloom_vector_space *native_vector_space(void)
{
#ifdef __x86_64__
	static __thread struct bloom_vector_space space;

	if (__builtin_cpu_supports("avx2"))
		return &space;
#endif
	return NULL;
}

struct local_filter *native_create(struct bloom_spec spec, u64 seed)
{
	__be64 seed_bytes[2] = { 0, htobe64(seed) };
	struct local_filter *filter;

	memcpy(spec.seed, seed_bytes, sizeof(spec.seed));
	spec.flags |= BLOOM_SPEC_F_SEED;
	if (local_create(&spec, &filter))
		abort();
	return filter;
}

int native_apply(struct local_filter *filter, enum bloom_op op, const void *key, size_t len)
{
	u64 hash = bloom_hash(&filter->hasher, key, len);

	/* Inline, as in bloom_contents_apply(), for the benchmark's sake. */
	if (likely(filter->spec.kind == BLOOM_KIND_BITS && !filter->spec.window_ns))
		return bloom_array_apply(&filter->plan.geometry, filter->words, op, hash);
	return local_apply(filter, op, hash);
}

/* As an ioctl does it. The keys are of one width. */
static void grow_through(struct local_filter *filter, struct bloom_slice slice)
{
	struct bloom_slice rest = slice;

	while (bloom_chain_batch(&filter->chain, &rest)) {
		u32 done = rest.results - slice.results;

		if (slice.lengths || local_grow(filter))
			abort();
		rest.data = slice.data + (size_t)done * slice.width;
		rest.count = slice.count - done;
	}
}

u32 native_slice(struct local_filter *filter, struct bloom_slice slice, bool vector)
{
	const u8 *results = slice.results;
	u32 count = slice.count;

	slice.hasher = &filter->hasher;
	slice.vector = vector ? native_vector_space() : NULL;
	if (filter->spec.kind == BLOOM_KIND_BITS)
		bloom_array_batch(&filter->plan.geometry, filter->words, &slice);
	else
		grow_through(filter, slice);
	return bloom_count_present(results, count);
}
