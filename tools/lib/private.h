/* SPDX-License-Identifier: GPL-2.0 */
/* A filter in this process. */
#ifndef KBLOOM_PRIVATE_H
#define KBLOOM_PRIVATE_H

#include "core/packet/frame.h"
#include "handle.h"
#include "env.h"

/* This takes @storage over, even on failure, or passes its ERR_PTR() on. */
int kbloom_create_on(struct bloom_storage *storage, struct kbloom **handle);

/* NULL unless the filter is private. */
struct bloom_filter *kbloom_core_of(struct kbloom *handle);

/* As bloom_filter_apply_from_source(), with the filter's window maintained and room made. */
int kbloom_apply_from_source(struct bloom_filter *filter, const struct bloom_frame *frame,
			     u32 source);

#endif
