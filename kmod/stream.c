// SPDX-License-Identifier: GPL-2.0
/* The exported calls for a key that comes in pieces. */
#include <linux/export.h>

#include "core/hash/pieces.h"
#include "internal.h"

/*
 * What a &struct bloom_stream hides. A net filter needs the bytes of a prefix besides its
 * hash, so they are kept until the key turns out longer. Until then @pieces has no hasher.
 */
struct stream {
	struct bloom_filter *filter;
	const struct bloom_storage *storage;
	union {
		struct bloom_pieces pieces;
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
	BUILD_BUG_ON(offsetof(struct stream, pieces.hasher) != offsetof(struct stream, no_hasher));
	return (struct stream *)stream;
}

void bloom_stream_init(struct bloom_stream *opaque, struct bloom_filter *filter)
{
	struct stream *stream = stream_of(opaque);

	stream->filter = filter;
	stream->storage = rcu_dereference(filter->storage);
	if (stream->storage->short_prefixes) {
		stream->no_hasher = NULL;
		stream->kept_len = 0;
	} else {
		bloom_pieces_init(&stream->pieces, &stream->storage->hasher);
	}
}
EXPORT_SYMBOL_GPL(bloom_stream_init);

void bloom_stream_update(struct bloom_stream *opaque, const void *data, size_t len)
{
	struct stream *stream = stream_of(opaque);

	if (!stream->pieces.hasher && len <= sizeof(stream->kept) - stream->kept_len) {
		memcpy(stream->kept + stream->kept_len, data, len);
		stream->kept_len += len;
		return;
	}
	if (!stream->pieces.hasher) {
		struct stream before = *stream;

		bloom_pieces_init(&stream->pieces, &stream->storage->hasher);
		bloom_pieces_update(&stream->pieces, before.kept, before.kept_len);
	}
	bloom_pieces_update(&stream->pieces, data, len);
}
EXPORT_SYMBOL_GPL(bloom_stream_update);

int bloom_stream_apply(struct bloom_stream *opaque, enum bloom_op op)
{
	struct stream *stream = stream_of(opaque);

	if (!bloom_op_is_valid(op))
		return -EINVAL;
	if (!stream->pieces.hasher)
		return bloom_apply(stream->filter, op, stream->kept, stream->kept_len);
	return bloom_filter_apply_hash(stream->filter, stream->storage, op,
				       bloom_pieces_final(&stream->pieces), false);
}
EXPORT_SYMBOL_GPL(bloom_stream_apply);
