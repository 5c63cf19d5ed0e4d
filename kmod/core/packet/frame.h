/* SPDX-License-Identifier: GPL-2.0 */
/* A packet's bytes, whatever holds them. */
#ifndef BLOOM_PACKET_FRAME_H
#define BLOOM_PACKET_FRAME_H

#include <linux/if_ether.h>

#include "core/base/base.h"

/* Link types have the numbers that capture files use. */
#define BLOOM_LINK_ETHERNET	1

/**
 * struct bloom_frame - a packet's bytes, from just after an EtherType
 * @head: the first of them
 * @head_len: how many lie at @head
 * @len: how many there are in all
 * @ethertype: what they are: IP, or a link header such as a VLAN tag
 * @vlan: the id of an outer tag that was taken off, or 0
 * @gso: several packets are merged in this one
 * @captured: the frame comes from a capture, so it may be merged although @gso is not set
 * @still_wrapped: a tunnel device has received it, but the tunnel's headers are still on
 * @copy: copies out bytes, within @len, that may run past the head. Returns 0
 *	unless they cannot be read.
 * @cut: a capture's snap length cut it short
 * @has_link: its link header lies just before @head. Without that, only IP has a key.
 * @link_type: the kind of that header
 * @link_len: its length
 */
struct bloom_frame {
	const u8 *head;
	u32 head_len;
	u32 len;
	u16 ethertype;
	u16 vlan;
	bool gso;
	bool captured;
	bool still_wrapped;
	int (*copy)(const struct bloom_frame *frame, u32 offset, void *to, u32 len);
	bool cut;
	bool has_link;
	u16 link_type;
	u32 link_len;
};

/* Say that an Ethernet header lies just before the head. */
static inline void bloom_set_ethernet_link(struct bloom_frame *frame)
{
	frame->has_link = true;
	frame->link_type = BLOOM_LINK_ETHERNET;
	frame->link_len = ETH_HLEN;
}

static inline bool bloom_follows_ethernet(const struct bloom_frame *frame)
{
	return frame->link_type == BLOOM_LINK_ETHERNET && frame->link_len == ETH_HLEN;
}

/* Why a packet has no key of some type. */
enum bloom_unkeyed {
	BLOOM_KEYED,
	BLOOM_NOT_IP,
	BLOOM_BAD_HEADERS,	/* cut short, malformed or too long */
	BLOOM_FRAGMENT,
	BLOOM_MERGED,
	BLOOM_NO_PAYLOAD,	/* not UDP, or too short */
	BLOOM_UNREADABLE,
	BLOOM_UNKEYED_REASONS
};

/* Returns the EtherType for the version in an IP header's first byte, or 0 if that is unknown. */
static inline u16 bloom_ethertype_of_ip(u8 first_byte)
{
	return first_byte >> 4 == 4 ? ETH_P_IP : first_byte >> 4 == 6 ? ETH_P_IPV6 : 0;
}

/* The length that an IP header gives, from its first six bytes; 0 if it is none. */
static inline u32 bloom_ip_length(const u8 *ip)
{
	if (bloom_ethertype_of_ip(*ip) == ETH_P_IPV6)
		return 40 + get_unaligned_be16(ip + 4);
	return bloom_ethertype_of_ip(*ip) ? get_unaligned_be16(ip + 2) : 0;
}

/* The IP headers and the transport's checksum must lie within this many bytes. */
#define BLOOM_HEADER_BYTES	256

/**
 * struct bloom_packet - an IP packet in a frame
 * @frame: where it is
 * @start: its offset there; other offsets are from here
 * @len: the bytes of it that the frame has; until it is parsed, with any link padding
 * @trailing: bytes after it, once it is parsed
 * @header: its first bytes, in the frame or in @buffer
 * @header_len: how many
 * @vlans: the ids of its tags, the innermost lowest
 * @ipv6: it is IPv6, not IPv4
 * @guessed: only its first byte says that it is IP
 * @truncated: its length field says that it has more bytes
 * @merged: it stands for several packets
 * @protocol: the transport
 * @transport: offset of the transport's header
 * @fragment: it is part of a datagram
 * @later_fragment: it is a fragment but not the first, so it has no transport header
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

#endif
