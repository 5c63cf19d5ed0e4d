// SPDX-License-Identifier: GPL-2.0
/* Recognising TCP segments with no payload. */
#include "packet/tunnels.h"
#include "segments.h"

#define TCP_DATA_OFFSET		12
#define TCP_MAX_HEADER_BYTES	60

static noinline bool parse_and_check(const struct bloom_frame *frame, u32 depth)
{
	struct bloom_extent extent = { 0, frame->len, frame->ethertype };
	struct bloom_tunnels tunnels __uninitialized;
	struct bloom_packet packet __uninitialized;
	const u8 *data_offset;
	u32 stated_len;

	packet.frame = frame;
	if (bloom_find_ip(&packet, extent) || !bloom_parse_ip(&packet) ||
	    !bloom_unwrap(&packet, &extent, depth, &tunnels) ||
	    packet.protocol != IPPROTO_TCP || packet.fragment)
		return false;
	/* The IP header's length is used, since a mirror port may have cut a payload off. */
	stated_len = bloom_ip_length(packet.header);
	data_offset = bloom_peek(&packet, packet.transport + TCP_DATA_OFFSET, 1);
	return data_offset && stated_len == packet.transport + (*data_offset >> 4) * 4;
}

/* Most packets are UDP or long, and their first bytes say so. */
static bool is_plainly_other(const struct bloom_frame *frame)
{
	const u8 *ip = frame->head;

	if (frame->head_len < sizeof(struct iphdr) || !frame->ethertype ||
	    frame->ethertype != bloom_ethertype_of_ip(*ip))
		return false;
	return ip[frame->ethertype == ETH_P_IP ? IPV4(protocol) : IPV6(nexthdr)] == IPPROTO_UDP ||
	       bloom_ip_length(ip) > BLOOM_HEADER_BYTES + TCP_MAX_HEADER_BYTES;
}

bool bloom_frame_is_bare_segment(const struct bloom_frame *frame, bool inner)
{
	if (inner || frame->still_wrapped)
		return parse_and_check(frame, inner ? BLOOM_MAX_TUNNELS : 1);
	return !is_plainly_other(frame) && parse_and_check(frame, 0);
}
