/* SPDX-License-Identifier: GPL-2.0 */
/* The ioctls. Each returns its result, or a negative errno. */
#ifndef BLOOM_LIB_IOCTLS_H
#define BLOOM_LIB_IOCTLS_H

#include <linux/bloom.h>
#include <stddef.h>

/* @device is a descriptor of BLOOM_DEVICE. A NULL name makes a new filter anonymous. */
int ioctl_plan(int device, const struct bloom_spec *spec, struct bloom_info *info);
int ioctl_create(int device, const char *name, const struct bloom_spec *spec);
int ioctl_open(int device, const char *name);
int ioctl_destroy(int device, const char *name);
/* Step @entry, which starts as zeroes, to the next named filter. */
int ioctl_list(int device, struct bloom_list *entry);

int ioctl_info(int filter, __u32 flags, struct bloom_info *info);
int ioctl_clear(int filter);
int ioctl_publish(int filter, const char *name);
int ioctl_restrict(int filter, __u32 allow);
/* MERGE or SWAP */
int ioctl_with_other(int filter, unsigned long request, int other);
/* EXPORT or IMPORT */
int ioctl_range(int filter, unsigned long request, __u32 flags, __u64 stamp, __u64 offset,
		const void *data, size_t len);
/* This goes on after a signal. It sets batch->done and batch->present, after an error too. */
int ioctl_batch(int filter, unsigned long request, struct bloom_batch *batch);
/* Leave in @batch only the keys after those that are done. */
void batch_skip_done(struct bloom_batch *batch);

#endif
