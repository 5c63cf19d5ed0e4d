// SPDX-License-Identifier: GPL-2.0
/* Testing and adding one slice of a batch, whichever door it came through. */
#include "filter.h"

u32 bloom_filter_apply_slice(struct bloom_filter *filter, struct bloom_slice slice)
{
	const struct bloom_contents *contents;
	u32 count = slice.keys.count, present;

	rcu_read_lock();
	contents = rcu_dereference(filter->contents);
	slice.hasher = &contents->hasher;
	contents->kind->apply_slice(contents, &slice);
	rcu_read_unlock();

	present = bloom_count_present(slice.results, count);
	if (slice.op == BLOOM_OP_TEST_AND_ADD) {
		this_cpu_add(filter->counters->seen_keys, present);
		this_cpu_add(filter->counters->new_keys, count - present);
	}
	return present;
}
