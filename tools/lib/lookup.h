/* SPDX-License-Identifier: GPL-2.0 */
/* Testing one key, by code that is chosen once for the filter and the CPU. */
#ifndef KBLOOM_LOOKUP_H
#define KBLOOM_LOOKUP_H

#include "core/kind/kind.h"

/* Returns 1 if the key is present, and 0 if not. It writes nothing, and takes no lock. */
typedef int kbloom_lookup_fn(const struct bloom_storage *storage, const void *key, size_t len);

/*
 * Returns the fastest lookup for @storage. It stays valid as the filter grows or is cleared.
 * Returns NULL for slots and for windows. A growing filter's state must start with its &struct
 * bloom_levels.
 */
kbloom_lookup_fn *kbloom_choose_lookup(const struct bloom_storage *storage);

/* kbloom_choose_lookup() calls one of these, if the CPU can run it. They may return NULL. */
kbloom_lookup_fn *kbloom_choose_avx2_lookup(const struct bloom_storage *storage);
kbloom_lookup_fn *kbloom_choose_avx512_lookup(const struct bloom_storage *storage);

#endif
