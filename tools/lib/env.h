/* SPDX-License-Identifier: GPL-2.0 */
/* The core's environment in a process. kmod/core/base/env.h declares the rest. */
#ifndef KBLOOM_ENV_H
#define KBLOOM_ENV_H

#include "core/filter.h"

/*
 * A process has no timer or worker, so whoever uses a window first does the work that has come
 * due. Put these around each short use of a storage that has a window.
 */
void bloom_env_enter(struct bloom_env *env);
void bloom_env_leave(struct bloom_env *env);

/*
 * Returns an environment that maps the arrays of the kernel filter @fd read-only, and uses that
 * filter's clock; or NULL if there is no memory.
 */
struct bloom_env *bloom_env_create_mapped(int fd, u64 clock_offset);

/* Map @bytes of the kernel's array with that number. Returns an ERR_PTR() on failure. */
void *bloom_map_array(int fd, u32 number, size_t bytes);

/* As kbloom_set_time(). Returns whether this was the first call. */
bool bloom_env_set_time(struct bloom_env *env, u64 ns);

#endif
