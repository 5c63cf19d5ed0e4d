/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers and bytes from their digits. libc's parsers would need a copy with a terminator. */
#ifndef KBLOOM_DIGITS_H
#define KBLOOM_DIGITS_H

#include "span.h"

/* The value of each hex digit, and 255 for any other byte. */
extern const __u8 hex_values[256];

static inline unsigned int hex_value(char c)
{
	return hex_values[(__u8)c];
}

/* Over 9 if @c is no digit. */
static inline unsigned int decimal_value(char c)
{
	return (__u8)c - '0';
}

static inline bool has_hex_prefix(struct span text)
{
	return text.len > 2 && text.start[0] == '0' && (text.start[1] | 0x20) == 'x';
}

/* Whether all of @text is a number up to @most, in decimal or after 0x in hex, in under 64 bytes. */
bool parse_number(struct span text, __u64 most, __u64 *number);

/* Read pairs of hex digits into @bytes for as long as @text has them. Returns how many pairs. */
size_t read_hex_pairs(struct span text, __u8 *bytes);

#endif
