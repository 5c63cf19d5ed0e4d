// SPDX-License-Identifier: GPL-2.0
/* Snapshots in files: locking one to change it, and replacing it whole or not at all. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

#include "atomic_file.h"
#include "file.h"
#include "file_lock.h"
#include "in_use.h"
#include "tool_calls.h"

#define SAVE_TRIES		10
#define MAX_LINKS		40
#define STICKY_AND_PUBLIC	01002

/* What a path leads to, which need not exist. */
struct target {
	char path[PATH_MAX];
	char directory[PATH_MAX];
	bool in_proc;	/* a link there stands for an open file, whatever name it shows */
};

static void set_directory(struct target *target)
{
	struct statfs system;

	snprintf(target->directory, PATH_MAX, "%s", dirname(strdupa(target->path)));
	target->in_proc = !statfs(target->directory, &system) && system.f_type == PROC_SUPER_MAGIC;
}

/* The rule of the sysctl fs.protected_symlinks, which readlink() does not apply. */
static bool is_planted(const struct stat *link, const char *parent)
{
	struct stat directory;

	return link->st_uid != geteuid() && !stat(parent, &directory) &&
	       (directory.st_mode & STICKY_AND_PUBLIC) == STICKY_AND_PUBLIC &&
	       link->st_uid != directory.st_uid;
}

/* realpath() would follow a planted link and one in /proc, and fail if the file is missing. */
static int find_target(const char *path, struct target *target, struct kbloom_report *report)
{
	int len = snprintf(target->path, PATH_MAX, "%s", path), links;

	for (links = 0; len < PATH_MAX; links++) {
		char link[PATH_MAX] = "";
		struct stat entry;

		set_directory(target);
		if (target->in_proc || lstat(target->path, &entry) || !S_ISLNK(entry.st_mode))
			return 0;
		if (is_planted(&entry, target->directory))
			return kbloom_report_flaw(report, -EACCES,
						  "leads through another user's symbolic link in a public directory; save elsewhere");
		if (links == MAX_LINKS)
			return kbloom_report_flaw(report, -ELOOP, "leads through too many symbolic links");
		if (readlink(target->path, link, sizeof(link) - 1) < 0)
			return kbloom_report_step(report, "follow");
		len = *link == '/' ? snprintf(target->path, PATH_MAX, "%s", link) :
				     snprintf(target->path, PATH_MAX, "%s/%s", target->directory, link);
	}
	errno = ENAMETOOLONG;
	return kbloom_report_step(report, "open");
}

/* Whether it can only be written to, and not replaced. */
static bool is_stream(const struct target *target)
{
	struct stat file;

	return target->in_proc || (!stat(target->path, &file) && !S_ISREG(file.st_mode));
}

static int find_file(const char *path, struct target *target, struct kbloom_report *report)
{
	int err = find_target(path, target, report);

	if (!err && is_stream(target))
		return kbloom_report_flaw(report, -EINVAL, "is not a regular file");
	return err;
}

int kbloom_find_name(const char *path, struct kbloom_name *name, struct kbloom_report *report)
{
	struct target target;
	int err = find_file(path, &target, report);

	if (err)
		return err;
	errno = ENAMETOOLONG;
	name->directory = -1;
	if (snprintf(name->name, sizeof(name->name), "%s", basename(target.path)) <= NAME_MAX)
		name->directory = open(target.directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
	return name->directory < 0 ? kbloom_report_step(report, "open") : 0;
}

int kbloom_is_other_file(const char *path)
{
	struct kbloom_report report = {};
	struct kbloom_header header = {};
	struct target target;
	struct stat file;
	int fd, len;

	/* A stream is not replaced, and the save itself reports any other trouble with the path. */
	if (find_file(path, &target, &report) || stat(target.path, &file) || !file.st_size)
		return false;
	fd = open(target.path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	len = read(fd, &header, sizeof(header));
	len = len < 0 ? -errno : len;
	close(fd);
	return len < 0 ? len : kbloom_check_header(&header, len, &report) == -EMEDIUMTYPE;
}

bool kbloom_names_file(int at, const char *path, int fd)
{
	struct stat opened, named;

	return !fstat(fd, &opened) && !fstatat(at, path, &named, AT_SYMLINK_NOFOLLOW) &&
	       kbloom_same_inode(&opened, &named);
}

void kbloom_outlast_trust(void)
{
	struct timespec rest = { .tv_nsec = KBLOOM_TRUST_NS };

	while (nanosleep(&rest, &rest) && errno == EINTR)
		;
}

void kbloom_name_temporary(const struct stat *file, char name[KBLOOM_TEMPORARY_SIZE])
{
	sprintf(name, ".bloomctl.%llu", (unsigned long long)file->st_ino);
}

/* Returns 1 if the file lost its name while we waited, as writers replace it. */
static int lock_and_mark(const struct target *target, int fd, struct kbloom_report *report)
{
	/* Another host sees the mark only if it opens the file afterwards. */
	bool on_network = kbloom_is_on_network(fd);
	int writers = on_network ? kbloom_lock_out_writers(AT_FDCWD, target->path) : 0;
	int err = kbloom_report_error(report, writers < 0 ? writers : kbloom_lock_to_replace(fd), "lock");

	err = err ?: !kbloom_names_file(AT_FDCWD, target->path, fd);
	err = err ?: kbloom_begin_replacement(fd, true, report);
	if (on_network)
		kbloom_close_lock(writers);
	return err;
}

/* Lock the file, and make its writers wait. Returns a descriptor for kbloom_close_lock(). */
static int lock_target(const struct target *target, struct kbloom_report *report)
{
	int fd, err;

	do {
		fd = kbloom_open_lock(AT_FDCWD, target->path, O_NOFOLLOW);
		if (fd < 0)
			return kbloom_report_error(report, fd, "change");
		err = lock_and_mark(target, fd, report);
		if (err)
			kbloom_close_lock(fd);
	} while (err > 0);
	return err ?: fd;
}

int kbloom_lock_file(const char *path, struct kbloom_report *report)
{
	struct kbloom_report spare;
	struct target target;
	int fd, err;

	report = kbloom_begin_report(report, &spare);
	err = find_file(path, &target, report);
	if (err)
		return err;
	/* Say so now, before the caller does work that it could not save. */
	if (eaccess(target.directory, W_OK))
		return kbloom_report_step(report, "create a file beside");
	fd = lock_target(&target, report);
	kbloom_hand_over_lock(fd);
	return fd;
}

/* Start again if the filter is cleared or swapped meanwhile. */
static int save_whole(struct kbloom *filter, int fd, struct kbloom_report *report)
{
	int tries = SAVE_TRIES, err;

	while ((err = kbloom_save(filter, fd, report)) == -ESTALE && !report->step && --tries)
		if (lseek(fd, 0, SEEK_SET) || ftruncate(fd, 0))
			return kbloom_report_step(report, "write");
	return err;
}

enum placing {
	PLACE_NEW,	/* only if there is no such file */
	PLACE_PRIVATE,	/* with mode 0600 */
	PLACE_AS_OLD,	/* with the old file's mode */
};

/*
 * The new file is locked before it gets its name. Once it has the name, *@lock is closed and set
 * to the new file's descriptor, even if syncing the directory then fails.
 */
static int place(struct kbloom *filter, const struct target *target, enum placing how, int *lock,
		 struct kbloom_report *report)
{
	char name[KBLOOM_TEMPORARY_SIZE] = ".bloomctl.XXXXXX", temporary[PATH_MAX + sizeof(name)];
	struct atomic_file file;
	struct stat old;
	int parent, err;

	if (*lock >= 0 && !fstat(*lock, &old))
		kbloom_name_temporary(&old, name);
	sprintf(temporary, "%s/%s", target->directory, name);
	parent = open(target->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (parent < 0)
		return kbloom_report_step(report, "open the directory of");
	/* Only the owner may read a new file, since it holds the seed. */
	if (atomic_file_open(&file, target->path, temporary, 0600)) {
		err = kbloom_report_step(report, "create a file beside");
		goto close_parent;
	}

	err = save_whole(filter, file.fd, report);
	if (!err && how != PLACE_PRIVATE)
		err = kbloom_report_error(report, kbloom_lock_to_replace(file.fd), "lock");
	if (!err && how != PLACE_NEW && atomic_file_inherit(&file, how == PLACE_AS_OLD))
		err = kbloom_report_step(report, "keep the mode of");
	report->owner_errno = file.owner_errno;
	if (!err && fsync(file.fd))
		err = kbloom_report_step(report, "write");
	if (!err && *lock >= 0 && !kbloom_names_file(AT_FDCWD, target->path, *lock))
		err = kbloom_report_flaw(report, -ESTALE, KBLOOM_NAME_TAKEN);
	if (!err && *lock >= 0)
		err = kbloom_begin_replacement(*lock, false, report);
	if (!err && atomic_file_commit(&file, how != PLACE_NEW))
		err = kbloom_report_step(report, "write");
	if (err) {
		atomic_file_close(&file);
		goto close_parent;
	}
	kbloom_outlast_trust();
	kbloom_close_lock(*lock);
	*lock = file.fd;
	if (fsync(parent))
		err = kbloom_report_flaw(report, -errno, "is written, but may not survive a crash");
close_parent:
	close(parent);
	return err;
}

int kbloom_update_file(struct kbloom *filter, const char *path, int *lock, struct kbloom_report *report)
{
	struct kbloom_report spare;
	struct target target;

	report = kbloom_begin_report(report, &spare);
	return find_file(path, &target, report) ?:
	       place(filter, &target, *lock < 0 ? PLACE_NEW : PLACE_AS_OLD, lock, report);
}

/* One of our own descriptors is duplicated, since opening it again would lose its position. */
static int open_stream(const struct target *target)
{
	char directory[PATH_MAX], ours[PATH_MAX];
	int fd;

	if (access(target->path, F_OK) || !realpath(target->directory, directory) ||
	    !realpath("/proc/self/fd", ours) || strcmp(directory, ours))
		return open(target->path, O_WRONLY | O_CLOEXEC | O_NOCTTY | (target->in_proc ? O_APPEND : 0));
	fd = atoi(basename(strdupa(target->path)));
	if ((fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY)
		return fcntl(fd, F_DUPFD_CLOEXEC, 0);
	errno = EBADF;
	return -1;
}

/* The file is missing or read-only, or its file system has no locks. */
static bool cannot_be_locked(int err)
{
	return err == -ENOENT || err == -EACCES || err == -EPERM || err == -EROFS || err == -ETXTBSY ||
	       err == -ENOLCK || err == -EOPNOTSUPP;
}

int kbloom_save_file(struct kbloom *filter, const char *path, struct kbloom_report *report)
{
	struct kbloom_report spare;
	struct target target;
	int lock, fd, err;

	report = kbloom_begin_report(report, &spare);
	err = find_target(path, &target, report);
	if (err)
		return err;
	if (is_stream(&target)) {
		fd = open_stream(&target);
		if (fd < 0)
			return kbloom_report_step(report, "open");
		err = kbloom_save(filter, fd, report);
		close(fd);
		return err;
	}

	/* A writer would at once turn a snapshot of its own file back into a file in use. */
	err = kbloom_sync_if_shared(filter, target.path);
	if (err <= 0)
		return err;
	/* Wait for any writer, who would save over our file. One that we cannot lock at all has none. */
	lock = lock_target(&target, report);
	if (lock < 0 && !cannot_be_locked(lock))
		return lock;
	report->step = NULL;
	/* A handle that opens after this second look sees the mark, and waits. */
	err = kbloom_sync_if_shared(filter, target.path);
	if (err > 0)
		err = place(filter, &target, PLACE_PRIVATE, &lock, report);
	kbloom_close_lock(lock);
	return err;
}
