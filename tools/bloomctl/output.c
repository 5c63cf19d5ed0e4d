// SPDX-License-Identifier: GPL-2.0
/*
 * Writing whole lines to standard output, which other processes may be writing to as well.
 *
 * Every write() ends at the end of a line. The kernel keeps a write to a file or a terminal in
 * one piece. One to a pipe or a socket may have to wait for room, and others can then get in
 * between, so there writers also take a record lock. Unlike flock(), that excludes processes
 * which inherited the same open file.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "cli/message.h"
#include "output.h"
#include "signals.h"

#define WRITE_BYTES	(64 * 1024)
/* An output that keeps us waiting for this long has stalled. */
#define PATIENCE_MS	250
/* Any user may make a pipe this large. */
#define LARGE_PIPE	(1024 * 1024)

enum output_type {
	OUTPUT_UNKNOWN,
	OUTPUT_FILE,		/* or anything else that waits for no reader, such as /dev/null */
	OUTPUT_PIPE,
	OUTPUT_SOCKET,
	OUTPUT_TERMINAL,
};

static atomic_bool out_of_patience;

static enum output_type output_type(void)
{
	static enum output_type type;
	struct stat status = {};

	if (type)
		return type;
	fstat(STDOUT_FILENO, &status);
	if (S_ISFIFO(status.st_mode))
		type = OUTPUT_PIPE;
	else if (S_ISSOCK(status.st_mode))
		type = OUTPUT_SOCKET;
	else
		type = isatty(STDOUT_FILENO) ? OUTPUT_TERMINAL : OUTPUT_FILE;
	return type;
}

static void lose_patience(int number)
{
	out_of_patience = true;
}

/* O_NONBLOCK would affect all who share the open file, so a timer interrupts our calls instead. */
static void limit_waiting(bool limited)
{
	const struct timespec period = { .tv_nsec = limited ? PATIENCE_MS * 1000000 : 0 };
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN };
	static bool has_timer;
	static timer_t timer;

	if (output_type() == OUTPUT_FILE)
		return;
	if (!has_timer) {
		sigaction(SIGRTMIN, &(struct sigaction){ .sa_handler = lose_patience }, NULL);
		block_signal(SIGRTMIN, false);
		if (timer_create(CLOCK_MONOTONIC, &event, &timer))
			fail_errno("cannot make a timer");
		has_timer = true;
	}
	/* It repeats, since the first signal may come just before the call that blocks. */
	timer_settime(timer, 0, &(struct itimerspec){ period, period }, NULL);
	out_of_patience = false;
}

/* Returns false if a signal came first. If the output cannot be locked, the write will tell why. */
static bool lock_output(short type)
{
	if (output_type() != OUTPUT_PIPE && output_type() != OUTPUT_SOCKET)
		return true;
	return !fcntl(STDOUT_FILENO, F_SETLKW, &(struct flock){ .l_type = type }) || errno != EINTR;
}

void output_release(void)
{
	lock_output(F_UNLCK);
	block_signal(SIGTSTP, false);
}

/*
 * In a file, another writer must not come between a line that was cut short and its removal. The
 * lock is on a byte that no file has. If a program has locked the whole file, we go on without it.
 */
static void lock_end_of_file(short type)
{
	struct flock ours = { .l_type = type, .l_start = INT64_MAX, .l_len = 1 }, theirs = ours;

	if (output_type() != OUTPUT_FILE || !fcntl(STDOUT_FILENO, F_SETLK, &ours))
		return;
	if (!fcntl(STDOUT_FILENO, F_GETLK, &theirs) && (theirs.l_type == F_UNLCK || theirs.l_start == INT64_MAX))
		fcntl(STDOUT_FILENO, F_SETLKW, &ours);
}

/* Write @text and then @ending. Adds what it writes to *@total, and returns 0 or a negative errno. */
static int write_all(struct span text, char ending, size_t *total)
{
	size_t done = 0;

	while (done <= text.len) {
		struct iovec parts[] = { { (char *)text.start + done, text.len - done }, { &ending, 1 } };
		ssize_t got;

		if (user_is_impatient())
			return -EINTR;
		if (out_of_patience)
			return -EAGAIN;
		got = writev(STDOUT_FILENO, parts, ARRAY_SIZE(parts));
		if (got >= 0) {
			done += got;
			*total += got;
		} else if (errno == EAGAIN) {
			poll(&(struct pollfd){ STDOUT_FILENO, POLLOUT }, 1, -1);
		} else if (errno != EINTR) {
			return -errno;
		}
	}
	return 0;
}

/* A full disk can cut a line short. Take that piece back, or the next line would be joined to it. */
static void remove_partial_line(size_t bytes)
{
	off_t end = lseek(STDOUT_FILENO, 0, SEEK_CUR);
	struct stat file;

	if (!fstat(STDOUT_FILENO, &file) && S_ISREG(file.st_mode) && file.st_size == end &&
	    !ftruncate(STDOUT_FILENO, end - bytes))
		lseek(STDOUT_FILENO, end - bytes, SEEK_SET);
}

static struct written write_locked(const struct span *lines, size_t count, char ending)
{
	static char buffer[2 * WRITE_BYTES];
	struct written written = {};
	size_t i = 0;

	if (!count)
		return written;
	lock_end_of_file(F_WRLCK);
	while (i < count && !written.error) {
		size_t used;

		for (used = 0; i < count && used < WRITE_BYTES && lines[i].len < WRITE_BYTES; i++) {
			memcpy(buffer + used, lines[i].start, lines[i].len);
			used += lines[i].len;
			buffer[used++] = ending;
		}
		/* A long line is written from where it lies. */
		written.error = write_all(used ? (struct span){ buffer, used - 1 } : lines[i++], ending,
					  &written.bytes);
	}
	if (!written.error)
		written = (struct written){ .lines = count };
	while (written.error && lines[written.lines].len < written.bytes)
		written.bytes -= lines[written.lines++].len + 1;
	if (written.bytes)
		remove_partial_line(written.bytes);
	lock_end_of_file(F_UNLCK);
	return written;
}

struct written write_reserved(const struct span *lines, size_t count, char ending)
{
	struct written written;

	limit_waiting(true);
	written = write_locked(lines, count, ending);
	limit_waiting(false);
	return written;
}

int finish_line(struct span line, size_t bytes, char ending)
{
	/* This may wait for long, and the shell would wait with it for a job that does not stop. */
	block_signal(SIGTSTP, false);
	return write_locked(&(struct span){ line.start + bytes, line.len - bytes }, 1, ending).error;
}

/*
 * The room in a pipe that is not full. A pipe holds a number of pages, which need not be full.
 * But any two neighbours hold over a page between them, except for one that is being read.
 */
static size_t room_in_pipe(size_t wanted)
{
	int size = fcntl(STDOUT_FILENO, F_GETPIPE_SZ), queued = 0;

	if (wanted > PIPE_BUF && size < LARGE_PIPE)
		size = MAX(size, fcntl(STDOUT_FILENO, F_SETPIPE_SZ, LARGE_PIPE));
	ioctl(STDOUT_FILENO, FIONREAD, &queued);
	/* If even an empty pipe is too small for the line, waiting gains nothing. */
	if (!queued)
		return MAX((size_t)size, wanted);
	return MAX(size - 2L * queued - 2 * getpagesize(), PIPE_BUF);
}

/* The room in a socket or a terminal that polls as ready. A socket then has a good part of its buffer free. */
static size_t room_elsewhere(void)
{
	int size = 0;

	getsockopt(STDOUT_FILENO, SOL_SOCKET, SO_SNDBUF, &size, &(socklen_t){ sizeof(size) });
	return MAX(size / 4, PIPE_BUF);
}

/* Returns the room, or 0 if a signal came first. */
static size_t wait_for_room(size_t wanted)
{
	struct pollfd output = { STDOUT_FILENO, POLLOUT };
	int pause_ms;

	for (pause_ms = 1; !out_of_patience && poll(&output, 1, -1) > 0; pause_ms *= 2) {
		size_t room;

		/* After an error there is no reader to wait for, and the write will tell why. */
		if (output.revents != POLLOUT || output_type() != OUTPUT_PIPE)
			return MAX(wanted, room_elsewhere());
		room = room_in_pipe(wanted);
		if (room >= wanted)
			return room;
		/* A pipe has no event for more room than a page. */
		poll(NULL, 0, pause_ms);
	}
	return 0;
}

/* Returns the room, which is at least @bytes, or 0 if the user would wait no longer. */
static size_t reserve_bytes(size_t bytes)
{
	size_t room;

	if (output_type() == OUTPUT_FILE)
		return SIZE_MAX;
	/* poll() would wait for ever at the wrong end of a pipe, where a write fails at once. */
	if ((fcntl(STDOUT_FILENO, F_GETFL) & O_ACCMODE) == O_RDONLY)
		return bytes;
	do {
		/* Ctrl-Z must not stop us while other writers wait for the output. */
		block_signal(SIGTSTP, true);
		limit_waiting(true);
		room = lock_output(F_WRLCK) ? wait_for_room(bytes) : 0;
		limit_waiting(false);
		if (!room)
			output_release();
	} while (!room && !user_is_impatient());
	return room;
}

size_t output_reserve(const struct span *lines, size_t count)
{
	size_t room = reserve_bytes(lines->len + 1), i;

	for (i = 0; room != SIZE_MAX && i < count && lines[i].len < room; i++)
		room -= lines[i].len + 1;
	return room == SIZE_MAX ? count : i;
}

/* Signals act at once during the wait for room, and are deferred only while a line may be half written. */
struct written write_lines(const struct span *lines, size_t count, char ending)
{
	struct written total = {};

	while (total.lines < count && !total.error) {
		const struct span *rest = lines + total.lines;
		size_t fitting = output_reserve(rest, count - total.lines);
		struct written written;

		if (!fitting)
			return (struct written){ total.lines, .error = -EINTR };
		defer_signals();
		written = write_reserved(rest, fitting, ending);
		if (written.error == -EAGAIN && written.bytes) {
			written.error = finish_line(rest[written.lines], written.bytes, ending);
			written.lines += !written.error;
		}
		output_release();
		allow_signals();
		total.lines += written.lines;
		total.error = written.error == -EAGAIN ? 0 : written.error;
	}
	return total;
}
