// SPDX-License-Identifier: GPL-2.0
/* The baseline's operations, apart so that they get the kernel's compiler flags. */
#include "bpf_map.h"

bool bpf_baseline_test(const struct bpf_baseline *map, const void *key, u32 len)
{
	for (u32 which = 0; which < map->hashes; which++) {
		u32 bit = bpf_baseline_bit(map, key, len, which);

		if (!(atomic64_read(&map->words[bit / 64]) >> bit % 64 & 1))
			return false;
	}
	return true;
}

bool bpf_baseline_add(const struct bpf_baseline *map, const void *key, u32 len)
{
	for (u32 which = 0; which < map->hashes; which++) {
		u32 bit = bpf_baseline_bit(map, key, len, which);

		atomic64_or(1ULL << bit % 64, &map->words[bit / 64]);
	}
	return false;
}
