/* SPDX-License-Identifier: GPL-2.0 */
/* A frame that is only partly contiguous, as a socket buffer can be. */
#ifndef BLOOM_NATIVE_SPLIT_FRAME_H
#define BLOOM_NATIVE_SPLIT_FRAME_H

#include <stdlib.h>

#include "kmod/core/packet/packet.h"

struct split_frame {
	struct bloom_frame frame;
	const u8 *all;
};

static int copy_split(const struct bloom_frame *frame, u32 offset, void *to, u32 len)
{
	if ((u64)offset + len > frame->len)
		abort();
	memcpy(to, ((const struct split_frame *)frame)->all + offset, len);
	return 0;
}

/*
 * The hash of @whole's key with only @head_len bytes at hand, or 0 if it has
 * none. The head is a copy, so that a sanitizer sees any read past it.
 */
static inline u64 split_hash(struct bloom_frame whole, u32 head_len,
			     const struct bloom_key_spec *key, u32 flags,
			     const struct bloom_hasher *hasher)
{
	struct split_frame split = { whole, whole.head };
	u8 *head;
	u64 hash;

	split.frame.head_len = min(head_len, whole.len);
	head = malloc(whole.link_len + split.frame.head_len);
	memcpy(head, whole.head - whole.link_len, whole.link_len + split.frame.head_len);
	split.frame.head = head + whole.link_len;
	split.frame.copy = copy_split;
	if (bloom_frame_hash(&split.frame, key, flags, hasher, &hash))
		hash = 0;
	free(head);
	return hash;
}

#endif
