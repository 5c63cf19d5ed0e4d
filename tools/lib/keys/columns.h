/* SPDX-License-Identifier: GPL-2.0 */
/* Cutting a line into columns. A double quote counts only at the start of a cell. */
#ifndef KBLOOM_COLUMNS_H
#define KBLOOM_COLUMNS_H

#include "span.h"

/* As a separator, this stands for any run of spaces and tabs. */
#define BLANKS ' '

struct columns {
	const char *at, *end;	/* @at is NULL after the last */
	char separator;
	bool quoted;		/* the column last given had quotes, which were taken off */
};

static inline struct columns columns_of(struct span line, char separator)
{
	if (separator == BLANKS)
		line = trim(line);
	return (struct columns){ line.start, span_end(line), separator };
}

bool next_column(struct columns *columns, struct span *column);
/* The same in two steps. The second takes blanks and quotes off, and returns whether it found quotes. */
bool next_raw_column(struct columns *columns, struct span *column);
bool unquote(struct span *column);
size_t count_columns(struct span line, char separator);
/* Whether two headings name the same columns, if case, quotes and surrounding blanks are ignored. */
bool same_headings(struct columns a, struct columns b);

/* The line up to the first of @marks outside quotes, where the separator may be any usual one. */
struct span before_any(struct span line, const char *marks);

enum quoting {
	QUOTES_CLOSED,
	QUOTES_OPEN,	/* a cell starts with a quote, and goes on in the next line */
	QUOTES_STRAY,	/* the quote that should have ended such a cell is in the middle of one */
};

/* How @line leaves a record that was in @state before it. */
enum quoting quoting_after(struct span line, enum quoting state, const char *separators);

/* As a message names it: "tabs". */
const char *separator_name(char separator);

#endif
