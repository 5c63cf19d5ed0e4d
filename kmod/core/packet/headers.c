// SPDX-License-Identifier: GPL-2.0
/* Finding the IP packet in a frame, and the parts of its headers. */
#include "headers.h"

/* Tags, labels and the like together. */
#define MAX_LINK_HEADERS	12
#define MAX_VLAN_TAGS		4
#define VLAN_ID_BITS		12

#define ETHERTYPE_VNTAG		0x8926
#define MPLS_LAST_LABEL		0x01
#define PPPOE_SESSION_DATA	0x1100
#define PPP_PROTOCOL_IPV4	0x0021
#define PPP_PROTOCOL_IPV6	0x0057

#define IPV6_FRAGMENT_BYTES	8
#define IPV6_MORE_FRAGMENTS	0x0001
#define IPV6_FRAGMENT_OFFSET	0xfff8

/* Step over a link header, and return it; or NULL. */
static const u8 *take(struct bloom_packet *packet, u32 len)
{
	const u8 *header = bloom_peek(packet, 0, len);

	if (header) {
		packet->start += len;
		packet->len -= len;
	}
	return header;
}

/* These return the EtherType of what follows, or 0. */
static u16 take_ending_in_type(struct bloom_packet *packet, u32 len)
{
	const u8 *header = take(packet, len);

	return header ? get_unaligned_be16(header + len - ETH_TLEN) : 0;
}

static u16 take_vlan_tag(struct bloom_packet *packet)
{
	const u8 *tag = take(packet, 4);
	u16 id;

	if (!tag)
		return 0;
	/* Id 0 only carries a priority. */
	id = get_unaligned_be16(tag) & ((1 << VLAN_ID_BITS) - 1);
	if (id)
		packet->vlans = packet->vlans << VLAN_ID_BITS | id;
	return get_unaligned_be16(tag + 2);
}

static u16 take_pppoe(struct bloom_packet *packet)
{
	const u8 *header = take(packet, 8);
	u16 protocol;

	if (!header || get_unaligned_be16(header) != PPPOE_SESSION_DATA)
		return 0;
	protocol = get_unaligned_be16(header + 6);
	return protocol == PPP_PROTOCOL_IPV4 ? ETH_P_IP :
	       protocol == PPP_PROTOCOL_IPV6 ? ETH_P_IPV6 : 0;
}

/* MPLS does not say what it carries, so go by the first four bits, as routers do. */
static u16 take_mpls_label(struct bloom_packet *packet)
{
	const u8 *bytes = take(packet, 4);

	if (!bytes || !(bytes[2] & MPLS_LAST_LABEL))
		return bytes ? ETH_P_MPLS_UC : 0;
	bytes = bloom_peek(packet, 0, 1);
	if (!bytes)
		return 0;
	packet->guessed = true;
	if (bytes[0] >> 4)
		return bloom_ethertype_of_ip(bytes[0]);
	/* A pseudowire's control word, and then an Ethernet frame. */
	return take_ending_in_type(packet, 4 + ETH_HLEN);
}

/* Returns ETH_P_IP or ETH_P_IPV6, unless something else comes. */
static u16 take_link_headers(struct bloom_packet *packet, u16 type)
{
	u32 tags = !!packet->vlans, headers;

	for (headers = 0; headers < MAX_LINK_HEADERS; headers++) {
		switch (type) {
		case ETH_P_8021Q:
		case ETH_P_8021AD:
		case ETH_P_QINQ1:
			type = ++tags <= MAX_VLAN_TAGS ? take_vlan_tag(packet) : 0;
			break;
		case ETH_P_MPLS_UC:
		case ETH_P_MPLS_MC:
			type = take_mpls_label(packet);
			break;
		case ETH_P_PPP_SES:
			type = take_pppoe(packet);
			break;
		case ETHERTYPE_VNTAG:
			type = take_ending_in_type(packet, 6);
			break;
		case ETH_P_TEB:
			type = take_ending_in_type(packet, ETH_HLEN);
			break;
		default:
			return type;
		}
	}
	return type;
}

enum bloom_unkeyed bloom_find_ip(struct bloom_packet *packet, struct bloom_extent extent)
{
	const struct bloom_frame *frame = packet->frame;
	u16 type;

	packet->start = extent.start;
	packet->len = extent.len;
	/* A tag that was taken off belongs to the outermost packet. */
	packet->vlans = extent.start ? 0 : frame->vlan;
	packet->guessed = false;
	type = take_link_headers(packet, extent.ethertype);

	packet->ipv6 = type == ETH_P_IPV6;
	if (!packet->ipv6 && type != ETH_P_IP)
		return BLOOM_NOT_IP;
	packet->header_len = min_t(u32, packet->len, BLOOM_HEADER_BYTES);
	packet->header = bloom_peek(packet, 0, packet->header_len);
	/* A payload in a device's memory cannot be read, but its headers can. */
	if (!packet->header) {
		packet->header_len = frame->head_len - min(frame->head_len, packet->start);
		packet->header = frame->head + packet->start;
	}
	if (packet->header_len < (packet->ipv6 ? sizeof(struct ipv6hdr) : sizeof(struct iphdr)) ||
	    bloom_ethertype_of_ip(packet->header[0]) != type)
		return BLOOM_BAD_HEADERS;
	return BLOOM_KEYED;
}

/* Drop link padding. A merged packet too long for its length field has 0 there. */
static bool trim(struct bloom_packet *packet, u32 length_field, u32 uncounted)
{
	const struct bloom_frame *frame = packet->frame;
	u32 len = length_field + uncounted;

	packet->truncated = len > packet->len;
	packet->merged = frame->gso;
	if (!length_field && (frame->gso || (frame->captured && packet->len > ETH_DATA_LEN))) {
		packet->merged = true;
		len = packet->len;
	}
	packet->trailing = packet->len - min(len, packet->len);
	packet->len -= packet->trailing;
	packet->header_len = min(packet->header_len, packet->len);
	/* What only looks like IP has a length that does not fit, and would get a poor key. */
	return !packet->guessed || (packet->trailing <= BLOOM_MOST_TRAILING &&
				    (!packet->truncated || frame->captured));
}

static bool parse_ipv4(struct bloom_packet *packet)
{
	u16 fragment = get_unaligned_be16(packet->header + IPV4(frag_off));

	packet->protocol = packet->header[IPV4(protocol)];
	packet->transport = (packet->header[0] & 15) * 4;
	packet->fragment = fragment & (IPV4_MORE_FRAGMENTS | IPV4_FRAGMENT_OFFSET);
	packet->later_fragment = fragment & IPV4_FRAGMENT_OFFSET;
	return trim(packet, get_unaligned_be16(packet->header + IPV4(tot_len)), 0) &&
	       packet->transport >= sizeof(struct iphdr) && packet->transport <= packet->header_len;
}

static bool parse_ipv6(struct bloom_packet *packet)
{
	u32 at = sizeof(struct ipv6hdr);
	u8 next = packet->header[IPV6(nexthdr)];

	if (!trim(packet, get_unaligned_be16(packet->header + IPV6(payload_len)), at))
		return false;
	packet->fragment = false;
	packet->later_fragment = false;
	while (!packet->later_fragment &&
	       (next == IPPROTO_HOPOPTS || next == IPPROTO_ROUTING || next == IPPROTO_DSTOPTS ||
		next == IPPROTO_FRAGMENT)) {
		const u8 *extension = packet->header + at;

		if (at + 8 > packet->header_len)
			return false;
		if (next == IPPROTO_FRAGMENT) {
			u16 fragment = get_unaligned_be16(extension + 2);

			packet->fragment |= fragment & (IPV6_MORE_FRAGMENTS | IPV6_FRAGMENT_OFFSET);
			packet->later_fragment = fragment & IPV6_FRAGMENT_OFFSET;
			at += IPV6_FRAGMENT_BYTES;
		} else {
			at += bloom_extension_bytes(extension);
		}
		next = extension[0];
	}
	packet->protocol = next;
	packet->transport = at;
	return at <= packet->header_len;
}

bool bloom_parse_ip(struct bloom_packet *packet)
{
	return packet->ipv6 ? parse_ipv6(packet) : parse_ipv4(packet);
}
