/* SPDX-License-Identifier: GPL-2.0 */
/* Telling a packet that its sender repeated from a mirror's copy, by where it came from. */
#ifndef BLOOM_SOURCES_H
#define BLOOM_SOURCES_H

#include "core/packet/frame.h"
#include "filter.h"

/* The most repeats of one segment that are counted in one window; a power of two. */
#define BLOOM_MAX_REPEATS	65536

/**
 * struct bloom_repeat - a packet that its sender may have sent before
 * @storage: where it is counted
 * @grows: the filter, if the caller may sleep to make room in it; or else NULL
 * @hash: the hash of the packet's key
 * @place: a hash of the port, TTL, VLAN and tunnel that it came with; never 0
 */
struct bloom_repeat {
	const struct bloom_storage *storage;
	struct bloom_filter *grows;
	u64 hash;
	u32 place;
};

/* Returns 1 if another place has had the packet more often, else 0 or an error. */
int bloom_count_repeat(const struct bloom_repeat *repeat);

/*
 * Test-and-add for a frame from mirror port @source, which is 0 if there is no other. Returns 1
 * for a copy, 0 for a packet to keep, or an error: -ENOKEY if it has no key. A source needs a
 * packet key. Runs under rcu_read_lock(), unless it @makes_room, for which it may sleep.
 */
int bloom_filter_apply_from_source(struct bloom_filter *filter,
				   const struct bloom_storage *storage,
				   const struct bloom_frame *frame, u32 source, bool makes_room);

#endif
