// SPDX-License-Identifier: GPL-2.0
/* Changing a filter in a file, in turns with other writers. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "cli/message.h"
#include "filter.h"
#include "signals.h"
#include "snapshots.h"
#include "turns.h"

/* A turn lasts this many times as long as loading and saving took, which bounds their share. */
#define TURN_PER_COST		10
#define SHORTEST_TURN_MS	250

/* flock() is not fair: without a pause, a busy writer would take the lock straight back. */
#define HANDOVER_US		5000

static struct {
	const char *path;
	struct kbloom *copy;
	int fd;			/* the file that the copy came from, kept open to pin its inode number */
	struct stat loaded;	/* that file at the time */
	bool locked, changed;
	long long load_ms, save_ms, turn_ends_ms;
} file;

static long long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

/* Returns false if @lock is negative and the file exists. A signal cancels the write. */
static bool write_file(const char *path, struct kbloom *filter, int lock)
{
	struct kbloom_report report = { .progress = show_progress_until_signal };
	int err;

	catch_signals();
	defer_signals();
	err = kbloom_update_file(filter, path, &lock, &report);
	allow_signals();
	progress_end();
	if (err && err != -EEXIST)
		fail("%s", explain_snapshot(err, path, &report));
	warn_of_owner(path, &report);
	if (!err)
		close(lock);
	return !err;
}

bool file_create(const char *path, struct kbloom *filter)
{
	return write_file(path, filter, -1);
}

void file_replace(const char *path, struct kbloom *filter)
{
	struct kbloom_report report = {};
	int lock;

	do {
		lock = kbloom_lock_file(path, &report);
		if (lock < 0 && lock != -ENOENT)
			fail("%s", explain_snapshot(lock, path, &report));
	} while (!write_file(path, filter, lock));
}

/* Returns -1 if it is missing. Reading needs no lock, since writers replace the file whole. */
static int open_regular(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	struct stat status;

	if (fd < 0 && errno == ENOENT)
		return -1;
	if (fd < 0 || fstat(fd, &status))
		fail_errno("cannot open %s", quote(path));
	if (!S_ISREG(status.st_mode))
		fail("%s is not a regular file, so it cannot hold a filter; to read keys from it, put -i before it",
		     quote(path));
	return fd;
}

struct kbloom *file_find(const char *path)
{
	int fd = open_regular(path);
	struct kbloom *filter;

	if (fd < 0)
		return NULL;
	filter = load_filter_file(fd, path);
	close(fd);
	return filter;
}

static void load_copy(void)
{
	long long began = now_ms();
	struct kbloom *loaded;

	if (fstat(file.fd, &file.loaded) || lseek(file.fd, 0, SEEK_SET))
		fail_errno("cannot read %s", quote(file.path));
	loaded = load_filter_file(file.fd, file.path);
	file.load_ms = now_ms() - began;
	if (!file.copy) {
		file.copy = loaded;
		return;
	}
	if (kbloom_swap(file.copy, loaded))
		fail("%s was replaced by a filter with another key type", quote(file.path));
	kbloom_close(loaded);
}

/* Returns NULL or a message. */
static const char *save_copy(void)
{
	struct kbloom_report report = { .progress = show_progress };
	long long began = now_ms();
	int err;

	if (!file.changed)
		return NULL;
	file.changed = false;
	err = kbloom_update_file(file.copy, file.path, &file.fd, &report);
	progress_end();
	if (err)
		return explain_snapshot(err, file.path, &report);
	warn_of_owner(file.path, &report);
	fstat(file.fd, &file.loaded);
	file.save_ms = now_ms() - began;
	return NULL;
}

static void save_or_complain(void)
{
	const char *error = save_copy();

	if (!error)
		return;
	notice("%s; it is whole, but lacks the latest changes", error);
	_exit(EXIT_TROUBLE);
}

struct kbloom *file_open(const char *path, const struct kbloom_definition *definition)
{
	file.path = path;
	file.fd = open_regular(path);
	if (file.fd < 0 && definition) {
		struct kbloom *empty = filter_create(definition, PRIVATE);

		/* If another writer creates it first, we use theirs. */
		file_create(path, empty);
		kbloom_close(empty);
		file.fd = open_regular(path);
	}
	if (file.fd < 0)
		fail_errno("cannot open %s", quote(path));
	load_copy();
	catch_signals();
	/* Messages about bad input say that the keys before it were taken. */
	atexit(save_or_complain);
	return file.copy;
}

bool file_is_open(void)
{
	return file.copy;
}

/* Other programs, such as cp, may write into the file and keep its inode. */
static bool is_as_loaded(int fd)
{
	struct stat now;

	return !fstat(fd, &now) && now.st_dev == file.loaded.st_dev && now.st_ino == file.loaded.st_ino &&
	       now.st_mtim.tv_sec == file.loaded.st_mtim.tv_sec &&
	       now.st_mtim.tv_nsec == file.loaded.st_mtim.tv_nsec;
}

bool begin_turn(void)
{
	struct kbloom_report report = {};
	bool stale;
	int lock;

	if (!file.copy || file.locked)
		return false;
	lock = kbloom_lock_file(file.path, &report);
	if (lock < 0)
		fail("%s", explain_snapshot(lock, file.path, &report));
	stale = !is_as_loaded(lock);
	close(file.fd);
	file.fd = lock;
	if (stale)
		load_copy();
	defer_signals();
	file.locked = true;
	file.turn_ends_ms = now_ms() + MAX(SHORTEST_TURN_MS, TURN_PER_COST * (file.load_ms + file.save_ms));
	return stale;
}

void mark_changed(void)
{
	file.changed = file.locked;
}

void end_turn(void)
{
	if (!file.locked)
		return;
	save_or_complain();
	flock(file.fd, LOCK_UN);
	file.locked = false;
	allow_signals();
}

void share_turns(int fd)
{
	long long left_ms;

	if (!file.locked)
		return;
	left_ms = file.turn_ends_ms - now_ms();
	if (fd >= 0 && left_ms > 0 && !signal_waits() &&
	    poll(&(struct pollfd){ fd, POLLIN }, 1, left_ms) > 0)
		return;
	end_turn();
	usleep(HANDOVER_US);
}
