/* SPDX-License-Identifier: GPL-2.0 */
/* A process as the core's host. kmod/core/host.h declares the rest. */
#ifndef KBLOOM_HOST_H
#define KBLOOM_HOST_H

#include "core/filter.h"

/*
 * A process has no timer or worker, so whoever uses a window first does the work that has come
 * due. Put these around each short use of contents that have a window.
 */
void bloom_host_enter(struct bloom_host *host);
void bloom_host_leave(struct bloom_host *host);

/*
 * A host whose arrays are read-only mappings of those behind the kernel's descriptor @fd, and
 * whose clock is the kernel's. NULL if there is no memory.
 */
struct bloom_host *bloom_host_create_mapped(int fd, u64 clock_offset);

/* Map @bytes of the kernel's array with that number. Returns an ERR_PTR() on failure. */
void *bloom_map_array(int fd, u32 number, size_t bytes);

/* As kbloom_set_time(). Returns whether this was the first call. */
bool bloom_host_set_time(struct bloom_host *host, u64 ns);

#endif
