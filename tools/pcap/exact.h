/* SPDX-License-Identifier: GPL-2.0 */
/* An exact set of recent keys, each with some words of the caller's. */
#ifndef BLOOM_PCAP_EXACT_H
#define BLOOM_PCAP_EXACT_H

#include <linux/types.h>

/* Two independent hashes stand for a key. Even among 2^40 keys, two are unlikely to share both. */
struct exact_key {
	__u64 hashes[2];
};

struct exact_table {
	__u64 *entries;
	size_t size, used;
};

struct exact_set {
	struct exact_table recent, old;
	size_t words;		/* the caller's, for each key */
	__u64 memory_ns;		/* 0 for ever */
	__u64 began;		/* when the recent table was started */
};

/*
 * Returns the key's words, which last until the next call. A key is remembered for between
 * memory_ns and twice that after its last use. For any other, they are zero and @known is false.
 */
__u64 *exact_find(struct exact_set *set, struct exact_key key, __u64 now, bool *known);

#endif
