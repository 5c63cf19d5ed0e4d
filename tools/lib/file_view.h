/* SPDX-License-Identifier: GPL-2.0 */
/* One file as a process sees it: mapped if it is in use, and otherwise read into memory. */
#ifndef KBLOOM_FILE_VIEW_H
#define KBLOOM_FILE_VIEW_H

#include "core/growing/levels.h"
#include "file.h"
#include "file_lock.h"
#include "file_window.h"

/**
 * struct kbloom_file_view - an open file
 * @filter: a private filter, whose memory is the file's if there are @pages
 * @pages: the mapped header, or NULL for a snapshot. Any writer can change it at any time.
 * @replacements: an even value that the header's count had while the name still meant this file
 * @error: once it is not 0, the view has lost track of the file's levels, and every call fails
 * @has_written: some call through this view has had a key to change
 * @batched_keys: how many keys batches have brought, until the file has been read ahead
 * @stamp: for kbloom_info()
 * @older: in the handle's list of views that threads may still be reading
 * @name: where the file was found
 * @fd: the file
 * @opened: its status then
 * @looked_at: when the name was last seen to mean this snapshot, by CLOCK_MONOTONIC
 * @writable: @fd is open for writing
 * @interruptible: it was opened with %KBLOOM_INTERRUPTIBLE
 * @opener: the process that opened it
 * @writers_fd: holds %KBLOOM_LOCK_WRITERS on a network, or is negative. Elsewhere @fd holds that.
 * @spec: the definition, with only the first level of a growing filter
 * @size: the bytes of the file that are mapped
 * @levels: a growing filter's way to the header
 * @window: for a window of bits
 * @window_lock: keeps this process's other threads out while one has %KBLOOM_LOCK_ARRAYS
 * @window_fd: the descriptor for that lock, or -1
 * @window_pid: the process that opened @window_fd. A child needs one of its own.
 */
struct kbloom_file_view {
	struct kbloom *filter;
	struct kbloom_header_pages *pages;
	u32 replacements;
	int error;
	bool has_written;
	u64 batched_keys;
	u64 stamp;
	struct kbloom_file_view *older;
	const struct kbloom_name *name;
	int fd;
	struct stat opened;
	atomic64_t looked_at;
	bool writable;
	bool interruptible;
	pid_t opener;
	int writers_fd;
	struct bloom_spec spec;
	u64 size;
	struct bloom_level_file levels;
	struct kbloom_file_window window;
	struct mutex window_lock;
	int window_fd;
	pid_t window_pid;
};

/* @name must outlast the view. @flags are those of kbloom_open_file(). */
int kbloom_open_view(const struct kbloom_name *name, unsigned int flags,
		     struct kbloom_file_view **view, struct kbloom_report *report);
void kbloom_close_view(struct kbloom_file_view *view);

/*
 * Wait for a lock, and return a descriptor for kbloom_close_lock(). Each lock has a new one, so that
 * it also keeps out other threads, and the children that share the view's.
 * kbloom_flock_view() gives up @held while it waits, so @view may be gone when it returns. A signal
 * ends that wait with -EINTR.
 */
int kbloom_lock_view(const struct kbloom_file_view *view, enum kbloom_file_lock lock);
int kbloom_flock_view(const struct kbloom_file_view *view, struct mutex *held);

/* Put these around each change to the keys of a window in a file in use. */
int kbloom_enter_window(struct kbloom_file_view *view);
void kbloom_leave_window(struct kbloom_file_view *view);

/* Merge the private filter @other into a file in use. */
int kbloom_merge_into_view(struct kbloom_file_view *view, struct kbloom *other);

/* Start to read all of the file, for a caller that will need most of its pages. */
void kbloom_read_view_ahead(const struct kbloom_file_view *view);

/* Fails with -EBADMSG if another program has cut the file short. */
int kbloom_check_view_size(const struct kbloom_file_view *view, u64 size);

#endif
