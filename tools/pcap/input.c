// SPDX-License-Identifier: GPL-2.0
/* Reading a file or a pipe until it ends or a signal comes. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "cli/message.h"
#include "input.h"

/* Thousands of files may await their turn, so most have a small buffer and no descriptor. */
#define SMALL_BUFFER		4096
#define LARGE_BUFFER		(128 * 1024)
#define MOST_LARGE_BUFFERS	64
#define MOST_OPEN_FILES		16

#define WAIT_MS			50
/* Ctrl-C reaches the program that feeds a pipe too, which then writes its last packets. */
#define LAST_PACKETS_US		500000

static unsigned int large_buffers, open_files;
static sig_atomic_t stop_signal;

static __u64 now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000ULL + now.tv_nsec / 1000;
}

static void note_signal(int number)
{
	static __u64 first_us;

	/* A later signal ends us, in case the output is stuck. timeout(1) sends two at once. */
	if (!first_us) {
		first_us = now_us();
	} else if (now_us() - first_us > 2 * LAST_PACKETS_US) {
		signal(number, SIG_DFL);
		raise(number);
	}
	__atomic_store_n(&stop_signal, number, __ATOMIC_RELAXED);
}

int stopping_signal(void)
{
	return __atomic_load_n(&stop_signal, __ATOMIC_RELAXED);
}

void stop_inputs_on_signal(void)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP };
	struct sigaction action = { .sa_handler = note_signal, .sa_flags = SA_RESTART }, old;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(numbers); i++)
		if (!sigaction(numbers[i], NULL, &old) && old.sa_handler != SIG_IGN)
			sigaction(numbers[i], &action, NULL);
}

static bool is_stopped(const struct input *input)
{
	static __u64 deadline;

	if (!stopping_signal())
		return false;
	if (!deadline)
		deadline = now_us() + LAST_PACKETS_US;
	return !input->is_live || now_us() >= deadline;
}

const char *input_name(const struct input *input)
{
	return strcmp(input->path, "-") ? quote(input->path) : "standard input";
}

void open_input(struct input *input, const char *path)
{
	bool is_named = strcmp(path, "-");

	*input = (struct input){ .path = path, .size = SMALL_BUFFER };
	input->fd = is_named ? open(path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
	if (input->fd < 0 || fstat(input->fd, &input->status))
		fail_errno("cannot open %s", input_name(input));
	if (isatty(input->fd))
		fail("%s is a terminal; give a capture, or pipe one in", input_name(input));
	input->is_live = !S_ISREG(input->status.st_mode);
	input->buffer = allocate(input->size, 1);
	if (is_named && !input->is_live && ++open_files > MOST_OPEN_FILES) {
		close(input->fd);
		input->fd = -1;
	}
}

static void make_room(struct input *input)
{
	size_t size = input->size;

	input->end -= input->start;
	memmove(input->buffer, input->buffer + input->start, input->end);
	input->start = 0;
	if (size < LARGE_BUFFER && input->offset >= 2 * SMALL_BUFFER && large_buffers < MOST_LARGE_BUFFERS)
		size = LARGE_BUFFER;
	else if (input->end == size)
		size *= 2;
	else
		return;
	large_buffers += input->size < LARGE_BUFFER && size >= LARGE_BUFFER;
	input->buffer = realloc(input->buffer, size);
	input->size = size;
	if (!input->buffer)
		fail("out of memory");
}

static int reopen(const struct input *input)
{
	int fd = open(input->path, O_RDONLY | O_CLOEXEC);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) || lseek(fd, input->offset, SEEK_SET) < 0)
		fail_errno("cannot open %s again", input_name(input));
	if (status.st_dev != input->status.st_dev || status.st_ino != input->status.st_ino ||
	    status.st_size < input->offset)
		fail("%s was replaced while it was being read", input_name(input));
	return fd;
}

static bool is_readable(const struct input *input, int timeout_ms)
{
	struct pollfd wanted = { .fd = input->fd, .events = POLLIN };

	return poll(&wanted, 1, timeout_ms) > 0;
}

enum filled fill_input(struct input *input)
{
	ssize_t got;
	int fd;

	if (is_stopped(input))
		return FILLED_UNTIL_STOPPED;
	if (input->is_live && !is_readable(input, 0))
		return FILLED_NOTHING_YET;
	make_room(input);
	fd = input->fd < 0 ? reopen(input) : input->fd;
	got = read(fd, input->buffer + input->end, input->size - input->end);
	if (got < 0)
		fail_errno("cannot read %s", input_name(input));
	if (input->fd < 0)
		close(fd);
	input->offset += got;
	input->end += got;
	if (got)
		return FILLED_MORE;
	return stopping_signal() ? FILLED_UNTIL_STOPPED : FILLED_ALL;
}

__u64 wait_for_input(const struct input *input)
{
	__u64 began = now_us();

	is_readable(input, WAIT_MS);
	return now_us() - began;
}

void close_input(struct input *input)
{
	large_buffers -= input->size >= LARGE_BUFFER;
	free(input->buffer);
	input->buffer = NULL;
	if (input->fd > STDIN_FILENO)
		close(input->fd);
}
