// SPDX-License-Identifier: GPL-2.0
/* From packets to the keys that the module would make of them. */
#include "core/packet/packet.h"
#include "core/packet/tunnels.h"
#include "private.h"
#include "tool_calls.h"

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
		.vlan = frame->vlan & 0xfff,
		.captured = frame->captured,
		.copy = copy_nothing,
		.cut = frame->cut,
		.has_link = frame->has_link,
		.link_type = frame->link_type,
		.link_len = frame->link_len,
	};
}

static bool is_valid(const struct kbloom_frame *frame)
{
	static const uint8_t zeros[sizeof(frame->reserved)];

	return !memcmp(frame->reserved, zeros, sizeof(zeros));
}

static int public_reason(enum bloom_unkeyed unkeyed)
{
	BUILD_BUG_ON((int)KBLOOM_NO_PAYLOAD != (int)BLOOM_NO_PAYLOAD);
	return unkeyed == BLOOM_UNREADABLE ? KBLOOM_BAD_HEADERS : (int)unkeyed;
}

int kbloom_hash_frame(struct kbloom *handle, const struct kbloom_frame *frame, uint64_t *hash)
{
	struct bloom_filter *filter = kbloom_core_of(handle);
	const struct bloom_frame bytes = core_frame(frame);
	enum bloom_unkeyed unkeyed;
	u64 result = 0;

	if (!filter || filter->key_traits->prefixes)
		return -EOPNOTSUPP;
	if (!bloom_packet_flags_suit(filter->key_traits, frame->flags) || !is_valid(frame))
		return -EINVAL;
	unkeyed = bloom_frame_hash(&bytes, &filter->key, frame->flags, &filter->storage->hasher,
				   &result);
	*hash = result;
	return public_reason(unkeyed);
}

void kbloom_prefetch_hash(struct kbloom *handle, uint64_t hash)
{
	const struct bloom_filter *filter = kbloom_core_of(handle);

	if (filter && filter->storage->kind->prefetch_hash)
		filter->storage->kind->prefetch_hash(filter->storage, hash);
}

int kbloom_dedup_frame(struct kbloom *handle, const struct kbloom_frame *frame, uint32_t source)
{
	struct bloom_filter *filter = kbloom_core_of(handle);
	const struct bloom_frame bytes = core_frame(frame);

	if (!filter)
		return -EOPNOTSUPP;
	if (frame->flags || !bloom_packet_flags_suit(filter->key_traits, 0) || !is_valid(frame))
		return -EINVAL;
	if (filter->key_traits->base != BLOOM_KEY_PACKET)
		source = 0;
	return kbloom_apply_from_source(filter, &bytes, source);
}

int kbloom_find_packet(const struct kbloom_frame *frame, bool inner, struct kbloom_packet *found)
{
	const struct bloom_frame bytes = core_frame(frame);
	struct bloom_extent extent = { 0, bytes.len, bytes.ethertype };
	struct bloom_tunnels tunnels;
	struct bloom_origin origin;
	enum bloom_unkeyed unkeyed;
	struct bloom_packet packet;
	u32 i;

	BUILD_BUG_ON(ARRAY_SIZE(found->tunnel_ids) != BLOOM_MAX_TUNNELS);
	if (!is_valid(frame))
		return -EINVAL;
	packet.frame = &bytes;
	unkeyed = bloom_find_ip(&packet, extent);
	if (unkeyed)
		return public_reason(unkeyed);
	if (!bloom_parse_ip(&packet) ||
	    !bloom_unwrap_to_origin(&packet, &extent, inner ? BLOOM_MAX_TUNNELS : 0, &tunnels, 0,
				    &origin))
		return KBLOOM_BAD_HEADERS;

	*found = (struct kbloom_packet){
		.data = bytes.head + packet.start,
		.len = packet.len,
		.stated_len = bloom_ip_length(packet.header),
		.transport = packet.transport,
		.tunnels = tunnels.count,
		.vlans = packet.vlans,
		.protocol = packet.protocol,
		.ipv6 = packet.ipv6,
		.fragment = packet.fragment,
		.later_fragment = packet.later_fragment,
		.no_payload = origin.bare,
		.may_repeat = bloom_sender_may_repeat(&origin),
		.place = origin.place,
	};
	found->fragmented_tunnel = packet.fragment && bloom_is_fragmented_tunnel(&packet);
	for (i = 0; i < tunnels.count; i++) {
		found->tunnel_ids[i][0] = le64_to_cpu(tunnels.ids[i][0]);
		found->tunnel_ids[i][1] = le64_to_cpu(tunnels.ids[i][1]);
	}
	return KBLOOM_KEYED;
}
