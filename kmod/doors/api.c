// SPDX-License-Identifier: GPL-2.0
/* The exported calls for keys in kernel memory: one, many, or in pieces. */
#include <linux/export.h>

#include "../core/digest.h"
#include "../filter/filter.h"

int bloom_apply(struct bloom_filter *filter, enum bloom_op op, const void *key, size_t len)
{
	const struct bloom_contents *contents;
	int ret;

	if (!bloom_op_is_valid(op))
		return -EINVAL;
	rcu_read_lock();
	contents = rcu_dereference(filter->contents);
	ret = bloom_filter_apply(filter, contents, op, bloom_hash(&contents->hasher, key, len));
	ret = bloom_check_prefix(contents, op, key, len, ret);
	rcu_read_unlock();
	return ret;
}
EXPORT_SYMBOL_GPL(bloom_apply);

s64 bloom_try_batch(struct bloom_filter *filter, enum bloom_op op, const struct bloom_keys *keys,
		    u8 *results, u32 *done)
{
	struct bloom_slice slice = {
		.data = keys->data, .lengths = keys->lengths, .width = keys->width, .op = op,
	};
	u8 unwanted[BLOOM_SLICE_KEYS] __uninitialized;
	int err = bloom_op_is_valid(op) ? 0 : -EINVAL;
	struct bloom_tally tally = {};

	while (!err && tally.done < keys->count) {
		u32 most = bloom_filter_slice_keys(filter);

		bloom_cut_slice(&slice, min(keys->count - tally.done, most));
		slice.results = results ? results + tally.done : unwanted;
		err = bloom_filter_apply_slice(filter, slice, &tally);
		slice.data = slice.end;
		if (slice.lengths)
			slice.lengths += slice.count;
	}
	*done = tally.done;
	return err ?: (s64)tally.present;
}
EXPORT_SYMBOL_GPL(bloom_try_batch);

s64 bloom_apply_batch(struct bloom_filter *filter, enum bloom_op op,
		      const struct bloom_keys *keys, u8 *results)
{
	u32 done;

	return bloom_try_batch(filter, op, keys, results, &done);
}
EXPORT_SYMBOL_GPL(bloom_apply_batch);

/*
 * What a &struct bloom_stream hides. A net filter needs the bytes of a prefix besides its
 * hash, so they are kept until the key turns out longer. Until then @digest has no hasher.
 */
struct stream {
	struct bloom_filter *filter;
	const struct bloom_contents *contents;
	union {
		struct bloom_digest digest;
		struct {
			const struct bloom_hasher *no_hasher;
			u8 kept[sizeof(struct bloom_net_key)];
			u8 kept_len;
		};
	};
};

static struct stream *stream_of(struct bloom_stream *stream)
{
	BUILD_BUG_ON(sizeof(struct stream) > sizeof(*stream));
	BUILD_BUG_ON(offsetof(struct stream, digest.hasher) != offsetof(struct stream, no_hasher));
	return (struct stream *)stream;
}

void bloom_stream_init(struct bloom_stream *opaque, struct bloom_filter *filter)
{
	struct stream *stream = stream_of(opaque);

	stream->filter = filter;
	stream->contents = rcu_dereference(filter->contents);
	if (stream->contents->short_prefixes) {
		stream->no_hasher = NULL;
		stream->kept_len = 0;
	} else {
		bloom_digest_init(&stream->digest, &stream->contents->hasher);
	}
}
EXPORT_SYMBOL_GPL(bloom_stream_init);

void bloom_stream_update(struct bloom_stream *opaque, const void *data, size_t len)
{
	struct stream *stream = stream_of(opaque);

	if (!stream->digest.hasher && len <= sizeof(stream->kept) - stream->kept_len) {
		memcpy(stream->kept + stream->kept_len, data, len);
		stream->kept_len += len;
		return;
	}
	if (!stream->digest.hasher) {
		struct stream before = *stream;

		bloom_digest_init(&stream->digest, &stream->contents->hasher);
		bloom_digest_update(&stream->digest, before.kept, before.kept_len);
	}
	bloom_digest_update(&stream->digest, data, len);
}
EXPORT_SYMBOL_GPL(bloom_stream_update);

int bloom_stream_apply(struct bloom_stream *opaque, enum bloom_op op)
{
	struct stream *stream = stream_of(opaque);

	if (!bloom_op_is_valid(op))
		return -EINVAL;
	if (!stream->digest.hasher)
		return bloom_apply(stream->filter, op, stream->kept, stream->kept_len);
	return bloom_filter_apply(stream->filter, stream->contents, op,
				  bloom_digest_final(&stream->digest));
}
EXPORT_SYMBOL_GPL(bloom_stream_apply);
