// SPDX-License-Identifier: GPL-2.0
/* The BPF Bloom map's algorithm, which has neither batches nor test-and-add. */
#include <math.h>
#include <stdlib.h>

#include "selftests/native/filter.h"
#include "bpf_map.h"
#include "contender.h"

#define MAP_MAX_HASHES	15
#define FILL_AHEAD	64

static size_t map_bytes(const struct bpf_baseline *map)
{
	return map->bit_mask / 8 + 1;
}

static void *create(u64 capacity, double rate, u64 *bits)
{
	struct bpf_baseline *map = malloc(sizeof(*map));
	u32 hashes = fmin(round(-log2(rate)), MAP_MAX_HASHES);
	double needed = capacity * -(double)hashes / log1p(-pow(rate, 1.0 / hashes));

	*bits = 1ULL << (int)ceil(log2(needed));
	*map = (struct bpf_baseline){ hashes, *bits - 1, 1, bloom_env_alloc_words(NULL, *bits / 64) };
	return map;
}

static void clear(void *opaque)
{
	struct bpf_baseline *map = opaque;

	memset(map->words, 0, map_bytes(map));
}

static void destroy(void *opaque)
{
	struct bpf_baseline *map = opaque;

	bloom_env_free_words(NULL, map->words, map_bytes(map) / 8);
	free(map);
}

static u32 single(void *map, enum bloom_op op, const struct keys *keys)
{
	if (op == BLOOM_OP_TEST)
		return SUM_OVER_KEYS(keys, bpf_baseline_test(map, key, len));
	return SUM_OVER_KEYS(keys, bpf_baseline_add(map, key, len));
}

/* The same bits as adding sets, but prefetched and unlocked, to save minutes. */
static u32 fill(void *opaque, enum bloom_op op, const struct keys *keys)
{
	const struct bpf_baseline *map = opaque;
	u32 waiting[FILL_AHEAD], queued = 0;

	SUM_OVER_KEYS(keys, ({
		for (u32 which = 0; which < map->hashes; which++, queued++) {
			u32 *slot = &waiting[queued % FILL_AHEAD];

			if (queued >= FILL_AHEAD)
				map->words[*slot / 64].counter |= 1ULL << *slot % 64;
			*slot = bpf_baseline_bit(map, key, len, which);
			prefetch(&map->words[*slot / 64]);
		}
		0;
	}));
	for (u32 i = 0; i < min_t(u32, queued, FILL_AHEAD); i++)
		map->words[waiting[i] / 64].counter |= 1ULL << waiting[i] % 64;
	return 0;
}

const struct contender bpf_contender = {
	.name = "BPF algorithm",
	.thread_safe = true,
	.create = create,
	.clear = clear,
	.destroy = destroy,
	.single = single,
	.fill = fill,
};
