// SPDX-License-Identifier: GPL-2.0
/* What a packet's headers say. The core's parser finds them, so they are those that a key has. */
#include "../lib/shim.h"

#include "../../kmod/core/packet/tunnels.h"
#include "sighting.h"

#define TCP_LENGTH_AT	12
#define TCP_FLAGS_AT	13
#define TCP_FIN_OR_SYN	0x03
#define TCP_RST		0x04

/* Two rounds, so that every bit of the word reaches the low 16, which are all that a field keeps. */
static u64 mix(u64 hash, u64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
	hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 32;
}

static u64 hash_address(const struct bloom_packet *packet, size_t ipv4_at, size_t ipv6_at)
{
	if (!packet->ipv6)
		return mix(0, get_unaligned_le32(packet->header + ipv4_at));
	return mix(mix(0, get_unaligned_le64(packet->header + ipv6_at)),
		   get_unaligned_le64(packet->header + ipv6_at + 8));
}

static void describe_transport(const struct bloom_packet *packet, struct sighting *sighting)
{
	const u8 *header = packet->header + packet->transport;
	u32 len = packet->later_fragment ? 0 : packet->header_len - packet->transport;
	bool tcp = packet->protocol == IPPROTO_TCP, data;

	if (len >= 4 && (tcp || packet->protocol == IPPROTO_UDP)) {
		sighting->fields[FIELD_SOURCE_PORT] = get_unaligned_be16(header);
		sighting->fields[FIELD_DESTINATION_PORT] = get_unaligned_be16(header + 2);
	}
	sighting->needed = tcp;
	if (!tcp || len <= TCP_FLAGS_AT)
		return;
	/* The snap length may have cut the data off, and a TSO packet may give no length. */
	data = max(bloom_ip_length(packet->header), packet->len) >
	       packet->transport + (header[TCP_LENGTH_AT] >> 4) * 4;
	sighting->control = !data || header[TCP_FLAGS_AT] & TCP_RST;
	sighting->needed = !sighting->control || header[TCP_FLAGS_AT] & TCP_FIN_OR_SYN;
}

static void describe(const struct bloom_packet *packet, struct sighting *sighting)
{
	u64 source = hash_address(packet, IPV4(saddr), IPV6(saddr));
	u64 destination = hash_address(packet, IPV4(daddr), IPV6(daddr));

	*sighting = (struct sighting){
		.addresses = mix(mix(0, source), destination),
		.fields[FIELD_VLAN] = mix(0, packet->vlans),
		.fields[FIELD_TTL] = packet->header[packet->ipv6 ? IPV6(hop_limit) : IPV4(ttl)],
		.fields[FIELD_SOURCE] = source,
		.fields[FIELD_DESTINATION] = destination,
		.id = packet->ipv6 ? 0 : get_unaligned_be16(packet->header + IPV4(id)),
		.protocol = packet->protocol,
		.ipv6 = packet->ipv6,
	};
	describe_transport(packet, sighting);
}

/* A frame lies in one piece, so the core copies only what it cannot have. */
static int copy_nothing(const struct bloom_frame *frame, u32 offset, void *to, u32 len)
{
	return -EFAULT;
}

bool sight(const struct kbloom_frame *frame, struct sighting *outer, struct sighting *inner)
{
	const u8 *data = frame->data;
	const struct bloom_frame bytes = {
		.head = data,
		.head_len = frame->len,
		.len = frame->len,
		.ethertype = frame->ethertype ?: frame->len ? bloom_ethertype_of_ip(*data) : 0,
		.vlan = frame->vlan,
		.captured = frame->captured,
		.copy = copy_nothing,
	};
	struct bloom_extent extent = { 0, bytes.len, bytes.ethertype };
	struct bloom_tunnels tunnels;
	struct bloom_packet packet;
	u64 path;
	u32 i;

	packet.frame = &bytes;
	if (bloom_find_ip(&packet, extent) || !bloom_parse_ip(&packet)) {
		*inner = *outer = (struct sighting){};
		return false;
	}
	describe(&packet, outer);
	*inner = *outer;
	if (!bloom_unwrap(&packet, &extent, BLOOM_MAX_TUNNELS, &tunnels) || !tunnels.count)
		return false;

	describe(&packet, inner);
	/* A carrier's IP id and sequence number are new in each packet, so they tell no place. */
	path = mix(outer->addresses, outer->fields[FIELD_TTL]);
	for (i = 0; i < tunnels.count; i++)
		path = mix(mix(path, tunnels.ids[i][0]), tunnels.ids[i][1]);
	inner->fields[FIELD_TUNNEL] = path | 1;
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
