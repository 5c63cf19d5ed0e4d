// SPDX-License-Identifier: GPL-2.0
/* Cutting input into lines, in memory that grows only with the longest. */
#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "gzip.h"
#include "lines.h"
#include "magic.h"

#define UTF8_BOM "\xef\xbb\xbf"

void lines_begin(struct lines *lines, int fd, bool zero)
{
	*lines = (struct lines){ .fd = fd, .zero = zero, .gives_empty = zero };
}

void lines_end(struct lines *lines)
{
	gzip_end(lines->gzip);
	free(lines->buffer);
}

void lines_rewind(struct lines *lines, const char *start, unsigned long long number)
{
	/* The first line may have a byte order mark before @start. */
	lines->start = number == 1 ? 0 : start - lines->buffer;
	lines->searched = lines->start;
	lines->number = number - 1;
}

/* Drop the lines that were given, and double the buffer if the rest fills it. */
static const char *make_room(struct lines *lines)
{
	size_t size = MIN(MAX(2 * lines->size, READ_BYTES), MOST_BUFFER_BYTES);
	char *buffer;

	lines->end -= lines->start;
	lines->searched -= lines->start;
	if (lines->start)
		memmove(lines->buffer, lines->buffer + lines->start, lines->end);
	lines->start = 0;
	if (lines->end < lines->size)
		return NULL;
	buffer = realloc(lines->buffer, size);
	if (!buffer)
		return "there is not enough memory for a line this long";
	lines->buffer = buffer;
	lines->size = size;
	return NULL;
}

static const char *read_more(struct lines *lines)
{
	size_t room = MIN(lines->size - lines->end, READ_BYTES), got;
	char *to = lines->buffer + lines->end;

	if (lines->gzip) {
		const char *error = gzip_read(lines->gzip, to, room, &got);

		if (error)
			return error;
	} else {
		ssize_t result = read(lines->fd, to, room);

		if (result < 0)
			return errno == EBADF ? "the input is closed, or not open for reading" : strerror(errno);
		got = result;
	}
	lines->end += got;
	lines->ended = !got;
	return NULL;
}

/* Until the first line is given, the buffer starts where the input does. */
static const char *check_start(struct lines *lines)
{
	struct span start = { lines->buffer, lines->end };

	if (!lines->unpacks || lines->gzip || !starts_with(start, GZIP_MAGIC))
		return wrong_format(start);
	lines->gzip = gzip_begin(lines->fd, start);
	lines->end = 0;
	lines->searched = 0;
	return lines->gzip ? NULL : strerror(ENOMEM);
}

bool lines_fill(struct lines *lines)
{
	if (lines->ended || lines->error)
		return false;
	lines->error = make_room(lines) ?: read_more(lines);
	if (!lines->error && !lines->number)
		lines->error = check_start(lines);
	lines->number += !!lines->error;
	return !lines->error;
}

/* Take off what editors add, and return why the line is not text, if it is not. */
static const char *tidy(struct lines *lines, struct span *line, bool complete)
{
	bool first = lines->number == 1;

	if (first && starts_as_utf16((struct span){ lines->buffer, lines->end }))
		return "it is UTF-16; convert it with 'iconv -f UTF-16 -t UTF-8'";
	if (first && starts_with(*line, UTF8_BOM)) {
		line->start += strlen(UTF8_BOM);
		line->len -= strlen(UTF8_BOM);
	}
	*line = without_final_crs(*line);
	if (first && !complete && memchr(line->start, '\r', line->len))
		return ENDS_WITH_CR;
	return NULL;
}

bool lines_next(struct lines *lines, struct span *line)
{
	while (lines->start < lines->end) {
		const char *stop = memchr(lines->buffer + lines->searched, lines->zero ? '\0' : '\n',
					  lines->end - lines->searched);
		size_t end = stop ? (size_t)(stop - lines->buffer) : lines->end;

		lines->searched = end;
		if (!stop && lines_can_fill(lines))
			return false;

		lines->raw = (struct span){ lines->buffer + lines->start, end - lines->start };
		*line = lines->raw;
		lines->number++;
		if (!lines->zero)
			lines->error = tidy(lines, line, stop);
		if (!lines->error && (line->len > MAX_LINE_BYTES || (!stop && !lines->ended)))
			lines->error = "it is too long; a line has at most 256 MiB";
		if (lines->error)
			return false;

		lines->start = end + !!stop;
		lines->searched = lines->start;
		if (line->len || (stop && lines->gives_empty))
			return true;
	}
	return false;
}
