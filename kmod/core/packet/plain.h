/* SPDX-License-Identifier: GPL-2.0 */
/* The fast path: common packets are hashed in place, to the key that mask.c's copy would get. */
#ifndef BLOOM_PACKET_PLAIN_H
#define BLOOM_PACKET_PLAIN_H

#include "core/hash/bytes.h"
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

/*
 * Most packets are TCP, UDP or ICMP in one piece, with no options. Those are hashed
 * where they lie. Returns the bits to zero and sets @len, or returns NULL for any other.
 */
static __always_inline const u8 *plain_packet(const struct bloom_frame *frame, u32 *len)
{
	bool ipv6 = frame->ethertype == ETH_P_IPV6;
	u32 transport = ipv6 ? sizeof(struct ipv6hdr) : sizeof(struct iphdr);
	const u8 *ip = frame->head;

	if (frame->head_len < transport || frame->still_wrapped)
		return NULL;
	if (ipv6 && ip[0] >> 4 == 6)
		*len = transport + get_unaligned_be16(ip + IPV6(payload_len));
	else if (frame->ethertype == ETH_P_IP && ip[0] == 0x45 &&
		 !(get_unaligned_be16(ip + IPV4(frag_off)) & IPV4_FRAGMENT_OFFSET))
		*len = get_unaligned_be16(ip + IPV4(tot_len));
	else
		return NULL;
	if (*len > frame->head_len || *len < transport + UDP_HEADER_BYTES)
		return NULL;

	switch (ip[ipv6 ? IPV6(nexthdr) : IPV4(protocol)]) {
	case IPPROTO_TCP:
		return *len >= transport + TCP_CHECKSUM + 2 ? plain_masks[ipv6][PLAIN_TCP] : NULL;
	case IPPROTO_UDP:
		return plain_masks[ipv6][PLAIN_UDP];
	case IPPROTO_ICMP:
	case IPPROTO_ICMPV6:
		return plain_masks[ipv6][PLAIN_ICMP];
	default:
		return NULL;
	}
}

/* @mask is what plain_packet() returned for the frame, and so tells its protocols. */
static __always_inline bool is_plain_bare_segment(const struct bloom_frame *frame, const u8 *mask)
{
	const u8 *ip = frame->head;

	if (mask == plain_masks[true][PLAIN_TCP])
		return bloom_tcp_is_bare(ip, sizeof(struct ipv6hdr));
	return mask == plain_masks[false][PLAIN_TCP] &&
	       bloom_tcp_is_bare(ip, sizeof(struct iphdr)) &&
	       !(get_unaligned_be16(ip + IPV4(frag_off)) & IPV4_MORE_FRAGMENTS);
}

#endif
