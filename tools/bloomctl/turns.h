/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Changing a filter in a file. Writers take turns: each locks the file, loads it if
 * another has changed it, works on its private copy, saves that and unlocks.
 *
 * A command has at most one such file. Until it opens one, the functions that take no
 * path do nothing, so the same code serves the kernel's filters. On an error they exit.
 */
#ifndef BLOOMCTL_TURNS_H
#define BLOOMCTL_TURNS_H

#include <kbloom.h>

/* Returns false, with nothing changed, if there is a file at @path already. */
bool file_create(const char *path, struct kbloom *filter);
/* Put @filter in the place of whatever the file holds, or create it. */
void file_replace(const char *path, struct kbloom *filter);

/* A copy of the filter in the file, or NULL if there is no file. */
struct kbloom *file_find(const char *path);

/* Returns the private copy. A missing file is created if @definition is not NULL. */
struct kbloom *file_open(const char *path, const struct kbloom_definition *definition);
bool file_is_open(void);

/* Call this before using the copy. Returns whether it now has another writer's keys. */
bool begin_turn(void);
/* From now on the copy is saved when the turn ends, even by an error or a signal. */
void mark_changed(void);
void end_turn(void);

/* Call this before reading @fd. It ends the turn when that has lasted long enough; for -1, now. */
void share_turns(int fd);

#endif
