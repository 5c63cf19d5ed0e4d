// SPDX-License-Identifier: GPL-2.0
/* Testing one key, by code that is chosen once for the filter and the CPU. */
#include "core/growing/levels.h"
#include "core/prefixes.h"
#include "lookup.h"

static int look_up_any(const struct bloom_contents *contents, const void *key, size_t len)
{
	u64 hash = bloom_hash(&contents->hasher, key, len);
	bool present = contents->kind == &bloom_growing_ops ?
		       bloom_levels_test(contents->state, hash) :
		       bloom_array_test_fast(&contents->plan.geometry, contents->words, hash);

	return bloom_check_prefix(contents, BLOOM_OP_TEST, key, len, present);
}

kbloom_lookup_fn *kbloom_choose_lookup(const struct bloom_contents *contents)
{
	kbloom_lookup_fn *lookup = NULL;

	if (contents->kind != &bloom_bits_ops && contents->kind != &bloom_growing_ops)
		return NULL;
#ifdef __x86_64__
	if (__builtin_cpu_supports("avx2"))
		lookup = kbloom_choose_avx2_lookup(contents);
#endif
	return lookup ?: look_up_any;
}
