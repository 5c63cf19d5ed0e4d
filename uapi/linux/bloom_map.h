/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * Mapping a filter's descriptor, to test keys with no system call. libkbloom does this by
 * itself, and docs/design.md has the protocol.
 *
 * A filter's contents are a few arrays, and each is mapped by an mmap() of its own:
 *  0       a page that starts with a &struct bloom_map_page
 *  1       the keys; if the filter grows, its first level
 *  2       in a net filter, the table of short prefixes
 *  others  the later levels of a growing filter
 *
 * A mapping stays with the array that it was made of, through a swap or a clear too, and
 * keeps that array's memory counted against the module's max_bytes.
 *
 * mmap() fails with:
 *  ENODEV      the descriptor is restricted, or this CPU's caches could show stale data
 *  EACCES      PROT_WRITE or PROT_EXEC was asked for
 *  ENXIO       there is no such array, or the range runs past its last page
 *  EOPNOTSUPP  the filter has a window, and the caller's time namespace shifts CLOCK_MONOTONIC
 */
#ifndef _UAPI_LINUX_BLOOM_MAP_H
#define _UAPI_LINUX_BLOOM_MAP_H

#include "bloom.h"

#define BLOOM_MAP_SHIFT		36
#define BLOOM_MAP_OFFSET(array)	((__u64)(array) << BLOOM_MAP_SHIFT)

/* A reader that finds another version must use the ioctls. */
#define BLOOM_MAP_VERSION	1

#define BLOOM_MAP_STATE_WORDS	2

/**
 * struct bloom_map_page - what a reader must know of the contents. All is in host byte order.
 * @version: BLOOM_MAP_VERSION
 * @reserved: zero
 * @id: differs from that of all other contents
 * @sequence: odd during a swap. It rises when these contents change filters, and when they
 *	gain or lose an array. An answer is right if this has not changed since the arrays were
 *	mapped. To be sure that they were the filter's then, read it, map this page again, and
 *	compare @id.
 * @words: 64-bit words in all arrays but this page
 * @clock_offset: from CLOCK_MONOTONIC to the filter's time, in nanoseconds
 * @state: the kind's own, which changes with no change of @sequence
 * @spec: the definition, as it was when the contents were made
 */
struct bloom_map_page {
	__u32 version;
	__u32 reserved;
	__aligned_u64 id;
	__aligned_u64 sequence;
	__aligned_u64 words;
	__aligned_u64 clock_offset;
	__aligned_u64 state[BLOOM_MAP_STATE_WORDS];
	struct bloom_spec spec;
};

#endif /* _UAPI_LINUX_BLOOM_MAP_H */
