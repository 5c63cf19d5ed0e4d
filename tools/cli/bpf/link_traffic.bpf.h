/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The packets that a link needs in order to work, and that no list may drop: neighbour discovery,
 * MLD and DHCP. Public lists hold their addresses, such as 0.0.0.0, fe80::/10 and ff00::/8.
 *
 * Anybody can give a packet their type or ports, so it must also show that it has crossed no
 * router. Either it has an address that routers do not forward, or its hop limit is still 255.
 *
 * The files in tools/package/firewall/ say the same to iptables and nftables.
 */
#ifndef BLOOM_BPF_LINK_TRAFFIC_BPF_H
#define BLOOM_BPF_LINK_TRAFFIC_BPF_H

#include <stdbool.h>
#include <linux/in.h>
#include <linux/in6.h>
#include <linux/ip.h>
#include <linux/ipv6.h>
#include <linux/udp.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#define MAX_HOP_LIMIT		255
#define FRAGMENT_OFFSET		0x1fff

#define DHCP_SERVER		67
#define DHCP_CLIENT		68
#define DHCPV6_CLIENT		546
#define DHCPV6_SERVER		547

/* <linux/icmpv6.h> lacks the types of neighbour discovery. */
#define MLD_QUERY		130
#define MLD_DONE		132
#define ND_ROUTER_SOLICIT	133
#define ND_REDIRECT		137
#define MLD_V2_REPORT		143

/* Each type of program has its own way to read a packet. It returns 0 if the bytes were there. */
typedef long (*packet_reader)(void *packet, __u32 offset, void *to, __u32 size);

static __always_inline bool is_dhcp_port(__be16 port)
{
	return port == bpf_htons(DHCP_SERVER) || port == bpf_htons(DHCP_CLIENT);
}

static __always_inline bool is_ipv4_link_traffic(packet_reader read, void *packet, __u32 at, bool outgoing)
{
	struct udphdr udp;
	struct iphdr ip;

	if (read(packet, at, &ip, sizeof(ip)) || ip.protocol != IPPROTO_UDP ||
	    ip.frag_off & bpf_htons(FRAGMENT_OFFSET))
		return false;
	/* On the way out, the TTL says nothing of how far the packet will go. */
	if (ip.daddr != INADDR_BROADCAST && (outgoing || ip.ttl != MAX_HOP_LIMIT))
		return false;
	return !read(packet, at + ip.ihl * 4, &udp, sizeof(udp)) &&
	       is_dhcp_port(udp.source) && is_dhcp_port(udp.dest);
}

static __always_inline bool is_link_local(const struct in6_addr *address)
{
	return (address->s6_addr16[0] & bpf_htons(0xffc0)) == bpf_htons(0xfe80);
}

static __always_inline bool is_unspecified(const struct in6_addr *address)
{
	return !(address->s6_addr32[0] | address->s6_addr32[1] | address->s6_addr32[2] | address->s6_addr32[3]);
}

/* Only a raw socket can send this, so on the way out it comes from the kernel or from root. */
static __always_inline bool is_neighbour_discovery(const struct ipv6hdr *ip, __u8 type)
{
	return type >= ND_ROUTER_SOLICIT && type <= ND_REDIRECT && ip->hop_limit == MAX_HOP_LIMIT;
}

/* A host reports from :: until it has an address. MLDv1 goes to the group, whatever its scope. */
static __always_inline bool is_mld(const struct ipv6hdr *ip, __u8 type)
{
	return ((type >= MLD_QUERY && type <= MLD_DONE) || type == MLD_V2_REPORT) &&
	       (is_link_local(&ip->saddr) || is_unspecified(&ip->saddr)) &&
	       ip->daddr.s6_addr[0] == 0xff && ip->hop_limit == 1;
}

static __always_inline bool is_dhcpv6(const struct ipv6hdr *ip, const struct udphdr *udp)
{
	return (udp->dest == bpf_htons(DHCPV6_CLIENT) || udp->dest == bpf_htons(DHCPV6_SERVER)) &&
	       (is_link_local(&ip->daddr) || ip->daddr.s6_addr16[0] == bpf_htons(0xff02));
}

static __always_inline bool is_ipv6_link_traffic(packet_reader read, void *packet, __u32 at)
{
	struct ipv6_opt_hdr options;
	struct udphdr udp;
	struct ipv6hdr ip;
	__u8 next, type;

	if (read(packet, at, &ip, sizeof(ip)))
		return false;
	at += sizeof(ip);
	next = ip.nexthdr;
	/* MLD has a router alert here. */
	if (next == IPPROTO_HOPOPTS) {
		if (read(packet, at, &options, sizeof(options)))
			return false;
		at += (options.hdrlen + 1) * 8;
		next = options.nexthdr;
	}
	if (next == IPPROTO_UDP)
		return !read(packet, at, &udp, sizeof(udp)) && is_dhcpv6(&ip, &udp);
	return next == IPPROTO_ICMPV6 && !read(packet, at, &type, sizeof(type)) &&
	       (is_neighbour_discovery(&ip, type) || is_mld(&ip, type));
}

/* The packet's IP header starts at offset @at. */
static __always_inline bool is_link_traffic(packet_reader read, void *packet, __u32 at, bool outgoing)
{
	__u8 first;

	if (read(packet, at, &first, sizeof(first)))
		return false;
	if (first >> 4 == 6)
		return is_ipv6_link_traffic(read, packet, at);
	return first >> 4 == 4 && is_ipv4_link_traffic(read, packet, at, outgoing);
}

#endif
