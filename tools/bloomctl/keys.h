/* SPDX-License-Identifier: GPL-2.0 */
/* From a line of text to the bytes of its key. */
#ifndef BLOOMCTL_KEYS_H
#define BLOOMCTL_KEYS_H

#include <linux/bloom.h>
#include <stdbool.h>

#include "span.h"

struct key_format {
	enum bloom_key_type type;	/* one that is its own base */
	unsigned int field;	/* 0 if the key is the whole line */
	bool prefixes;		/* an IP prefix stands for all its addresses */
};

struct key {
	struct span text;	/* the part of the line that spells it, or is at fault */
	__u8 *bytes;		/* the caller's, with room for BLOOM_MAX_KEY_BYTES */
	__u32 len;
	__u32 count;		/* 0 for a comment; over 1 for a prefix that starts here */
};

/* Returns NULL, or what is wrong with key->text. */
const char *parse_key(const struct key_format *format, struct span line, struct key *key);

/* The length that all keys of the type have, or 0. */
__u32 key_width(enum bloom_key_type type);

#endif
