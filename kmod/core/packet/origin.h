/* SPDX-License-Identifier: GPL-2.0 */
/* What a packet's headers say of whether a repeat comes from its sender or from a mirror. */
#ifndef BLOOM_PACKET_ORIGIN_H
#define BLOOM_PACKET_ORIGIN_H

#include "headers.h"

#define TCP_DATA_OFFSET		12

/**
 * struct bloom_origin - where a packet was mirrored, and whether its sender may repeat it
 * @place: a hash of its TTL, VLAN ids and tunnels, which differ on the two sides of a hop
 * @id: its IPv4 id, or 0
 * @bare: it is a TCP segment with no payload
 */
struct bloom_origin {
	u64 place;
	u16 id;
	bool bare;
};

/*
 * Senders repeat ACKs, SYNs and RSTs on purpose. But one that numbers its packets gives each
 * repeat a new id, so the same non-zero id can come twice only through a mirror.
 */
static inline bool bloom_sender_may_repeat(const struct bloom_origin *origin)
{
	return origin->bare && !origin->id;
}

/* This needs no secret: if two places get one hash, copies pass and nothing is lost. */
static inline u64 bloom_extend_place(u64 place, u64 word)
{
	place = (place ^ word) * 0x9e3779b97f4a7c15ULL;
	return place ^ place >> 32;
}

/* @tunnels is a hash of those around the packet, or 0. */
static inline struct bloom_origin bloom_origin_of(const u8 *ip, bool ipv6, u64 vlans, u64 tunnels)
{
	u8 ttl = ip[ipv6 ? IPV6(hop_limit) : IPV4(ttl)];

	return (struct bloom_origin){
		.place = bloom_extend_place(tunnels, vlans << 8 | ttl),
		.id = ipv6 ? 0 : get_unaligned_be16(ip + IPV4(id)),
	};
}

/* This goes by the IP header's length, since a mirror port may have cut a payload off. */
static inline bool bloom_tcp_is_bare(const u8 *ip, u32 transport)
{
	return bloom_ip_length(ip) == transport + (ip[transport + TCP_DATA_OFFSET] >> 4) * 4;
}

struct bloom_tunnels;

/*
 * A hash of a parsed tunnel packet's addresses, TTL and VLAN ids. Its id and its source port
 * are left out, since they may be new in each packet.
 */
u64 bloom_carrier_place(const struct bloom_packet *carrier);

/*
 * As bloom_unwrap(), and then fill in @origin for the packet that was reached. @outside is a hash
 * of any tunnel that has been taken off before, or 0.
 */
bool bloom_unwrap_to_origin(struct bloom_packet *packet, struct bloom_extent *extent, u32 most,
			    struct bloom_tunnels *tunnels, u64 outside,
			    struct bloom_origin *origin);

#endif
