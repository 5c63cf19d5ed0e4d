/* SPDX-License-Identifier: GPL-2.0 */
/* Pieces of a line of text. */
#ifndef KBLOOM_SPAN_H
#define KBLOOM_SPAN_H

#include <endian.h>
#include <errno.h>
#include <linux/types.h>
#include <stdlib.h>
#include <string.h>

/* Text in somebody else's buffer, with no terminator. */
struct span {
	const char *start;
	size_t len;
};

static inline const char *span_end(struct span text)
{
	return text.start + text.len;
}

static inline struct span span_between(const char *start, const char *end)
{
	return (struct span){ start, end - start };
}

static inline struct span span_of(const char *text)
{
	return (struct span){ text, strlen(text) };
}

static inline bool spans_equal(struct span a, struct span b)
{
	return a.len == b.len && !memcmp(a.start, b.start, a.len);
}

static inline bool spans_equal_in_any_case(struct span a, struct span b)
{
	return a.len == b.len && !strncasecmp(a.start, b.start, a.len);
}

static inline bool starts_with(struct span text, const char *prefix)
{
	return text.len >= strlen(prefix) && !memcmp(text.start, prefix, strlen(prefix));
}

#define EACH_BYTE(byte)	((__u8)(byte) * 0x0101010101010101ULL)

/* The first of them is the lowest. */
static inline __u64 eight_bytes_at(const char *at)
{
	__u64 word;

	memcpy(&word, at, sizeof(word));
	return le64toh(word);
}

/* As memchr(), whose call would take longer than the search of a short cell. */
static inline const char *find_byte(const char *at, const char *end, char byte)
{
	int words;

	for (words = 0; words < 2 && end - at >= 8; words++, at += 8) {
		__u64 differs = eight_bytes_at(at) ^ EACH_BYTE(byte);
		__u64 zeros = (differs - EACH_BYTE(1)) & ~differs & EACH_BYTE(0x80);

		if (zeros)
			return at + __builtin_ctzll(zeros) / 8;
	}
	return memchr(at, byte, end - at);
}

/* As isspace() in the C locale, which keys follow whatever the program's is. */
static inline bool is_blank(char c)
{
	return (__u8)c <= ' ' && (c == ' ' || (c >= '\t' && c <= '\r'));
}

static inline struct span trim(struct span text)
{
	for (; text.len && is_blank(*text.start); text.len--)
		text.start++;
	while (text.len && is_blank(text.start[text.len - 1]))
		text.len--;
	return text;
}

#endif
