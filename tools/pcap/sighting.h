/* SPDX-License-Identifier: GPL-2.0 */
/* What a packet's headers say of its sender, and of the place where it was captured. */
#ifndef BLOOM_PCAP_SIGHTING_H
#define BLOOM_PCAP_SIGHTING_H

#include <kbloom.h>

/* What a key may leave out. Those from FIRST_NAT_FIELD on are the ones that a NAT changes. */
enum field {
	FIELD_TUNNEL,
	FIELD_VLAN,
	FIELD_TTL,
	FIELD_SOURCE,
	FIRST_NAT_FIELD = FIELD_SOURCE,
	FIELD_DESTINATION,
	FIELD_SOURCE_PORT,
	FIELD_DESTINATION_PORT,
	FIELDS
};

/**
 * struct sighting - one packet of a capture. All is zero if it is not IP.
 * @addresses: a hash of the source and the destination
 * @fields: each one's value, or a hash of a long one
 * @id: the IPv4 id
 * @protocol: the transport
 * @ipv6: else IPv4
 * @control: it is TCP with no data, which senders repeat freely
 * @needed: it is TCP with data, a SYN or a FIN, which is sent again if it is lost
 */
struct sighting {
	__u64 addresses;
	__u16 fields[FIELDS];
	__u16 id;
	__u8 protocol;
	bool ipv6, control, needed;
};

/* Describe the frame's packet and the innermost one. Returns whether there is a tunnel between. */
bool sight(const struct kbloom_frame *frame, struct sighting *outer, struct sighting *inner);

/* As Wireshark names that field of the packet. */
const char *field_name(enum field field, const struct sighting *sighting);

#endif
