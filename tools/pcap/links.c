// SPDX-License-Identifier: GPL-2.0
/* Finding what follows the link header of a captured packet. */
#include <linux/if_ether.h>
#include <linux/ppp_defs.h>
#include <net/if_arp.h>
#include <sys/param.h>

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
	LINK_WIFI = 105,
	LINK_LOOP = 108,
	LINK_COOKED = 113,
	LINK_RADIOTAP = 127,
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

/* Radiotap is a version, a length, words that say which fields are present, and those fields. */
#define RADIOTAP_PRESENT_AT	4
#define RADIOTAP_HAS_TIME	0x00000001
#define RADIOTAP_HAS_FLAGS	0x00000002
#define RADIOTAP_HAS_MORE_WORDS	0x80000000
#define RADIOTAP_TIME_BYTES	8
#define RADIOTAP_ENDS_IN_FCS	0x10
#define RADIOTAP_BAD_FCS	0x40

#define WIFI_HEADER_BYTES	24
#define WIFI_FCS_BYTES		4
/* In the first byte, these are all zero in management and data frames of version 0. */
#define WIFI_UNNUMBERED		0x07
#define WIFI_RETRY		0x08	/* in the second byte */

/* For get16() and get32(), where the byte order is not that of the file. */
#define FROM_LITTLE_ENDIAN	(__BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__)
#define FROM_BIG_ENDIAN		(!FROM_LITTLE_ENDIAN)

/* Where each version of the cooked header has its fields. */
static const struct cooked_layout {
	__u8 bytes, ethertype_at, device_type_at, source_at;
} cooked = { 16, 14, 2, 6 }, cooked_2 = { 20, 0, 8, 12 };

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

/*
 * A frame that is not IP is keyed with its link header. Most of a cooked one tells how the host saw
 * the frame, so only the source address is kept. Other devices than Ethernet may give no address,
 * and then the direction and the interface are all that tell two senders apart.
 */
static void take_cooked(struct kbloom_frame *frame, const struct cooked_layout *layout)
{
	/* The library wants the link header just before the data. */
	static __u8 joined[ETH_ALEN + ETH_MAX_MTU];
	const __u8 *header = frame->data;

	take_header(frame, layout->bytes, layout->ethertype_at);
	if (frame->link_len < layout->bytes || frame->len > ETH_MAX_MTU ||
	    frame->ethertype == ETH_P_IP || frame->ethertype == ETH_P_IPV6 ||
	    get16(header + layout->device_type_at, FROM_BIG_ENDIAN) != ARPHRD_ETHER)
		return;
	memcpy(joined, header + layout->source_at, ETH_ALEN);
	frame->data = memcpy(joined + ETH_ALEN, frame->data, frame->len);
	frame->link_len = ETH_ALEN;
	frame->link_type = LINK_COOKED;
}

/* Returns the flags field, 0 if there is none, or -1 if the header's @len bytes are too few. */
static int radiotap_flags(const __u8 *header, __u32 len)
{
	__u32 at = RADIOTAP_PRESENT_AT, present;

	do {
		at += sizeof(present);
		if (at > len)
			return -1;
	} while (get32(header + at - sizeof(present), FROM_LITTLE_ENDIAN) & RADIOTAP_HAS_MORE_WORDS);
	present = get32(header + RADIOTAP_PRESENT_AT, FROM_LITTLE_ENDIAN);
	if (!(present & RADIOTAP_HAS_FLAGS))
		return 0;
	if (present & RADIOTAP_HAS_TIME)
		at = roundup(at, RADIOTAP_TIME_BYTES) + RADIOTAP_TIME_BYTES;
	return at < len ? header[at] : -1;
}

/*
 * Each radio writes its own header, so that is left out if a sequence number tells the frame from
 * others. Control frames have none, and a frame's retries all share one.
 */
static void drop_radiotap(struct kbloom_frame *frame)
{
	const __u8 *header = frame->data;
	__u32 len, fcs;
	int flags;

	if (frame->len < RADIOTAP_PRESENT_AT || header[0])
		return;
	len = get16(header + 2, FROM_LITTLE_ENDIAN);
	flags = len <= frame->len ? radiotap_flags(header, len) : -1;
	if (flags < 0 || flags & RADIOTAP_BAD_FCS)
		return;
	fcs = flags & RADIOTAP_ENDS_IN_FCS ? WIFI_FCS_BYTES : 0;
	if (frame->len < len + WIFI_HEADER_BYTES + fcs || header[len] & WIFI_UNNUMBERED ||
	    header[len + 1] & WIFI_RETRY)
		return;
	frame->data = header + len;
	frame->len -= len + fcs;
	frame->link_type = LINK_WIFI;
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
		take_cooked(frame, &cooked);
		return true;
	case LINK_COOKED_2:
		take_cooked(frame, &cooked_2);
		return true;
	case LINK_RADIOTAP:
		drop_radiotap(frame);
		skip(frame, frame->len);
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
