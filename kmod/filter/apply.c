// SPDX-License-Identifier: GPL-2.0
/* Testing and adding one slice of a batch, whichever door it came through. */
#include <linux/sched.h>

#include "filter.h"

u32 bloom_filter_slice_keys(struct bloom_filter *filter)
{
	u32 visits;

	rcu_read_lock();
	visits = rcu_dereference(filter->contents)->plan.geometry.visits;
	rcu_read_unlock();
	return visits <= 2 ? BLOOM_SLICE_KEYS : 2 * BLOOM_SLICE_KEYS / visits;
}

int bloom_filter_apply_slice(struct bloom_filter *filter, struct bloom_slice slice,
			     struct bloom_tally *tally)
{
	const struct bloom_contents *contents;
	const u8 *results = slice.results;
	int err = -EOPNOTSUPP;
	u32 done, present;

	rcu_read_lock();
	contents = rcu_dereference(filter->contents);
	slice.hasher = &contents->hasher;
	/* Read under RCU, so that bloom_filter_share() can wait for this slice. */
	slice.sole = READ_ONCE(filter->owner) == current;
	if (bloom_contents_take(contents, slice.op))
		err = contents->kind->apply_slice(contents, &slice);
	rcu_read_unlock();

	done = slice.results - results;
	present = bloom_count_present(results, done);
	bloom_filter_count(filter, slice.op, done, present);
	if (err == -ENOSPC && !slice.makes_room)
		this_cpu_inc(filter->counters->no_room);
	tally->done += done;
	tally->present += present;
	return err;
}
