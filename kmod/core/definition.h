/* SPDX-License-Identifier: GPL-2.0 */
/* Checking a definition, and comparing two. */
#ifndef BLOOM_DEFINITION_H
#define BLOOM_DEFINITION_H

#include "core/kind/kind.h"

/**
 * struct bloom_kind_row - one &enum bloom_kind
 * @name: as bloomctl's --kind takes it
 * @usual_hash: an &enum bloom_hash, for when the library is left to choose
 * @ops: its operations
 * @window_ops: its operations if the filter has a window
 */
struct bloom_kind_row {
	const char *name;
	u8 usual_hash;
	const struct bloom_kind_ops *ops;
	const struct bloom_kind_ops *window_ops;
};

/* NULL if there is no such kind. */
const struct bloom_kind_row *bloom_kind_row(unsigned int kind);

/* Check @spec and complete it, all but the seed. Fails as BLOOM_IOC_PLAN does. */
int bloom_make_plan(struct bloom_spec *spec, struct bloom_plan *plan);

/* @spec must name a known kind. */
static inline const struct bloom_kind_ops *bloom_kind_of(const struct bloom_spec *spec)
{
	const struct bloom_kind_row *row = bloom_kind_row(spec->kind);

	return spec->window_ns ? row->window_ops : row->ops;
}

/* The order is that of the library's KBLOOM_DIFFERS_IN_*. */
enum bloom_difference {
	BLOOM_OTHER_KEY,
	BLOOM_OTHER_KIND,
	BLOOM_OTHER_LAYOUT,
	BLOOM_OTHER_BITS,
	BLOOM_OTHER_HASHES,
	BLOOM_OTHER_HASH,
	BLOOM_OTHER_SEED,
	BLOOM_OTHER_CAPACITY,
	BLOOM_OTHER_RATE,
	BLOOM_OTHER_WINDOW,
};

/* A bit for each &enum bloom_difference that keeps filters with these specs from merging. */
u32 bloom_differences(const struct bloom_spec *ours, const struct bloom_spec *theirs);

#endif
