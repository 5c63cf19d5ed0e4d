// SPDX-License-Identifier: GPL-2.0
/* Finding the IP packet in a frame, and the parts of its headers. */
#include "headers.h"
#include "links.h"

#define IPV6_FRAGMENT_BYTES	8
#define IPV6_MORE_FRAGMENTS	0x0001
#define IPV6_FRAGMENT_OFFSET	0xfff8

enum bloom_unkeyed bloom_find_ip(struct bloom_packet *packet, struct bloom_extent extent)
{
	const struct bloom_frame *frame = packet->frame;
	u16 type = extent.ethertype;

	packet->start = extent.start;
	packet->len = extent.len;
	/* A tag that was taken off belongs to the outermost packet. */
	packet->vlans = extent.start ? 0 : frame->vlan;
	packet->guessed = false;
	if (type != ETH_P_IP && type != ETH_P_IPV6)
		type = bloom_take_link_headers(packet, type);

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

/*
 * Whether a length of 0 means that an offload has yet to segment the packet, and not that the
 * packet is empty or malformed. A packet that was only guessed to be IP needs more evidence.
 */
static bool awaits_segmenting(const struct bloom_packet *packet)
{
	u8 protocol = packet->header[packet->ipv6 ? IPV6(nexthdr) : IPV4(protocol)];
	bool offloaded = protocol == IPPROTO_TCP || protocol == IPPROTO_UDP;
	bool oversized = packet->len > ETH_DATA_LEN;

	if (packet->frame->gso)
		return true;
	if (packet->guessed)
		return offloaded && oversized;
	return offloaded || (oversized && packet->frame->captured);
}

/* Drop link padding. */
static bool trim(struct bloom_packet *packet, u32 length_field, u32 uncounted)
{
	const struct bloom_frame *frame = packet->frame;
	u32 len = length_field + uncounted;

	packet->truncated = len > packet->len;
	packet->merged = frame->gso;
	if (!length_field && awaits_segmenting(packet)) {
		packet->merged = true;
		len = packet->len;
	}
	packet->trailing = packet->len - min(len, packet->len);
	packet->len -= packet->trailing;
	packet->header_len = min(packet->header_len, packet->len);
	/* If the length does not fit, the guess that this is IP was wrong. */
	return !packet->guessed || (packet->trailing <= BLOOM_MOST_TRAILING &&
				    (!packet->truncated || frame->cut));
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
