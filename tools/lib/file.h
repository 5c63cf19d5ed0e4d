/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the name of a filter's file. This is not installed. */
#ifndef KBLOOM_FILE_H
#define KBLOOM_FILE_H

#include <limits.h>
#include <sys/stat.h>

#include "snapshot.h"

#define KBLOOM_NAME_TAKEN "was removed or replaced by another program meanwhile, and is left as it is now"

/* A name in a directory that is held open, so that no change to a link or a path moves it. */
struct kbloom_name {
	int directory;
	char name[NAME_MAX + 1];
};

/* Follow @path to a regular file, which need not exist. The caller closes name->directory. */
int kbloom_find_name(const char *path, struct kbloom_name *name, struct kbloom_report *report);

/* Whether @path, as for openat(), is a name of the file that is open as @fd. */
bool kbloom_names_file(int at, const char *path, int fd);

/* Only the holder of the lock for replacing @file uses this name, so the next can remove what a kill left. */
#define KBLOOM_TEMPORARY_SIZE sizeof(".bloomctl.18446744073709551615")
void kbloom_name_temporary(const struct stat *file, char name[KBLOOM_TEMPORARY_SIZE]);

/*
 * Nobody can mark a snapshot as replaced, so its handles look at its name, and trust the answer for
 * this long. Whoever gives the name to a new file, or opens a file in use to change it, waits as
 * long. So no call reads the old snapshot once a change to the new file has returned.
 */
#define KBLOOM_TRUST_NS 20000
void kbloom_outlast_trust(void);

/* If @filter is the file at @path, and some handle may write to it, sync it. Otherwise return 1. */
int kbloom_sync_if_shared(struct kbloom *filter, const char *path);

static inline bool kbloom_same_inode(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

#endif
