/* SPDX-License-Identifier: GPL-2.0 */
/* Pieces of a line of text. */
#ifndef KBLOOM_SPAN_H
#define KBLOOM_SPAN_H

#include <ctype.h>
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

#define WORD_SIZE 64

/* Copy @text for libc's parsers. Text that is too long, or holds a NUL, comes out empty. */
static inline char *terminate(struct span text, char word[WORD_SIZE])
{
	if (text.len >= WORD_SIZE || memchr(text.start, 0, text.len))
		text.len = 0;
	memcpy(word, text.start, text.len);
	word[text.len] = 0;
	return word;
}

static inline bool parse_number(struct span text, __u64 most, __u64 *number)
{
	char word[WORD_SIZE], *end;

	terminate(text, word);
	errno = 0;
	*number = strtoull(word, &end, strncasecmp(word, "0x", 2) ? 10 : 16);
	return isdigit((unsigned char)*word) && !*end && !errno && *number <= most;
}

#endif
