/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The algorithm of BPF_MAP_TYPE_BLOOM_FILTER, as a baseline: a separate jhash
 * and a separate locked bit operation for each of k bits, in an array whose size
 * is a power of two. A lookup stops at the first clear bit.
 */
#ifndef BLOOM_BENCH_BPF_MAP_H
#define BLOOM_BENCH_BPF_MAP_H

/* The baseline uses the kernel's own header, in place of the library's copies of these. */
#undef __jhash_mix
#undef __jhash_final
#define __get_unaligned_cpu32(p)	LOAD(u32, p)
#include <linux/jhash.h>

struct bpf_baseline {
	u32 hashes;
	u32 bit_mask;
	u32 seed;
	atomic64_t *words;
};

static __always_inline u32 bpf_baseline_bit(const struct bpf_baseline *map, const void *key,
					    u32 len, u32 which)
{
	u32 seed = map->seed + which;

	/* The map takes the quicker jhash2() when it can. */
	return (len % 4 ? jhash(key, len, seed) : jhash2(key, len / 4, seed)) & map->bit_mask;
}

bool bpf_baseline_test(const struct bpf_baseline *map, const void *key, u32 len);
bool bpf_baseline_add(const struct bpf_baseline *map, const void *key, u32 len);

#endif
