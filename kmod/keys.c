// SPDX-License-Identifier: GPL-2.0
/* Testing and adding keys that are in kernel memory: one, many, or in pieces. */
#include <linux/export.h>

#include "filter.h"
#include "vector.h"

int bloom_apply(struct bloom_filter *filter, enum bloom_op op, const void *key, size_t len)
{
	const struct bloom_contents *contents;
	bool present;

	if (!bloom_op_is_valid(op))
		return -EINVAL;
	rcu_read_lock();
	contents = rcu_dereference(filter->contents);
	present = bloom_filter_apply(filter, contents, op, bloom_hash(&contents->hasher, key, len));
	rcu_read_unlock();
	return present;
}
EXPORT_SYMBOL_GPL(bloom_apply);

static noinline_for_stack u32 window_slice(const struct bloom_contents *contents, enum bloom_op op,
					   struct bloom_cursor keys, u8 *results)
{
	u64 hashes[BLOOM_AHEAD];
	u32 present = 0, count, i;

	while (keys.count) {
		for (count = 0; keys.count && count < BLOOM_AHEAD; count++) {
			hashes[count] = bloom_next_hash(&contents->hasher, &keys);
			bloom_window_prefetch(contents->window, hashes[count]);
		}
		for (i = 0; i < count; i++) {
			*results = bloom_window_apply(contents->window, op, hashes[i]);
			present += *results++;
		}
	}
	return present;
}

static u32 apply_slice(struct bloom_filter *filter, enum bloom_op op, struct bloom_cursor keys,
		       u8 *results)
{
	const struct bloom_contents *contents;
	bool vector;
	u32 present;

	rcu_read_lock();
	contents = rcu_dereference(filter->contents);
	vector = !contents->window && bloom_vector_begin(keys.count);
	if (contents->window)
		present = window_slice(contents, op, keys, results);
	else
		present = bloom_array_batch(&contents->geometry, contents->words, &contents->hasher,
					    keys, op != BLOOM_OP_TEST, results, vector);
	if (vector)
		bloom_vector_end();
	rcu_read_unlock();

	if (op == BLOOM_OP_TEST_AND_ADD) {
		this_cpu_add(filter->counters->seen_keys, present);
		this_cpu_add(filter->counters->new_keys, keys.count - present);
	}
	return present;
}

s64 bloom_apply_batch(struct bloom_filter *filter, enum bloom_op op,
		      const struct bloom_keys *keys, u8 *results)
{
	struct bloom_cursor slice = { keys->data, keys->lengths, keys->width };
	u32 present = 0, done;
	u8 unwanted[BLOOM_SLICE_KEYS];

	if (!bloom_op_is_valid(op))
		return -EINVAL;
	for (done = 0; done < keys->count; done += slice.count) {
		size_t bytes = bloom_cut_slice(&slice, keys->count - done);

		present += apply_slice(filter, op, slice, results ? results + done : unwanted);
		bloom_skip_slice(&slice, bytes);
	}
	return present;
}
EXPORT_SYMBOL_GPL(bloom_apply_batch);

/* What a &struct bloom_stream hides. */
struct stream {
	struct bloom_filter *filter;
	const struct bloom_contents *contents;
	struct bloom_digest digest;
};

static struct stream *reveal(struct bloom_stream *stream)
{
	BUILD_BUG_ON(sizeof(struct stream) > sizeof(*stream));
	return (struct stream *)stream;
}

void bloom_stream_init(struct bloom_stream *opaque, struct bloom_filter *filter)
{
	struct stream *stream = reveal(opaque);

	stream->filter = filter;
	stream->contents = rcu_dereference(filter->contents);
	bloom_digest_init(&stream->digest, &stream->contents->hasher);
}
EXPORT_SYMBOL_GPL(bloom_stream_init);

void bloom_stream_update(struct bloom_stream *opaque, const void *data, size_t len)
{
	bloom_digest_update(&reveal(opaque)->digest, data, len);
}
EXPORT_SYMBOL_GPL(bloom_stream_update);

int bloom_stream_apply(struct bloom_stream *opaque, enum bloom_op op)
{
	struct stream *stream = reveal(opaque);

	if (!bloom_op_is_valid(op))
		return -EINVAL;
	return bloom_filter_apply(stream->filter, stream->contents, op,
				  bloom_digest_final(&stream->digest));
}
EXPORT_SYMBOL_GPL(bloom_stream_apply);
