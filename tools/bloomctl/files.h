/* SPDX-License-Identifier: GPL-2.0 */
/* Filters in files. A command changes at most one, and reads one at a time. On an error these exit. */
#ifndef BLOOMCTL_FILES_H
#define BLOOMCTL_FILES_H

#include <kbloom.h>

/* The filter that a name, a descriptor or a file stands for. @flags is 0 or KBLOOM_READ_ONLY. */
struct kbloom *open_filter(const char *name, unsigned int flags);

/* Open a file to change it. Returns NULL if it is missing. */
struct kbloom *file_find(const char *path);
/* Returns false, with nothing changed, if there is a file at @path already. */
bool file_create(const char *path, struct kbloom *from);
/* Put @with in the place of @old, which is what file_find() gave. */
void file_replace(const char *path, struct kbloom *old, struct kbloom *with);

/* These two do nothing to a filter that lives elsewhere. The first exits if the file lost its name. */
void require_file_in_place(struct kbloom *filter);
void file_sync(struct kbloom *filter);

/* If @filter is in a file, and @err is that file's fault, returns a message. Otherwise NULL. */
const char *file_trouble(struct kbloom *filter, int err);

#endif
