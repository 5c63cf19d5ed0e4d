// SPDX-License-Identifier: GPL-2.0
/* save: writing a snapshot, and putting it in a file's place whole or not at all. */
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "../lib/message.h"
#include "../lib/units.h"
#include "commands.h"
#include "device.h"
#include "snapshot.h"

#define SAVE_TRIES	10
#define MAX_LINKS	40
#define STICKY_AND_PUBLIC 01002

#define CHANGED "the filter was cleared or swapped while it was being saved; save it again"

static char temporary[PATH_MAX];

static void write_bytes(FILE *file, const char *path, const void *data, size_t len)
{
	if (fwrite(data, 1, len, file) < len || fflush(file))
		fail_errno("cannot write %s", quote(path));
}

/* Returns false if the filter was cleared or swapped meanwhile. */
static bool write_snapshot(int fd, FILE *file, const char *path)
{
	static __u8 chunk[SNAPSHOT_CHUNK_BYTES];
	struct bloom_info info = filter_info(fd, BLOOM_INFO_F_SAMPLE);
	__u64 bytes, at;
	struct snapshot_header header;
	__le32 trailer;
	size_t len;
	__u32 crc;

	snapshot_encode(&info.spec, info.extra_bytes, &header);
	bytes = le64toh(header.body_bytes);
	write_bytes(file, path, &header, sizeof(header));
	crc = le32toh(header.crc);
	for (at = 0; at < bytes; at += len) {
		len = MIN(bytes - at, sizeof(chunk));
		if (!filter_export(fd, snapshot_range_flags(&header), info.stamp, at, chunk, len))
			return false;
		crc = snapshot_crc(crc, chunk, len);
		write_bytes(file, path, chunk, len);
		progress("%s of %s", format_bytes(at), format_bytes(bytes));
	}
	trailer = htole32(crc);
	write_bytes(file, path, &trailer, sizeof(trailer));
	progress_end();
	if (info.spec.window_ns)
		notice("the filter has a window, so only its definition is saved, and it will load empty");
	return true;
}

static void save_to_stream(int fd, FILE *file, const char *path)
{
	if (!file)
		fail_errno("cannot open %s for writing", quote(path));
	if (isatty(fileno(file)))
		fail("a snapshot is binary; send it to a file or a pipe, not a terminal");
	if (!write_snapshot(fd, file, path))
		fail(CHANGED);
}

static void remove_temporary(void)
{
	if (temporary[0])
		unlink(temporary);
}

static void die_tidily(int number)
{
	remove_temporary();
	signal(number, SIG_DFL);
	raise(number);
}

/* mkstemp() gives mode 0600, which keeps the seed private. */
static FILE *open_temporary(const char *directory, const char *path)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	FILE *file;
	size_t i;

	snprintf(temporary, sizeof(temporary), "%s/.bloomctl.XXXXXX", directory);
	file = fdopen(mkstemp(temporary), "w");
	if (!file)
		fail_errno("cannot create a file beside %s", quote(path));
	atexit(remove_temporary);
	for (i = 0; i < ARRAY_SIZE(signals); i++)
		if (signal(signals[i], die_tidily) == SIG_IGN)
			signal(signals[i], SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	return file;
}

/* With O_CREAT the kernel refuses a file that a stranger put in /tmp to get the seed. */
static void keep_owner(FILE *file, const char *target)
{
	struct stat old;
	int fd;

	if (access(target, F_OK))
		return;
	fd = open(target, O_RDONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK, 0600);
	if (fd < 0 || fstat(fd, &old) || fchown(fileno(file), old.st_uid, old.st_gid))
		notice("warning: %s will be yours, as its owner and group cannot be kept: %s",
		       quote(target), strerror(errno));
}

static void save_to_file(int fd, const char *path, const char *target)
{
	const char *directory = dirname(strdupa(target));
	int parent = open(directory, O_RDONLY | O_DIRECTORY), tries = SAVE_TRIES;
	FILE *file;

	if (parent < 0)
		fail_errno("cannot open the directory of %s", quote(path));
	file = open_temporary(directory, path);
	keep_owner(file, target);
	while (!write_snapshot(fd, file, path)) {
		if (!--tries)
			fail(CHANGED);
		rewind(file);
		if (ftruncate(fileno(file), 0))
			fail_errno("cannot write %s", quote(path));
	}
	if (fsync(fileno(file)) || fclose(file) || rename(temporary, target))
		fail_errno("cannot write %s", quote(path));
	temporary[0] = 0;
	if (fsync(parent))
		fail_errno("%s is written, but may not survive a crash", quote(path));
}

/* A link in /proc is an open file, whatever name it shows. */
static bool lies_in_proc(const char *path)
{
	struct statfs system;

	return !statfs(dirname(strdupa(path)), &system) && system.f_type == PROC_SUPER_MAGIC;
}

/* The kernel's own rule for links in /tmp, which following them by hand would bypass. */
static void refuse_planted(const char *link, uid_t owner)
{
	struct stat directory;

	if (owner != geteuid() && !stat(dirname(strdupa(link)), &directory) &&
	    (directory.st_mode & STICKY_AND_PUBLIC) == STICKY_AND_PUBLIC && owner != directory.st_uid)
		fail("%s is another user's symbolic link in a public directory; save elsewhere",
		     quote(link));
}

/* Where symbolic links lead. Unlike realpath(), also if nothing is there yet. */
static const char *follow_links(const char *path)
{
	char link[PATH_MAX], *next;
	struct stat entry;
	ssize_t len;
	int depth;

	for (depth = 0; !lies_in_proc(path) && !lstat(path, &entry) && S_ISLNK(entry.st_mode); depth++) {
		refuse_planted(path, entry.st_uid);
		len = readlink(path, link, sizeof(link) - 1);
		if (len < 0)
			fail_errno("cannot follow %s", quote(path));
		link[len] = 0;
		if (depth == MAX_LINKS ||
		    asprintf(&next, "%s/%s", *link == '/' ? "" : dirname(strdupa(path)), link) < 0)
			fail("%s leads through too many symbolic links", quote(path));
		path = next + (*link == '/');
	}
	return path;
}

/* One of our own is written as it stands, since opening it again would lose its position. */
static FILE *open_descriptor(const char *target)
{
	char directory[PATH_MAX], ours[PATH_MAX];

	if (!access(target, F_OK) && realpath(dirname(strdupa(target)), directory) &&
	    realpath("/proc/self/fd", ours) && !strcmp(directory, ours))
		return fdopen(atoi(basename(strdupa(target))), "w");
	return fopen(target, "ae");
}

int run_save(const struct options *options)
{
	const char *path = options->args[1], *target = follow_links(path);
	int fd = device_open(options->args[0]);
	struct stat file;

	if (!(filter_info(fd, BLOOM_INFO_F_SAMPLE).spec.flags & BLOOM_SPEC_F_SEED))
		fail("cannot read the filter's seed: " NOT_ALLOWED);
	if (!strcmp(path, "-"))
		save_to_stream(fd, stdout, path);
	else if (lies_in_proc(target))
		save_to_stream(fd, open_descriptor(target), path);
	else if (!stat(path, &file) && !S_ISREG(file.st_mode))
		save_to_stream(fd, fopen(path, "we"), path);
	else
		save_to_file(fd, path, target);
	return 0;
}
