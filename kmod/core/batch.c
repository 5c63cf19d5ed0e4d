// SPDX-License-Identifier: GPL-2.0
/* Testing, adding and removing many keys, a chunk at a time. */
#include "filter.h"

u32 bloom_filter_chunk_keys(struct bloom_filter *filter)
{
	u32 visits;

	rcu_read_lock();
	visits = rcu_dereference(filter->storage)->plan.geometry.visits;
	rcu_read_unlock();
	if (visits <= 2)
		return BLOOM_CHUNK_KEYS;
	/* Keys that do not fill a group miss the vector code. */
	return 2 * BLOOM_CHUNK_KEYS / visits / BLOOM_GROUP * BLOOM_GROUP;
}

int bloom_filter_apply_chunk(struct bloom_filter *filter, struct bloom_chunk chunk,
			     struct bloom_tally *tally)
{
	const struct bloom_storage *storage;
	const struct bloom_chunk whole = chunk;
	int err = -EOPNOTSUPP;
	u32 done, present;

	rcu_read_lock();
	storage = rcu_dereference(filter->storage);
	chunk.hasher = &storage->hasher;
	chunk.sole = bloom_env_is_alone(filter);
	if (bloom_storage_supports(storage, chunk.op))
		err = storage->kind->apply_chunk(storage, &chunk);
	done = chunk.results - whole.results;
	if (storage->short_prefixes)
		bloom_check_prefixes(storage, &whole, done);
	if (err == -ENOSPC)
		bloom_note_no_room(filter, storage, chunk.makes_room);
	rcu_read_unlock();

	present = bloom_count_present(whole.results, done);
	bloom_filter_count(filter, chunk.op, done, present);
	tally->done += done;
	tally->present += present;
	return err;
}

int bloom_filter_apply_batch(struct bloom_filter *filter, struct bloom_chunk *batch,
			     struct bloom_tally *tally)
{
	u8 unwanted[BLOOM_CHUNK_KEYS] __uninitialized;
	int err = bloom_op_is_valid(batch->op) ? 0 : -EINVAL;
	struct bloom_chunk chunk = *batch;

	while (!err && tally->done < batch->count) {
		u32 before = tally->done, most = bloom_filter_chunk_keys(filter);

		bloom_cut_chunk(&chunk, min(batch->count - before, most));
		chunk.results = batch->results ? batch->results + before : unwanted;
		err = bloom_filter_apply_chunk(filter, chunk, tally);
		bloom_skip_keys(&chunk, tally->done - before);
		if (err == -ENOSPC && batch->makes_room)
			err = bloom_count_refusal(filter, bloom_filter_make_room(filter));
	}
	batch->data = chunk.data;
	batch->lengths = chunk.lengths;
	return err;
}
