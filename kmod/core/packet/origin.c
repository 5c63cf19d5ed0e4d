// SPDX-License-Identifier: GPL-2.0
/* The origin of a packet that may be in tunnels. */
#include "origin.h"
#include "tunnels.h"

u64 bloom_carrier_place(const struct bloom_packet *carrier)
{
	u64 place = bloom_origin_of(carrier->header, carrier->ipv6, carrier->vlans, 0).place;
	u32 end = carrier->ipv6 ? sizeof(struct ipv6hdr) : sizeof(struct iphdr), at;

	/* Both versions end their fixed header with the two addresses. */
	for (at = carrier->ipv6 ? IPV6(saddr) : IPV4(saddr); at < end; at += sizeof(u64))
		place = bloom_extend_place(place, get_unaligned_le64(carrier->header + at));
	return place;
}

bool bloom_unwrap_to_origin(struct bloom_packet *packet, struct bloom_extent *extent, u32 most,
			    struct bloom_tunnels *tunnels, u64 outside,
			    struct bloom_origin *origin)
{
	/* Unwrapping loses the outer header, so read it first. */
	u64 carrier = most ? bloom_carrier_place(packet) : 0, place = outside;
	u32 i;

	if (!bloom_unwrap(packet, extent, most, tunnels))
		return false;
	if (tunnels->count)
		place = bloom_extend_place(place, carrier);
	for (i = 0; i < tunnels->count; i++) {
		place = bloom_extend_place(place, le64_to_cpu(tunnels->ids[i][0]));
		place = bloom_extend_place(place, le64_to_cpu(tunnels->ids[i][1]));
	}
	*origin = bloom_origin_of(packet->header, packet->ipv6, packet->vlans, place);
	origin->bare = packet->protocol == IPPROTO_TCP && !packet->fragment &&
		       packet->transport + TCP_DATA_OFFSET < packet->header_len &&
		       bloom_tcp_is_bare(packet->header, packet->transport);
	return true;
}
