/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writing a file that appears at its path whole, or not at all. This is not installed.
 * The functions return 0, or -1 with errno set. Syncing is left to the caller.
 */
#ifndef KBLOOM_ATOMIC_FILE_H
#define KBLOOM_ATOMIC_FILE_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

/**
 * struct atomic_file - a new file that is not yet at its path
 * @fd: open for reading and writing, until atomic_file_close()
 * @at: the directory that the paths start from, as for openat()
 * @path: where the file will go. The caller has followed any symbolic links, and keeps the string.
 * @temporary: the file's name until then, if it needs one
 * @owns_temporary: that name is fixed, and not chosen at random
 * @has_temporary: it has that name now. Otherwise it has none, and a kill leaves nothing behind.
 * @owner_errno: why the file could not get the old one's owner, group or ACL; else 0
 */
struct atomic_file {
	int fd;
	int at;
	const char *path;
	char temporary[PATH_MAX];
	bool owns_temporary;
	bool has_temporary;
	int owner_errno;
};

/*
 * @temporary is a path in the same directory that ends in XXXXXX, or NULL for ".bloomctl.XXXXXX".
 * If it ends otherwise, the caller has that name to itself, and what a killed process left there is removed.
 * @mode is as for open(), but a file that will replace another starts out private.
 */
int atomic_file_open(struct atomic_file *file, const char *path, const char *temporary, mode_t mode);

/* The same for the file @name in the directory @at, with mode 0600. */
int atomic_file_open_at(struct atomic_file *file, int at, const char *name, const char *temporary);

/* Copy the owner and group of any file at the path, and with @keep_mode its mode and ACL too. */
int atomic_file_inherit(struct atomic_file *file, bool keep_mode);

/* Put the file at its path. Unless @replace, fail with EEXIST if there is one. */
int atomic_file_commit(struct atomic_file *file, bool replace);

/* Instead of committing, leave the file for good under its temporary name. */
int atomic_file_keep(struct atomic_file *file);

/* This removes a file that was neither committed nor kept. A signal handler may call it. */
void atomic_file_close(struct atomic_file *file);

#endif
