/* SPDX-License-Identifier: GPL-2.0 */
/* Measurements of slots, which the quick tests and the large ones share. */
#ifndef BLOOM_NATIVE_CHURN_H
#define BLOOM_NATIVE_CHURN_H

#include "families.h"

#define WINDOW_NS 1000000

static inline struct bloom_storage *slots_for(u64 capacity, u64 window_ns, u32 flags)
{
	struct bloom_spec spec = { capacity, window_ns ? 0 : BLOOM_SLOTS_RATE, .window_ns = window_ns,
				   .flags = flags, .kind = BLOOM_KIND_SLOTS, .hash = BLOOM_HASH_NH };

	return native_create(spec, 1);
}

/* Stay exactly at capacity, by expiry or else by removal, and count the adds that find no room. */
static inline u64 misfits_in_churn(u64 capacity, u64 window_ns, u64 adds)
{
	struct bloom_storage *filter = slots_for(capacity, window_ns, 0);
	struct key_source fresh = key_source(filter, COUNTERS), oldest = fresh;
	u64 misfits = 0;

	for (u64 i = 0; i < adds; i++) {
		if (window_ns)
			native_advance(filter, i * window_ns / capacity);
		else if (i >= capacity)
			native_apply_hash(filter, BLOOM_OP_REMOVE, next_hash(&oldest));
		misfits += native_apply_hash(filter, BLOOM_OP_TEST_AND_ADD, next_hash(&fresh)) < 0;
	}
	misfits += native_info(filter).evictions;
	bloom_storage_put(filter);
	return misfits;
}

#endif
