/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * Mapping a filter's descriptor, to test keys with no system call. libkbloom does this by
 * itself, and docs/design.md has the protocol.
 *
 * A filter's storage is a few arrays, and each is mapped by an mmap() of its own:
 *  0       a page that starts with a &struct bloom_map_page
 *  1       the keys; if the filter grows, its first level
 *  2       in a net filter, the table of short prefixes
 *  others  the later levels of a growing filter
 *
 * A reader takes these steps, and starts again if a check fails:
 *  1. Map the page, and read a sequence that is even.
 *  2. Map the other arrays.
 *  3. Map the page once more, and check that it has the same id and sequence.
 *  4. After each test, and a read barrier, check that the sequence is still the same.
 *
 * A mapping keeps the filter alive, as a descriptor does. It always shows the same array, even
 * after a swap has given that array to another filter. But it does not keep the array's memory.
 * The kernel frees that when a clear drops the level, or when the filter that owns the array
 * ends. The sequence then rises, and the mapping reads as zeroes. No signal is raised, and
 * step 4 discards the answer. Only the page of array 0 lasts until it is unmapped, and it
 * counts against the module's max_bytes until then.
 *
 * mmap() fails with:
 *  ENODEV      the descriptor is restricted, the kernel has 32 bits, or the CPU's caches
 *              could show stale data
 *  EACCES      PROT_WRITE or PROT_EXEC was asked for
 *  ENXIO       there is no such array, or the range runs past its last page
 *  EOPNOTSUPP  the filter has a window, and the caller's time namespace shifts CLOCK_MONOTONIC.
 *              A process that joins such a namespace must stop using its mappings of windows.
 */
#ifndef _UAPI_LINUX_BLOOM_MAP_H
#define _UAPI_LINUX_BLOOM_MAP_H

#include "bloom.h"

#define BLOOM_MAP_SHIFT		36
#define BLOOM_MAP_OFFSET(array)	((__u64)(array) << BLOOM_MAP_SHIFT)

/* A reader that finds another version must use the ioctls. */
#define BLOOM_MAP_VERSION	2

#define BLOOM_MAP_STATE_WORDS	8

/**
 * struct bloom_map_page - what a reader must know of the storage. All is in host byte order.
 * @version: BLOOM_MAP_VERSION
 * @reserved: zero
 * @id: differs from that of every other storage
 * @sequence: odd during a swap. It rises when the storage moves to another filter, and when
 *	it gains or loses an array.
 * @words: 64-bit words in all arrays but this page
 * @clock_offset: from CLOCK_MONOTONIC to the filter's time, in nanoseconds
 * @state: for libkbloom alone; its meaning may change with @version
 * @spec: the definition, as it was when the storage was made
 * @levels: if the filter grows, its levels. Take entries from the start until their bits,
 *	with any table of short prefixes, add up to @words. Ignore the rest.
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
	struct bloom_level_table levels;
};

#endif /* _UAPI_LINUX_BLOOM_MAP_H */
