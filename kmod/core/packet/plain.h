/* SPDX-License-Identifier: GPL-2.0 */
/* The fast path: common packets are hashed in place, to the key that mask.c's copy would get. */
#ifndef BLOOM_PACKET_PLAIN_H
#define BLOOM_PACKET_PLAIN_H

#include "core/hash/bytes.h"
#include "links.h"
#include "origin.h"

#define IPV4_MASK(...) {							\
	[IPV4(tos)] = 0xff,							\
	[IPV4(ttl)] = 0xff,							\
	[IPV4(check)] = 0xff, 0xff, __VA_ARGS__					\
}

#define IPV6_MASK(...) { 0x0f, 0xf0, [IPV6(hop_limit)] = 0xff, __VA_ARGS__ }

enum plain_transport { PLAIN_TCP, PLAIN_UDP, PLAIN_ICMP };

/* What mask_network() and mask_checksum() zero in a packet with no options. */
static const u8 plain_masks[2][3][BLOOM_MASK_BYTES] = {
	{
		[PLAIN_TCP] = IPV4_MASK([sizeof(struct iphdr) + TCP_CHECKSUM] = 0xff, 0xff),
		[PLAIN_UDP] = IPV4_MASK([sizeof(struct iphdr) + UDP_CHECKSUM] = 0xff, 0xff),
		[PLAIN_ICMP] = IPV4_MASK(),
	}, {
		[PLAIN_TCP] = IPV6_MASK([sizeof(struct ipv6hdr) + TCP_CHECKSUM] = 0xff, 0xff),
		[PLAIN_UDP] = IPV6_MASK([sizeof(struct ipv6hdr) + UDP_CHECKSUM] = 0xff, 0xff),
		[PLAIN_ICMP] = IPV6_MASK(),
	},
};

#define PLAIN_VLAN_TAGS	2

/**
 * struct plain - a packet that can be hashed where it lies
 * @ip: its first byte
 * @len: its length
 * @vlans: as in &struct bloom_packet
 * @ipv6: it is IPv6, not IPv4
 */
struct plain {
	const u8 *ip;
	u32 len;
	u64 vlans;
	bool ipv6;
};

/*
 * Most packets are TCP, UDP or ICMP in one piece, with no options and at most two VLAN tags.
 * For those this fills in @plain and returns the bits to zero. For any other it returns NULL.
 */
static __always_inline const u8 *plain_packet(const struct bloom_frame *frame, struct plain *plain)
{
	u32 room = frame->head_len, transport, len, tags;
	u16 type = frame->ethertype;
	const u8 *ip = frame->head;
	bool ipv6;

	plain->vlans = frame->vlan;
	for (tags = 0; type == ETH_P_8021Q || type == ETH_P_8021AD; tags++) {
		if (tags == PLAIN_VLAN_TAGS || room < BLOOM_VLAN_TAG_BYTES)
			return NULL;
		type = bloom_read_vlan_tag(ip, &plain->vlans);
		ip += BLOOM_VLAN_TAG_BYTES;
		room -= BLOOM_VLAN_TAG_BYTES;
	}

	ipv6 = type == ETH_P_IPV6;
	transport = ipv6 ? sizeof(struct ipv6hdr) : sizeof(struct iphdr);
	if (room < transport || frame->still_wrapped)
		return NULL;
	if (ipv6 && ip[0] >> 4 == 6)
		len = transport + get_unaligned_be16(ip + IPV6(payload_len));
	else if (type == ETH_P_IP && ip[0] == 0x45 &&
		 !(get_unaligned_be16(ip + IPV4(frag_off)) & IPV4_FRAGMENT_OFFSET))
		len = get_unaligned_be16(ip + IPV4(tot_len));
	else
		return NULL;
	if (len > room || len < transport + UDP_HEADER_BYTES)
		return NULL;
	*plain = (struct plain){ ip, len, plain->vlans, ipv6 };

	switch (ip[ipv6 ? IPV6(nexthdr) : IPV4(protocol)]) {
	case IPPROTO_TCP:
		return len >= transport + TCP_CHECKSUM + 2 ? plain_masks[ipv6][PLAIN_TCP] : NULL;
	case IPPROTO_UDP:
		return plain_masks[ipv6][PLAIN_UDP];
	case IPPROTO_ICMP:
	case IPPROTO_ICMPV6:
		return plain_masks[ipv6][PLAIN_ICMP];
	default:
		return NULL;
	}
}

/* @mask is what plain_packet() returned for the packet, and so tells its protocols. */
static __always_inline bool is_plain_bare_segment(const u8 *ip, const u8 *mask)
{
	if (mask == plain_masks[true][PLAIN_TCP])
		return bloom_tcp_is_bare(ip, sizeof(struct ipv6hdr));
	return mask == plain_masks[false][PLAIN_TCP] &&
	       bloom_tcp_is_bare(ip, sizeof(struct iphdr)) &&
	       !(get_unaligned_be16(ip + IPV4(frag_off)) & IPV4_MORE_FRAGMENTS);
}

#endif
