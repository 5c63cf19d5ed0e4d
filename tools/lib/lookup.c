// SPDX-License-Identifier: GPL-2.0
/* Testing one key, by code that is chosen once for the filter and the CPU. */
#include "core/growing/levels.h"
#include "core/prefixes.h"
#include "lookup.h"

static int look_up_any(const struct bloom_storage *storage, const void *key, size_t len)
{
	u64 hash = bloom_hash(&storage->hasher, key, len);
	bool present = storage->kind == &bloom_growing_ops ?
		       bloom_levels_test(storage->state, hash) :
		       bloom_array_test_fast(&storage->plan.geometry, storage->words, hash);

	return bloom_check_prefix(storage, BLOOM_OP_TEST, key, len, present);
}

kbloom_lookup_fn *kbloom_choose_lookup(const struct bloom_storage *storage)
{
	kbloom_lookup_fn *lookup = NULL;

	if (storage->kind != &bloom_bits_ops && storage->kind != &bloom_growing_ops)
		return NULL;
#ifdef __x86_64__
	if (cpu_has_avx512())
		lookup = kbloom_choose_avx512_lookup(storage);
	else if (__builtin_cpu_supports("avx2"))
		lookup = kbloom_choose_avx2_lookup(storage);
#endif
	return lookup ?: look_up_any;
}
