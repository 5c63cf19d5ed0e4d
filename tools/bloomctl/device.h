/* SPDX-License-Identifier: GPL-2.0 */
/* The ioctls as commands want them: on an error these exit. */
#ifndef BLOOMCTL_DEVICE_H
#define BLOOMCTL_DEVICE_H

#include <linux/bloom.h>
#include <stdbool.h>
#include <stddef.h>

/* Returns 0 or a negative errno. */
int device_try_plan(const struct bloom_spec *spec, struct bloom_info *info);
struct bloom_info device_plan(const struct bloom_spec *spec);

/* These return a descriptor. A NULL name makes the filter anonymous. */
int device_create(const char *name, const struct bloom_spec *spec);
/* @name may also be /dev/fd/N, a descriptor that this process was given. */
int device_open(const char *name);
/* Or -1 if there is no such filter. */
int device_find(const char *name);

/* Whether no filter has that name, or could have. */
bool device_lacks(const char *name);

void device_destroy(const char *name);
/* Step @entry, which starts as zeroes, to the next named filter if any, and survey that. */
bool device_next_info(struct bloom_list *entry, __u32 flags, struct bloom_info *info);

struct bloom_info filter_info(int fd, __u32 flags);
/* Goes by a sample, unless that has too few keys to tell how many there are. */
struct bloom_info filter_survey(int fd, __u32 flags);
int filter_restrict(int fd, __u32 allow);
void filter_clear(int fd);
void filter_publish(int fd, const char *name);
/* Returns false if the name is taken. */
bool filter_try_publish(int fd, const char *name);
void filter_merge(int fd, int other);
void filter_swap(int fd, int other);

#define DESCRIPTORS "/dev/fd/"
#define NOT_ALLOWED "the filter was lent without the right to do that"
#define CANNOT_REMOVE "this filter cannot remove keys; that takes one made with --kind slots"

/* Returns false if the filter was cleared or swapped since @stamp. */
bool filter_export(int fd, __u32 flags, __u64 stamp, __u64 offset, void *data, size_t len);
/* Into a filter that was just created. */
void filter_import(int fd, __u32 flags, __u64 offset, const void *data, size_t len);

#endif
