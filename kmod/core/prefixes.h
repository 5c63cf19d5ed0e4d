/* SPDX-License-Identifier: GPL-2.0 */
/* The keys under which a net filter may hold an address. The tools share this. */
#ifndef BLOOM_CORE_PREFIXES_H
#define BLOOM_CORE_PREFIXES_H

#include <linux/string.h>
#include <uapi/linux/bloom.h>

#define BLOOM_ADDRESS_BYTES	16

/* IPv4 takes the last four bytes, and no prefix of IPv6 covers it. */
static inline __u8 bloom_shortest_prefix(bool ipv6)
{
	return ipv6 ? 1 : BLOOM_ADDRESS_BYTES - 3;
}

static inline struct bloom_net_key bloom_prefix_of(const __u8 *address, __u8 bytes)
{
	struct bloom_net_key key = { .bytes = bytes };

	memcpy(key.address, address, bytes);
	return key;
}

#endif
