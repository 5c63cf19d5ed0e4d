/* SPDX-License-Identifier: GPL-2.0 */
/* A filter in this process. */
#ifndef KBLOOM_PRIVATE_H
#define KBLOOM_PRIVATE_H

#include "handle.h"
#include "host.h"

/* NULL if the filter is the kernel's. */
struct bloom_filter *kbloom_core_of(struct kbloom *handle);

#endif
