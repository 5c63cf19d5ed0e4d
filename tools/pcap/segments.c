// SPDX-License-Identifier: GPL-2.0
/* Recognising TCP segments with no payload. */
#include <netinet/in.h>

#include "segments.h"

#define TCP_DATA_OFFSET		12

bool is_bare_segment(const struct kbloom_frame *frame, bool inner)
{
	struct kbloom_packet packet;

	if (kbloom_find_packet(frame, inner, &packet) || packet.protocol != IPPROTO_TCP ||
	    packet.fragment || packet.transport + TCP_DATA_OFFSET >= packet.len)
		return false;
	/* The IP header's length is used, since the snap length may have cut a payload off. */
	return packet.stated_len ==
	       packet.transport + (packet.data[packet.transport + TCP_DATA_OFFSET] >> 4) * 4;
}
