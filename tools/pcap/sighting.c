// SPDX-License-Identifier: GPL-2.0
/* What a packet's headers say. The library finds them, so they are those that a key has. */
#include <linux/in.h>
#include <linux/ip.h>
#include <linux/ipv6.h>
#include <string.h>
#include <sys/param.h>

#include "sighting.h"

/* Headers may lie at any alignment, so fields are read as bytes. */
#define IPV4(field)	offsetof(struct iphdr, field)
#define IPV6(field)	offsetof(struct ipv6hdr, field)

#define TCP_LENGTH_AT	12
#define TCP_FLAGS_AT	13
#define TCP_FIN_OR_SYN	0x03
#define TCP_RST		0x04

/* Two rounds, so that every bit of the word reaches the low 16, which are all that a field keeps. */
static __u64 mix(__u64 hash, __u64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
	hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 32;
}

static __u16 read_be16(const __u8 *bytes)
{
	return bytes[0] << 8 | bytes[1];
}

static __u64 hash_address(const struct kbloom_packet *packet, size_t ipv4_at, size_t ipv6_at)
{
	__u64 words[2] = {};

	if (packet->ipv6)
		memcpy(words, packet->data + ipv6_at, sizeof(struct in6_addr));
	else
		memcpy(words, packet->data + ipv4_at, sizeof(struct in_addr));
	return mix(mix(0, words[0]), words[1]);
}

static void describe_transport(const struct kbloom_packet *packet, struct sighting *sighting)
{
	const __u8 *header = packet->data + packet->transport;
	__u32 len = packet->later_fragment ? 0 : packet->len - MIN(packet->transport, packet->len);
	bool tcp = packet->protocol == IPPROTO_TCP, data;

	if (len >= 4 && (tcp || packet->protocol == IPPROTO_UDP)) {
		sighting->fields[FIELD_SOURCE_PORT] = read_be16(header);
		sighting->fields[FIELD_DESTINATION_PORT] = read_be16(header + 2);
	}
	sighting->needed = tcp;
	if (!tcp || len <= TCP_FLAGS_AT)
		return;
	/* The snap length may have cut the data off, and a TSO packet may give no length. */
	data = MAX(packet->stated_len, packet->len) >
	       packet->transport + (header[TCP_LENGTH_AT] >> 4) * 4;
	sighting->control = !data || header[TCP_FLAGS_AT] & TCP_RST;
	sighting->needed = !sighting->control || header[TCP_FLAGS_AT] & TCP_FIN_OR_SYN;
}

static void describe(const struct kbloom_packet *packet, struct sighting *sighting)
{
	__u64 source = hash_address(packet, IPV4(saddr), IPV6(saddr));
	__u64 destination = hash_address(packet, IPV4(daddr), IPV6(daddr));

	*sighting = (struct sighting){
		.addresses = mix(mix(0, source), destination),
		.fields[FIELD_VLAN] = mix(0, packet->vlans),
		.fields[FIELD_TTL] = packet->data[packet->ipv6 ? IPV6(hop_limit) : IPV4(ttl)],
		.fields[FIELD_SOURCE] = source,
		.fields[FIELD_DESTINATION] = destination,
		.id = packet->ipv6 ? 0 : read_be16(packet->data + IPV4(id)),
		.protocol = packet->protocol,
		.ipv6 = packet->ipv6,
	};
	describe_transport(packet, sighting);
}

bool sight(const struct kbloom_frame *frame, struct sighting *outer, struct sighting *inner)
{
	struct kbloom_packet packet;
	__u64 path;
	__u32 i;

	if (kbloom_find_packet(frame, true, &packet)) {
		*inner = *outer = (struct sighting){};
		return false;
	}
	describe(&packet, inner);
	*outer = *inner;
	if (!packet.tunnels)
		return false;

	/* A carrier's IP id and sequence number are new in each packet, so they tell no place. */
	for (path = 0, i = 0; i < packet.tunnels; i++)
		path = mix(mix(path, packet.tunnel_ids[i][0]), packet.tunnel_ids[i][1]);
	if (!kbloom_find_packet(frame, false, &packet))
		describe(&packet, outer);
	inner->fields[FIELD_TUNNEL] = mix(mix(path, outer->addresses), outer->fields[FIELD_TTL]) | 1;
	return true;
}

const char *field_name(enum field field, const struct sighting *sighting)
{
	static const char * const names[FIELDS][2] = {
		[FIELD_TUNNEL] = { "tunnel headers", "tunnel headers" },
		[FIELD_VLAN] = { "vlan.id", "vlan.id" },
		[FIELD_TTL] = { "ip.ttl", "ipv6.hlim" },
		[FIELD_SOURCE] = { "ip.src", "ipv6.src" },
		[FIELD_DESTINATION] = { "ip.dst", "ipv6.dst" },
		[FIELD_SOURCE_PORT] = { "tcp.srcport", "udp.srcport" },
		[FIELD_DESTINATION_PORT] = { "tcp.dstport", "udp.dstport" },
	};

	return names[field][field >= FIELD_SOURCE_PORT ? sighting->protocol == IPPROTO_UDP :
							 sighting->ipv6];
}
