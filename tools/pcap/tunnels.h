/* SPDX-License-Identifier: GPL-2.0 */
/* Telling the user of tunnels that hide copies. */
#ifndef BLOOM_PCAP_TUNNELS_H
#define BLOOM_PCAP_TUNNELS_H

#include <kbloom.h>

/* The packets in tunnels that --inner opens, and those that it cannot since they are fragmented. */
struct tunnel_counts {
	__u64 whole, fragmented;
};

/* @innermost is as kbloom_find_packet() gives it. */
static inline void count_tunnels(struct tunnel_counts *counts, const struct kbloom_packet *innermost)
{
	counts->whole += !!innermost->tunnels;
	counts->fragmented += innermost->fragmented_tunnel;
}

/* Warn if @key takes the headers of tunnels for part of their packets. */
void warn_of_tunnels(const struct tunnel_counts *counts, __u64 packets, const struct bloom_key_spec *key);

#endif
