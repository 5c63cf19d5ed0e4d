/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's filters, by name or by descriptor. On an error these exit. */
#ifndef BLOOMCTL_NAMES_H
#define BLOOMCTL_NAMES_H

#include <kbloom.h>

#define DESCRIPTORS "/dev/fd/"

/* Whether an argument that stands for a filter is a snapshot's path. */
bool names_a_file(const char *name);
/* Exit if @name is a file's, where only the kernel's filters will do. */
void refuse_path(const char *name, const char *remedy);

/* N, if @name is /dev/fd/N; otherwise -1. */
int descriptor_in(const char *name);

/* @name may also be /dev/fd/N, a descriptor that this process was given. */
struct kbloom *name_open(const char *name);
/* For commands that also take files. If only a file has that name, the error says how to use it. */
struct kbloom *name_open_or_hint(const char *name);
/* NULL if there is no such filter. */
struct kbloom *name_find(const char *name);

void name_publish(struct kbloom *filter, const char *name);
/* Returns false if the name is taken. */
bool name_try_publish(struct kbloom *filter, const char *name);
void name_destroy(const char *name);

/* Step @id, which starts at 0, to the next named filter if there is one, and survey that. */
bool next_named(uint64_t *id, __u32 flags, struct bloom_info *info);

#endif
