/* SPDX-License-Identifier: GPL-2.0 */
/* The locks on a filter's file. This is not installed. A signal ends each wait with -EINTR. */
#ifndef KBLOOM_FILE_LOCK_H
#define KBLOOM_FILE_LOCK_H

#include <stdbool.h>

/* Each of these locks is on the byte with its number. */
enum kbloom_file_lock {
	KBLOOM_LOCK_ARRAYS,	/* to add a level, or to add keys to a window of bits */
	KBLOOM_LOCK_CALLERS,	/* kbloom_lock() */
	KBLOOM_LOCK_WRITERS,	/* while a handle may write: shared, but on a network only in one process */
	KBLOOM_LOCK_REPLACING,	/* on a network, in place of flock() */
};

bool kbloom_is_on_network(int fd);

/* Open a file for locks that no child of fork() may keep. Returns a negative errno on failure. */
int kbloom_open_lock(int at, const char *path, int flags);
/* Give up the locks of such a descriptor, or close any other. This ignores a negative @fd. */
void kbloom_close_lock(int fd);
/* Make it an ordinary descriptor, for a user to keep. */
void kbloom_hand_over_lock(int fd);

/* @type is as for fcntl(). */
int kbloom_lock_byte(int fd, enum kbloom_file_lock lock, short type);
/* Whether some other open file has the lock. */
bool kbloom_is_locked(int fd, enum kbloom_file_lock lock);

/* Take the lock for replacing the file, which on a local disk is flock(). */
int kbloom_lock_to_replace(int fd);

/* Keep other processes' writers from a file on a network. Returns a descriptor for kbloom_close_lock(). */
int kbloom_lock_out_writers(int at, const char *path);

#endif
