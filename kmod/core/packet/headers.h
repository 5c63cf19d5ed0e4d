/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the IP packet in a frame, and the parts of its headers. */
#ifndef BLOOM_PACKET_HEADERS_H
#define BLOOM_PACKET_HEADERS_H

#include <linux/in.h>
#include <linux/in6.h>
#include <linux/ip.h>
#include <linux/ipv6.h>

#include "frame.h"

/* Room for Ethernet's padding, a checksum and a switch's timestamp after a packet. */
#define BLOOM_MOST_TRAILING	46

#define UDP_HEADER_BYTES	8
#define UDP_CHECKSUM		6
#define TCP_CHECKSUM		16
#define IPV4_MORE_FRAGMENTS	0x2000
#define IPV4_FRAGMENT_OFFSET	0x1fff

/* Headers may lie at any alignment, so fields are read as bytes. */
#define IPV4(field)	offsetof(struct iphdr, field)
#define IPV6(field)	offsetof(struct ipv6hdr, field)

/* Some of a frame's bytes, and the EtherType that says what they are. */
struct bloom_extent {
	u32 start;
	u32 len;
	u16 ethertype;
};

static inline u32 bloom_extension_bytes(const u8 *extension)
{
	return (extension[1] + 1) * 8;
}

static inline bool bloom_has_ports(u8 protocol)
{
	return protocol == IPPROTO_TCP || protocol == IPPROTO_UDP || protocol == IPPROTO_SCTP ||
	       protocol == IPPROTO_UDPLITE || protocol == IPPROTO_DCCP;
}

/* bloom_find_ip() skips the link headers, and bloom_parse_ip() then parses the IP headers. */
enum bloom_unkeyed bloom_find_ip(struct bloom_packet *packet, struct bloom_extent extent);
bool bloom_parse_ip(struct bloom_packet *packet);

/*
 * mask.c: copy the parsed packet's headers to its buffer, and zero what any hop may change and
 * the BLOOM_IGNORE_* fields in @ignore. The key is the first header_len bytes of the buffer,
 * and then the packet from @rest on. Returns false if a field is missing.
 */
bool bloom_mask_headers(struct bloom_packet *packet, u16 ignore, u32 *rest);

#endif
