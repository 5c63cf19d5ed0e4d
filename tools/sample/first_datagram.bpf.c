// SPDX-License-Identifier: GPL-2.0
/*
 * A sample XDP program: pass only the first datagram of each UDP conversation over IPv4.
 * With bloom and libbpf's headers installed, as root:
 *
 *   bloomctl create talks --kind slots --key biflow -n 100k --window 10s
 *   clang -O2 -g -target bpf -idirafter /usr/include/$(gcc -print-multiarch) \
 *         -DFILTER_ID=$(bloomctl info talks --json | jq .id) -c first_datagram.bpf.c
 *   ip link set DEV xdp object first_datagram.bpf.o section xdp
 */
#include <linux/bloom_flow.h>
#include <linux/bpf.h>
#include <linux/if_ether.h>
#include <linux/in.h>
#include <linux/ip.h>
#include <linux/udp.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#include <bloom/bloom_kfuncs.h>

/* This is the id of the first filter to get a name after the module was loaded. */
#ifndef FILTER_ID
#define FILTER_ID	1
#endif

#define FRAGMENT_BITS	0x3fff

SEC("xdp")
int first_datagram(struct xdp_md *ctx)
{
	struct ethhdr *ethernet = (void *)(long)ctx->data;
	struct iphdr *ip = (void *)(ethernet + 1);
	struct udphdr *udp = (void *)(ip + 1);
	struct bloom_flow_key key;

	if ((void *)(udp + 1) > (void *)(long)ctx->data_end ||
	    ethernet->h_proto != bpf_htons(ETH_P_IP) || ip->ihl != sizeof(*ip) / 4 ||
	    ip->protocol != IPPROTO_UDP || ip->frag_off & bpf_htons(FRAGMENT_BITS))
		return XDP_PASS;

	/* bpf_xdp_bloom_packet() would make the same key, from any IP packet. */
	bloom_flow_ipv4(&key, IPPROTO_UDP, ip->saddr, udp->source, ip->daddr, udp->dest);
	bloom_flow_order(&key);

	/* A result of 1 means that the key was seen before. On an error the packet passes. */
	if (bpf_xdp_bloom_key(ctx, FILTER_ID, BLOOM_OP_TEST_AND_ADD, &key, sizeof(key)) == 1)
		return XDP_DROP;
	return XDP_PASS;
}

char _license[] SEC("license") = "GPL";
