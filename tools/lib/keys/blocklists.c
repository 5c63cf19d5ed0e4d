// SPDX-License-Identifier: GPL-2.0
/* The two formats in which file-sharing programs keep their lists of IPv4 ranges. */
#include "blocklists.h"
#include "columns.h"
#include "digits.h"

#define HIGHEST_BLOCKING_LEVEL	127

/* These formats pad numbers with zeros, and always mean decimal. */
static bool read_byte(struct span text, __u8 *byte)
{
	__u64 number;

	if (text.len > 3 || !parse_number(text, 255, &number))
		return false;
	*byte = number;
	return true;
}

static bool read_padded_address(struct span text, __u8 address[BLOOM_ADDRESS_BYTES])
{
	struct columns octets = columns_of(text, '.');
	struct span octet;
	int i;

	memcpy(address, ipv4_block.first, BLOOM_ADDRESS_BYTES);
	for (i = IPV4_OFFSET; i < BLOOM_ADDRESS_BYTES; i++)
		if (!next_column(&octets, &octet) || !read_byte(octet, &address[i]))
			return false;
	return !octets.at;
}

static bool read_padded_range(struct span text, struct address_range *range)
{
	const char *dash = memchr(text.start, '-', text.len);

	*range = (struct address_range){};
	return dash && read_padded_address(span_between(text.start, dash), range->first) &&
	       read_padded_address(span_between(dash + 1, span_end(text)), range->last) &&
	       memcmp(range->first, range->last, BLOOM_ADDRESS_BYTES) <= 0;
}

bool parse_p2p_line(struct span line, struct address_range *range)
{
	const char *colon = memrchr(line.start, ':', line.len);
	__u8 address[BLOOM_ADDRESS_BYTES];

	/* The start of an IPv6 address that ends in dotted numbers is not a name. */
	return colon && read_padded_range(span_between(colon + 1, span_end(line)), range) &&
	       parse_address(trim(before_any(line, "-")), address);
}

bool parse_emule_line(struct span line, struct address_range *range, bool *allows)
{
	struct columns columns = columns_of(line, ',');
	struct span ends, text;
	__u8 level;

	if (!next_column(&columns, &ends) || !next_column(&columns, &text) ||
	    !read_padded_range(ends, range) || !read_byte(text, &level))
		return false;
	*allows = level > HIGHEST_BLOCKING_LEVEL;
	return true;
}
