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

/* Find the payload, if the parsed packet is a tunnel. This may overwrite packet->header. */
bool bloom_tunnel_payload(struct bloom_packet *packet, struct bloom_extent *payload, u32 *id);

/* Whether this is the first fragment of a tunnel packet. This may overwrite packet->header. */
bool bloom_is_fragmented_tunnel(struct bloom_packet *packet);

/*
 * Go from the parsed packet in @extent to the one that it carries, and so on,
 * through @most tunnels at most. Returns false only if the frame changes meanwhile.
 */
bool bloom_unwrap(struct bloom_packet *packet, struct bloom_extent *extent, u32 most,
		  struct bloom_tunnels *tunnels);

#endif
