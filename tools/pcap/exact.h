/* SPDX-License-Identifier: GPL-2.0 */
/* An exact set of recent keys, each with a value of the caller's. */
#ifndef BLOOM_PCAP_EXACT_H
#define BLOOM_PCAP_EXACT_H

#include <linux/types.h>

/* Two independent hashes stand for a key. Even among 2^40 keys, two are unlikely to share both. */
struct exact_key {
	__u64 hashes[2];
};

/* The entries lie in the order of their arrival, so only the small index is read at random. */
struct exact_table {
	struct exact_slot {
		__u32 tag;
		__u32 number;	/* of the entry, from 1; or 0 if the slot is empty */
	} *index;
	char *entries;
	size_t slots, used;
};

struct exact_set {
	struct exact_table recent, old;
	size_t value_bytes;	/* a multiple of 8 */
	__u64 memory_ns;	/* 0 means that keys are never forgotten */
	__u64 began;		/* when the recent table was started */
	/* If this is set, it gets each value as its key is forgotten. */
	void (*forget)(void *value, void *context);
	void *context;
};

/*
 * Returns the key's value, which lasts until the next call. A key is remembered for between
 * memory_ns and twice that after its last use. A new key gets a zeroed value, and @known is false.
 */
void *exact_find(struct exact_set *set, struct exact_key key, __u64 now, bool *known);

/* Start to fetch what exact_find() will read. */
void exact_prefetch(const struct exact_set *set, struct exact_key key);

struct exact_set exact_copy(const struct exact_set *set);
void exact_forget_all(struct exact_set *set);

#endif
