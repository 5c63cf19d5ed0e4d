/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* Making the keys of net filters: for programs, BPF programs and modules. */
#ifndef _UAPI_LINUX_BLOOM_NET_H
#define _UAPI_LINUX_BLOOM_NET_H

#include "bloom.h"

#define BLOOM_ADDRESS_BYTES	16

/*
 * To look an address up, test each of its prefixes from this many bytes to all 16.
 * IPv4 takes the last four bytes, and no prefix of IPv6 covers it.
 */
static inline __u8 bloom_shortest_prefix(int is_ipv6)
{
	return is_ipv6 ? 1 : BLOOM_ADDRESS_BYTES - 3;
}

static inline struct bloom_net_key bloom_prefix_of(const __u8 *address, __u8 bytes)
{
	struct bloom_net_key key = { { 0 }, bytes };
	int i;

	/* BPF has no memcpy() for a length that is not constant. */
	for (i = 0; i < BLOOM_ADDRESS_BYTES; i++)
		key.address[i] = i < bytes ? address[i] : 0;
	return key;
}

#endif /* _UAPI_LINUX_BLOOM_NET_H */
