/* SPDX-License-Identifier: GPL-2.0 */
/* The memory of a BPF map, as the kernel counts it. */
#ifndef BLOOM_BENCH_XDP_MEMORY_H
#define BLOOM_BENCH_XDP_MEMORY_H

#include <stdio.h>

#include "tools/cli/message.h"

static inline __u64 map_bytes(int map)
{
	char path[64], line[128];
	__u64 bytes = 0;
	FILE *file;

	sprintf(path, "/proc/self/fdinfo/%d", map);
	file = fopen(path, "r");
	while (file && fgets(line, sizeof(line), file) && sscanf(line, "memlock: %llu", &bytes) != 1)
		;
	if (!bytes)
		fail("cannot read the map's size in %s", path);
	fclose(file);
	return bytes;
}

#endif
