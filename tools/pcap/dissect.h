/* SPDX-License-Identifier: GPL-2.0 */
/* What a packet's headers say of its sender, and of the place where it was captured. */
#ifndef BLOOM_PCAP_DISSECT_H
#define BLOOM_PCAP_DISSECT_H

#include <kbloom.h>

/* A key may leave out these fields. Any hop changes the first, a NAT the next, a firewall the last. */
enum field {
	FIELD_TUNNEL,
	FIELD_VLAN,
	FIELD_TTL,
	FIELD_SOURCE,
	FIRST_NAT_FIELD = FIELD_SOURCE,
	FIELD_DESTINATION,
	FIELD_SOURCE_PORT,
	FIELD_DESTINATION_PORT,
	FIELD_ID,
	FIRST_FIREWALL_FIELD = FIELD_ID,
	FIELD_FLOW_LABEL,
	FIELD_SEQUENCE,
	FIELD_ACKNOWLEDGEMENT,
	FIELD_OPTIONS,
	FIELDS
};

/**
 * struct packet_info - one packet of a capture. If it is not IP, it has only addresses and a VLAN.
 * @addresses: a hash of the source and the destination
 * @reply_addresses: the same for a packet in the other direction
 * @place: a hash of its source, TTL, VLAN and tunnel
 * @fields: each one's value, or a hash of a long one
 * @protocol: the transport
 * @ipv6: it is IPv6 and not IPv4
 * @control: it is TCP with no data, which senders repeat freely
 * @reliable: it is TCP with data, a SYN or a FIN, which is sent again if it is lost
 * @numbered: it is TCP with no data, but has an IP id that its sender would not repeat
 * @syn: it is TCP with that flag
 * @reset: it is TCP with a RST
 */
struct packet_info {
	__u64 addresses, reply_addresses;
	__u16 place;
	__u16 fields[FIELDS];
	__u8 protocol;
	bool ipv6, control, reliable, numbered, syn, reset;
};

/* The packets in tunnels that --inner opens, and those that it cannot since they are fragmented. */
struct tunnel_counts {
	__u64 whole, fragmented;
};

/* Describe the frame's packet and the innermost one, and count any tunnel. */
void dissect(const struct kbloom_frame *frame, __u32 source, struct packet_info *outer,
	     struct packet_info *inner, struct tunnel_counts *tunnels);

/* Wireshark's name for that field of the packet. */
const char *field_name(enum field field, const struct packet_info *info);

/* The BLOOM_IGNORE_* for a field from FIRST_FIREWALL_FIELD on. */
__u16 ignore_flag(enum field field);

/* @innermost is a result of kbloom_find_packet(). */
static inline void count_tunnels(struct tunnel_counts *counts, const struct kbloom_packet *innermost)
{
	counts->whole += !!innermost->tunnels;
	counts->fragmented += innermost->fragmented_tunnel;
}

/* Warn if @key takes the headers of tunnels for part of their packets. */
void warn_of_tunnels(const struct tunnel_counts *counts, __u64 packets, const struct bloom_key_spec *key);

#endif

