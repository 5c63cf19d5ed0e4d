// SPDX-License-Identifier: GPL-2.0
/* Writing lines to standard output, knowing how many got there. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "output.h"

static atomic_int deferring, deferred, impatient;

static char buffer[64 * 1024];
static size_t buffered, written;

static void die_of(int number)
{
	signal(number, SIG_DFL);
	raise(number);
}

/* Programs such as timeout send a signal twice, and that is not impatience. */
static void take_signal(int number)
{
	static time_t first_ms;
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	if (!deferring) {
		die_of(number);
	} else if (!deferred) {
		deferred = number;
		first_ms = now.tv_sec % 86400 * 1000 + now.tv_nsec / 1000000;
	} else if (labs(now.tv_sec % 86400 * 1000 + now.tv_nsec / 1000000 - first_ms) >= 1000) {
		impatient = true;
	}
}

void guard_output(void)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU };
	struct sigaction action = { .sa_handler = take_signal }, before;
	size_t i;

	sigfillset(&action.sa_mask);
	for (i = 0; i < ARRAY_SIZE(fatal); i++)
		if (!sigaction(fatal[i], NULL, &before) && before.sa_handler != SIG_IGN)
			sigaction(fatal[i], &action, NULL);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

void defer_signals(void)
{
	deferring = true;
}

void allow_signals(void)
{
	deferring = false;
	if (deferred)
		die_of(deferred);
}

static bool flush(void)
{
	size_t at = 0;

	while (at < buffered) {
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
