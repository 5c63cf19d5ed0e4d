/* SPDX-License-Identifier: GPL-2.0 */
/* Loading and saving snapshots, with progress and messages. On an error these exit. */
#ifndef BLOOMCTL_SNAPSHOTS_H
#define BLOOMCTL_SNAPSHOTS_H

#include <kbloom.h>

/* In these three, the path "-" means standard input or output. @where is KBLOOM_KERNEL or PRIVATE. */
struct kbloom *load_snapshot(const char *path, unsigned int where);
void save_snapshot(struct kbloom *filter, const char *path);
/* Damage exits with 1. */
void check_snapshot(const char *path);

/* Exit if a save to @path would replace a file that is neither empty nor starts as a filter. */
void refuse_to_replace_other_file(const char *path);

/* Why a call on a snapshot failed with @err. */
const char *explain_snapshot(int err, const char *path, const struct kbloom_report *report);
bool is_capture(int err, const struct kbloom_report *report);
_Noreturn void fail_to_load(int err, const char *path, const struct kbloom_report *report);
void warn_of_owner(const char *path, const struct kbloom_report *report);

/* For &struct kbloom_report. The second also stops the call when a signal waits. */
bool show_progress(struct kbloom_report *report, uint64_t done);
bool show_progress_until_signal(struct kbloom_report *report, uint64_t done);

#endif
