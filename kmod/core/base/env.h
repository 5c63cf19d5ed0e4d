/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The core's environment: it gets memory, time and waiting through these functions. The module
 * defines them in kmod/, and the library in tools/lib/env.c.
 */
#ifndef BLOOM_BASE_ENV_H
#define BLOOM_BASE_ENV_H

#include "base.h"

struct bloom_storage;
struct bloom_filter;
struct bloom_vector_space;

/* The environment's private state for one &struct bloom_storage. */
struct bloom_env;

/* @storage has its kind and its spec. Returns an ERR_PTR() on failure. */
struct bloom_env *bloom_env_create(struct bloom_storage *storage);
/* Once this returns, the kind's maintain() is not running and never runs again. */
void bloom_env_stop(struct bloom_env *env);
void bloom_env_free(struct bloom_env *env);

/*
 * Allocate zeroed words, aligned to a cache line, or return an ERR_PTR(). Arrays must be freed
 * newest first. Both functions may sleep.
 */
atomic64_t *bloom_env_alloc_words(struct bloom_env *env, u64 count);
void bloom_env_free_words(struct bloom_env *env, atomic64_t *words, u64 count);

/* Allocate working memory, which cannot be mapped. The filter is locked, and has one at most. */
atomic64_t *bloom_env_alloc_scratch(struct bloom_env *env, u64 count);
void bloom_env_free_scratch(struct bloom_env *env, atomic64_t *words, u64 count);

/* Returns BLOOM_MAP_STATE_WORDS words, zero at first, that a process can read through mmap(). */
atomic64_t *bloom_env_mapped_state(struct bloom_env *env);

/* Where a process that maps a growing filter reads its levels. Write each before allocating it. */
struct bloom_level_table *bloom_env_mapped_levels(struct bloom_env *env);

/* Tell processes with a mapping about a swap. Call this before the swap, and again after it. */
void bloom_env_mark_swap(struct bloom_env *env);

int bloom_env_random(void *to, size_t len);

/*
 * The filter's time in nanoseconds, which never goes back. It starts out as the wall-clock
 * time, so that windows of one length tick together wherever they are made. Any context.
 */
u64 bloom_env_now(const struct bloom_env *env);

/*
 * A counter that all CPUs share, and that is cheaper than the clock because a read of it waits for
 * nothing. While it advances by bloom_env_cycles_in(@ns), the filter's time advances by less than
 * @ns, which is at most a second. That function returns 0 if there is no such counter. Any context.
 */
u64 bloom_env_cycles(void);
u64 bloom_env_cycles_in(u32 ns);

/* Nanoseconds since 1970, which may go back. */
u64 bloom_env_wall_time(void);

/* Have the kind's maintain() run soon. Any context but NMI. */
void bloom_env_kick(struct bloom_env *env);

/* Wait until every call that is applying keys now has returned. */
void bloom_env_wait_for_readers(bool urgent);

/* Let others run during a long job. Returns whether the job should stop. */
bool bloom_env_interrupted(void);

/* Whether only the caller can add keys, so that plain stores are safe. Call this under RCU. */
bool bloom_env_is_alone(const struct bloom_filter *filter);

/* Borrow the vector registers, with memory to work in. NULL if they cannot be had now. */
struct bloom_vector_space *bloom_env_vector_begin(void);
void bloom_env_vector_end(void);

#endif
