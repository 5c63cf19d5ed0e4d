// SPDX-License-Identifier: GPL-2.0
/* Reading a file or a pipe, which may be gzipped, until it ends or a signal comes. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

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

#define GZIP_MAGIC		"\x1f\x8b"
#define GZIP_MAGIC_BYTES	2
/* Added to the size of zlib's window, this asks for the gzip format. */
#define GZIP_FORMAT		16

/* zlib's gzread() would need a descriptor for each file, and would wait for a pipe. */
struct gzip {
	z_stream stream;
	bool in_member;		/* a file may be several gzip files in a row */
	__u8 bytes[SMALL_BUFFER];
};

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

/* Read up to @room bytes, and add their number to @count. */
static enum filled read_more(struct input *input, __u8 *to, size_t room, size_t *count)
{
	ssize_t got;
	int fd;

	if (input->is_live && !is_readable(input, 0))
		return FILLED_NOTHING_YET;
	fd = input->fd < 0 ? reopen(input) : input->fd;
	got = read(fd, to, room);
	if (got < 0)
		fail_errno("cannot read %s", input_name(input));
	if (input->fd < 0)
		close(fd);
	input->offset += got;
	*count += got;
	if (got)
		return FILLED_MORE;
	return stopping_signal() ? FILLED_UNTIL_STOPPED : FILLED_ALL;
}

/* The bytes that were read so far become the first to be inflated. */
static void start_gzip(struct input *input)
{
	struct gzip *gzip = allocate(1, sizeof(*gzip));

	if (inflateInit2(&gzip->stream, MAX_WBITS + GZIP_FORMAT) != Z_OK)
		fail("out of memory");
	gzip->stream.next_in = memcpy(gzip->bytes, input->buffer, input->end);
	gzip->stream.avail_in = input->end;
	input->end = 0;
	input->gzip = gzip;
}

/* Returns zlib's result, which is Z_BUF_ERROR if more must be read first. */
static int inflate_members(struct gzip *gzip)
{
	z_stream *stream = &gzip->stream;
	int ret;

	/* Zeros after a member are padding, as they are to gzip itself. */
	for (; !gzip->in_member && stream->avail_in && !*stream->next_in; stream->avail_in--)
		stream->next_in++;
	if (!gzip->in_member && !stream->avail_in)
		return Z_BUF_ERROR;
	ret = inflate(stream, Z_NO_FLUSH);
	gzip->in_member = ret != Z_STREAM_END;
	return gzip->in_member ? ret : inflateReset(stream);
}

static enum filled inflate_more(struct input *input)
{
	size_t room = input->size - input->end, got = 0;
	struct gzip *gzip = input->gzip;
	z_stream *stream = &gzip->stream;
	enum filled filled;
	int ret;

	stream->next_out = input->buffer + input->end;
	stream->avail_out = room;
	ret = inflate_members(gzip);
	input->end += room - stream->avail_out;
	if (ret == Z_MEM_ERROR)
		fail("out of memory");
	/* The bytes before an error are used first. zlib gives the error again at the next call. */
	if (ret == Z_OK || stream->avail_out < room)
		return FILLED_MORE;
	if (ret != Z_BUF_ERROR) {
		input->error = "its gzip data is damaged";
		return FILLED_UNTIL_DAMAGE;
	}
	filled = read_more(input, gzip->bytes, sizeof(gzip->bytes), &got);
	stream->next_in = gzip->bytes;
	stream->avail_in = got;
	if (filled != FILLED_ALL || !gzip->in_member)
		return filled;
	input->error = "its gzip data ends too soon";
	return FILLED_UNTIL_DAMAGE;
}

enum filled fill_input(struct input *input)
{
	bool at_start = input->offset < GZIP_MAGIC_BYTES;
	enum filled filled;

	if (is_stopped(input))
		return FILLED_UNTIL_STOPPED;
	make_room(input);
	if (input->gzip)
		return inflate_more(input);
	filled = read_more(input, input->buffer + input->end, input->size - input->end, &input->end);
	if (at_start && !memcmp(input->buffer, GZIP_MAGIC, GZIP_MAGIC_BYTES))
		start_gzip(input);
	return filled;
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
	if (input->gzip)
		inflateEnd(&input->gzip->stream);
	free(input->gzip);
	input->gzip = NULL;
	if (input->fd > STDIN_FILENO)
		close(input->fd);
}
