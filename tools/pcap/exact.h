/* SPDX-License-Identifier: GPL-2.0 */
/* Exact maps from recent keys to values, which share their memory wherever they agree. */
#ifndef BLOOM_PCAP_EXACT_H
#define BLOOM_PCAP_EXACT_H

#include <linux/types.h>
#include <stddef.h>

/* A set holds this many maps. An argument named @maps has a bit for each. */
#define EXACT_MAPS		8
#define EXACT_VALUE_BYTES	512

/* The index is in parts, so that only one is in memory twice while it grows. */
#define EXACT_PARTS		8

#define for_each_map(map, maps) \
	for (unsigned int left_ = (maps), map; left_ && (map = __builtin_ctz(left_), 1); left_ &= left_ - 1)

struct exact_generation {
	struct exact_index {
		struct exact_slot *slots;
		size_t homes, spare, used;	/* the spare slots follow the last home */
	} parts[EXACT_PARTS];
	__u32 *words;			/* the values, each after a header */
	size_t size, used;
	__u32 latest;			/* the value that was last stored, or 0 */
	__u32 free[EXACT_VALUE_BYTES / sizeof(__u32) + 1];	/* a list for each length */
};

struct exact_set {
	struct exact_generation recent, old;
	size_t value_bytes;	/* a multiple of 8. The zeros at a value's end take no memory. */
	__u64 memory_ns;	/* 0 means that keys are never forgotten */
	__u64 began;		/* when the recent generation was started */
	/* If this is set, it gets each value as its key is forgotten. */
	void (*forget)(const void *value, unsigned int maps, void *context);
	void *context;
};

/* Move the clock. A key is remembered for between memory_ns and twice that after it was stored. */
void exact_to(struct exact_set *set, __u64 now);

/* Start to fetch what exact_find() will read. */
void exact_prefetch(const struct exact_set *set, __u64 key);

/*
 * Returns a handle of the key's value, or 0 if there is none. Equal handles mean equal values.
 * It lasts until the clock moves, or the key is stored in this map.
 */
__u64 exact_find(const struct exact_set *set, unsigned int map, __u64 key);

/* The handle 0 gives zeros. */
void exact_load(const struct exact_set *set, __u64 handle, void *value);
void exact_store(struct exact_set *set, unsigned int maps, __u64 key, const void *value);

/* Make the second @count maps copies of the first @count. */
void exact_copy_maps(struct exact_set *set, unsigned int count);
void exact_forget_all(struct exact_set *set);

#endif
