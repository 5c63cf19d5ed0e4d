// SPDX-License-Identifier: GPL-2.0
/* Finding what follows the link header of a captured packet. */
#include <linux/if_ether.h>
#include <linux/ppp_defs.h>

#include "links.h"

/* These are the link types as capture files number them. */
enum link_type {
	LINK_NULL = 0,
	LINK_ETHERNET = 1,
	LINK_PPP = 9,
	LINK_OLD_RAW = 12,
	LINK_OPENBSD_RAW = 14,
	LINK_PPP_HDLC = 50,
	LINK_PPPOE = 51,
	LINK_RAW = 101,
	LINK_CISCO_HDLC = 104,
	LINK_LOOP = 108,
	LINK_COOKED = 113,
	LINK_USB = 189,
	LINK_PPP_WITH_DIRECTION = 204,
	LINK_CISCO_HDLC_WITH_DIRECTION = 205,
	LINK_USB_MAPPED = 220,
	LINK_IPV4 = 228,
	LINK_IPV6 = 229,
	LINK_NFLOG = 239,
	LINK_COOKED_2 = 276,
};

#define CISCO_UNICAST		0x0f
#define CISCO_MULTICAST		0x8f
#define NFLOG_HEADER_BYTES	4
#define NFLOG_PAYLOAD		9

/* To the library an EtherType of 0 means either version of IP. */
#define ANY_IP			0

static void skip(struct kbloom_frame *frame, __u32 bytes)
{
	if (bytes > frame->len)
		bytes = frame->len;
	frame->data = (const __u8 *)frame->data + bytes;
	frame->len -= bytes;
	frame->link_len += bytes;
}

static void take_header(struct kbloom_frame *frame, __u32 bytes, __u32 ethertype_at)
{
	const __u8 *header = frame->data;

	/* On the wire, 0 is the length of an 802.3 frame. */
	if (frame->len >= bytes)
		frame->ethertype = (header[ethertype_at] << 8 | header[ethertype_at + 1]) ?: ETH_P_802_3;
	skip(frame, bytes);
}

static void take_ppp(struct kbloom_frame *frame)
{
	const __u8 *header = frame->data;
	__u32 at, protocol;

	/* Nothing this short holds an IP header. */
	if (frame->len <= PPP_HDRLEN) {
		skip(frame, frame->len);
		return;
	}
	/* Serial links are often labelled PPP whichever of the two they speak. */
	if (header[0] == CISCO_UNICAST || header[0] == CISCO_MULTICAST) {
		take_header(frame, 4, 2);
		return;
	}
	/* The peers may agree to leave out the address, and a protocol's leading zero. */
	at = header[0] == PPP_ALLSTATIONS && header[1] == PPP_UI ? 2 : 0;
	protocol = header[at++];
	if (!(protocol & 1))
		protocol = protocol << 8 | header[at++];
	frame->ethertype = protocol == PPP_IP ? ETH_P_IP :
			   protocol == PPP_IPV6 ? ETH_P_IPV6 :
			   protocol == PPP_MPLS_UC ? ETH_P_MPLS_UC : ETH_P_802_3;
	skip(frame, at);
}

/* The packet is one of a list of attributes, each a length, a type and a value. */
static void take_nflog(struct kbloom_frame *frame, bool swapped)
{
	skip(frame, NFLOG_HEADER_BYTES);
	while (frame->len >= 4) {
		const __u8 *attribute = frame->data;
		__u32 len = get16(attribute, swapped);

		if (len < 4)
			break;
		if (get16(attribute + 2, swapped) == NFLOG_PAYLOAD) {
			if (frame->len > len)
				frame->len = len;
			skip(frame, 4);
			return;
		}
		skip(frame, padded(len));
	}
	skip(frame, frame->len);
}

/* Returns false if the link type is unknown. */
static bool take_link_header(struct kbloom_frame *frame, __u16 link_type, bool swapped)
{
	switch (link_type) {
	case LINK_ETHERNET:
		take_header(frame, ETH_HLEN, 2 * ETH_ALEN);
		return true;
	case LINK_COOKED:
		take_header(frame, 16, 14);
		return true;
	case LINK_COOKED_2:
		take_header(frame, 20, 0);
		return true;
	case LINK_NULL:
	case LINK_LOOP:
		skip(frame, 4);
		return true;
	case LINK_RAW:
	case LINK_OLD_RAW:
	case LINK_OPENBSD_RAW:
	case LINK_IPV4:
	case LINK_IPV6:
		return true;
	case LINK_PPP:
	case LINK_PPP_HDLC:
	case LINK_PPP_WITH_DIRECTION:
		skip(frame, link_type == LINK_PPP_WITH_DIRECTION);
		take_ppp(frame);
		return true;
	case LINK_PPPOE:
		frame->ethertype = ETH_P_PPP_SES;
		return true;
	case LINK_CISCO_HDLC:
	case LINK_CISCO_HDLC_WITH_DIRECTION:
		skip(frame, link_type == LINK_CISCO_HDLC_WITH_DIRECTION);
		take_header(frame, 4, 2);
		return true;
	case LINK_NFLOG:
		take_nflog(frame, swapped);
		return true;
	default:
		return false;
	}
}

struct kbloom_frame frame_in(const struct record *packet)
{
	struct kbloom_frame frame = {
		.data = packet->bytes + packet->data_at,
		.len = packet->data_len,
		.ethertype = ANY_IP,
		.captured = true,
		.cut = packet->data_len < packet->wire_len,
		.has_link = true,
		.link_type = packet->link_type,
	};

	if (!take_link_header(&frame, packet->link_type, packet->swapped))
		skip(&frame, frame.len);
	return frame;
}

bool is_known_link_type(__u16 link_type)
{
	struct kbloom_frame empty = { .data = "" };

	return take_link_header(&empty, link_type, false);
}

bool follows_file_byte_order(__u16 link_type)
{
	return link_type == LINK_NFLOG || link_type == LINK_USB || link_type == LINK_USB_MAPPED;
}
