/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BLOOMCTL_SPAN_H
#define BLOOMCTL_SPAN_H

#include <stddef.h>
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

static inline bool starts_with(struct span text, const char *prefix)
{
	return text.len >= strlen(prefix) && !memcmp(text.start, prefix, strlen(prefix));
}

#endif
