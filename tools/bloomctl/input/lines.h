/* SPDX-License-Identifier: GPL-2.0 */
/* Cutting input into lines, in memory that grows only with the longest. */
#ifndef BLOOMCTL_LINES_H
#define BLOOMCTL_LINES_H

#include <stdbool.h>

#include "lib/kbloom.h"
#include "lib/keys/span.h"

#define MAX_LINE_BYTES		KBLOOM_MAX_KEY_BYTES
#define READ_BYTES		(512 * 1024)
/* A line's ending and a byte order mark do not count against the limit. */
#define MOST_BUFFER_BYTES	(MAX_LINE_BYTES + READ_BYTES)

#define ENDS_WITH_CR "lines seem to end with CR alone; convert them with tr '\\r' '\\n'"

struct lines {
	int fd;
	bool zero;			/* exact records that end with NUL */
	bool gives_empty;		/* empty lines are not skipped */
	bool unpacks;			/* the input may be gzipped */
	bool ended;			/* the descriptor has no more */
	unsigned long long number;	/* of the last line given, or the one refused */
	const char *error;
	struct span raw;		/* the last line given, with its CRs and byte order mark */
	struct gzip *gzip;
	size_t start;			/* of the first byte not given yet */
	size_t searched;		/* up to here, that line has no end */
	size_t end, size;
	char *buffer;
};

void lines_begin(struct lines *lines, int fd, bool zero);
/* This leaves the descriptor open. */
void lines_end(struct lines *lines);

/* Read once, which invalidates the lines given so far. False at the end or on an error. */
bool lines_fill(struct lines *lines);

/* The next line, which may hold any byte but its ending. False if that takes more input, or on an error. */
bool lines_next(struct lines *lines, struct span *line);

/* Give lines again from one that is still valid, which began at @start and had this @number. */
void lines_rewind(struct lines *lines, const char *start, unsigned long long number);

static inline struct span without_final_crs(struct span line)
{
	while (line.len && line.start[line.len - 1] == '\r')
		line.len--;
	return line;
}

/* A cursor for lines that need none of lines_next()'s care, small enough to stay in registers. */
struct plain_lines {
	const char *at, *end;
};

/* Call this only just after lines_next() gave a line, and never for records that end with NUL. */
static inline struct plain_lines lines_begin_plain(const struct lines *lines)
{
	return (struct plain_lines){ lines->buffer + lines->start, lines->buffer + lines->end };
}

/*
 * Returns the next line's length, and gives it in @raw with its CR. Returns 0 at a line that is
 * empty, unfinished or over @longest, or has two final CRs.
 */
static inline size_t next_plain_line(struct plain_lines *plain, size_t longest, struct span *raw)
{
	const char *stop = memchr(plain->at, '\n', plain->end - plain->at);
	size_t len;

	if (!stop || stop == plain->at)
		return 0;
	len = stop - plain->at - (stop[-1] == '\r');
	if (!len || len > longest || plain->at[len - 1] == '\r')
		return 0;
	*raw = span_between(plain->at, stop);
	plain->at = stop + 1;
	return len;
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
	return !lines->ended && lines->end - lines->start < MOST_BUFFER_BYTES;
}

#endif
