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

/*
 * One wrong answer about a short prefix would match a whole /16 or /8. So a net filter also
 * has a bit for each such prefix, and finds it only if that bit is set. The bits are for
 * IPv6 /8, IPv4 /8, IPv6 /16 and IPv4 /16, in that order. Snapshots hold them.
 */
#define BLOOM_SHORT_PREFIXES		(2 * 256 + 2 * 65536)
#define BLOOM_SHORT_PREFIX_WORDS	(BLOOM_SHORT_PREFIXES / 64)

/* The number of the prefix's bit, or -1 if it is not short. */
static inline int bloom_short_prefix_bit(const struct bloom_net_key *key)
{
	static const __u8 ipv4_mapped[12] = { [10] = 0xff, [11] = 0xff };
	const __u8 *address = key->address;

	if (key->bytes == 1)
		return address[0];
	if (key->bytes == 2)
		return 512 + (address[0] << 8 | address[1]);
	if ((key->bytes != 13 && key->bytes != 14) || memcmp(address, ipv4_mapped, 12))
		return -1;
	return key->bytes == 13 ? 256 + address[12] : 512 + 65536 + (address[12] << 8 | address[13]);
}

#endif
