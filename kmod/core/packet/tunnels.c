// SPDX-License-Identifier: GPL-2.0
/*
 * Taking tunnels off a packet. Each function here starts at tunnel->at in the
 * carrier, and returns false for anything but a header that it knows.
 */
#include "tunnels.h"

#define PORT_GTPU		2152
#define PORT_GRE		4754
#define PORT_VXLAN		4789
#define PORT_VXLAN_GPE		4790
#define PORT_GENEVE		6081
#define PORT_MPLS		6635
#define PORT_LINUX_VXLAN	8472
#define PORT_TZSP		37008

#define VXLAN_HAS_ID		0x08
#define GPE_HAS_PROTOCOL	0x04
#define GPE_VERSION_AND_OAM	0x31

#define TZSP_VERSION		1
#define TZSP_LAST_PACKET_TYPE	1	/* received, or to be sent; the others carry no frame */
#define TZSP_ETHERNET		1
#define TZSP_TAG_PADDING	0
#define TZSP_TAG_END		1
#define TZSP_MAX_TAGS		32

#define GRE_HAS_CHECKSUM	0x8000
#define GRE_HAS_KEY		0x2000
#define GRE_HAS_SEQUENCE	0x1000
#define GRE_ROUTING_AND_VERSION	0x4007

#define ERSPAN_VLAN_AND_SESSION	0x0fff03ff
#define ERSPAN3_FRAME_TYPE	0x7c00
#define ERSPAN3_IP_FRAME	0x0800
#define ERSPAN3_HAS_SUBHEADER	0x0001

#define GTP_VERSION_1		0x30	/* in the top four bits */
#define GTP_HAS_EXTENSION	0x04
#define GTP_HAS_OPTIONS		0x07
#define GTP_USER_PACKET		0xff
#define GTP_MAX_EXTENSIONS	8

struct tunnel {
	u32 at;		/* where its header starts, and then where its payload does */
	u16 ethertype;	/* of the payload */
	u32 id;
};

static bool take_ip_of_either_version(struct bloom_packet *carrier, struct tunnel *tunnel)
{
	const u8 *first = bloom_peek(carrier, tunnel->at, 1);

	tunnel->ethertype = first ? bloom_ethertype_of_ip(*first) : 0;
	return first;
}

static bool take_vxlan(struct bloom_packet *carrier, struct tunnel *tunnel)
{
	const u8 *header = bloom_peek(carrier, tunnel->at, 8);

	if (!header || !(header[0] & VXLAN_HAS_ID))
		return false;
	*tunnel = (struct tunnel){ tunnel->at + 8, ETH_P_TEB, get_unaligned_be32(header + 4) >> 8 };
	return true;
}

static bool take_vxlan_gpe(struct bloom_packet *carrier, struct tunnel *tunnel)
{
	static const u16 ethertypes[] = {
		[1] = ETH_P_IP, [2] = ETH_P_IPV6, [3] = ETH_P_TEB, [5] = ETH_P_MPLS_UC,
	};
	const u8 *header = bloom_peek(carrier, tunnel->at, 8);
	u8 protocol;

	if (!header || header[0] & GPE_VERSION_AND_OAM)
		return false;
	protocol = READ_ONCE(header[3]);
	if (protocol >= ARRAY_SIZE(ethertypes))
		return false;
	*tunnel = (struct tunnel){ tunnel->at + 8,
				   header[0] & GPE_HAS_PROTOCOL ? ethertypes[protocol] : ETH_P_TEB,
				   get_unaligned_be32(header + 4) >> 8 };
	return true;
}

static bool take_tzsp(struct bloom_packet *carrier, struct tunnel *tunnel)
{
	const u8 *bytes = bloom_peek(carrier, tunnel->at, 4);
	u32 tags;

	if (!bytes || bytes[0] != TZSP_VERSION || bytes[1] > TZSP_LAST_PACKET_TYPE ||
	    get_unaligned_be16(bytes + 2) != TZSP_ETHERNET)
		return false;
	tunnel->at += 4;
	tunnel->ethertype = ETH_P_TEB;
	/* Padding and the end are one byte each. Any other tag has a length and a value. */
	for (tags = 0; tags < TZSP_MAX_TAGS; tags++) {
		bytes = bloom_peek(carrier, tunnel->at++, 2);
		if (!bytes || bytes[0] == TZSP_TAG_END)
			return bytes;
		if (bytes[0] != TZSP_TAG_PADDING)
			tunnel->at += 1 + bytes[1];
	}
	return false;
}

static bool take_geneve(struct bloom_packet *carrier, struct tunnel *tunnel)
{
	const u8 *header = bloom_peek(carrier, tunnel->at, 8);

	/* The first byte is the version, 0, above the length of the options. */
	if (!header || header[0] >> 6)
		return false;
	*tunnel = (struct tunnel){ tunnel->at + 8 + 4 * header[0], get_unaligned_be16(header + 2),
				   get_unaligned_be32(header + 4) >> 8 };
	return true;
}

static bool take_gtp(struct bloom_packet *carrier, struct tunnel *tunnel)
{
	const u8 *header = bloom_peek(carrier, tunnel->at, 8);
	u32 extensions;
	u8 flags;

	if (!header || (header[0] & 0xf0) != GTP_VERSION_1 || header[1] != GTP_USER_PACKET)
		return false;
	flags = header[0];
	tunnel->id = get_unaligned_be32(header + 4);
	tunnel->at += flags & GTP_HAS_OPTIONS ? 12 : 8;

	/* Each header ends with the type of the next, or 0; that starts with its length. */
	for (extensions = 0; flags & GTP_HAS_EXTENSION; extensions++) {
		header = bloom_peek(carrier, tunnel->at - 1, 2);
		if (header && !header[0])
			break;
		if (!header || !header[1] || extensions == GTP_MAX_EXTENSIONS)
			return false;
		tunnel->at += 4 * header[1];
	}
	return take_ip_of_either_version(carrier, tunnel);
}

/* Types II and III. Their version fields are 1 and 2, and their headers 8 and 12 bytes. */
static bool take_erspan(struct bloom_packet *carrier, struct tunnel *tunnel, u32 version)
{
	const u8 *header = bloom_peek(carrier, tunnel->at, 4 + 4 * version);
	u16 flags;

	if (!header || header[0] >> 4 != version)
		return false;
	*tunnel = (struct tunnel){ tunnel->at + 4 + 4 * version, ETH_P_TEB,
				   get_unaligned_be32(header) & ERSPAN_VLAN_AND_SESSION };
	if (version == 1)
		return true;
	flags = get_unaligned_be16(header + 10);
	tunnel->at += flags & ERSPAN3_HAS_SUBHEADER ? 8 : 0;
	if ((flags & ERSPAN3_FRAME_TYPE) == ERSPAN3_IP_FRAME)
		return take_ip_of_either_version(carrier, tunnel);
	return !(flags & ERSPAN3_FRAME_TYPE);
}

static bool take_gre(struct bloom_packet *carrier, struct tunnel *tunnel)
{
	const u8 *header = bloom_peek(carrier, tunnel->at, 4);
	u16 flags;

	if (!header)
		return false;
	flags = get_unaligned_be16(header);
	tunnel->ethertype = get_unaligned_be16(header + 2);
	if (flags & GRE_ROUTING_AND_VERSION)
		return false;
	tunnel->at += flags & GRE_HAS_CHECKSUM ? 8 : 4;
	if (flags & GRE_HAS_KEY) {
		header = bloom_peek(carrier, tunnel->at, 4);
		if (!header)
			return false;
		tunnel->id = get_unaligned_be32(header);
		tunnel->at += 4;
	}
	tunnel->at += flags & GRE_HAS_SEQUENCE ? 4 : 0;

	if (tunnel->ethertype == ETH_P_ERSPAN2)
		return take_erspan(carrier, tunnel, 2);
	if (tunnel->ethertype == ETH_P_ERSPAN && flags & GRE_HAS_SEQUENCE)
		return take_erspan(carrier, tunnel, 1);
	/* Type I has no sequence number, and no header of its own. */
	if (tunnel->ethertype == ETH_P_ERSPAN)
		tunnel->ethertype = ETH_P_TEB;
	return true;
}

static bool take_udp(struct bloom_packet *carrier, struct tunnel *tunnel)
{
	const u8 *header = bloom_peek(carrier, tunnel->at, UDP_HEADER_BYTES);

	if (!header)
		return false;
	tunnel->at += UDP_HEADER_BYTES;
	switch (get_unaligned_be16(header + 2)) {
	case PORT_VXLAN:
	case PORT_LINUX_VXLAN:
		return take_vxlan(carrier, tunnel);
	case PORT_GENEVE:
		return take_geneve(carrier, tunnel);
	case PORT_GTPU:
		return take_gtp(carrier, tunnel);
	case PORT_VXLAN_GPE:
		return take_vxlan_gpe(carrier, tunnel);
	case PORT_TZSP:
		return take_tzsp(carrier, tunnel);
	case PORT_GRE:
		return take_gre(carrier, tunnel);
	case PORT_MPLS:
		tunnel->ethertype = ETH_P_MPLS_UC;
		return true;
	default:
		return false;
	}
}

static bool take_tunnel(struct bloom_packet *carrier, struct tunnel *tunnel)
{
	switch (carrier->protocol) {
	case IPPROTO_IPIP:
	case IPPROTO_IPV6:
		tunnel->ethertype = carrier->protocol == IPPROTO_IPIP ? ETH_P_IP : ETH_P_IPV6;
		return true;
	case IPPROTO_GRE:
		return take_gre(carrier, tunnel);
	case IPPROTO_UDP:
		return take_udp(carrier, tunnel);
	default:
		return false;
	}
}

bool bloom_tunnel_payload(struct bloom_packet *packet, struct bloom_extent *payload, u32 *id)
{
	struct tunnel tunnel = { .at = packet->transport };

	/* Dropping a first fragment as a copy would leave the others of no use. */
	if (packet->fragment || !take_tunnel(packet, &tunnel) || tunnel.at > packet->len)
		return false;
	*payload = (struct bloom_extent){ packet->start + tunnel.at, packet->len - tunnel.at,
					   tunnel.ethertype };
	*id = tunnel.id;
	return true;
}

bool bloom_is_fragmented_tunnel(struct bloom_packet *packet)
{
	struct tunnel tunnel = { .at = packet->transport };

	return packet->fragment && !packet->later_fragment && take_tunnel(packet, &tunnel);
}

static bool parse_extent(struct bloom_packet *packet, struct bloom_extent extent)
{
	return !bloom_find_ip(packet, extent) && bloom_parse_ip(packet);
}

bool bloom_unwrap(struct bloom_packet *packet, struct bloom_extent *extent, u32 most,
		  struct bloom_tunnels *tunnels)
{
	for (tunnels->count = 0; tunnels->count < most; tunnels->count++) {
		u32 most_trailing = packet->merged ? 0 : BLOOM_MOST_TRAILING, id;
		u64 vlans = packet->vlans;
		struct bloom_extent inner;

		/* Looking for a tunnel may have overwritten a header that lay in the buffer. */
		if (!bloom_tunnel_payload(packet, &inner, &id))
			return packet->header != packet->buffer || parse_extent(packet, *extent);
		/* A merged carrier may hold many packets, and must not get the first one's key. */
		if (!parse_extent(packet, inner) || packet->trailing > most_trailing)
			return parse_extent(packet, *extent);

		tunnels->ids[tunnels->count][0] = cpu_to_le64(vlans);
		tunnels->ids[tunnels->count][1] = cpu_to_le64(id);
		*extent = inner;
	}
	return true;
}
