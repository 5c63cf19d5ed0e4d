// SPDX-License-Identifier: GPL-2.0
/* Leaving fields out of a packet key. */
#include "headers.h"

#define IPV6_OPTION_MUTABLE	0x20

#define ICMP_CHECKSUM		2
#define SCTP_CHECKSUM		8
#define DCCP_CHECKSUM		6
#define TCP_SEQUENCE		4
#define TCP_ACKNOWLEDGEMENT	8
#define TCP_DATA_OFFSET		12
#define TCP_HEADER_BYTES	20

#define IPV4_ADDRESSES		(BLOOM_IGNORE_IP_SRC | BLOOM_IGNORE_IP_DST)
#define IPV6_ADDRESSES		(BLOOM_IGNORE_IPV6_SRC | BLOOM_IGNORE_IPV6_DST)

/* Routers write into these two options. Anything malformed stays as it is. */
static void mask_ipv4_options(u8 *option, const u8 *end)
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
static void mask_ipv6_options(u8 *option, const u8 *end)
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
static void mask_network(const struct bloom_packet *packet, u8 *header)
{
	u8 *extension = header + sizeof(struct ipv6hdr);

	if (!packet->ipv6) {
		header[IPV4(tos)] = 0;
		header[IPV4(ttl)] = 0;
		memset(header + IPV4(check), 0, 2);
		mask_ipv4_options(header + sizeof(struct iphdr), header + packet->transport);
		return;
	}
	/* The traffic class straddles these. */
	header[0] &= 0xf0;
	header[1] &= 0x0f;
	header[IPV6(hop_limit)] = 0;
	/* The frame may have changed since it was parsed, so bound this afresh. */
	if (header[IPV6(nexthdr)] == IPPROTO_HOPOPTS && packet->transport > sizeof(struct ipv6hdr))
		mask_ipv6_options(extension + 2,
				  min(extension + bloom_extension_bytes(extension),
				      header + packet->transport));
}

/* Zero bytes of the transport header. Returns false if they are missing but should be there. */
static bool mask_transport(const struct bloom_packet *packet, u8 *header, u32 offset, u32 len)
{
	u32 at = min(packet->transport + offset, packet->header_len);
	u32 there = min(len, packet->header_len - at);

	memset(header + at, 0, there);
	return there == len || (packet->truncated && packet->header_len == packet->len);
}

/* Zero, in @header, a checksum that an offload may have left unfinished. */
static bool mask_checksum(const struct bloom_packet *packet, u8 *header)
{
	if (packet->later_fragment)
		return true;
	switch (packet->protocol) {
	case IPPROTO_TCP:
		return mask_transport(packet, header, TCP_CHECKSUM, 2);
	case IPPROTO_UDP:
	case IPPROTO_UDPLITE:
		return mask_transport(packet, header, UDP_CHECKSUM, 2);
	case IPPROTO_SCTP:
		return mask_transport(packet, header, SCTP_CHECKSUM, 4);
	default:
		return true;
	}
}

static bool is_echo(u8 protocol, u8 type)
{
	return protocol == IPPROTO_ICMP ? type == 0 || type == 8 : type == 128 || type == 129;
}

static void mask_ignored_network(const struct bloom_packet *packet, u8 *header, u16 ignore)
{
	if (packet->ipv6) {
		if (ignore & BLOOM_IGNORE_IPV6_SRC)
			memset(header + IPV6(saddr), 0, sizeof(struct in6_addr));
		if (ignore & BLOOM_IGNORE_IPV6_DST)
			memset(header + IPV6(daddr), 0, sizeof(struct in6_addr));
		if (ignore & BLOOM_IGNORE_IPV6_FLOW)
			memset(header + IPV6(flow_lbl), 0, 3);
		return;
	}
	if (ignore & BLOOM_IGNORE_IP_SRC)
		memset(header + IPV4(saddr), 0, sizeof(__be32));
	if (ignore & BLOOM_IGNORE_IP_DST)
		memset(header + IPV4(daddr), 0, sizeof(__be32));
	/* Fragments of two datagrams may differ in nothing else, and both are needed. */
	if (ignore & BLOOM_IGNORE_IP_ID && !packet->fragment)
		memset(header + IPV4(id), 0, sizeof(__be16));
}

static bool mask_ports(const struct bloom_packet *packet, u8 *header, bool source,
		       bool destination)
{
	return (!source || mask_transport(packet, header, 0, 2)) &&
	       (!destination || mask_transport(packet, header, 2, 2));
}

/* The checksums of ICMP and DCCP are part of a key, unless they cover an ignored field. */
static bool mask_ignored_transport(const struct bloom_packet *packet, u8 *header, u16 ignore)
{
	bool address = ignore & (packet->ipv6 ? IPV6_ADDRESSES : IPV4_ADDRESSES);
	bool ports = ignore & BLOOM_IGNORE_OTHER_PORTS, identifier;

	if (packet->later_fragment || packet->transport == packet->len)
		return true;
	switch (packet->protocol) {
	case IPPROTO_TCP:
		/* These lie before the checksum, whose presence has been checked. */
		if (ignore & BLOOM_IGNORE_TCP_SEQ)
			mask_transport(packet, header, TCP_SEQUENCE, 4);
		if (ignore & BLOOM_IGNORE_TCP_ACK)
			mask_transport(packet, header, TCP_ACKNOWLEDGEMENT, 4);
		return mask_ports(packet, header, ignore & BLOOM_IGNORE_TCP_SRCPORT,
				  ignore & BLOOM_IGNORE_TCP_DSTPORT);
	case IPPROTO_UDP:
	case IPPROTO_UDPLITE:
		return mask_ports(packet, header, ignore & BLOOM_IGNORE_UDP_SRCPORT,
				  ignore & BLOOM_IGNORE_UDP_DSTPORT);
	case IPPROTO_DCCP:
		if ((address || ports) && !mask_transport(packet, header, DCCP_CHECKSUM, 2))
			return false;
		return mask_ports(packet, header, ports, ports);
	case IPPROTO_SCTP:
		return mask_ports(packet, header, ports, ports);
	case IPPROTO_ICMP:
	case IPPROTO_ICMPV6:
		if (packet->transport >= packet->header_len)
			return false;
		/* An echo's identifier follows the checksum. */
		identifier = ignore & BLOOM_IGNORE_ICMP_IDENT &&
			     is_echo(packet->protocol, header[packet->transport]);
		return !(address || identifier) ||
		       mask_transport(packet, header, ICMP_CHECKSUM, identifier ? 4 : 2);
	default:
		return true;
	}
}

/*
 * A hop may add or remove options, so zeroing them is not enough. Make the headers those of a
 * segment with none, and return where the payload starts. A malformed segment stays as it is.
 */
static u32 remove_tcp_options(struct bloom_packet *packet, u8 *header)
{
	u8 *length_field = header + (packet->ipv6 ? IPV6(payload_len) : IPV4(tot_len));
	u32 options = packet->transport + TCP_HEADER_BYTES, payload;
	u16 length = get_unaligned_be16(length_field);
	u8 *data_offset;

	if (packet->protocol != IPPROTO_TCP || packet->later_fragment ||
	    options > packet->header_len)
		return packet->header_len;
	data_offset = header + packet->transport + TCP_DATA_OFFSET;
	payload = packet->transport + (*data_offset >> 4) * 4;
	if (payload < options || payload > max(packet->len, length ? bloom_ip_length(header) : 0))
		return packet->header_len;

	*data_offset = TCP_HEADER_BYTES / 4 << 4 | (*data_offset & 15);
	if (length)
		length -= payload - options;
	length_field[0] = length >> 8;
	length_field[1] = length;
	packet->header_len = options;
	return payload;
}

bool bloom_mask_headers(struct bloom_packet *packet, u16 ignore, u32 *rest)
{
	u8 *header = packet->buffer;

	if (packet->header != header)
		memcpy(header, packet->header, packet->header_len);
	*rest = packet->header_len;
	mask_network(packet, header);
	if (!mask_checksum(packet, header))
		return false;
	if (!ignore)
		return true;
	mask_ignored_network(packet, header, ignore);
	if (!mask_ignored_transport(packet, header, ignore))
		return false;
	if (ignore & BLOOM_IGNORE_TCP_OPTIONS)
		*rest = remove_tcp_options(packet, header);
	return true;
}
