// SPDX-License-Identifier: GPL-2.0
/* Building the message that a function returns to its caller. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "problem.h"

#define QUOTED_BYTES	200

const char *problem(const char *format, ...)
{
	static __thread char text[4096];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	return text;
}

const char *quote_bytes(const char *text, size_t len)
{
	static __thread char buffers[2][4 * QUOTED_BYTES + sizeof("''...")];
	static __thread int next;
	char *start = buffers[next ^= 1], *to = start;
	size_t i;

	*to++ = '\'';
	for (i = 0; i < len && i < QUOTED_BYTES; i++) {
		unsigned char c = text[i];

		/* Escaping all but ASCII also shows up look-alike blanks and digits. */
		to += sprintf(to, c >= ' ' && c <= '~' ? "%c" : "\\x%02x", c);
	}
	sprintf(to, "'%s", i < len ? "..." : "");
	return start;
}

const char *quote(const char *text)
{
	return quote_bytes(text, strlen(text));
}
