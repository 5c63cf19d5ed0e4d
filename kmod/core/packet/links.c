// SPDX-License-Identifier: GPL-2.0
/* The headers that come between a frame's link addresses and its payload. */
#include "links.h"

/* Tags, labels and the like together. */
#define MAX_LINK_HEADERS	12
#define MAX_VLAN_TAGS		4

#define ETHERTYPE_JUMBO_LLC	0x8870
#define ETHERTYPE_FABRICPATH	0x8903
#define ETHERTYPE_CISCO_SGT	0x8909
#define ETHERTYPE_VNTAG		0x8926
#define ETHERTYPE_ARISTA	0xd28b

#define LLC_HEADER_BYTES	3
#define LLC_SNAP		0xaaaa0300	/* with the first byte of the organisation's code */
#define SNAP_RFC_1042		0x0000		/* the rest of the two codes that take EtherTypes */
#define SNAP_BRIDGE_TUNNEL	0x00f8
#define SGT_VERSION_AND_LENGTH	0x0101
#define ARISTA_TIMESTAMP	1
#define ARISTA_64_BITS		1
#define ARISTA_48_BITS		2
#define MPLS_LAST_LABEL		0x01
#define PPPOE_SESSION_DATA	0x1100
#define PPP_PROTOCOL_IPV4	0x0021
#define PPP_PROTOCOL_IPV6	0x0057

/*
 * An HSR tag is a lane and a size, a sequence number, and the next EtherType. A PRP trailer is
 * a sequence number, a lane and a size, and ETH_P_PRP. The first version of HSR has that type too.
 */
#define HSR_TAG_BYTES		6
#define HSR_LANE_BITS		0xf0
#define PRP_TRAILER_BYTES	6
#define PRP_LANE_AT		2
#define PRP_LANE_A		0xa0
#define PRP_LANE_BITS		0x10	/* lane B is 0xb0 */
#define LANE_SIZE_MASK		0x0fff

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
	const u8 *tag = take(packet, BLOOM_VLAN_TAG_BYTES);

	if (!tag)
		return 0;
	return bloom_read_vlan_tag(tag, &packet->vlans);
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

static u16 take_snap(struct bloom_packet *packet)
{
	const u8 *header = take(packet, 8);
	u16 code;

	if (!header || get_unaligned_be32(header) != LLC_SNAP)
		return 0;
	code = get_unaligned_be16(header + 4);
	return code == SNAP_RFC_1042 || code == SNAP_BRIDGE_TUNNEL ?
	       get_unaligned_be16(header + 6) : 0;
}

static u16 take_cisco_sgt(struct bloom_packet *packet)
{
	const u8 *header = take(packet, 8);

	if (!header || get_unaligned_be16(header) != SGT_VERSION_AND_LENGTH)
		return 0;
	return get_unaligned_be16(header + 6);
}

static u16 take_arista_timestamp(struct bloom_packet *packet)
{
	const u8 *header = take(packet, 4);

	if (!header || get_unaligned_be16(header) != ARISTA_TIMESTAMP)
		return 0;
	switch (header[3] >> 4) {
	case ARISTA_64_BITS:
		return take_ending_in_type(packet, 8 + ETH_TLEN);
	case ARISTA_48_BITS:
		return take_ending_in_type(packet, 6 + ETH_TLEN);
	default:
		return 0;
	}
}

u16 bloom_take_link_headers(struct bloom_packet *packet, u16 type)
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
		case ETH_P_HSR:
		case ETH_P_PRP:
			type = take_ending_in_type(packet, HSR_TAG_BYTES);
			break;
		case ETH_P_TEB:
			type = take_ending_in_type(packet, ETH_HLEN);
			break;
		case ETH_P_8021AH:
			type = take_ending_in_type(packet, 4 + ETH_HLEN);
			break;
		case ETHERTYPE_FABRICPATH:
			type = take_ending_in_type(packet, 2 + ETH_HLEN);
			break;
		case ETHERTYPE_CISCO_SGT:
			type = take_cisco_sgt(packet);
			break;
		case ETHERTYPE_ARISTA:
			type = take_arista_timestamp(packet);
			break;
		/* An 802.3 frame has its length here, which Linux replaces with ETH_P_802_2. */
		case ETH_P_802_2 ... ETH_DATA_LEN:
		case ETHERTYPE_JUMBO_LLC:
			type = take_snap(packet);
			break;
		default:
			return type;
		}
	}
	return type;
}

static bool is_vlan_tag(u16 type)
{
	return type == ETH_P_8021Q || type == ETH_P_8021AD || type == ETH_P_QINQ1;
}

/* Some switches put a tag where the type should be, and that can look like an 802.3 length. */
static bool only_zeros_follow(struct bloom_packet *packet, u32 len)
{
	u32 end = min_t(u32, packet->len, ETH_ZLEN - ETH_HLEN);
	const u8 *bytes = bloom_peek(packet, 0, end);

	return bytes && (len >= end || !memchr_inv(bytes + len, 0, end - len));
}

/* Returns the length that an Ethernet payload's own header gives, or 0 if we know of none. */
static u32 stated_length(struct bloom_packet *packet, u16 type)
{
	const u8 *header = bloom_peek(packet, 0, 6);

	if (!header)
		return 0;
	switch (type) {
	case LLC_HEADER_BYTES ... ETH_DATA_LEN:
		return only_zeros_follow(packet, type) ? type : 0;
	case ETH_P_ARP:
	case ETH_P_RARP:
		return 8 + 2 * (header[4] + header[5]);
	case ETH_P_PAE:
		return 4 + get_unaligned_be16(header + 2);
	case ETH_P_PPP_DISC:
	case ETH_P_PPP_SES:
		return 6 + get_unaligned_be16(header + 4);
	default:
		return 0;
	}
}

u16 bloom_find_link_payload(struct bloom_packet *packet)
{
	const struct bloom_frame *frame = packet->frame;
	bool ethernet = bloom_follows_ethernet(frame);
	/* A socket buffer's protocol does not keep the length of an 802.3 frame. */
	u16 type = ethernet ? get_unaligned_be16(frame->head - ETH_TLEN) : frame->ethertype;
	u32 tags = !!frame->vlan;

	packet->start = 0;
	packet->len = frame->len;
	packet->vlans = frame->vlan;
	while (is_vlan_tag(type) && ++tags <= MAX_VLAN_TAGS && bloom_peek(packet, 0, 4))
		type = take_vlan_tag(packet);
	/* Only a frame of the least size is padded. In a longer one, any more bytes are data. */
	if (ethernet && packet->len <= ETH_ZLEN - ETH_HLEN + ETH_FCS_LEN)
		packet->len = min(packet->len, stated_length(packet, type) ?: packet->len);
	return type;
}

/* The size counts the tag or the trailer itself, but no checksum. */
static bool states_size(const u8 *lane_and_size, u32 len)
{
	return !((get_unaligned_be16(lane_and_size) ^ len) & LANE_SIZE_MASK);
}

/* No EtherType announces a trailer, so every field that can be checked must fit. */
static bool has_prp_trailer(struct bloom_packet *packet, u32 end)
{
	const u8 *trailer = bloom_peek(packet, end - PRP_TRAILER_BYTES, PRP_TRAILER_BYTES);

	return trailer && get_unaligned_be16(trailer + PRP_TRAILER_BYTES - ETH_TLEN) == ETH_P_PRP &&
	       (trailer[PRP_LANE_AT] & HSR_LANE_BITS & ~PRP_LANE_BITS) == PRP_LANE_A &&
	       states_size(trailer + PRP_LANE_AT, end);
}

struct bloom_lane bloom_find_lane(struct bloom_packet *packet, u16 type)
{
	const u8 *tag;
	u32 fcs;

	for (fcs = 0; fcs <= ETH_FCS_LEN; fcs += ETH_FCS_LEN) {
		if (packet->len < PRP_TRAILER_BYTES + fcs ||
		    !has_prp_trailer(packet, packet->len - fcs))
			continue;
		packet->len -= fcs;
		return (struct bloom_lane){ packet->len - PRP_TRAILER_BYTES + PRP_LANE_AT,
					    PRP_LANE_BITS };
	}
	tag = type == ETH_P_HSR || type == ETH_P_PRP ? bloom_peek(packet, 0, HSR_TAG_BYTES) : NULL;
	if (!tag)
		return (struct bloom_lane){};
	if (packet->len >= HSR_TAG_BYTES + ETH_FCS_LEN &&
	    states_size(tag, packet->len - ETH_FCS_LEN))
		packet->len -= ETH_FCS_LEN;
	return (struct bloom_lane){ 0, HSR_LANE_BITS };
}
