/* SPDX-License-Identifier: GPL-2.0 */
/* Telling a packet that its sender repeated from a copy, by the mirror port that it came from. */
#ifndef BLOOM_CORE_SOURCES_H
#define BLOOM_CORE_SOURCES_H

#include "contents.h"

/* Within one window. A power of two. */
#define BLOOM_MAX_REPEATS	65536

/*
 * Test-and-add for a key that may repeat on purpose: returns 1 if another source has had it
 * more often than @source, which is not 0. Runs under rcu_read_lock().
 */
int bloom_apply_from_source(const struct bloom_contents *contents, u64 hash, u32 source);

#endif
