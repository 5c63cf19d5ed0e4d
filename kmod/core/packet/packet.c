// SPDX-License-Identifier: GPL-2.0
/* From a packet to the hash of its key. docs/packets.md defines the keys. */
#include <uapi/linux/bloom_flow.h>

#include "../hash/pieces.h"
#include "../key_types.h"
#include "packet.h"
#include "plain.h"
#include "tunnels.h"

#define IPV6_OPTION_MUTABLE	0x20

#define ICMP_CHECKSUM		2
#define SCTP_CHECKSUM		8
#define DCCP_CHECKSUM		6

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

static bool has_ports(u8 protocol)
{
	return protocol == IPPROTO_TCP || protocol == IPPROTO_UDP || protocol == IPPROTO_SCTP ||
	       protocol == IPPROTO_UDPLITE || protocol == IPPROTO_DCCP;
}

static bool make_flow(const struct bloom_packet *packet, bool both_ways,
		      struct bloom_flow_key *flow)
{
	const u8 *ports = packet->header + packet->transport;

	memset(flow, 0, sizeof(*flow));
	copy_address(packet, false, flow->saddr);
	copy_address(packet, true, flow->daddr);
	flow->protocol = packet->protocol;
	if (has_ports(packet->protocol)) {
		if (packet->transport + 4 > packet->header_len)
			return false;
		memcpy(&flow->sport, ports, 2);
		memcpy(&flow->dport, ports + 2, 2);
	}
	if (both_ways)
		bloom_flow_order(flow);
	return true;
}

/* Routers write into these two options. Anything malformed stays as it is. */
static void blank_ipv4_options(u8 *option, const u8 *end)
{
	while (option + 2 <= end && option[0] != IPOPT_END) {
		u32 len = option[0] == IPOPT_NOOP ? 1 : option[1];

		if (option[0] != IPOPT_NOOP && (len < 2 || len > end - option))
			return;
		if (option[0] == IPOPT_RR || option[0] == IPOPT_TS)
			memset(option + 2, 0, len - 2);
		option += len;
	}
}

/* A hop-by-hop option says in its type whether routers may write into it. */
static void blank_ipv6_options(u8 *option, const u8 *end)
{
	while (option + 2 <= end) {
		u32 len = option[0] == IPV6_TLV_PAD1 ? 1 : option[1] + 2;

		if (len > end - option)
			return;
		if (option[0] & IPV6_OPTION_MUTABLE)
			memset(option + 2, 0, len - 2);
		option += len;
	}
}

/* Zero, in @header, what a hop changes. */
static void blank_network(const struct bloom_packet *packet, u8 *header)
{
	u8 *extension = header + sizeof(struct ipv6hdr);

	if (!packet->ipv6) {
		header[IPV4(tos)] = 0;
		header[IPV4(ttl)] = 0;
		memset(header + IPV4(check), 0, 2);
		blank_ipv4_options(header + sizeof(struct iphdr), header + packet->transport);
		return;
	}
	/* The traffic class straddles these. */
	header[0] &= 0xf0;
	header[1] &= 0x0f;
	header[IPV6(hop_limit)] = 0;
	/* The frame may have changed since it was parsed, so bound this afresh. */
	if (header[IPV6(nexthdr)] == IPPROTO_HOPOPTS && packet->transport > sizeof(struct ipv6hdr))
		blank_ipv6_options(extension + 2,
				   min(extension + bloom_extension_bytes(extension),
				       header + packet->transport));
}

/* Zero bytes of the transport's header. False if they are not there, but should be. */
static bool blank_transport(const struct bloom_packet *packet, u8 *header, u32 offset, u32 len)
{
	u32 at = min(packet->transport + offset, packet->header_len);
	u32 there = min(len, packet->header_len - at);

	memset(header + at, 0, there);
	return there == len || (packet->truncated && packet->header_len == packet->len);
}

/* Zero, in @header, a checksum that an offload may have left unfinished. */
static bool blank_checksum(const struct bloom_packet *packet, u8 *header)
{
	if (packet->later_fragment)
		return true;
	switch (packet->protocol) {
	case IPPROTO_TCP:
		return blank_transport(packet, header, TCP_CHECKSUM, 2);
	case IPPROTO_UDP:
	case IPPROTO_UDPLITE:
		return blank_transport(packet, header, UDP_CHECKSUM, 2);
	case IPPROTO_SCTP:
		return blank_transport(packet, header, SCTP_CHECKSUM, 4);
	default:
		return true;
	}
}

static bool is_echo(u8 protocol, u8 type)
{
	return protocol == IPPROTO_ICMP ? type == 0 || type == 8 : type == 128 || type == 129;
}

/* Zero, in @header, what a NAT changes. */
static bool blank_ends(const struct bloom_packet *packet, u8 *header)
{
	u8 protocol = packet->protocol;

	if (packet->ipv6)
		memset(header + IPV6(saddr), 0, 2 * sizeof(struct in6_addr));
	else
		memset(header + IPV4(saddr), 0, 2 * sizeof(__be32));
	if (packet->later_fragment || packet->transport == packet->len)
		return true;
	if (protocol == IPPROTO_DCCP && !blank_transport(packet, header, DCCP_CHECKSUM, 2))
		return false;
	if (has_ports(protocol))
		return blank_transport(packet, header, 0, 4);
	if (protocol != IPPROTO_ICMP && protocol != IPPROTO_ICMPV6)
		return true;
	/* An echo's identifier, which follows the checksum, stands in for a port. */
	return packet->transport < packet->header_len &&
	       blank_transport(packet, header, ICMP_CHECKSUM,
			       is_echo(protocol, header[packet->transport]) ? 4 : 2);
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

static enum bloom_unkeyed hash_packet(struct bloom_packet *packet, bool across_nat,
				      struct bloom_pieces *pieces)
{
	if (packet->header != packet->buffer)
		memcpy(packet->buffer, packet->header, packet->header_len);
	blank_network(packet, packet->buffer);
	if (!blank_checksum(packet, packet->buffer) ||
	    (across_nat && !blank_ends(packet, packet->buffer)))
		return BLOOM_BAD_HEADERS;
	bloom_pieces_update(pieces, packet->buffer, packet->header_len);
	return hash_range(packet, packet->header_len, packet->len, pieces) ? BLOOM_KEYED :
									       BLOOM_UNREADABLE;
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
		unkeyed = hash_packet(packet, traits->across_nat, &pieces);
	else
		unkeyed = hash_payload(packet, key, &pieces);
	*hash = bloom_pieces_final(&pieces);
	return unkeyed;
}

/* Find the packet that the frame's receiver would see, as far as its addresses. */
static enum bloom_unkeyed find_packet(struct bloom_packet *packet, const struct bloom_frame *frame,
				      struct bloom_extent *extent)
{
	enum bloom_unkeyed unkeyed;
	u32 id;

	packet->frame = frame;
	*extent = (struct bloom_extent){ 0, frame->len, frame->ethertype };
	unkeyed = bloom_find_ip(packet, *extent);
	if (unkeyed || likely(!frame->still_wrapped))
		return unkeyed;
	if (!bloom_parse_ip(packet) || !bloom_tunnel_contents(packet, extent, &id))
		return BLOOM_NOT_IP;
	return bloom_find_ip(packet, *extent);
}

static noinline enum bloom_unkeyed hash_any_frame(const struct bloom_frame *frame,
						  const struct bloom_key_spec *key, u32 flags,
						  const struct bloom_hasher *hasher, u64 *hash)
{
	const struct bloom_key_traits *traits = bloom_key_traits(key->type);
	/* Zeroing these would cost a tenth of a short packet's time. */
	struct bloom_tunnels tunnels __uninitialized;
	struct bloom_packet packet __uninitialized;
	struct bloom_extent extent;
	enum bloom_unkeyed unkeyed = find_packet(&packet, frame, &extent);
	u32 depth = traits->inner ? BLOOM_MAX_TUNNELS : 0;
	u8 address[16];

	if (unkeyed)
		return unkeyed;
	switch ((enum bloom_key_source)traits->source) {
	case BLOOM_FROM_NO_PACKET:
		break;
	case BLOOM_FROM_ONE_ADDRESS:
		/* Nothing after the addresses may help a packet to slip past a list. */
		copy_address(&packet, flags & BLOOM_PACKET_F_DST, address);
		*hash = bloom_hash(hasher, address, sizeof(address));
		return BLOOM_KEYED;
	case BLOOM_FROM_WHOLE_PACKET:
		if (!bloom_parse_ip(&packet) || !bloom_unwrap(&packet, &extent, depth, &tunnels))
			return BLOOM_BAD_HEADERS;
		return hash_parsed(&packet, key, &tunnels, hasher, hash);
	}
	return BLOOM_NO_PAYLOAD;
}

enum bloom_unkeyed bloom_frame_hash(const struct bloom_frame *frame,
				    const struct bloom_key_spec *key, u32 flags,
				    const struct bloom_hasher *hasher, u64 *hash)
{
	const u8 *blank;
	u32 len;

	blank = key->type == BLOOM_KEY_PACKET && !key->flags ? plain_packet(frame, &len) : NULL;
	if (!blank)
		return hash_any_frame(frame, key, flags, hasher, hash);
	*hash = bloom_hash_blanked(hasher, frame->head, len, blank);
	return BLOOM_KEYED;
}

enum bloom_unkeyed bloom_frame_address(const struct bloom_frame *frame, u32 flags, u8 address[16],
				       bool *ipv6)
{
	struct bloom_packet packet __uninitialized;
	struct bloom_extent extent;
	enum bloom_unkeyed unkeyed = find_packet(&packet, frame, &extent);

	if (unkeyed)
		return unkeyed;
	copy_address(&packet, flags & BLOOM_PACKET_F_DST, address);
	*ipv6 = packet.ipv6;
	return BLOOM_KEYED;
}

bool bloom_frame_is_tunnelled(const struct bloom_frame *frame)
{
	struct bloom_packet packet __uninitialized;
	struct bloom_tunnels tunnels;
	struct bloom_extent extent;

	return !find_packet(&packet, frame, &extent) && bloom_parse_ip(&packet) &&
	       bloom_unwrap(&packet, &extent, 1, &tunnels) && tunnels.count;
}
