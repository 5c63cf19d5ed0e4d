/* SPDX-License-Identifier: GPL-2.0 */
/* Counting an array's keys per CPU, so that an insert seldom writes a shared cache line. */
#ifndef BLOOM_KIND_KEY_COUNT_H
#define BLOOM_KIND_KEY_COUNT_H

#include "core/base/base.h"

/* Each CPU reports its inserts only now and then, so a count may be this far out either way. */
static inline u64 bloom_count_slack(u64 capacity)
{
	return capacity / 128;
}

static inline u64 bloom_most_keys(u64 capacity)
{
	return capacity + 2 * bloom_count_slack(capacity) + 2;
}

/* How many inserts a CPU collects before it reports: a power of two, within the slack. */
static inline u32 bloom_inserts_per_report(u64 capacity)
{
	u64 slack_per_cpu = div_u64(bloom_count_slack(capacity), num_possible_cpus());

	/* With nobody to contend with, count exactly, as batches do. */
	if (num_possible_cpus() == 1)
		return 1;
	return rounddown_pow_of_two(min_t(u64, slack_per_cpu + 1, 256));
}

/* Count one insert on this CPU. Returns true if this call added the CPU's inserts to @keys. */
static __always_inline bool bloom_count_insert(unsigned long __percpu *inserts, u32 per_report,
					       atomic64_t *keys)
{
	if (per_report > 1 && this_cpu_inc_return(*inserts) & (per_report - 1))
		return false;
	atomic64_add(per_report, keys);
	return true;
}

#endif
