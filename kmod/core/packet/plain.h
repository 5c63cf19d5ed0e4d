/* SPDX-License-Identifier: GPL-2.0 */
/* The packets that can be hashed where they lie, to the key that packet.c's copy would get. */
#ifndef BLOOM_PACKET_PLAIN_H
#define BLOOM_PACKET_PLAIN_H

#include "core/hash/bytes.h"
#include "origin.h"

#define IPV4_BLANKS(...) {							\
	[IPV4(tos)] = 0xff,							\
	[IPV4(ttl)] = 0xff,							\
	[IPV4(check)] = 0xff, 0xff, __VA_ARGS__					\
}

#define IPV6_BLANKS(...) { 0x0f, 0xf0, [IPV6(hop_limit)] = 0xff, __VA_ARGS__ }

enum plain_transport { PLAIN_TCP, PLAIN_UDP, PLAIN_ICMP };

/* What blank_network() and blank_checksum() zero in a packet with no options. */
static const u8 plain_blanks[2][3][BLOOM_BLANK_BYTES] = {
	{
		[PLAIN_TCP] = IPV4_BLANKS([sizeof(struct iphdr) + TCP_CHECKSUM] = 0xff, 0xff),
		[PLAIN_UDP] = IPV4_BLANKS([sizeof(struct iphdr) + UDP_CHECKSUM] = 0xff, 0xff),
		[PLAIN_ICMP] = IPV4_BLANKS(),
	}, {
		[PLAIN_TCP] = IPV6_BLANKS([sizeof(struct ipv6hdr) + TCP_CHECKSUM] = 0xff, 0xff),
		[PLAIN_UDP] = IPV6_BLANKS([sizeof(struct ipv6hdr) + UDP_CHECKSUM] = 0xff, 0xff),
		[PLAIN_ICMP] = IPV6_BLANKS(),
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
		return *len >= transport + TCP_CHECKSUM + 2 ? plain_blanks[ipv6][PLAIN_TCP] : NULL;
	case IPPROTO_UDP:
		return plain_blanks[ipv6][PLAIN_UDP];
	case IPPROTO_ICMP:
	case IPPROTO_ICMPV6:
		return plain_blanks[ipv6][PLAIN_ICMP];
	default:
		return NULL;
	}
}

/* @blank is what plain_packet() returned for the frame, and so tells its protocols. */
static __always_inline bool is_plain_bare_segment(const struct bloom_frame *frame, const u8 *blank)
{
	const u8 *ip = frame->head;

	if (blank == plain_blanks[true][PLAIN_TCP])
		return bloom_tcp_is_bare(ip, sizeof(struct ipv6hdr));
	return blank == plain_blanks[false][PLAIN_TCP] &&
	       bloom_tcp_is_bare(ip, sizeof(struct iphdr)) &&
	       !(get_unaligned_be16(ip + IPV4(frag_off)) & IPV4_MORE_FRAGMENTS);
}

#endif
