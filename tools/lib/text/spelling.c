// SPDX-License-Identifier: GPL-2.0
/* The words for the parts of a filter's definition. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "problem.h"
#include "spelling.h"

static const char * const layouts[] = {
	[BLOOM_LAYOUT_AUTO] = "auto",
	[BLOOM_LAYOUT_BLOCKED] = "blocked",
	[BLOOM_LAYOUT_CLASSIC] = "classic",
	[BLOOM_LAYOUT_BUCKETS] = "buckets",
};

static const char * const hashes[] = {
	[BLOOM_HASH_JHASH] = "jhash",
	[BLOOM_HASH_SIPHASH] = "siphash",
	[BLOOM_HASH_NH] = "nh",
};

/* These are Wireshark's names. A name for two fields comes first, so that printing prefers it. */
static const struct {
	const char *name;
	__u16 fields;
} ignorable[] = {
	{ "ip.addr", BLOOM_IGNORE_IP_SRC | BLOOM_IGNORE_IP_DST },
	{ "ip.src", BLOOM_IGNORE_IP_SRC },
	{ "ip.dst", BLOOM_IGNORE_IP_DST },
	{ "ip.id", BLOOM_IGNORE_IP_ID },
	{ "ipv6.addr", BLOOM_IGNORE_IPV6_SRC | BLOOM_IGNORE_IPV6_DST },
	{ "ipv6.src", BLOOM_IGNORE_IPV6_SRC },
	{ "ipv6.dst", BLOOM_IGNORE_IPV6_DST },
	{ "ipv6.flow", BLOOM_IGNORE_IPV6_FLOW },
	{ "tcp.port", BLOOM_IGNORE_TCP_SRCPORT | BLOOM_IGNORE_TCP_DSTPORT },
	{ "tcp.srcport", BLOOM_IGNORE_TCP_SRCPORT },
	{ "tcp.dstport", BLOOM_IGNORE_TCP_DSTPORT },
	{ "tcp.seq", BLOOM_IGNORE_TCP_SEQ },
	{ "tcp.ack", BLOOM_IGNORE_TCP_ACK },
	{ "tcp.options", BLOOM_IGNORE_TCP_OPTIONS },
	{ "udp.port", BLOOM_IGNORE_UDP_SRCPORT | BLOOM_IGNORE_UDP_DSTPORT },
	{ "udp.srcport", BLOOM_IGNORE_UDP_SRCPORT },
	{ "udp.dstport", BLOOM_IGNORE_UDP_DSTPORT },
	{ "sctp.port", BLOOM_IGNORE_OTHER_PORTS },
	{ "dccp.port", BLOOM_IGNORE_OTHER_PORTS },
	{ "icmp.ident", BLOOM_IGNORE_ICMP_IDENT },
};

#define NAME(names, value) ((value) < ARRAY_SIZE(names) ? (names)[value] : NULL)

static const char *layout_word(unsigned int layout)
{
	return NAME(layouts, layout);
}

static const char *hash_word(unsigned int hash)
{
	return NAME(hashes, hash);
}

/* A type that also needs --inner or --across-nat has no word of its own, so it gets an empty one. */
static const char *key_type_word(unsigned int type)
{
	struct kbloom_key_traits traits;

	if (kbloom_key_traits(type, &traits))
		return NULL;
	return traits.base == type ? traits.name : "";
}

/* @word_of gives the word for each value from 0 up, and NULL past the last. */
static const char *choose(const char *option, const char *text, const char *(*word_of)(unsigned int),
			  __u8 *value)
{
	char choices[128], *end = choices;
	__u8 i;

	for (i = 0; word_of(i); i++) {
		if (!*word_of(i))
			continue;
		if (!strcmp(text, word_of(i))) {
			*value = i;
			return NULL;
		}
		end += sprintf(end, "%s%s", i ? ", " : "", word_of(i));
	}
	return problem("%s: %s is not one of %s", option, quote(text), choices);
}

const char *parse_kind(const char *text, __u8 *kind)
{
	return choose("--kind", text, kbloom_kind_name, kind);
}

const char *parse_layout(const char *text, __u8 *layout)
{
	return choose("--layout", text, layout_word, layout);
}

const char *parse_hash(const char *text, __u8 *hash)
{
	return choose("--hash", text, hash_word, hash);
}

const char *parse_key_type(const char *text, struct bloom_key_spec *key)
{
	char offset[6], length[6], excess;

	key->offset = 0;
	key->length = 0;
	if (strncmp(text, "payload:", strlen("payload:")))
		return choose("--key", text, key_type_word, &key->type);
	if (sscanf(text, "payload:%5[0-9]:%5[0-9]%c", offset, length, &excess) != 2 ||
	    atoi(offset) + atoi(length) > 65535)
		return problem("--key: cannot read %s; write payload:OFFSET:LENGTH, within 65535 bytes",
			       quote(text));
	key->type = BLOOM_KEY_PAYLOAD;
	key->offset = atoi(offset);
	key->length = atoi(length);
	return NULL;
}

static const char *unknown_field(const char *name)
{
	char choices[ARRAY_SIZE(ignorable) * sizeof(", tcp.srcport")], *end = choices;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(ignorable); i++)
		end += sprintf(end, "%s%s", i ? ", " : "", ignorable[i].name);
	return problem("--ignore: %s is not one of %s. The TTL, DSCP, ECN and checksums are always left out", quote(name), choices);
}

const char *parse_ignored(const char *text, __u16 *fields)
{
	char *rest = strdupa(text), *name;
	size_t i;

	while ((name = strsep(&rest, ","))) {
		name += strspn(name, " ");
		for (i = 0; i < ARRAY_SIZE(ignorable) && strcmp(name, ignorable[i].name); i++)
			;
		if (i == ARRAY_SIZE(ignorable))
			return unknown_field(name);
		*fields |= ignorable[i].fields;
	}
	return NULL;
}

/* Fewer than 32 digits are padded on the left, as a number would be. */
const char *parse_seed(const char *text, __u8 seed[BLOOM_SEED_SIZE])
{
	const char *digits = strncasecmp(text, "0x", 2) ? text : text + 2;
	size_t len = strlen(digits), i;

	if (!len || len > 2 * BLOOM_SEED_SIZE || strspn(digits, "0123456789abcdefABCDEF") != len)
		return problem("--seed: %s is not 1 to %d hex digits", quote(text),
			       2 * BLOOM_SEED_SIZE);
	memset(seed, 0, BLOOM_SEED_SIZE);
	for (i = 0; i < len; i++) {
		char digit[] = { digits[len - 1 - i], 0 };

		seed[BLOOM_SEED_SIZE - 1 - i / 2] |= strtoul(digit, NULL, 16) << i % 2 * 4;
	}
	return NULL;
}

const char *kind_name(__u8 kind)
{
	return kbloom_kind_name(kind) ?: "unknown";
}

const char *layout_name(__u8 layout)
{
	return layout_word(layout) ?: "unknown";
}

const char *hash_name(__u8 hash)
{
	return hash_word(hash) ?: "unknown";
}

const struct kbloom_key_traits *key_traits(const struct bloom_key_spec *key)
{
	static __thread struct kbloom_key_traits known[UINT8_MAX + 1];
	struct kbloom_key_traits *traits = &known[key->type];

	if (!traits->name && kbloom_key_traits(key->type, traits))
		*traits = (struct kbloom_key_traits){ "unknown", .base = key->type };
	return traits;
}

const char *key_name(const struct bloom_key_spec *key)
{
	static __thread char buffers[2][sizeof("payload:65535:65535")];
	static __thread int next;

	if (!key->offset && !key->length)
		return key_traits(key)->name;
	next ^= 1;
	sprintf(buffers[next], "payload:%u:%u", key->offset, key->length);
	return buffers[next];
}

const char *ignored_names(__u16 fields, const char *separator)
{
	static __thread char buffers[2][ARRAY_SIZE(ignorable) * sizeof("\", \"tcp.srcport")];
	static __thread int next;
	char *names = buffers[next ^= 1], *end = names;
	size_t i;

	*end = 0;
	for (i = 0; i < ARRAY_SIZE(ignorable); i++) {
		if (ignorable[i].fields & ~fields)
			continue;
		end += sprintf(end, "%.4s%s", end > names ? separator : "", ignorable[i].name);
		fields &= ~ignorable[i].fields;
	}
	return names;
}
