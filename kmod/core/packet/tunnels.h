/* SPDX-License-Identifier: GPL-2.0 */
/* Taking tunnels off a packet. */
#ifndef BLOOM_PACKET_TUNNELS_H
#define BLOOM_PACKET_TUNNELS_H

#include "headers.h"

#define BLOOM_MAX_TUNNELS	4

/* For each tunnel around a packet, outermost first: its carrier's VLAN ids, and its own id. */
struct bloom_tunnels {
	u32 count;
	__le64 ids[BLOOM_MAX_TUNNELS][2];
};

/* Where the parsed packet's contents are, if it is a tunnel. It may lose its header. */
bool bloom_tunnel_contents(struct bloom_packet *packet, struct bloom_extent *contents, u32 *id);

/* Whether the parsed packet is the first fragment of a tunnel's. It may lose its header. */
bool bloom_is_fragmented_tunnel(struct bloom_packet *packet);

/*
 * Go from the parsed packet in @extent to the one that it carries, and so on,
 * through @most tunnels at most. Returns false only if the frame changes meanwhile.
 */
bool bloom_unwrap(struct bloom_packet *packet, struct bloom_extent *extent, u32 most,
		  struct bloom_tunnels *tunnels);

#endif
