// SPDX-License-Identifier: GPL-2.0
/* From a packet to the hash of its key. docs/packets.md defines the keys. */
#include <uapi/linux/bloom_flow.h>

#include "core/base/key_types.h"
#include "core/hash/pieces.h"
#include "headers.h"
#include "links.h"
#include "packet.h"
#include "plain.h"
#include "tunnels.h"

static void copy_address(const struct bloom_packet *packet, bool destination, u8 to[16])
{
	static const u8 ipv4_mapped[12] = { [10] = 0xff, [11] = 0xff };

	if (packet->ipv6) {
		memcpy(to, packet->header + (destination ? IPV6(daddr) : IPV6(saddr)), 16);
		return;
	}
	memcpy(to, ipv4_mapped, sizeof(ipv4_mapped));
	memcpy(to + 12, packet->header + (destination ? IPV4(daddr) : IPV4(saddr)), 4);
}

static bool make_flow(const struct bloom_packet *packet, bool both_ways,
		      struct bloom_flow_key *flow)
{
	const u8 *ports = packet->header + packet->transport;

	memset(flow, 0, sizeof(*flow));
	copy_address(packet, false, flow->saddr);
	copy_address(packet, true, flow->daddr);
	flow->protocol = packet->protocol;
	if (bloom_has_ports(packet->protocol)) {
		if (packet->transport + 4 > packet->header_len)
			return false;
		memcpy(&flow->sport, ports, 2);
		memcpy(&flow->dport, ports + 2, 2);
	}
	if (both_ways)
		bloom_flow_order(flow);
	return true;
}

/* This overwrites the buffer, and so perhaps the header. */
static bool hash_range(struct bloom_packet *packet, u32 at, u32 end,
		       struct bloom_pieces *pieces)
{
	while (at < end) {
		u32 head_len = packet->frame->head_len, offset = packet->start + at;
		u32 most = offset < head_len ? head_len - offset : BLOOM_HEADER_BYTES;
		u32 len = min(end - at, most);
		const u8 *bytes = bloom_peek(packet, at, len);

		if (!bytes)
			return false;
		bloom_pieces_update(pieces, bytes, len);
		at += len;
	}
	return true;
}

static enum bloom_unkeyed hash_packet(struct bloom_packet *packet, u16 ignore,
				      struct bloom_pieces *pieces)
{
	u32 rest;

	if (!bloom_mask_headers(packet, ignore, &rest))
		return BLOOM_BAD_HEADERS;
	bloom_pieces_update(pieces, packet->buffer, packet->header_len);
	return hash_range(packet, rest, packet->len, pieces) ? BLOOM_KEYED : BLOOM_UNREADABLE;
}

static enum bloom_unkeyed hash_payload(struct bloom_packet *packet,
				       const struct bloom_key_spec *key,
				       struct bloom_pieces *pieces)
{
	u32 at = packet->transport + UDP_HEADER_BYTES + key->offset;
	u32 end = key->length ? at + key->length : packet->len;

	if (packet->protocol != IPPROTO_UDP)
		return BLOOM_NO_PAYLOAD;
	/* A fragment is less than a datagram, and a merged packet is several. */
	if (packet->fragment || packet->merged)
		return packet->fragment ? BLOOM_FRAGMENT : BLOOM_MERGED;
	if (at >= end || end > packet->len)
		return BLOOM_NO_PAYLOAD;
	return hash_range(packet, at, end, pieces) ? BLOOM_KEYED : BLOOM_UNREADABLE;
}

/* @tunnels are those that were taken off. */
static enum bloom_unkeyed hash_parsed(struct bloom_packet *packet, const struct bloom_key_spec *key,
				      const struct bloom_tunnels *tunnels,
				      const struct bloom_hasher *hasher, u64 *hash)
{
	const struct bloom_key_traits *traits = bloom_key_traits(key->type);
	bool is_flow = traits->base == BLOOM_KEY_FLOW || traits->base == BLOOM_KEY_BIFLOW;
	enum bloom_unkeyed unkeyed = BLOOM_KEYED;
	struct bloom_flow_key flow;
	struct bloom_pieces pieces;

	if (is_flow && packet->later_fragment)
		return BLOOM_FRAGMENT;
	if (is_flow && !make_flow(packet, traits->base == BLOOM_KEY_BIFLOW, &flow))
		return BLOOM_BAD_HEADERS;
	if (is_flow && !key->flags) {
		*hash = bloom_hash(hasher, &flow, sizeof(flow));
		return BLOOM_KEYED;
	}

	bloom_pieces_init(&pieces, hasher);
	if (key->flags & BLOOM_KEY_F_VLAN) {
		__le64 vlans = cpu_to_le64(packet->vlans);

		bloom_pieces_update(&pieces, tunnels->ids, tunnels->count * sizeof(*tunnels->ids));
		bloom_pieces_update(&pieces, &vlans, sizeof(vlans));
	}
	if (is_flow)
		bloom_pieces_update(&pieces, &flow, sizeof(flow));
	else if (traits->base == BLOOM_KEY_PACKET)
		unkeyed = hash_packet(packet, bloom_ignored_fields(traits, key), &pieces);
	else
		unkeyed = hash_payload(packet, key, &pieces);
	*hash = bloom_pieces_final(&pieces);
	return unkeyed;
}

/* The sequence number beside a lane stays in the key, and keeps a sender's own repeats apart. */
static bool hash_without_lane(struct bloom_packet *packet, u16 type, struct bloom_pieces *pieces)
{
	struct bloom_lane lane = bloom_find_lane(packet, type);
	const u8 *byte;
	u8 masked;

	if (!lane.bits)
		return hash_range(packet, 0, packet->len, pieces);
	byte = hash_range(packet, 0, lane.at, pieces) ? bloom_peek(packet, lane.at, 1) : NULL;
	if (!byte)
		return false;
	masked = *byte & ~lane.bits;
	bloom_pieces_update(pieces, &masked, 1);
	return hash_range(packet, lane.at + 1, packet->len, pieces);
}

/* The packet key of a frame that is not IP. It starts with all ones, as no IP packet's does. */
static noinline enum bloom_unkeyed hash_bytes(struct bloom_packet *packet,
					      const struct bloom_key_spec *key,
					      const struct bloom_hasher *hasher, u64 *hash)
{
	const struct bloom_frame *frame = packet->frame;
	u64 type = bloom_find_link_payload(packet);
	__le64 words[] = {
		cpu_to_le64(~0ULL),
		cpu_to_le64(key->flags & BLOOM_KEY_F_VLAN ? packet->vlans : 0),
		cpu_to_le64(type << 48 | (u64)frame->link_type << 32 | frame->link_len),
	};
	struct bloom_pieces pieces;

	bloom_pieces_init(&pieces, hasher);
	bloom_pieces_update(&pieces, words, sizeof(words));
	/* Ethernet's own type field may be that of a tag. */
	bloom_pieces_update(&pieces, frame->head - frame->link_len,
			    frame->link_len - (bloom_follows_ethernet(frame) ? ETH_TLEN : 0));
	if (!hash_without_lane(packet, type, &pieces))
		return BLOOM_UNREADABLE;
	*hash = bloom_pieces_final(&pieces);
	return BLOOM_KEYED;
}

/* Two frames that were cut short may differ in what is gone, and have no id to show it. */
static bool is_keyed_by_bytes(const struct bloom_packet *packet, enum bloom_unkeyed unkeyed)
{
	return packet->frame->has_link && !packet->frame->cut &&
	       (unkeyed == BLOOM_NOT_IP || (unkeyed == BLOOM_BAD_HEADERS && packet->guessed));
}

/*
 * Find the packet that the frame's receiver would see, as far as its addresses. If that takes a
 * tunnel off, @outside gets a hash of it.
 */
static enum bloom_unkeyed find_packet(struct bloom_packet *packet, const struct bloom_frame *frame,
				      struct bloom_extent *extent, u64 *outside)
{
	enum bloom_unkeyed unkeyed;
	u64 carrier;
	u32 id;

	packet->frame = frame;
	*extent = (struct bloom_extent){ 0, frame->len, frame->ethertype };
	unkeyed = bloom_find_ip(packet, *extent);
	if (unkeyed || likely(!frame->still_wrapped))
		return unkeyed;
	carrier = bloom_carrier_place(packet);
	if (!bloom_parse_ip(packet) || !bloom_tunnel_payload(packet, extent, &id))
		return BLOOM_NOT_IP;
	*outside = bloom_extend_place(carrier, id);
	return bloom_find_ip(packet, *extent);
}

/* @origin may be NULL. */
static noinline enum bloom_unkeyed hash_any_frame(const struct bloom_frame *frame,
						  const struct bloom_key_spec *key, u32 flags,
						  const struct bloom_hasher *hasher, u64 *hash,
						  struct bloom_origin *origin)
{
	const struct bloom_key_traits *traits = bloom_key_traits(key->type);
	/* Zeroing these would cost a tenth of a short packet's time. */
	struct bloom_tunnels tunnels __uninitialized;
	struct bloom_packet packet __uninitialized;
	struct bloom_extent extent;
	u64 outside = 0;
	enum bloom_unkeyed unkeyed = find_packet(&packet, frame, &extent, &outside);
	u32 depth = traits->inner ? BLOOM_MAX_TUNNELS : 0;
	u8 address[16];

	switch ((enum bloom_key_source)traits->source) {
	case BLOOM_FROM_NO_PACKET:
		break;
	case BLOOM_FROM_ONE_ADDRESS:
		if (unkeyed)
			return unkeyed;
		/* Nothing after the addresses may help a packet to slip past a list. */
		copy_address(&packet, flags & BLOOM_PACKET_F_DST, address);
		*hash = bloom_hash(hasher, address, sizeof(address));
		return BLOOM_KEYED;
	case BLOOM_FROM_WHOLE_PACKET:
		if (!unkeyed && !bloom_parse_ip(&packet))
			unkeyed = BLOOM_BAD_HEADERS;
		if (!unkeyed && !(origin ? bloom_unwrap_to_origin(&packet, &extent, depth, &tunnels,
								  outside, origin) :
					   bloom_unwrap(&packet, &extent, depth, &tunnels)))
			unkeyed = BLOOM_BAD_HEADERS;
		unkeyed = unkeyed ?: hash_parsed(&packet, key, &tunnels, hasher, hash);
		if (unkeyed && traits->base == BLOOM_KEY_PACKET &&
		    is_keyed_by_bytes(&packet, unkeyed))
			return hash_bytes(&packet, key, hasher, hash);
		return unkeyed;
	}
	return BLOOM_NO_PAYLOAD;
}

static __always_inline enum bloom_unkeyed hash_frame(const struct bloom_frame *frame,
						     const struct bloom_key_spec *key, u32 flags,
						     const struct bloom_hasher *hasher, u64 *hash,
						     struct bloom_origin *origin)
{
	struct plain plain;
	const u8 *mask;

	/* The type is the spec's first byte, so one comparison also rules out any option. */
	BUILD_BUG_ON(sizeof(*key) != sizeof(u64) || offsetof(struct bloom_key_spec, type));
	mask = get_unaligned_le64(key) == BLOOM_KEY_PACKET ? plain_packet(frame, &plain) : NULL;
	if (!mask)
		return hash_any_frame(frame, key, flags, hasher, hash, origin);
	if (origin && is_plain_bare_segment(plain.ip, mask)) {
		*origin = bloom_origin_of(plain.ip, plain.ipv6, plain.vlans, 0);
		origin->bare = true;
	}
	*hash = bloom_hash_masked(hasher, plain.ip, plain.len, mask);
	return BLOOM_KEYED;
}

enum bloom_unkeyed bloom_frame_hash(const struct bloom_frame *frame,
				    const struct bloom_key_spec *key, u32 flags,
				    const struct bloom_hasher *hasher, u64 *hash)
{
	return hash_frame(frame, key, flags, hasher, hash, NULL);
}

enum bloom_unkeyed bloom_frame_hash_and_origin(const struct bloom_frame *frame,
					       const struct bloom_key_spec *key,
					       const struct bloom_hasher *hasher, u64 *hash,
					       struct bloom_origin *origin)
{
	origin->bare = false;
	return hash_frame(frame, key, 0, hasher, hash, origin);
}

enum bloom_unkeyed bloom_frame_address(const struct bloom_frame *frame, u32 flags, u8 address[16],
				       bool *ipv6)
{
	struct bloom_packet packet __uninitialized;
	struct bloom_extent extent;
	u64 outside;
	enum bloom_unkeyed unkeyed = find_packet(&packet, frame, &extent, &outside);

	if (unkeyed)
		return unkeyed;
	copy_address(&packet, flags & BLOOM_PACKET_F_DST, address);
	*ipv6 = packet.ipv6;
	return BLOOM_KEYED;
}
