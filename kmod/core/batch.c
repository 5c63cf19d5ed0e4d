// SPDX-License-Identifier: GPL-2.0
/* Testing, adding and removing many keys, a slice at a time. */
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
	const struct bloom_slice whole = slice;
	int err = -EOPNOTSUPP;
	u32 done, present;

	rcu_read_lock();
	contents = rcu_dereference(filter->contents);
	slice.hasher = &contents->hasher;
	slice.sole = bloom_host_is_alone(filter);
	if (bloom_contents_take(contents, slice.op))
		err = contents->kind->apply_slice(contents, &slice);
	done = slice.results - whole.results;
	if (contents->short_prefixes)
		bloom_check_prefixes(contents, &whole, done);
	if (err == -ENOSPC)
		bloom_note_no_room(filter, contents, slice.makes_room);
	rcu_read_unlock();

	present = bloom_count_present(whole.results, done);
	bloom_filter_count(filter, slice.op, done, present);
	tally->done += done;
	tally->present += present;
	return err;
}

int bloom_filter_apply_batch(struct bloom_filter *filter, struct bloom_slice batch,
			     struct bloom_tally *tally)
{
	u8 unwanted[BLOOM_SLICE_KEYS] __uninitialized;
	int err = bloom_op_is_valid(batch.op) ? 0 : -EINVAL;
	struct bloom_slice slice = batch;

	while (!err && tally->done < batch.count) {
		u32 before = tally->done, most = bloom_filter_slice_keys(filter);
		size_t bytes = bloom_cut_slice(&slice, min(batch.count - before, most));

		slice.results = batch.results ? batch.results + before : unwanted;
		err = bloom_filter_apply_slice(filter, slice, tally);
		if (err == -ENOSPC && batch.makes_room) {
			bytes = bloom_bytes_of_first(&slice, tally->done - before);
			err = bloom_count_refusal(filter, bloom_filter_make_room(filter));
		}
		slice.data += bytes;
		if (slice.lengths)
			slice.lengths += tally->done - before;
	}
	return err;
}
