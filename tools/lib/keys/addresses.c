// SPDX-License-Identifier: GPL-2.0
/* IP addresses, prefixes and ranges, as people write them. */
#include <arpa/inet.h>

#include "addresses.h"
#include "columns.h"

#define QUARTER_OF_IPV4	(1U << 30)
#define FIRST_MULTICAST_BYTE	224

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

static bool has_padded_octet(const char *word)
{
	const char *at = strrchr(word, ':') ? strrchr(word, ':') + 1 : word;

	if (!strchr(at, '.'))
		return false;
	for (; at; at = strchr(at, '.') ? strchr(at, '.') + 1 : NULL)
		if (at[0] == '0' && isdigit((unsigned char)at[1]))
			return true;
	return false;
}

static bool read_address(struct span text, __u8 address[BLOOM_ADDRESS_BYTES])
{
	char word[WORD_SIZE];

	if (text.len > 2 && *text.start == '[' && span_end(text)[-1] == ']')
		text = (struct span){ text.start + 1, text.len - 2 };
	terminate(text, word);
	memcpy(address, ipv4_block.first, IPV4_OFFSET);
	return inet_pton(AF_INET, word, address + IPV4_OFFSET) == 1 ||
	       inet_pton(AF_INET6, word, address) == 1;
}

/* Whether @text is an address, and then @mark and something more. */
static bool has_suffix(struct span text, char mark)
{
	const char *at = memrchr(text.start, mark, text.len);
	__u8 address[BLOOM_ADDRESS_BYTES];

	return at && read_address(span_between(text.start, at), address);
}

const char *parse_address(struct span text, __u8 address[BLOOM_ADDRESS_BYTES])
{
	char word[WORD_SIZE];

	if (read_address(text, address))
		return NULL;
	if (has_padded_octet(terminate(text, word)))
		return "has a leading zero, which is ambiguous (octal or decimal); remove it";
	if (has_suffix(text, ':') && (*text.start == '[' || memchr(text.start, '.', text.len)))
		return "has a port after its address; cut ports off first, as with sed -E 's/:[0-9]+$//'";
	if (has_suffix(text, '%'))
		return "has a zone after its address; cut it off first";
	return NOT_AN_ADDRESS;
}

static bool is_ipv6(struct span address)
{
	return memchr(address.start, ':', address.len);
}

static const char *parse_ends(struct span first, struct span last, struct address_range *range)
{
	const char *error = parse_address(first, range->first);

	if (error)
		return error;
	if (!read_address(last, range->last))
		return "is a range that does not end with a whole address; write FIRST-LAST";
	range->stray_bits = false;
	range->ipv6 = is_ipv6(first);
	if (range->ipv6 != is_ipv6(last) ||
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
	char word[WORD_SIZE];
	struct in_addr mask;
	__u32 hosts;

	if (inet_pton(AF_INET, terminate(text, word), &mask) != 1)
		return false;
	hosts = ~ntohl(mask.s_addr);
	*length = 32 - __builtin_popcount(hosts);
	return !(hosts & (hosts + 1));
}

/* @size is a length or a netmask, or has no start if the prefix is one address. */
static const char *parse_prefix(struct span address, struct span size, struct address_range *range)
{
	const char *error = parse_address(address, range->first);
	__u64 bits, length;
	int i;

	if (error)
		return error;
	range->stray_bits = false;
	range->ipv6 = is_ipv6(address);
	bits = range->ipv6 ? 128 : 32;
	length = bits;
	if (size.start && !parse_number(size, bits, &length) && (range->ipv6 || !read_netmask(size, &length)))
		return "has a bad prefix length or netmask";

	memcpy(range->last, range->first, BLOOM_ADDRESS_BYTES);
	for (i = 0; i < (int)(bits - length); i++) {
		if (length < (range->ipv6 ? 16 : 8) &&
		    range->first[BLOOM_ADDRESS_BYTES - 1 - i / 8] & 1 << i % 8)
			range->stray_bits = true;
		range->first[BLOOM_ADDRESS_BYTES - 1 - i / 8] &= ~(1 << i % 8);
		range->last[BLOOM_ADDRESS_BYTES - 1 - i / 8] |= 1 << i % 8;
	}
	return NULL;
}

const char *parse_range(struct span text, struct address_range *range)
{
	const char *dash = memchr(text.start, '-', text.len), *end = span_end(text);
	const char *slash = memchr(text.start, '/', text.len);

	if (slash)
		return parse_prefix(span_between(text.start, slash), span_between(slash + 1, end), range);
	if (dash)
		return parse_ends(trim(span_between(text.start, dash)),
				  trim(span_between(dash + 1, end)), range);
	return parse_prefix(text, (struct span){}, range);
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
	*prefix = bloom_prefix_of(range->first, bytes);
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
	keys->is_wider = wider_key_follows(keys);
	if (keys->is_wider)
		keys->key = bloom_prefix_of(keys->key.address, keys->key.bytes - 1);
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
