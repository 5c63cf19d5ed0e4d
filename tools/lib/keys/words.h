/* SPDX-License-Identifier: GPL-2.0 */
/* Short pieces of a line, as libc's parsers want them. */
#ifndef BLOOMCTL_WORDS_H
#define BLOOMCTL_WORDS_H

#include <ctype.h>
#include <errno.h>
#include <linux/types.h>
#include <stdlib.h>

#include "span.h"

#define WORD_SIZE 64

/* What cannot be a number or an address comes out empty. */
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
