/* SPDX-License-Identifier: GPL-2.0 */
/* A filter in this process. */
#ifndef KBLOOM_PRIVATE_H
#define KBLOOM_PRIVATE_H

#include "core/packet/frame.h"
#include "handle.h"
#include "env.h"

/* NULL if the filter is the kernel's. */
struct bloom_filter *kbloom_core_of(struct kbloom *handle);

/* As bloom_filter_apply_from_source(), with the filter's window maintained and room made. */
int kbloom_apply_from_source(struct bloom_filter *filter, const struct bloom_frame *frame,
			     u32 source);

#endif
