/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An undo log: for each thing that a reload takes away, the command that puts it back. The log
 * is on disk, so that a second reload can finish one that failed or was killed.
 */
#ifndef BLOOMCTL_UNDO_H
#define BLOOMCTL_UNDO_H

#define MAX_UNDO_WORDS	16

/* Lock the log. Returns whether an earlier reload, since this boot, left commands in it. */
bool undo_open(void);

/* The path of a file that lasts as long as the log. The second function writes it too. */
const char *undo_path(const char *name, const char *suffix);
const char *undo_file(const char *name, const char *suffix, const char *text);

void undo_push(const char * const *argv);
/* Forget the last command, because the thing was not taken away after all. */
void undo_pop(void);

/* Run the commands, the last first. Returns false if some failed, which stay. This never exits. */
bool undo_all(void);

#endif
