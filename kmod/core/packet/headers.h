/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the IP packet in a frame, and the parts of its headers. */
#ifndef BLOOM_CORE_HEADERS_H
#define BLOOM_CORE_HEADERS_H

#include <linux/in.h>
#include <linux/in6.h>
#include <linux/ip.h>
#include <linux/ipv6.h>

#include "frame.h"

/* The IP headers and the transport's checksum must lie within this many bytes. */
#define BLOOM_HEADER_BYTES	256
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

/**
 * struct bloom_packet - an IP packet in a frame
 * @frame: where it is
 * @start: its offset there; other offsets are from here
 * @len: the bytes of it that the frame has; until it is parsed, with any link padding
 * @trailing: bytes after it, once it is parsed
 * @header: its first bytes, in the frame or in @buffer
 * @header_len: how many
 * @vlans: the ids of its tags, the innermost lowest
 * @ipv6: else IPv4
 * @guessed: only its first byte says that it is IP
 * @truncated: its length field says that it has more bytes
 * @merged: it stands for several packets
 * @protocol: the transport
 * @transport: offset of the transport's header
 * @fragment: it is part of a datagram
 * @later_fragment: and not the first, so it has no transport header
 * @buffer: for bytes that are not contiguous, or that have to be changed
 */
struct bloom_packet {
	const struct bloom_frame *frame;
	u32 start;
	u32 len;
	u32 trailing;
	const u8 *header;
	u32 header_len;
	u64 vlans;
	bool ipv6;
	bool guessed;
	bool truncated;
	bool merged;
	u8 protocol;
	u32 transport;
	bool fragment;
	bool later_fragment;
	u8 buffer[BLOOM_HEADER_BYTES];
};

/*
 * Up to BLOOM_HEADER_BYTES of the packet, or NULL if it ends sooner or they cannot be
 * read. This may overwrite the buffer, and so the header.
 */
static inline const u8 *bloom_peek(struct bloom_packet *packet, u32 offset, u32 len)
{
	const struct bloom_frame *frame = packet->frame;

	if (offset > packet->len || len > packet->len - offset)
		return NULL;
	offset += packet->start;
	if (offset + len <= frame->head_len)
		return frame->head + offset;
	return frame->copy(frame, offset, packet->buffer, len) ? NULL : packet->buffer;
}

static inline u32 bloom_extension_bytes(const u8 *extension)
{
	return (extension[1] + 1) * 8;
}

static inline bool bloom_has_ports(u8 protocol)
{
	return protocol == IPPROTO_TCP || protocol == IPPROTO_UDP || protocol == IPPROTO_SCTP ||
	       protocol == IPPROTO_UDPLITE || protocol == IPPROTO_DCCP;
}

/* Skip link headers as far as the fixed part of an IP header; then parse the rest. */
enum bloom_unkeyed bloom_find_ip(struct bloom_packet *packet, struct bloom_extent extent);
bool bloom_parse_ip(struct bloom_packet *packet);

#endif
