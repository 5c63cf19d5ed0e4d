/* SPDX-License-Identifier: GPL-2.0 */
/* Cutting input into lines, in constant memory. */
#ifndef BLOOMCTL_LINES_H
#define BLOOMCTL_LINES_H

#include <stdbool.h>

#include "span.h"

/* Room for the longest key in hex, with other columns beside it. */
#define MAX_LINE_BYTES	(256 * 1024)

struct lines {
	int fd;
	bool zero;			/* exact records that end with NUL */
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

/* Read once, which ends the life of earlier lines. False at the end or on an error. */
bool lines_fill(struct lines *lines);

/* The next line that is not empty. False if that takes more input, or on an error. */
bool lines_next(struct lines *lines, struct span *line);

/* Give lines again from one that is still alive, which began at @start and had this @number. */
void lines_rewind(struct lines *lines, const char *start, unsigned long long number);

/* Whether lines_fill() could bring more after what has not been given yet. */
static inline bool lines_can_fill(const struct lines *lines)
{
	return !lines->ended && lines->end - lines->start < sizeof(lines->buffer);
}

#endif
