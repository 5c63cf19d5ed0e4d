// SPDX-License-Identifier: GPL-2.0
/* Cutting input into lines, in constant memory. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "lines.h"
#include "magic.h"

#define UTF8_BOM "\xef\xbb\xbf"

void lines_begin(struct lines *lines, int fd, bool zero)
{
	memset(lines, 0, offsetof(struct lines, buffer));
	lines->fd = fd;
	lines->zero = zero;
	lines->gives_empty = zero;
}

void lines_rewind(struct lines *lines, const char *start, unsigned long long number)
{
	lines->start = start - lines->buffer;
	lines->searched = lines->start;
	lines->number = number - 1;
}

static const char *wrong_format(const char *start, size_t len)
{
	struct span text = { start, len };

	if (starts_as_capture(start, len))
		return "it is a packet capture, not text; use bloom-pcap";
	if (starts_with(text, "\x1f\x8b\x08") || starts_with(text, "PK\3\4") ||
	    starts_with(text, "\3757zXZ") || starts_with(text, "\x28\xb5\x2f\xfd"))
		return "it is compressed, or a spreadsheet; unpack it, or save it as CSV";
	return NULL;
}

bool lines_fill(struct lines *lines)
{
	size_t kept = lines->end - lines->start;
	ssize_t got;

	if (lines->ended || lines->error)
		return false;
	if (lines->start)
		memmove(lines->buffer, lines->buffer + lines->start, kept);
	lines->searched -= lines->start;
	lines->clean -= lines->start;
	lines->start = 0;

	got = read(lines->fd, lines->buffer + kept, sizeof(lines->buffer) - kept);
	if (got < 0)
		lines->error = errno == EBADF ? "the input is closed, or not open for reading" :
						strerror(errno);
	else if (!lines->number)
		lines->error = wrong_format(lines->buffer, kept + got);
	if (lines->error) {
		lines->number++;
		return false;
	}
	lines->end = kept + got;
	lines->ended = !got;
	lines->clean += strnlen(lines->buffer + lines->clean, lines->end - lines->clean);
	return true;
}

/* Take off what editors add, and return why the line is not text, if it is not. */
static const char *tidy(struct lines *lines, struct span *line, bool complete)
{
	bool first = lines->number == 1;

	if (lines->clean < lines->start + line->len)
		return "it has a NUL byte; convert UTF-16 with iconv, or use -z for NUL-ended records";
	if (first && (starts_with(*line, "\xff\xfe") || starts_with(*line, "\xfe\xff")))
		return "it is UTF-16; convert it with 'iconv -f UTF-16 -t UTF-8'";
	if (first && starts_with(*line, UTF8_BOM)) {
		line->start += strlen(UTF8_BOM);
		line->len -= strlen(UTF8_BOM);
	}
	while (line->len && line->start[line->len - 1] == '\r')
		line->len--;
	if (first && !complete && memchr(line->start, '\r', line->len))
		return "lines seem to end with CR alone; convert them with tr '\\r' '\\n'";
	return NULL;
}

bool lines_next(struct lines *lines, struct span *line)
{
	while (lines->start < lines->end) {
		const char *stop = memchr(lines->buffer + lines->searched, lines->zero ? '\0' : '\n',
					  lines->end - lines->searched);
		size_t end = stop ? (size_t)(stop - lines->buffer) : lines->end;

		lines->searched = end;
		if (!stop && !lines->ended && end - lines->start < sizeof(lines->buffer))
			return false;

		*line = (struct span){ lines->buffer + lines->start, end - lines->start };
		lines->number++;
		if (!lines->zero)
			lines->error = tidy(lines, line, stop);
		if (!lines->error && (line->len > MAX_LINE_BYTES || (!stop && !lines->ended)))
			lines->error = "it is too long; the limit is 64 KiB a key and 256 KiB a line";
		if (lines->error)
			return false;

		lines->start = end + !!stop;
		lines->searched = lines->start;
		if (lines->zero)
			lines->clean = lines->start;
		if (line->len || (stop && lines->gives_empty))
			return true;
	}
	return false;
}
