// SPDX-License-Identifier: GPL-2.0
/* Testing and adding one slice of a batch, whichever door it came through. */
#include <linux/sched.h>

#include "filter.h"

u32 bloom_filter_apply_slice(struct bloom_filter *filter, struct bloom_slice slice)
{
	const struct bloom_contents *contents;
	u32 count = slice.count, present;
	const u8 *results = slice.results;

	rcu_read_lock();
	contents = rcu_dereference(filter->contents);
	slice.hasher = &contents->hasher;
	/* Read under RCU, so that bloom_filter_share() can wait for this slice. */
	slice.sole = READ_ONCE(filter->owner) == current;
	contents->kind->apply_slice(contents, &slice);
	rcu_read_unlock();

	present = bloom_count_present(results, count);
	if (slice.op == BLOOM_OP_TEST_AND_ADD) {
		this_cpu_add(filter->counters->seen_keys, present);
		this_cpu_add(filter->counters->new_keys, count - present);
	}
	return present;
}
