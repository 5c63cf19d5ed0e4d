// SPDX-License-Identifier: GPL-2.0
/* What the tools say on standard error. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "message.h"

static bool progress_shown;
static long long next_progress_ms;

static long long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

/* The wait counts from the program's start, however long its first input takes to come. */
static void __attribute__((__constructor__)) delay_progress(void)
{
	next_progress_ms = now_ms() + 500;
}

void progress(const char *format, ...)
{
	long long now = now_ms();
	va_list args;

	if (now < next_progress_ms)
		return;
	next_progress_ms = now + 200;
	if (!isatty(STDERR_FILENO))
		return;
	fputs("\r\033[K", stderr);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	progress_shown = true;
}

void progress_end(void)
{
	int error = errno;

	if (progress_shown)
		fputs("\r\033[K", stderr);
	progress_shown = false;
	errno = error;
}

void fail_on(const char *problem_or_null)
{
	if (problem_or_null)
		fail("%s", problem_or_null);
}

void fail(const char *format, ...)
{
	va_list args;

	progress_end();
	va_start(args, format);
	verrx(EXIT_TROUBLE, format, args);
}

void fail_errno(const char *format, ...)
{
	va_list args;

	progress_end();
	va_start(args, format);
	verr(EXIT_TROUBLE, format, args);
}

void *allocate(size_t count, size_t size)
{
	void *memory = calloc(count, size);

	if (!memory)
		fail("out of memory");
	return memory;
}

void notice(const char *format, ...)
{
	va_list args;

	progress_end();
	va_start(args, format);
	vwarnx(format, args);
	va_end(args);
}

void reserve_standard_descriptors(void)
{
	int fd;

	for (fd = 0; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", fd ? O_RDONLY : O_WRONLY);
}

const char *flush_output(void)
{
	if (fflush(stdout) || ferror(stdout))
		return problem("cannot write to standard output: %m");
	return NULL;
}
