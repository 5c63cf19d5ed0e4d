// SPDX-License-Identifier: GPL-2.0
/* All the kinds. */
#include "kind.h"

static const struct bloom_kind_row kinds[] = {
	[BLOOM_KIND_BITS] = { "bits", BLOOM_HASH_JHASH, &bloom_bits_ops, &bloom_window_ops },
	[BLOOM_KIND_SLOTS] = { "slots", BLOOM_HASH_NH, &bloom_slots_ops, &bloom_slots_ops },
	[BLOOM_KIND_GROWING] = { "growing", BLOOM_HASH_NH, &bloom_growing_ops, &bloom_growing_ops },
};

const struct bloom_kind_row *bloom_kind_row(unsigned int kind)
{
	return kind < ARRAY_SIZE(kinds) ? &kinds[kind] : NULL;
}
