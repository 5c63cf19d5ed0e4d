/* SPDX-License-Identifier: GPL-2.0 */
/* The module's own loop for a batch ioctl, in this process. */
#ifndef BLOOM_BENCH_IOCTL_H
#define BLOOM_BENCH_IOCTL_H

#include "selftests/native/filter.h"

/* A shared filter that has the bits of @local. */
struct bloom_filter *ioctl_filter_over(struct bloom_storage *storage);
int ioctl_run(struct bloom_filter *filter, enum bloom_op op, struct bloom_batch *batch);

#endif
