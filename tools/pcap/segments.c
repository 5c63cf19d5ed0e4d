// SPDX-License-Identifier: GPL-2.0
/* Recognising TCP segments with no payload, with the parser that makes the keys. */
#include "../../kmod/core/packet/tunnels.h"
#include "segments.h"

#define TCP_DATA_OFFSET		12

static int copy_nothing(const struct bloom_frame *frame, u32 offset, void *to, u32 len)
{
	return -EFAULT;
}

bool is_bare_segment(const struct kbloom_frame *frame, bool inner)
{
	const u8 *data = frame->data;
	u16 type = frame->ethertype ?: frame->len ? bloom_ethertype_of_ip(*data) : 0;
	const struct bloom_frame bytes = {
		.head = data, .head_len = frame->len, .len = frame->len,
		.ethertype = type, .captured = true, .copy = copy_nothing,
	};
	struct bloom_extent extent = { 0, frame->len, type };
	struct bloom_tunnels tunnels;
	struct bloom_packet packet;

	packet.frame = &bytes;
	if (bloom_find_ip(&packet, extent) || !bloom_parse_ip(&packet) ||
	    !bloom_unwrap(&packet, &extent, inner ? BLOOM_MAX_TUNNELS : 0, &tunnels))
		return false;
	if (packet.protocol != IPPROTO_TCP || packet.fragment ||
	    packet.transport + TCP_DATA_OFFSET >= packet.header_len)
		return false;
	/* The IP header's length is used, since the snap length may have cut a payload off. */
	return bloom_ip_length(packet.header) ==
	       packet.transport + (packet.header[packet.transport + TCP_DATA_OFFSET] >> 4) * 4;
}
