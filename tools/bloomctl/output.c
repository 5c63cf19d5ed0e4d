// SPDX-License-Identifier: GPL-2.0
/* Writing lines to standard output, knowing how many got there. */
#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "output.h"
#include "signals.h"

static char buffer[64 * 1024];
static size_t buffered, written;

static bool flush(void)
{
	size_t at = 0;

	while (at < buffered) {
		bool impatient = user_is_impatient();
		ssize_t got = impatient ? -1 : write(STDOUT_FILENO, buffer + at, buffered - at);

		if (got >= 0) {
			at += got;
			written += got;
		} else if (impatient) {
			errno = EINTR;
			return false;
		} else if (errno == EAGAIN) {
			poll(&(struct pollfd){ STDOUT_FILENO, POLLOUT }, 1, -1);
		} else if (errno != EINTR) {
			return false;
		}
	}
	buffered = 0;
	return true;
}

static bool put_line(struct span line, char ending)
{
	while (line.len >= sizeof(buffer) - buffered) {
		size_t part = sizeof(buffer) - buffered;

		memcpy(buffer + buffered, line.start, part);
		buffered += part;
		line = span_between(line.start + part, span_end(line));
		if (!flush())
			return false;
	}
	memcpy(buffer + buffered, line.start, line.len);
	buffer[buffered + line.len] = ending;
	buffered += line.len + 1;
	return true;
}

size_t write_lines(const struct span *lines, size_t count, char ending)
{
	size_t i = 0;

	written = 0;
	while (i < count && put_line(lines[i], ending))
		i++;
	if (i == count && flush())
		return count;
	for (i = 0; lines[i].len < written; i++)
		written -= lines[i].len + 1;
	return i;
}
