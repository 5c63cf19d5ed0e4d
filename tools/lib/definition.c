// SPDX-License-Identifier: GPL-2.0
/* The words for the parts of a filter's definition. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "message.h"
#include "spec.h"

static const char * const layouts[] = {
	[BLOOM_LAYOUT_AUTO] = "auto",
	[BLOOM_LAYOUT_BLOCKED] = "blocked",
	[BLOOM_LAYOUT_CLASSIC] = "classic",
};

static const char * const hashes[] = {
	[BLOOM_HASH_JHASH] = "jhash",
	[BLOOM_HASH_SIPHASH] = "siphash",
};

static const char * const key_types[] = {
	[BLOOM_KEY_TEXT] = "text",
	[BLOOM_KEY_HEX] = "hex",
	[BLOOM_KEY_U32] = "u32",
	[BLOOM_KEY_U64] = "u64",
	[BLOOM_KEY_IP] = "ip",
	[BLOOM_KEY_FLOW] = "flow",
	[BLOOM_KEY_BIFLOW] = "biflow",
	[BLOOM_KEY_PACKET] = "packet",
	[BLOOM_KEY_PAYLOAD] = "payload",
};

#define NAME(names, value) ((value) < ARRAY_SIZE(names) ? (names)[value] : "unknown")

static int choose(const char *option, const char *text, const char * const *names, size_t count)
{
	char choices[128], *end = choices;
	size_t i;

	for (i = 0; i < count; i++) {
		if (!strcmp(text, names[i]))
			return i;
		end += sprintf(end, "%s%s", i ? ", " : "", names[i]);
	}
	fail("%s: %s is not one of %s", option, quote(text), choices);
}

enum bloom_layout parse_layout(const char *text)
{
	return choose("--layout", text, layouts, ARRAY_SIZE(layouts));
}

enum bloom_hash parse_hash(const char *text)
{
	return choose("--hash", text, hashes, ARRAY_SIZE(hashes));
}

void parse_key_type(const char *text, struct bloom_key_spec *key)
{
	char offset[6], length[6], excess;

	key->offset = 0;
	key->length = 0;
	if (strncmp(text, "payload:", strlen("payload:"))) {
		key->type = choose("--key", text, key_types, ARRAY_SIZE(key_types));
		return;
	}
	if (sscanf(text, "payload:%5[0-9]:%5[0-9]%c", offset, length, &excess) != 2 ||
	    atoi(offset) + atoi(length) > 65535)
		fail("--key: cannot read %s; write payload:OFFSET:LENGTH, within 65535 bytes",
		     quote(text));
	key->type = BLOOM_KEY_PAYLOAD;
	key->offset = atoi(offset);
	key->length = atoi(length);
}

/* Fewer than 32 digits are padded on the left, as a number would be. */
void parse_seed(const char *text, __u8 seed[BLOOM_SEED_SIZE])
{
	const char *digits = strncasecmp(text, "0x", 2) ? text : text + 2;
	size_t len = strlen(digits), i;

	if (!len || len > 2 * BLOOM_SEED_SIZE || strspn(digits, "0123456789abcdefABCDEF") != len)
		fail("--seed: %s is not 1 to %d hex digits", quote(text), 2 * BLOOM_SEED_SIZE);
	memset(seed, 0, BLOOM_SEED_SIZE);
	for (i = 0; i < len; i++) {
		char digit[] = { digits[len - 1 - i], 0 };

		seed[BLOOM_SEED_SIZE - 1 - i / 2] |= strtoul(digit, NULL, 16) << i % 2 * 4;
	}
}

const char *layout_name(enum bloom_layout layout)
{
	return NAME(layouts, layout);
}

const char *hash_name(enum bloom_hash hash)
{
	return NAME(hashes, hash);
}

const char *key_name(const struct bloom_key_spec *key)
{
	static char buffers[2][sizeof("payload:65535:65535")];
	static int turn;

	if (!key->offset && !key->length)
		return NAME(key_types, key->type);
	turn ^= 1;
	sprintf(buffers[turn], "payload:%u:%u", key->offset, key->length);
	return buffers[turn];
}

static char *compare_keys(char *end, const struct bloom_key_spec *ours,
			  const struct bloom_key_spec *theirs)
{
	if (strcmp(key_name(ours), key_name(theirs)))
		end += sprintf(end, ", key type (%s and %s)", key_name(ours), key_name(theirs));
	if (ours->flags != theirs->flags)
		end += sprintf(end, ", --vlan");
	return end;
}

void require_swappable(const struct bloom_spec *ours, const struct bloom_spec *theirs)
{
	char list[128];

	if (compare_keys(list, &ours->key, &theirs->key) > list)
		fail("the two filters differ in%s; one can replace another only with the same keys",
		     list + 1);
}

void require_mergeable(const struct bloom_spec *ours, const struct bloom_spec *theirs)
{
	char list[384], *end = compare_keys(list, &ours->key, &theirs->key);

	if (ours->window_ns || theirs->window_ns)
		fail("a filter with a window cannot be merged, since keys do not record their age");
	if (ours->layout != theirs->layout)
		end += sprintf(end, ", layout (%s and %s)", layout_name(ours->layout),
			       layout_name(theirs->layout));
	if (ours->bits != theirs->bits)
		end += sprintf(end, ", bits (%llu and %llu)", ours->bits, theirs->bits);
	if (ours->hashes != theirs->hashes)
		end += sprintf(end, ", hashes (%u and %u)", ours->hashes, theirs->hashes);
	if (ours->hash != theirs->hash)
		end += sprintf(end, ", hash (%s and %s)", hash_name(ours->hash),
			       hash_name(theirs->hash));
	if (memcmp(ours->seed, theirs->seed, sizeof(ours->seed)))
		end += sprintf(end, ", seed");
	if (end > list)
		fail("the two filters differ in%s; make filters that merge with 'create --like'",
		     list + 1);
}
