/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * Making the keys of flow and biflow filters: for programs, BPF programs and modules.
 *
 * Addresses and ports are in network byte order, as they lie in a packet. The ports of
 * any protocol but TCP, UDP, UDP-Lite, SCTP and DCCP must be 0.
 */
#ifndef _UAPI_LINUX_BLOOM_FLOW_H
#define _UAPI_LINUX_BLOOM_FLOW_H

#include "bloom.h"

/* Each address is 16 bytes, as a struct in6_addr. */
static inline void bloom_flow_ipv6(struct bloom_flow_key *key, __u8 protocol, const void *saddr,
				   __be16 sport, const void *daddr, __be16 dport)
{
	__builtin_memcpy(key->saddr, saddr, sizeof(key->saddr));
	__builtin_memcpy(key->daddr, daddr, sizeof(key->daddr));
	key->sport = sport;
	key->dport = dport;
	key->protocol = protocol;
	__builtin_memset(key->zero, 0, sizeof(key->zero));
}

static inline void bloom_flow_ipv4(struct bloom_flow_key *key, __u8 protocol, __be32 saddr,
				   __be16 sport, __be32 daddr, __be16 dport)
{
	__u8 mapped[2][16];

	__builtin_memset(mapped, 0, sizeof(mapped));
	__builtin_memset(mapped[0] + 10, 0xff, 2);
	__builtin_memset(mapped[1] + 10, 0xff, 2);
	__builtin_memcpy(mapped[0] + 12, &saddr, sizeof(saddr));
	__builtin_memcpy(mapped[1] + 12, &daddr, sizeof(daddr));
	bloom_flow_ipv6(key, protocol, mapped[0], sport, mapped[1], dport);
}

/* Turn a flow key into the biflow key that both directions share. A biflow filter needs this. */
static inline void bloom_flow_order(struct bloom_flow_key *key)
{
	const __u8 *sport = (const __u8 *)&key->sport, *dport = (const __u8 *)&key->dport;
	struct bloom_flow_key given = *key;
	int order = 0, i;

	/* BPF has no memcmp(). */
	for (i = 0; i < 16 && !order; i++)
		order = key->saddr[i] - key->daddr[i];
	for (i = 0; i < 2 && !order; i++)
		order = sport[i] - dport[i];
	if (order > 0)
		bloom_flow_ipv6(key, given.protocol, given.daddr, given.dport, given.saddr,
				given.sport);
}

#endif /* _UAPI_LINUX_BLOOM_FLOW_H */
