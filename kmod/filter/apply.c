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

/* @slice is as it was before the kind handled the first @done keys. */
static void check_prefixes(const struct bloom_contents *contents, const struct bloom_slice *slice,
			   u32 done)
{
	const u8 *key = slice->data;
	u32 i;

	for (i = 0; i < done; i++) {
		u32 len = slice->lengths ? slice->lengths[i] : slice->width;

		slice->results[i] = bloom_check_prefix(contents, slice->op, key, len,
						       slice->results[i]);
		key += len;
	}
}

int bloom_filter_apply_slice(struct bloom_filter *filter, struct bloom_slice slice,
			     struct bloom_tally *tally)
{
	const struct bloom_contents *contents;
	const struct bloom_slice whole = slice;
	int err = -EOPNOTSUPP;
	u32 done, present;

	rcu_read_lock();
	contents = rcu_dereference(filter->contents);
	slice.hasher = &contents->hasher;
	/* Read under RCU, so that bloom_filter_share() can wait for this slice. */
	slice.sole = READ_ONCE(filter->owner) == current;
	if (bloom_contents_take(contents, slice.op))
		err = contents->kind->apply_slice(contents, &slice);
	done = slice.results - whole.results;
	if (contents->short_prefixes)
		check_prefixes(contents, &whole, done);
	if (err == -ENOSPC)
		WRITE_ONCE(filter->had_no_room, contents);
	rcu_read_unlock();

	present = bloom_count_present(whole.results, done);
	bloom_filter_count(filter, slice.op, done, present);
	if (err == -ENOSPC && !slice.makes_room)
		this_cpu_inc(filter->counters->no_room);
	tally->done += done;
	tally->present += present;
	return err;
}
