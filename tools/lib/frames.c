// SPDX-License-Identifier: GPL-2.0
/* From packets to the keys that the module would make of them. */
#include "../../kmod/core/packet/packet.h"
#include "private.h"

/* A frame lies in one piece, so the core copies only what it cannot have. */
static int copy_nothing(const struct bloom_frame *frame, u32 offset, void *to, u32 len)
{
	return -EFAULT;
}

static struct bloom_frame core_frame(const struct kbloom_frame *frame)
{
	const u8 *data = frame->data;

	return (struct bloom_frame){
		.head = data,
		.head_len = frame->len,
		.len = frame->len,
		.ethertype = frame->ethertype ?: frame->len ? bloom_ethertype_of_ip(*data) : 0,
		.vlan = frame->vlan,
		.captured = frame->captured,
		.copy = copy_nothing,
	};
}

int kbloom_hash_frame(struct kbloom *handle, const struct kbloom_frame *frame, uint64_t *hash)
{
	static const uint8_t zeros[sizeof(frame->reserved)];
	struct bloom_filter *filter = kbloom_core_of(handle);
	const struct bloom_frame bytes = core_frame(frame);
	enum bloom_unkeyed unkeyed;
	u64 result = 0;

	BUILD_BUG_ON((int)KBLOOM_NO_PAYLOAD != (int)BLOOM_NO_PAYLOAD);
	if (!filter || filter->key_traits->prefixes)
		return -EOPNOTSUPP;
	if (!bloom_packet_flags_suit(filter->key_traits, frame->flags) ||
	    memcmp(frame->reserved, zeros, sizeof(zeros)))
		return -EINVAL;
	unkeyed = bloom_frame_hash(&bytes, &filter->key, frame->flags, &filter->contents->hasher,
				   &result);
	*hash = result;
	return unkeyed == BLOOM_UNREADABLE ? KBLOOM_BAD_HEADERS : (int)unkeyed;
}

bool kbloom_frame_is_tunnelled(const struct kbloom_frame *frame)
{
	const struct bloom_frame bytes = core_frame(frame);

	return bloom_frame_is_tunnelled(&bytes);
}
