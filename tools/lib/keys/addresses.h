/* SPDX-License-Identifier: GPL-2.0 */
/* IP addresses, prefixes and ranges, as people write them. */
#ifndef KBLOOM_ADDRESSES_H
#define KBLOOM_ADDRESSES_H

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
/* The same for two columns: the first address, and the last one, a netmask or a prefix length. */
const char *parse_range_columns(struct span first, struct span second, struct address_range *range);

/* The "FIRST - LAST" that @text starts with, whatever blanks it has; or an empty span. */
struct span leading_range(struct span text);

static inline bool is_one_address(const struct address_range *range)
{
	return !memcmp(range->first, range->last, BLOOM_ADDRESS_BYTES);
}

bool range_exceeds(const struct address_range *range, __u32 addresses);

/* Whether the range matches IPv4 addresses. An IPv6 range around all of their block, as ::/0, does not. */
bool holds_ipv4(const struct address_range *range);

/* Returns NULL, or why no list is likely to mean this entry. */
const char *check_width(const struct address_range *range);

/* Take the widest prefix of @shortest bytes or more off the range. Returns whether any is left. */
bool take_prefix(struct address_range *range, __u8 shortest, struct bloom_net_key *prefix);

/* How many prefixes take_prefix() would give. If they are single addresses, the range must have under 2^32. */
__u32 prefixes_in(struct address_range range, __u8 shortest);

/* How many bytes the widest key of @range has in an ip or a net filter. */
static inline __u8 shortest_key(enum bloom_key_type type, const struct address_range *range)
{
	return type == BLOOM_KEY_NET ? bloom_shortest_prefix(range->ipv6) : BLOOM_ADDRESS_BYTES;
}

/**
 * struct range_keys - an iterator over the keys that a range stands for
 * @key: the current key. An ip filter takes it less its last byte.
 * @for_lookup: follow each key with all of its wider prefixes, since any of them is a match
 * @has_rest: @rest is not empty
 * @shortest: as shortest_key()
 * @rest: the addresses that are still to come
 */
struct range_keys {
	struct bloom_net_key key;
	bool for_lookup;
	bool has_rest;
	__u8 shortest;
	struct address_range rest;
};

struct range_keys keys_of_range(enum bloom_key_type type, struct address_range range, bool for_lookup);
/* Step to the first key, or the next. Returns false after the last. */
bool next_range_key(struct range_keys *keys);

#endif
