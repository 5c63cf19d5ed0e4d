// SPDX-License-Identifier: GPL-2.0
/* From a line of text to the bytes of its key, as <linux/bloom.h> defines them. */
#include <arpa/inet.h>
#include <ctype.h>
#include <endian.h>
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "../../kmod/core/key_types.h"
#include "../lib/message.h"
#include "columns.h"
#include "keys.h"

#define ADDRESS_BYTES		16
#define MAX_PREFIX_HOST_BITS	16
#define FLOW_COLUMNS		5
#define WORD_SIZE		64

#define TOO_LONG "is too long; a key has at most 65536 bytes"

static const struct {
	const char *name;
	__u8 number;
	bool has_ports;
} protocols[] = {
	{ "tcp", IPPROTO_TCP, true },
	{ "udp", IPPROTO_UDP, true },
	{ "sctp", IPPROTO_SCTP, true },
	{ "dccp", IPPROTO_DCCP, true },
	{ "udplite", IPPROTO_UDPLITE, true },
	{ "icmp", IPPROTO_ICMP },
	{ "icmpv6", IPPROTO_ICMPV6 },
	{ "ipv6-icmp", IPPROTO_ICMPV6 },
	{ "gre", IPPROTO_GRE },
	{ "esp", IPPROTO_ESP },
	{ "ah", IPPROTO_AH },
};

/* Copy @text for libc. What cannot be a number or an address comes out empty. */
static char *terminate(struct span text, char word[WORD_SIZE])
{
	if (text.len >= WORD_SIZE || memchr(text.start, 0, text.len))
		text.len = 0;
	memcpy(word, text.start, text.len);
	word[text.len] = 0;
	return word;
}

static bool parse_number(const char *word, __u64 most, __u64 *number)
{
	char *end;

	errno = 0;
	*number = strtoull(word, &end, strncasecmp(word, "0x", 2) ? 10 : 16);
	return isdigit((unsigned char)*word) && !*end && !errno && *number <= most;
}

static const char *parse_integer(struct key *key)
{
	char word[WORD_SIZE];
	__u64 number;

	if (!parse_number(terminate(key->text, word), UINT64_MAX >> (64 - 8 * key->len), &number))
		return key->len == 4 ? "is not a whole number from 0 to 4294967295" :
				       "is not a whole number from 0 to 18446744073709551615";
	number = htole64(number);
	memcpy(key->bytes, &number, key->len);
	return NULL;
}

static int hex_digit(unsigned char c)
{
	return isdigit(c) ? c - '0' : tolower(c) - 'a' + 10;
}

static const char *parse_hex(struct key *key)
{
	const char *at = key->text.start, *end = at + key->text.len;

	if (end - at > 2 && !strncasecmp(at, "0x", 2))
		at += 2;
	for (; at < end; at += 2) {
		at += key->len && *at == ':';
		if (end - at < 2 || !isxdigit((unsigned char)at[0]) ||
		    !isxdigit((unsigned char)at[1]))
			return "is not hex, with two digits a byte";
		if (key->len == BLOOM_MAX_KEY_BYTES)
			return TOO_LONG;
		key->bytes[key->len++] = hex_digit(at[0]) << 4 | hex_digit(at[1]);
	}
	return NULL;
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

static const char *parse_address(char *word, __u8 address[ADDRESS_BYTES])
{
	static const __u8 ipv4_mapped[12] = { [10] = 0xff, [11] = 0xff };

	if (word[0] == '[' && word[strlen(word) - 1] == ']') {
		word[strlen(word) - 1] = 0;
		word++;
	}
	memcpy(address, ipv4_mapped, sizeof(ipv4_mapped));
	if (inet_pton(AF_INET, word, address + 12) == 1 || inet_pton(AF_INET6, word, address) == 1)
		return NULL;
	if (has_padded_octet(word))
		return "has a leading zero, which is ambiguous (octal or decimal); remove it";
	return "is not an IP address; start a heading with #, or pick a column with --field";
}

static const char *parse_prefix(struct key *key, bool expand)
{
	char word[WORD_SIZE], *slash = strchr(terminate(key->text, word), '/');
	__u64 bits = strchr(word, ':') ? 128 : 32, length = bits;
	const char *error;

	if (slash)
		*slash = 0;
	error = parse_address(word, key->bytes);
	if (error)
		return error;
	if (slash && !parse_number(slash + 1, bits, &length))
		return "has a bad prefix length";
	if (length < bits && !expand)
		return "is a prefix, and only add and remove expand those; give single addresses";
	if (bits - length > MAX_PREFIX_HOST_BITS)
		return "is wider than 65536 addresses; keep wide prefixes in an ipset (hash:net)";

	key->count = 1 << (bits - length);
	key->bytes[14] &= -key->count >> 8;
	key->bytes[15] &= -key->count;
	return NULL;
}

static bool parse_protocol(const char *word, __u8 *protocol, bool *has_ports)
{
	__u64 number;
	bool numeric = parse_number(word, UINT8_MAX, &number);
	size_t i;

	*protocol = number;
	*has_ports = false;
	for (i = 0; i < ARRAY_SIZE(protocols); i++) {
		if (numeric ? number != protocols[i].number : strcasecmp(word, protocols[i].name))
			continue;
		*protocol = protocols[i].number;
		*has_ports = protocols[i].has_ports;
		return true;
	}
	return numeric;
}

static const char *parse_flow(const struct span *columns, bool both_ways, struct key *key)
{
	struct {
		__u8 address[ADDRESS_BYTES];
		__be16 port;
	} ends[2];
	struct span whole = key->text;
	struct bloom_flow_key flow = {};
	char word[WORD_SIZE];
	const char *error;
	bool has_ports;
	__u64 port;
	int i;

	key->text = *columns++;
	if (!parse_protocol(terminate(key->text, word), &flow.protocol, &has_ports))
		return "is not a protocol; write tcp, udp, icmp, icmpv6 or a number";
	for (i = 0; i < 2; i++) {
		key->text = *columns++;
		error = parse_address(terminate(key->text, word), ends[i].address);
		if (error)
			return error;
		key->text = *columns++;
		if (!parse_number(terminate(key->text, word), has_ports ? UINT16_MAX : 0, &port))
			return has_ports ? "is not a port" : "must be 0: the protocol has no ports";
		ends[i].port = htons(port);
	}

	i = both_ways && memcmp(&ends[0], &ends[1], sizeof(ends[0])) > 0;
	memcpy(flow.saddr, ends[i].address, ADDRESS_BYTES);
	memcpy(flow.daddr, ends[!i].address, ADDRESS_BYTES);
	flow.sport = ends[i].port;
	flow.dport = ends[!i].port;
	memcpy(key->bytes, &flow, sizeof(flow));
	key->text = whole;
	return NULL;
}

static const char *copy_text(struct key *key)
{
	if (key->text.len > BLOOM_MAX_KEY_BYTES)
		return TOO_LONG;
	key->len = key->text.len;
	memcpy(key->bytes, key->text.start, key->len);
	return NULL;
}

/* Find the @count columns of the key, and make key->text cover them. */
static const char *pick_columns(const struct key_format *format, struct columns line,
				struct span *picked, unsigned int count, struct key *key)
{
	struct span other;
	unsigned int i;

	for (i = 1; i < format->field; i++)
		next_column(&line, &other);
	for (i = 0; i < count; i++) {
		if (next_column(&line, &picked[i]) && picked[i].len)
			continue;
		return count > 1 ? "is not a flow; write PROTOCOL ADDRESS PORT ADDRESS PORT" :
				   "has nothing in the key's column; check --field";
	}
	if (!format->field && next_column(&line, &other))
		return "has extra columns; pick the key's with --field N";

	/* Remarks after a typed key may hold a comma that separates nothing. */
	if (format->field == 1 && count == 1 && format->type != BLOOM_KEY_TEXT) {
		line = columns_of(picked[0], false);
		next_column(&line, picked);
	}
	key->text.start = picked[0].start;
	key->text.len = picked[count - 1].start + picked[count - 1].len - picked[0].start;
	return NULL;
}

const char *parse_key(const struct key_format *format, struct span line, struct key *key)
{
	bool flow = format->type == BLOOM_KEY_FLOW || format->type == BLOOM_KEY_BIFLOW;
	struct span picked[FLOW_COLUMNS];
	struct columns columns;
	const char *error;

	key->text = line;
	key->count = 1;
	if (format->type == BLOOM_KEY_TEXT && !format->field)
		return copy_text(key);

	key->len = key_width(format->type);
	columns = columns_of(line, format->type != BLOOM_KEY_TEXT);
	if (columns.at == columns.end) {
		key->count = 0;
		return NULL;
	}
	error = pick_columns(format, columns, picked, flow ? FLOW_COLUMNS : 1, key);
	if (error)
		return error;

	switch (format->type) {
	case BLOOM_KEY_TEXT:
		return copy_text(key);
	case BLOOM_KEY_U32:
	case BLOOM_KEY_U64:
		return parse_integer(key);
	case BLOOM_KEY_IP:
		return parse_prefix(key, format->prefixes);
	case BLOOM_KEY_FLOW:
	case BLOOM_KEY_BIFLOW:
		return parse_flow(picked, format->type == BLOOM_KEY_BIFLOW, key);
	case BLOOM_KEY_HEX:
	case BLOOM_KEY_PACKET:
	case BLOOM_KEY_PAYLOAD:
		return parse_hex(key);
	default:
		return "is of a type that this bloomctl does not know";
	}
}

__u32 key_width(enum bloom_key_type type)
{
	return bloom_key_traits(type)->width;
}
