/* SPDX-License-Identifier: GPL-2.0 */
/* IP addresses, prefixes and ranges, as people write them. */
#ifndef BLOOMCTL_ADDRESSES_H
#define BLOOMCTL_ADDRESSES_H

#include <linux/bloom_net.h>

#include "span.h"

#define NOT_AN_ADDRESS "is not an IP address"

struct address_range {
	__u8 first[BLOOM_ADDRESS_BYTES], last[BLOOM_ADDRESS_BYTES];
	bool ipv6;	/* as it was written */
	bool stray_bits;	/* it was written as a prefix under /8, or /16 in IPv6, with host bits set */
};

/* IPv4 addresses are kept as ::ffff:0.0.0.0 to ::ffff:255.255.255.255. */
#define IPV4_OFFSET 12
extern const struct address_range ipv4_block;

/* These return NULL, or what is wrong with @text. A range may also be a prefix, or one address. */
const char *parse_address(struct span text, __u8 address[BLOOM_ADDRESS_BYTES]);
const char *parse_range(struct span text, struct address_range *range);

/* The "FIRST - LAST" that @text starts with, whatever blanks it has; or an empty span. */
struct span leading_range(struct span text);

bool range_exceeds(const struct address_range *range, __u32 addresses);

/* Whether it matches IPv4 addresses. IPv6 that takes in the whole of their block does not. */
bool holds_ipv4(const struct address_range *range);

/* Returns NULL, or why no list is likely to mean this entry. */
const char *check_width(const struct address_range *range);

/* Take the widest prefix of @shortest bytes or more off the range. Returns whether any is left. */
bool take_prefix(struct address_range *range, __u8 shortest, struct bloom_net_key *prefix);

/* How many prefixes take_prefix() would give. Single addresses must be fewer than 2^32. */
__u32 prefixes_in(struct address_range range, __u8 shortest);

#endif
