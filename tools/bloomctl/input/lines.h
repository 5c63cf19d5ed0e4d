/* SPDX-License-Identifier: GPL-2.0 */
/* Cutting input into lines, in constant memory. */
#ifndef BLOOMCTL_LINES_H
#define BLOOMCTL_LINES_H

#include <stdbool.h>

#include "lib/keys/span.h"

/* Room for the longest key in hex, with other columns beside it. */
#define MAX_LINE_BYTES	(256 * 1024)

struct lines {
	int fd;
	bool zero;			/* exact records that end with NUL */
	bool gives_empty;		/* empty lines are not skipped */
	bool ended;			/* the descriptor has no more */
	unsigned long long number;	/* of the last line given, or the one refused */
	const char *error;
	size_t start;			/* of the first byte not given yet */
	size_t searched;		/* up to here, that line has no end */
	size_t clean;			/* up to here, there is no NUL */
	size_t end;
	char buffer[2 * MAX_LINE_BYTES];
};

void lines_begin(struct lines *lines, int fd, bool zero);

/* Read once, which invalidates the lines given so far. False at the end or on an error. */
bool lines_fill(struct lines *lines);

/* The next line. False if that takes more input, or on an error. */
bool lines_next(struct lines *lines, struct span *line);

/* Give lines again from one that is still valid, which began at @start and had this @number. */
void lines_rewind(struct lines *lines, const char *start, unsigned long long number);

/* A cursor for lines that need none of lines_next()'s care, small enough to stay in registers. */
struct plain_lines {
	const char *at, *end;
};

/* Call this only just after lines_next() gave a line, and never for records that end with NUL. */
static inline struct plain_lines lines_begin_plain(const struct lines *lines)
{
	return (struct plain_lines){ lines->buffer + lines->start, lines->buffer + lines->clean };
}

/* False at a line that is empty, unfinished or over @longest, or has a NUL or two final CRs. */
static inline bool next_plain_line(struct plain_lines *plain, size_t longest, struct span *line)
{
	const char *stop = memchr(plain->at, '\n', plain->end - plain->at);
	size_t len;

	if (!stop || stop == plain->at)
		return false;
	len = stop - plain->at - (stop[-1] == '\r');
	if (!len || len > longest || plain->at[len - 1] == '\r')
		return false;
	*line = (struct span){ plain->at, len };
	plain->at = stop + 1;
	return true;
}

static inline void lines_end_plain(struct lines *lines, const struct plain_lines *plain, size_t count)
{
	lines->start = plain->at - lines->buffer;
	lines->searched = lines->start;
	lines->number += count;
}

/* Whether lines_fill() could bring more after what has not been given yet. */
static inline bool lines_can_fill(const struct lines *lines)
{
	return !lines->ended && lines->end - lines->start < sizeof(lines->buffer);
}

#endif
