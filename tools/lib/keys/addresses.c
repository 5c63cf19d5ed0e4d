// SPDX-License-Identifier: GPL-2.0
/* IP addresses, prefixes and ranges, as people write them. */
#include <arpa/inet.h>
#include <endian.h>

#include "addresses.h"
#include "columns.h"
#include "digits.h"

#define QUARTER_OF_IPV4	(1U << 30)
#define FIRST_MULTICAST_BYTE	224
#define IPV6_GROUPS	8
#define LONGEST_WORD	63

const struct address_range ipv4_block = {
	.first = { [10] = 0xff, 0xff },
	.last = { [10 ... 15] = 0xff },
};

/* 2000::/3 */
static const struct address_range global_ipv6 = {
	.first = { 0x20 },
	.last = { 0x3f, [1 ... 15] = 0xff },
};

static bool covers(const struct address_range *outer, const struct address_range *inner)
{
	return memcmp(outer->first, inner->first, BLOOM_ADDRESS_BYTES) <= 0 &&
	       memcmp(outer->last, inner->last, BLOOM_ADDRESS_BYTES) >= 0;
}

static bool is_in_ipv4_block(const __u8 *address)
{
	return !memcmp(address, ipv4_block.first, IPV4_OFFSET);
}

static bool has_padded_octet(struct span text)
{
	const char *colon = memrchr(text.start, ':', text.len), *end = span_end(text);
	const char *start = colon ? colon + 1 : text.start, *at;

	if (text.len > LONGEST_WORD || memchr(text.start, 0, text.len) || !memchr(start, '.', end - start))
		return false;
	for (at = start; at + 1 < end; at++)
		if ((at == start || at[-1] == '.') && at[0] == '0' && decimal_value(at[1]) <= 9)
			return true;
	return false;
}

/* This and read_ipv6() take just what inet_pton() does, in a fraction of its time. */
static bool read_ipv4(struct span text, __u32 *address)
{
	const char *at = text.start, *end = span_end(text);
	__u32 sum = 0, octet;
	int i;

	for (i = 0; i < 4; i++) {
		if (end - at < 1 + !!i || (i && *at++ != '.'))
			return false;
		octet = decimal_value(*at++);
		if (octet > 9)
			return false;
		while (octet && at < end && decimal_value(*at) <= 9) {
			octet = 10 * octet + decimal_value(*at++);
			if (octet > 255)
				return false;
		}
		sum = sum << 8 | octet;
	}
	*address = sum;
	return at == end;
}

static bool read_ipv6(struct span text, __u8 address[BLOOM_ADDRESS_BYTES])
{
	const char *at = text.start, *end = span_end(text);
	__be16 groups[IPV6_GROUPS + 1] = {};
	int count = 0, gap = -1, zeros;

	if (starts_with(text, "::")) {
		gap = 0;
		at += 2;
	}
	while (at < end) {
		const char *start = at;
		__u32 value = 0;

		for (; at < end && hex_value(*at) <= 15; at++)
			value = value << 4 | hex_value(*at);
		if (at == start || at - start > 4 || count == IPV6_GROUPS)
			return false;
		if (at < end && *at == '.') {
			if (!read_ipv4(span_between(start, end), &value))
				return false;
			groups[count++] = htons(value >> 16);
			at = end;
		}
		groups[count++] = htons(value);
		if (at < end && (*at++ != ':' || at == end))
			return false;
		if (at < end && *at == ':' && gap < 0) {
			gap = count;
			at++;
		}
	}
	zeros = IPV6_GROUPS - count;
	if (gap < 0 ? zeros : zeros < 1)
		return false;
	while (gap >= 0 && count-- > gap) {
		groups[count + zeros] = groups[count];
		groups[count] = 0;
	}
	memcpy(address, groups, BLOOM_ADDRESS_BYTES);
	return true;
}

/* Returns the bits of the address as it was written, 32 or 128, or else 0. */
static int read_address(struct span text, __u8 address[BLOOM_ADDRESS_BYTES])
{
	__be64 halves[2] = {};
	__u32 ipv4;

	if (text.len > 2 && *text.start == '[' && span_end(text)[-1] == ']')
		text = (struct span){ text.start + 1, text.len - 2 };
	if (!read_ipv4(text, &ipv4))
		return read_ipv6(text, address) ? 128 : 0;
	halves[1] = htobe64(0xffffULL << 32 | ipv4);
	memcpy(address, halves, sizeof(halves));
	return 32;
}

/* Whether @text is an address, and then @mark and something more. */
static bool has_suffix(struct span text, char mark)
{
	const char *at = memrchr(text.start, mark, text.len);
	__u8 address[BLOOM_ADDRESS_BYTES];

	return at && read_address(span_between(text.start, at), address);
}

static const char *why_no_address(struct span text)
{
	if (has_padded_octet(text))
		return "has a leading zero, which is ambiguous (octal or decimal); remove it";
	if (has_suffix(text, ':') && (*text.start == '[' || memchr(text.start, '.', text.len)))
		return "has a port after its address; cut ports off first, as with sed -E 's/:[0-9]+$//'";
	if (has_suffix(text, '%'))
		return "has a zone after its address; cut it off first";
	return NOT_AN_ADDRESS;
}

const char *parse_address(struct span text, __u8 address[BLOOM_ADDRESS_BYTES])
{
	return read_address(text, address) ? NULL : why_no_address(text);
}

static const char *parse_ends(struct span first, struct span last, struct address_range *range)
{
	int bits = read_address(first, range->first), last_bits = read_address(last, range->last);

	if (!bits)
		return why_no_address(first);
	if (!last_bits)
		return "is a range that does not end with a whole address; write FIRST-LAST";
	range->stray_bits = false;
	range->ipv6 = bits == 128;
	if (bits != last_bits ||
	    (is_in_ipv4_block(range->first) != is_in_ipv4_block(range->last) &&
	     !covers(range, &ipv4_block)))
		return "is a range from one IP version to the other";
	if (memcmp(range->first, range->last, BLOOM_ADDRESS_BYTES) > 0)
		return "is a range that ends before it starts";
	return NULL;
}

/* Whether @text is an IPv4 netmask, which is ones and then zeros. */
static bool read_netmask(struct span text, __u64 *length)
{
	__u32 mask, hosts;

	if (!read_ipv4(text, &mask))
		return false;
	hosts = ~mask;
	*length = 32 - __builtin_popcount(hosts);
	return !(hosts & (hosts + 1));
}

static bool read_single_address(struct span text, struct address_range *range)
{
	int bits = read_address(text, range->first);

	memcpy(range->last, range->first, BLOOM_ADDRESS_BYTES);
	range->ipv6 = bits == 128;
	range->stray_bits = false;
	return bits;
}

/* @size is a length or a netmask. */
static const char *parse_prefix(struct span address, struct span size, struct address_range *range)
{
	__u64 bits, length;
	int hosts, i;

	if (!read_single_address(address, range))
		return why_no_address(address);
	bits = range->ipv6 ? 128 : 32;
	if (!parse_number(size, bits, &length) && (range->ipv6 || !read_netmask(size, &length)))
		return "has a bad prefix length or netmask";

	for (hosts = bits - length, i = BLOOM_ADDRESS_BYTES - 1; hosts > 0; hosts -= 8, i--) {
		__u8 mask = hosts < 8 ? (1 << hosts) - 1 : 0xff;

		range->stray_bits |= length < (range->ipv6 ? 16 : 8) && range->first[i] & mask;
		range->first[i] &= ~mask;
		range->last[i] |= mask;
	}
	return NULL;
}

const char *parse_range(struct span text, struct address_range *range)
{
	const char *end = span_end(text), *mark;

	if (read_single_address(text, range))
		return NULL;
	mark = memchr(text.start, '/', text.len);
	if (mark)
		return parse_prefix(span_between(text.start, mark), span_between(mark + 1, end), range);
	mark = memchr(text.start, '-', text.len);
	if (mark)
		return parse_ends(trim(span_between(text.start, mark)), trim(span_between(mark + 1, end)), range);
	return why_no_address(text);
}

/* 255.255.255.255 is the netmask of one host, but it also ends the last range of a table of all IPv4. */
static bool is_netmask_of(struct span first, struct span second)
{
	__u8 address[BLOOM_ADDRESS_BYTES];
	const __u8 *ipv4 = address + IPV4_OFFSET;
	__u64 length;

	if (!read_netmask(second, &length) || length < 8 || !read_address(first, address))
		return false;
	return length < 32 || (ipv4[0] < FIRST_MULTICAST_BYTE && (ipv4[1] || ipv4[2] || ipv4[3]));
}

const char *parse_range_columns(struct span first, struct span second, struct address_range *range)
{
	__u64 length;

	if (parse_number(second, 128, &length) || is_netmask_of(first, second))
		return parse_prefix(first, second, range);
	return parse_ends(first, second, range);
}

struct span leading_range(struct span text)
{
	struct span first = before_any(text, "- \t"), last;
	struct span rest = trim(span_between(span_end(first), span_end(text)));
	__u8 address[BLOOM_ADDRESS_BYTES];

	if (!starts_with(rest, "-"))
		return (struct span){};
	last = before_any(trim(span_between(rest.start + 1, span_end(rest))), ", \t");
	return read_address(last, address) ? span_between(text.start, span_end(last)) :
					     (struct span){};
}

bool range_exceeds(const struct address_range *range, __u32 addresses)
{
	__s64 difference = 0;
	int i;

	/* The first byte that differs makes the difference positive, and later ones never reduce it. */
	for (i = 0; i < BLOOM_ADDRESS_BYTES && difference < addresses; i++)
		difference = 256 * difference + range->last[i] - range->first[i];
	return difference >= addresses;
}

bool holds_ipv4(const struct address_range *range)
{
	return !range->ipv6 || (covers(&ipv4_block, range) && !covers(range, &ipv4_block));
}

const char *check_width(const struct address_range *range)
{
	if (range->stray_bits)
		return "is a very short prefix with host bits set, as when a download is cut off";
	if (holds_ipv4(range) && range_exceeds(range, QUARTER_OF_IPV4 - 1))
		return "covers a quarter of IPv4 or more";
	return covers(range, &global_ipv6) ? "covers all of global IPv6" : NULL;
}

bool take_prefix(struct address_range *range, __u8 shortest, struct bloom_net_key *prefix)
{
	int bytes = BLOOM_ADDRESS_BYTES;
	bool ends_with_ones = true;

	for (; bytes > shortest && !range->first[bytes - 1]; bytes--) {
		ends_with_ones &= range->last[bytes - 1] == 0xff;
		if (!ends_with_ones && !memcmp(range->first, range->last, bytes - 1))
			break;
	}
	/* The bytes past the prefix are zero already. */
	memcpy(prefix->address, range->first, BLOOM_ADDRESS_BYTES);
	prefix->bytes = bytes;
	if (!memcmp(range->first, range->last, bytes))
		return false;
	while (!++range->first[--bytes])
		;
	return true;
}

struct range_keys keys_of_range(enum bloom_key_type type, struct address_range range, bool for_lookup)
{
	return (struct range_keys){
		.for_lookup = for_lookup,
		.has_rest = true,
		.shortest = shortest_key(type, &range),
		.rest = range,
	};
}

bool next_range_key(struct range_keys *keys)
{
	if (keys->for_lookup && keys->key.bytes > keys->shortest)
		keys->key.address[--keys->key.bytes] = 0;
	else if (keys->has_rest)
		keys->has_rest = take_prefix(&keys->rest, keys->shortest, &keys->key);
	else
		return false;
	return true;
}

__u32 prefixes_in(struct address_range range, __u8 shortest)
{
	struct bloom_net_key prefix;
	__u32 count = 1, first, last;

	if (shortest == BLOOM_ADDRESS_BYTES) {
		memcpy(&first, range.first + IPV4_OFFSET, sizeof(first));
		memcpy(&last, range.last + IPV4_OFFSET, sizeof(last));
		return ntohl(last) - ntohl(first) + 1;
	}
	while (take_prefix(&range, shortest, &prefix))
		count++;
	return count;
}
