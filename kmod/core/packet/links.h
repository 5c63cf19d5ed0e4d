/* SPDX-License-Identifier: GPL-2.0 */
/* The headers that come between a frame's link addresses and its payload. */
#ifndef BLOOM_PACKET_LINKS_H
#define BLOOM_PACKET_LINKS_H

#include "frame.h"

#define BLOOM_VLAN_TAG_BYTES	4
#define BLOOM_VLAN_ID_BITS	12

/* Append the tag's id to @vlans, and return the EtherType of what follows. */
static inline u16 bloom_read_vlan_tag(const u8 *tag, u64 *vlans)
{
	u16 id = get_unaligned_be16(tag) & (BIT(BLOOM_VLAN_ID_BITS) - 1);

	/* Id 0 only carries a priority. */
	if (id)
		*vlans = *vlans << BLOOM_VLAN_ID_BITS | id;
	return get_unaligned_be16(tag + 2);
}

/* Skip the link headers, of which the first has @type. Returns the payload's EtherType, or 0. */
u16 bloom_take_link_headers(struct bloom_packet *packet, u16 type);

/*
 * For a frame that is not IP and has its link header: make @packet its bytes, less VLAN tags
 * and padding. Returns their EtherType.
 */
u16 bloom_find_link_payload(struct bloom_packet *packet);

/* HSR and PRP send each frame on two lanes. These bits of the byte at @at tell which one. */
struct bloom_lane {
	u32 at;
	u8 bits;
};

/*
 * @packet and @type come from bloom_find_link_payload(). The result has no bits if the frame has
 * no lane. If it has one, a frame checksum is taken off @packet, since that covers the lane.
 */
struct bloom_lane bloom_find_lane(struct bloom_packet *packet, u16 type);

#endif
