// SPDX-License-Identifier: GPL-2.0
/* Writing a file that appears at its path whole, or not at all. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "atomic_file.h"

#define OWN_DESCRIPTORS	"/proc/self/fd"
#define ACL_ATTRIBUTE	"system.posix_acl_access"
#define RANDOM_LETTERS	6

static int choose_temporary(struct atomic_file *file)
{
	char *letters;
	int i;

	if (file->owns_temporary) {
		if (!unlinkat(file->at, file->temporary, 0) || errno == ENOENT)
			return 0;
		/* In a public directory, a stranger may have taken the name. */
		strcat(file->temporary, ".XXXXXX");
		file->owns_temporary = false;
	}
	letters = strchr(file->temporary, 0) - RANDOM_LETTERS;
	if (getrandom(letters, RANDOM_LETTERS, 0) < 0)
		return -1;
	for (i = 0; i < RANDOM_LETTERS; i++)
		letters[i] = 'a' + (unsigned char)letters[i] % 26;
	return 0;
}

static int link_to(const struct atomic_file *file, const char *path)
{
	char descriptor[sizeof(OWN_DESCRIPTORS "/-2147483648")];

	sprintf(descriptor, OWN_DESCRIPTORS "/%d", file->fd);
	return linkat(AT_FDCWD, descriptor, file->at, path, AT_SYMLINK_FOLLOW);
}

/* Give the file an unused temporary name. If it is not open yet, create it there with @mode. */
static int take_temporary(struct atomic_file *file, mode_t mode)
{
	while (!file->has_temporary) {
		if (choose_temporary(file))
			return -1;
		if (file->fd >= 0) {
			file->has_temporary = !link_to(file, file->temporary);
		} else {
			file->fd = openat(file->at, file->temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
					  mode);
			file->has_temporary = file->fd >= 0;
		}
		if (!file->has_temporary && errno != EEXIST)
			return -1;
	}
	return 0;
}

static int open_at(struct atomic_file *file, int at, const char *path, const char *temporary,
		   mode_t mode)
{
	const char *directory = dirname(strdupa(path));
	int len;

	*file = (struct atomic_file){ .fd = -1, .at = at, .path = path };
	len = temporary ? snprintf(file->temporary, PATH_MAX, "%s", temporary) :
			  snprintf(file->temporary, PATH_MAX, "%s/.bloomctl.XXXXXX", directory);
	if (len + sizeof(".XXXXXX") > PATH_MAX) {
		errno = ENAMETOOLONG;
		return -1;
	}
	file->owns_temporary = strcmp(file->temporary + len - RANDOM_LETTERS, "XXXXXX");
	if (!faccessat(at, path, F_OK, 0))
		mode &= 0600;
	/* Naming a file later takes /proc. NFS and FAT have no files without names at all. */
	if (!access(OWN_DESCRIPTORS, F_OK))
		file->fd = openat(at, directory, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
	return file->fd < 0 ? take_temporary(file, mode) : 0;
}

int atomic_file_open(struct atomic_file *file, const char *path, const char *temporary, mode_t mode)
{
	return open_at(file, AT_FDCWD, path, temporary, mode);
}

int atomic_file_open_at(struct atomic_file *file, int at, const char *name, const char *temporary)
{
	return open_at(file, at, name, temporary, 0600);
}

/* If the old file has no ACL, the new one must lose any that it got from its directory. */
static int copy_acl(int from, int to)
{
	char acl[4096];
	ssize_t len = fgetxattr(from, ACL_ATTRIBUTE, acl, sizeof(acl));

	if (len >= 0)
		return fsetxattr(to, ACL_ATTRIBUTE, acl, len, 0);
	if (errno == ENODATA && !fremovexattr(to, ACL_ATTRIBUTE))
		return 0;
	return errno == ENODATA || errno == EOPNOTSUPP ? 0 : -1;
}

static int inherit_from(struct atomic_file *file, int old_fd, bool keep_mode)
{
	struct stat old;

	if (fstat(old_fd, &old))
		return -1;
	if (fchown(file->fd, old.st_uid, old.st_gid))
		file->owner_errno = errno;
	if (!keep_mode)
		return 0;
	/* The group's bits were meant for that group and that ACL. Without them, it counts as others. */
	if ((file->owner_errno && fchown(file->fd, -1, old.st_gid)) || copy_acl(old_fd, file->fd)) {
		file->owner_errno = errno;
		old.st_mode = (old.st_mode & ~0070) | (old.st_mode & 0007) << 3;
	}
	return fchmod(file->fd, old.st_mode & ACCESSPERMS);
}

int atomic_file_inherit(struct atomic_file *file, bool keep_mode)
{
	int old_fd, ret;

	if (faccessat(file->at, file->path, F_OK, 0))
		return 0;
	/* With O_CREAT the kernel refuses a file that a stranger put in /tmp to be given ours. */
	old_fd = openat(file->at, file->path, O_RDONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC,
			0600);
	if (old_fd < 0) {
		file->owner_errno = errno;
		return 0;
	}
	ret = inherit_from(file, old_fd, keep_mode);
	close(old_fd);
	return ret;
}

static int rename_if_absent(int at, const char *from, const char *to)
{
	int err = renameat2(at, from, at, to, RENAME_NOREPLACE);

	/* NFS lacks that flag, as FAT lacks links. */
	if (err && errno == EINVAL)
		return linkat(at, from, at, to, 0) ?: unlinkat(at, from, 0);
	return err;
}

int atomic_file_commit(struct atomic_file *file, bool replace)
{
	if (!file->has_temporary) {
		if (!link_to(file, file->path))
			return 0;
		/* A link cannot replace a file. Only a rename can, and that needs a name to start from. */
		if (errno != EEXIST || !replace || take_temporary(file, 0))
			return -1;
	}
	if (replace ? renameat(file->at, file->temporary, file->at, file->path) :
		      rename_if_absent(file->at, file->temporary, file->path))
		return -1;
	file->has_temporary = false;
	return 0;
}

int atomic_file_keep(struct atomic_file *file)
{
	if (take_temporary(file, 0))
		return -1;
	file->has_temporary = false;
	return 0;
}

void atomic_file_close(struct atomic_file *file)
{
	if (file->has_temporary)
		unlinkat(file->at, file->temporary, 0);
	if (file->fd >= 0)
		close(file->fd);
	file->has_temporary = false;
	file->fd = -1;
}
