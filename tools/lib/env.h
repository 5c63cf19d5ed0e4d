/* SPDX-License-Identifier: GPL-2.0 */
/* The core's environment in a process. kmod/core/base/env.h declares the rest. */
#ifndef KBLOOM_ENV_H
#define KBLOOM_ENV_H

#include <time.h>

#include "core/filter.h"

/* In nanoseconds. */
u64 kbloom_read_clock(clockid_t clock);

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

/**
 * struct bloom_env_file - a file in use, whose arrays a storage maps
 * @fd: its descriptor, which stays the caller's
 * @writable: map the arrays for writing too
 * @offsets: where the storage's words and then its short prefixes lie; 0 once they are mapped
 * @latest: the filter's time is the wall clock's, but never earlier than this
 */
struct bloom_env_file {
	int fd;
	bool writable;
	u64 offsets[2];
	const atomic64_t *latest;
};

/* Returns NULL if there is no memory. */
struct bloom_env *bloom_env_create_in_file(const struct bloom_env_file *file);

/* Map a part of the file, for bloom_env_free_words() to free. Returns an ERR_PTR() on failure. */
atomic64_t *bloom_map_words(int fd, bool writable, u64 offset, u64 count);

/* Map @bytes of the kernel's array with that number. Returns an ERR_PTR() on failure. */
void *bloom_map_array(int fd, u32 number, size_t bytes);

/* As kbloom_set_time(). Returns whether this was the first call. */
bool bloom_env_set_time(struct bloom_env *env, u64 ns);

#endif
