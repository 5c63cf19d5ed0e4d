// SPDX-License-Identifier: GPL-2.0
/* What a packet's headers say. The library finds them, so they are the headers that keys are made of. */
#include <linux/if_ether.h>
#include <linux/in.h>
#include <linux/ip.h>
#include <linux/ipv6.h>
#include <string.h>
#include <sys/param.h>

#include "cli/message.h"
#include "lib/text/spelling.h"
#include "dissect.h"

/* Headers may lie at any alignment, so fields are read as bytes. */
#define IPV4(field)	offsetof(struct iphdr, field)
#define IPV6(field)	offsetof(struct ipv6hdr, field)

#define TCP_SEQUENCE_AT	4
#define TCP_ACK_AT	8
#define TCP_LENGTH_AT	12
#define TCP_FLAGS_AT	13
#define TCP_OPTIONS_AT	20
#define TCP_FIN_OR_SYN	0x03
#define TCP_SYN		0x02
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

/* This hashes whole words of 32 bits. Any bytes after those are left out. */
static __u64 hash_words(const __u8 *bytes, __u32 len)
{
	__u64 sum = len;
	__u32 word;

	for (; len >= sizeof(word); len -= sizeof(word), bytes += sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		sum = sum * 0x9e3779b97f4a7c15ULL + word;
	}
	return mix(0, sum);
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

static void describe_transport(const struct kbloom_packet *packet, struct packet_info *info)
{
	const __u8 *header = packet->data + packet->transport;
	__u32 len = packet->later_fragment ? 0 : packet->len - MIN(packet->transport, packet->len);
	bool tcp = packet->protocol == IPPROTO_TCP, data;
	__u32 header_len;

	if (len >= 4 && (tcp || packet->protocol == IPPROTO_UDP)) {
		info->fields[FIELD_SOURCE_PORT] = read_be16(header);
		info->fields[FIELD_DESTINATION_PORT] = read_be16(header + 2);
	}
	info->reliable = tcp;
	if (!tcp || len <= TCP_FLAGS_AT)
		return;
	header_len = (header[TCP_LENGTH_AT] >> 4) * 4;
	info->fields[FIELD_SEQUENCE] = hash_words(header + TCP_SEQUENCE_AT, 4);
	info->fields[FIELD_ACKNOWLEDGEMENT] = hash_words(header + TCP_ACK_AT, 4);
	if (MIN(header_len, len) > TCP_OPTIONS_AT)
		info->fields[FIELD_OPTIONS] = hash_words(header + TCP_OPTIONS_AT,
							 MIN(header_len, len) - TCP_OPTIONS_AT);
	/* The snap length may have cut the data off, and a TSO packet may give no length. */
	data = MAX(packet->stated_len, packet->len) > packet->transport + header_len;
	info->syn = header[TCP_FLAGS_AT] & TCP_SYN;
	info->reset = header[TCP_FLAGS_AT] & TCP_RST;
	info->control = !data || info->reset;
	info->reliable = !info->control || header[TCP_FLAGS_AT] & TCP_FIN_OR_SYN;
}

static void describe(const struct kbloom_packet *packet, __u32 port, struct packet_info *info)
{
	__u64 source = hash_address(packet, IPV4(saddr), IPV6(saddr));
	__u64 destination = hash_address(packet, IPV4(daddr), IPV6(daddr));

	*info = (struct packet_info){
		.addresses = mix(mix(0, source), destination),
		.reply_addresses = mix(mix(0, destination), source),
		.place = mix(0, (__u64)port << 32 | packet->place),
		.fields[FIELD_VLAN] = mix(0, packet->vlans),
		.fields[FIELD_TTL] = packet->data[packet->ipv6 ? IPV6(hop_limit) : IPV4(ttl)],
		.fields[FIELD_SOURCE] = source,
		.fields[FIELD_DESTINATION] = destination,
		.fields[FIELD_ID] = packet->ipv6 ? 0 : read_be16(packet->data + IPV4(id)),
		.fields[FIELD_FLOW_LABEL] = packet->ipv6 ? mix(packet->data[1] & 15,
							       read_be16(packet->data + 2) << 4) : 0,
		.protocol = packet->protocol,
		.ipv6 = packet->ipv6,
		.numbered = packet->no_payload && !packet->may_repeat,
	};
	describe_transport(packet, info);
}

/* Ethernet's addresses stand in for those of IP. Frames of any other link are one conversation. */
static void describe_other(const struct kbloom_frame *frame, __u32 port, struct packet_info *info)
{
	const __u8 *data = frame->data;

	*info = (struct packet_info){ .addresses = 1 };
	if (frame->link_len == ETH_HLEN)
		info->addresses |= hash_words(data - ETH_HLEN, 2 * ETH_ALEN);
	if ((frame->ethertype == ETH_P_8021Q || frame->ethertype == ETH_P_8021AD) && frame->len >= 2)
		info->fields[FIELD_VLAN] = read_be16(data) & 0xfff;
	info->place = mix(0, (__u64)port << 32 | info->fields[FIELD_VLAN]);
}

void dissect(const struct kbloom_frame *frame, __u32 source, struct packet_info *outer,
	     struct packet_info *inner, struct tunnel_counts *tunnels)
{
	struct kbloom_packet packet;
	__u64 path;
	__u32 i;

	if (kbloom_find_packet(frame, true, &packet)) {
		describe_other(frame, source, inner);
		*outer = *inner;
		return;
	}
	count_tunnels(tunnels, &packet);
	describe(&packet, source, inner);
	*outer = *inner;
	if (!packet.tunnels)
		return;

	/* The outer IP id and sequence number change with each packet, so they do not identify a tunnel. */
	for (path = 0, i = 0; i < packet.tunnels; i++)
		path = mix(mix(path, packet.tunnel_ids[i][0]), packet.tunnel_ids[i][1]);
	if (!kbloom_find_packet(frame, false, &packet))
		describe(&packet, source, outer);
	inner->fields[FIELD_TUNNEL] = mix(mix(path, outer->addresses), outer->fields[FIELD_TTL]) | 1;
}

const char *field_name(enum field field, const struct packet_info *info)
{
	static const char * const names[FIELDS][2] = {
		[FIELD_TUNNEL] = { "tunnel headers", "tunnel headers" },
		[FIELD_VLAN] = { "vlan.id", "vlan.id" },
		[FIELD_TTL] = { "ip.ttl", "ipv6.hlim" },
		[FIELD_SOURCE] = { "ip.src", "ipv6.src" },
		[FIELD_DESTINATION] = { "ip.dst", "ipv6.dst" },
		[FIELD_SOURCE_PORT] = { "tcp.srcport", "udp.srcport" },
		[FIELD_DESTINATION_PORT] = { "tcp.dstport", "udp.dstport" },
		[FIELD_ID] = { "ip.id", "ip.id" },
		[FIELD_FLOW_LABEL] = { "ipv6.flow", "ipv6.flow" },
		[FIELD_SEQUENCE] = { "tcp.seq", "tcp.seq" },
		[FIELD_ACKNOWLEDGEMENT] = { "tcp.ack", "tcp.ack" },
		[FIELD_OPTIONS] = { "tcp.options", "tcp.options" },
	};

	return names[field][field >= FIELD_SOURCE_PORT ? info->protocol == IPPROTO_UDP :
							 info->ipv6];
}

__u16 ignore_flag(enum field field)
{
	static const __u16 flags[FIELDS] = {
		[FIELD_ID] = BLOOM_IGNORE_IP_ID,
		[FIELD_FLOW_LABEL] = BLOOM_IGNORE_IPV6_FLOW,
		[FIELD_SEQUENCE] = BLOOM_IGNORE_TCP_SEQ,
		[FIELD_ACKNOWLEDGEMENT] = BLOOM_IGNORE_TCP_ACK,
		[FIELD_OPTIONS] = BLOOM_IGNORE_TCP_OPTIONS,
	};

	return flags[field];
}

void warn_of_tunnels(const struct tunnel_counts *counts, __u64 packets, const struct bloom_key_spec *key)
{
	if (counts->whole && !key_traits(key)->inner)
		notice("warning: %llu of the %llu packets are in tunnels, whose headers hide copies; %s",
		       counts->whole, packets,
		       key->type == BLOOM_KEY_PAYLOAD ? "try --key packet --inner" : "add --inner");
	if (counts->fragmented)
		notice("warning: %llu tunnel packets are fragmented, and --inner cannot find the copies in them; raise the MTU of the tunnel's path",
		       counts->fragmented);
}
