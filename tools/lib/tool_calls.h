/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Calls on a filter that our own tools need besides those of kbloom.h. The tools link the library
 * statically, so these are neither exported nor installed, and may change in any release.
 */
#ifndef KBLOOM_TOOL_CALLS_H
#define KBLOOM_TOOL_CALLS_H

#include "kbloom.h"

/*
 * An advisory lock between the handles of one filter, for callers that test keys, act on them,
 * and only then add them. No other call waits for it. EACCES if the handle may not add.
 * It turns a snapshot into a file in use, so take it only once some key has tested as new.
 */
int kbloom_lock(struct kbloom *filter);
void kbloom_unlock(struct kbloom *filter);

/* Move the pointers of @keys past its first @count keys. Its own count stays. */
void kbloom_skip_keys(struct kbloom_keys *keys, size_t count);

/* Start to fetch what kbloom_apply_hash() will read. */
void kbloom_prefetch_hash(struct kbloom *filter, uint64_t hash);

bool kbloom_is_in_kernel(const struct kbloom *filter);
bool kbloom_is_in_file(const struct kbloom *filter);
/* The definition of a filter in a file, less any growth. Unlike kbloom_info(), it reads no keys. */
int kbloom_file_spec(struct kbloom *filter, struct bloom_spec *spec);

/* Whether a save would replace a file that is neither empty nor a filter; or why that cannot be told. */
int kbloom_is_other_file(const char *path);

#endif
