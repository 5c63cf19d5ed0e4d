/* SPDX-License-Identifier: GPL-2.0 */
/* /dev/bloom and filter descriptors. */
#ifndef BLOOM_DEVICE_H
#define BLOOM_DEVICE_H

#include "lifetime.h"

int bloom_device_init(void);
void bloom_device_exit(void);

/* ioctl_batch.c */
int bloom_user_batch_init(void);
void bloom_user_batch_exit(void);
/* Sets batch->done and batch->present, after an error too. */
int bloom_user_batch(struct bloom_filter *filter, enum bloom_op op, struct bloom_batch *batch);

/* ioctl_range.c */
int bloom_user_export(struct bloom_filter *filter, const struct bloom_range *range);
int bloom_user_import(struct bloom_filter *filter, const struct bloom_range *range);

/* mmap.c */
struct vm_area_struct;
int bloom_user_map(struct bloom_filter *filter, struct vm_area_struct *vma);

#endif
