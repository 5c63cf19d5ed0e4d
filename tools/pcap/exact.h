/* SPDX-License-Identifier: GPL-2.0 */
/* An exact set of recent keys, each with some words of the caller's. */
#ifndef BLOOM_PCAP_EXACT_H
#define BLOOM_PCAP_EXACT_H

/* Two independent hashes stand for a key. Even among 2^40 keys, two are unlikely to share both. */
struct exact_key {
	u64 hashes[2];
};

struct exact_table {
	u64 *entries;
	size_t size, used;
};

struct exact_set {
	struct exact_table recent, old;
	size_t words;		/* the caller's, for each key */
	u64 memory_ns;		/* 0 for ever */
	u64 began;		/* when the recent table did */
};

/*
 * The key's words, which last until the next call. They are zero, and @known is false,
 * unless it was asked for within memory_ns before @now, or perhaps within twice that.
 */
u64 *exact_find(struct exact_set *set, struct exact_key key, u64 now, bool *known);

#endif
