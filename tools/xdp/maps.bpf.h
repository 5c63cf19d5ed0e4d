/* SPDX-License-Identifier: GPL-2.0 */
/* The maps that dedup.bpf.c and failures.bpf.c both use. Each has one entry, per CPU. */
#ifndef BLOOM_XDP_MAPS_BPF_H
#define BLOOM_XDP_MAPS_BPF_H

#include "dedup.h"

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct dedup_counters);
} bloom_counters SEC(".maps");

/*
 * The owner id of the port that last redirected a frame on this CPU. All ports of the host
 * share this map, because the kernel's tracepoints do not always say where a frame came from.
 */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u32);
} bloom_sender SEC(".maps");

static __always_inline void *entry_of(void *map)
{
	__u32 zero = 0;

	return bpf_map_lookup_elem(map, &zero);
}

#endif
