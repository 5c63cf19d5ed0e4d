/* SPDX-License-Identifier: GPL-2.0 */
/* Telling a failed download from a new list, by comparing it with the filter that it would replace. */
#ifndef BLOOMCTL_SHRINK_H
#define BLOOMCTL_SHRINK_H

#include <kbloom.h>
#include "lib/keys/addresses.h"

/* @old has the list's key type. Until this is called, the functions that note things do nothing. */
void shrink_begin(const char *name, struct kbloom *old);

/* Call these while the list is read. --except left @keys_left keys of the line with this range. */
void shrink_note_text(const struct kbloom_keys *batch, const struct span *lines);
void shrink_note_excepted(const struct address_range *range, __u64 keys_left);
void shrink_note_end_of_file(const char *path);

/* Whether a list with so many lines and keys seems to have been cut off. */
bool shrink_seems_cut(__u64 lines, __u64 keys);
/* Count the old filter's narrower prefixes within this range of the list as kept. */
void shrink_note_covered(struct address_range range);

/* Exit if the list seems to be cut off, or to be an error message. */
void shrink_refuse_bad_list(__u64 lines, __u64 keys);

#endif
