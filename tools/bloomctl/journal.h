/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The keys that uniq has printed in this turn on a file. A batch is recorded before it is
 * printed, and most filters cannot remove keys. So if printing fails, uniq loads the file
 * again and adds only these.
 */
#ifndef BLOOMCTL_JOURNAL_H
#define BLOOMCTL_JOURNAL_H

#include "input/reader.h"

/* Note the first @printed keys of @batch that were not @present. */
void journal_note(const struct key_batch *batch, const __u8 *present, size_t printed);

/* Whether the turn should end, to bound the memory that this takes. */
bool journal_is_large(struct kbloom *filter);

/* Make the file's copy hold what it did when the turn began, and the noted keys. */
void journal_replay(void);

#endif
