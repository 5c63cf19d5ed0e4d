// SPDX-License-Identifier: GPL-2.0
/* From a packet to the hash of its key. docs/packets.md defines the keys. */
#include <linux/if_ether.h>
#include <linux/in.h>
#include <linux/in6.h>
#include <linux/ip.h>
#include <linux/ipv6.h>
#include <linux/minmax.h>
#include <linux/string.h>

#include "digest.h"
#include "packet.h"

/* The IP headers and the transport's checksum must lie within this many bytes. */
#define HEADER_BYTES	256
#define MAX_VLAN_TAGS	4

#define VLAN_TAG_BYTES		4
#define VLAN_ID_BITS		12
#define UDP_HEADER_BYTES	8
#define UDP_CHECKSUM		6
#define TCP_CHECKSUM		16
#define IPV4_MORE_FRAGMENTS	0x2000
#define IPV4_FRAGMENT_OFFSET	0x1fff
#define IPV6_FRAGMENT_BYTES	8
#define IPV6_MORE_FRAGMENTS	0x0001
#define IPV6_FRAGMENT_OFFSET	0xfff8
#define IPV6_OPTION_MUTABLE	0x20

/* Headers may lie at any alignment, so fields are read as bytes. */
#define IPV4(field)	offsetof(struct iphdr, field)
#define IPV6(field)	offsetof(struct ipv6hdr, field)

/**
 * struct packet - an IP packet in a frame
 * @frame: where it is
 * @start: its offset there; other offsets are from here
 * @len: its length; before parse_headers(), with any link padding
 * @header: its first bytes, in the frame or in @buffer
 * @header_len: how many
 * @vlans: the ids of its tags, the innermost lowest
 * @ipv6: else IPv4
 * @protocol: the transport
 * @transport: offset of the transport's header
 * @fragment: it is part of a datagram
 * @later_fragment: and not the first, so it has no transport header
 * @buffer: for bytes that are not contiguous, or that have to be changed
 */
struct packet {
	const struct bloom_frame *frame;
	u32 start;
	u32 len;
	const u8 *header;
	u32 header_len;
	u64 vlans;
	bool ipv6;
	u8 protocol;
	u32 transport;
	bool fragment;
	bool later_fragment;
	u8 buffer[HEADER_BYTES];
};

/* @len bytes, which fit the buffer and the frame; NULL if they cannot be read. */
static const u8 *peek(struct packet *packet, u32 offset, u32 len)
{
	const struct bloom_frame *frame = packet->frame;

	offset += packet->start;
	if (offset + len <= frame->head_len)
		return frame->head + offset;
	return frame->copy(frame, offset, packet->buffer, len) ? NULL : packet->buffer;
}

/* Skip VLAN tags and find the fixed part of the IP header. */
static bool find_ip(struct packet *packet, const struct bloom_frame *frame)
{
	u32 type = frame->ethertype, tags = !!frame->vlan;

	packet->frame = frame;
	packet->start = 0;
	packet->len = frame->len;
	packet->vlans = frame->vlan;
	while (type == ETH_P_8021Q || type == ETH_P_8021AD || type == ETH_P_QINQ1) {
		const u8 *tag;
		u16 id;

		if (++tags > MAX_VLAN_TAGS || packet->len < VLAN_TAG_BYTES)
			return false;
		tag = peek(packet, 0, VLAN_TAG_BYTES);
		if (!tag)
			return false;
		/* Id 0 only carries a priority. */
		id = get_unaligned_be16(tag) & ((1 << VLAN_ID_BITS) - 1);
		if (id)
			packet->vlans = packet->vlans << VLAN_ID_BITS | id;
		type = get_unaligned_be16(tag + 2);
		packet->start += VLAN_TAG_BYTES;
		packet->len -= VLAN_TAG_BYTES;
	}

	packet->ipv6 = type == ETH_P_IPV6;
	if (!packet->ipv6 && type != ETH_P_IP)
		return false;
	packet->header_len = min_t(u32, packet->len, HEADER_BYTES);
	packet->header = peek(packet, 0, packet->header_len);
	/* A payload in a device's memory cannot be read, but its headers can. */
	if (!packet->header) {
		packet->header_len = frame->head_len - min(frame->head_len, packet->start);
		packet->header = frame->head + packet->start;
	}
	if (packet->ipv6)
		return packet->header_len >= sizeof(struct ipv6hdr) && packet->header[0] >> 4 == 6;
	return packet->header_len >= sizeof(struct iphdr) && packet->header[0] >> 4 == 4;
}

/* Drop link padding. A merged packet too long for its length field has 0 there. */
static bool trim(struct packet *packet, u32 length_field, u32 uncounted)
{
	if (!length_field && packet->frame->gso)
		return true;
	if (length_field + uncounted > packet->len)
		return false;
	packet->len = length_field + uncounted;
	packet->header_len = min(packet->header_len, packet->len);
	return true;
}

static bool parse_ipv4(struct packet *packet)
{
	u16 fragment = get_unaligned_be16(packet->header + IPV4(frag_off));

	packet->protocol = packet->header[IPV4(protocol)];
	packet->transport = (packet->header[0] & 15) * 4;
	packet->fragment = fragment & (IPV4_MORE_FRAGMENTS | IPV4_FRAGMENT_OFFSET);
	packet->later_fragment = fragment & IPV4_FRAGMENT_OFFSET;
	return trim(packet, get_unaligned_be16(packet->header + IPV4(tot_len)), 0) &&
	       packet->transport >= sizeof(struct iphdr) && packet->transport <= packet->header_len;
}

static u32 extension_bytes(const u8 *extension)
{
	return (extension[1] + 1) * 8;
}

static bool parse_ipv6(struct packet *packet)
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
			at += extension_bytes(extension);
		}
		next = extension[0];
	}
	packet->protocol = next;
	packet->transport = at;
	return at <= packet->header_len;
}

static bool parse_headers(struct packet *packet)
{
	return packet->ipv6 ? parse_ipv6(packet) : parse_ipv4(packet);
}

static void copy_address(const struct packet *packet, bool destination, u8 to[16])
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

static bool make_flow(const struct packet *packet, bool both_ways, struct bloom_flow_key *flow)
{
	const u8 *ports = packet->header + packet->transport;
	int order;

	if (packet->later_fragment)
		return false;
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
	if (!both_ways)
		return true;

	order = memcmp(flow->saddr, flow->daddr, 16) ?: memcmp(&flow->sport, &flow->dport, 2);
	if (order > 0) {
		copy_address(packet, true, flow->saddr);
		copy_address(packet, false, flow->daddr);
		swap(flow->sport, flow->dport);
	}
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
static void blank_network(const struct packet *packet, u8 *header)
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
		blank_ipv6_options(extension + 2, min(extension + extension_bytes(extension),
						      header + packet->transport));
}

/* Zero, in @header, a checksum that an offload may have left unfinished. */
static bool blank_checksum(const struct packet *packet, u8 *header)
{
	u32 at = packet->transport, len = 2;

	if (packet->later_fragment)
		return true;
	switch (packet->protocol) {
	case IPPROTO_TCP:
		at += TCP_CHECKSUM;
		break;
	case IPPROTO_UDP:
	case IPPROTO_UDPLITE:
		at += UDP_CHECKSUM;
		break;
	case IPPROTO_SCTP:
		at += 8;
		len = 4;
		break;
	default:
		return true;
	}
	if (at + len > packet->header_len)
		return false;
	memset(header + at, 0, len);
	return true;
}

/* This overwrites the buffer, and so perhaps the header. */
static bool digest_range(struct packet *packet, u32 at, u32 end, struct bloom_digest *digest)
{
	while (at < end) {
		u32 head_len = packet->frame->head_len, offset = packet->start + at;
		u32 most = offset < head_len ? head_len - offset : HEADER_BYTES;
		u32 len = min(end - at, most);
		const u8 *bytes = peek(packet, at, len);

		if (!bytes)
			return false;
		bloom_digest_update(digest, bytes, len);
		at += len;
	}
	return true;
}

static bool digest_packet(struct packet *packet, struct bloom_digest *digest)
{
	if (packet->header != packet->buffer)
		memcpy(packet->buffer, packet->header, packet->header_len);
	blank_network(packet, packet->buffer);
	if (!blank_checksum(packet, packet->buffer))
		return false;
	bloom_digest_update(digest, packet->buffer, packet->header_len);
	return digest_range(packet, packet->header_len, packet->len, digest);
}

static bool digest_payload(struct packet *packet, const struct bloom_key_spec *key,
			   struct bloom_digest *digest)
{
	u32 at = packet->transport + UDP_HEADER_BYTES + key->offset;
	u32 end = key->length ? at + key->length : packet->len;

	/* A fragment is less than a datagram, and a merged packet is several. */
	if (packet->protocol != IPPROTO_UDP || packet->fragment || packet->frame->gso)
		return false;
	return at < end && end <= packet->len && digest_range(packet, at, end, digest);
}

static bool hash_bytes(struct packet *packet, const struct bloom_key_spec *key,
		       const struct bloom_hasher *hasher, u64 *hash)
{
	struct bloom_digest digest;

	bloom_digest_init(&digest, hasher);
	if (key->flags & BLOOM_KEY_F_VLAN) {
		__le64 vlans = cpu_to_le64(packet->vlans);

		bloom_digest_update(&digest, &vlans, sizeof(vlans));
	}
	if (key->type == BLOOM_KEY_PACKET ? !digest_packet(packet, &digest) :
					    !digest_payload(packet, key, &digest))
		return false;
	*hash = bloom_digest_final(&digest);
	return true;
}

static noinline bool hash_any_frame(const struct bloom_frame *frame,
				    const struct bloom_key_spec *key, u32 flags,
				    const struct bloom_hasher *hasher, u64 *hash)
{
	/* Zeroing its buffer would cost a tenth of a short packet's time. */
	struct packet packet __uninitialized;
	struct bloom_flow_key flow;

	if (!find_ip(&packet, frame))
		return false;

	switch (key->type) {
	case BLOOM_KEY_IP:
		/* Nothing after the addresses may help a packet to slip past a list. */
		copy_address(&packet, flags & BLOOM_PACKET_F_DST, flow.saddr);
		*hash = bloom_hash(hasher, flow.saddr, sizeof(flow.saddr));
		return true;
	case BLOOM_KEY_FLOW:
	case BLOOM_KEY_BIFLOW:
		if (!parse_headers(&packet) ||
		    !make_flow(&packet, key->type == BLOOM_KEY_BIFLOW, &flow))
			return false;
		*hash = bloom_hash(hasher, &flow, sizeof(flow));
		return true;
	case BLOOM_KEY_PACKET:
	case BLOOM_KEY_PAYLOAD:
		return parse_headers(&packet) && hash_bytes(&packet, key, hasher, hash);
	default:
		return false;
	}
}

#define IPV4_BLANKS [IPV4(tos)] = 0xff, [IPV4(ttl)] = 0xff, [IPV4(check)] = 0xff, 0xff
#define IPV6_BLANKS 0x0f, 0xf0, [IPV6(hop_limit)] = 0xff

enum plain_transport { PLAIN_TCP, PLAIN_UDP, PLAIN_ICMP };

/* What blank_network() and blank_checksum() zero in a packet with no options. */
static const u8 plain_blanks[2][3][BLOOM_BLANK_BYTES] = {
	{
		[PLAIN_TCP] = { IPV4_BLANKS, [sizeof(struct iphdr) + TCP_CHECKSUM] = 0xff, 0xff },
		[PLAIN_UDP] = { IPV4_BLANKS, [sizeof(struct iphdr) + UDP_CHECKSUM] = 0xff, 0xff },
		[PLAIN_ICMP] = { IPV4_BLANKS },
	}, {
		[PLAIN_TCP] = { IPV6_BLANKS, [sizeof(struct ipv6hdr) + TCP_CHECKSUM] = 0xff, 0xff },
		[PLAIN_UDP] = { IPV6_BLANKS, [sizeof(struct ipv6hdr) + UDP_CHECKSUM] = 0xff, 0xff },
		[PLAIN_ICMP] = { IPV6_BLANKS },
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

	if (frame->head_len < transport)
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

bool bloom_frame_hash(const struct bloom_frame *frame, const struct bloom_key_spec *key, u32 flags,
		      const struct bloom_hasher *hasher, u64 *hash)
{
	const u8 *blank;
	u32 len;

	blank = key->type == BLOOM_KEY_PACKET && !key->flags ? plain_packet(frame, &len) : NULL;
	if (!blank)
		return hash_any_frame(frame, key, flags, hasher, hash);
	*hash = bloom_hash_blanked(hasher, frame->head, len, blank);
	return true;
}
