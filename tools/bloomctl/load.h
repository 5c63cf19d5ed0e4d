/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a snapshot. These exit on a bad file, and no named filter has changed. */
#ifndef BLOOMCTL_LOAD_H
#define BLOOMCTL_LOAD_H

#include <stdio.h>

#include "snapshot.h"

struct loading {
	const char *path;
	FILE *file;
	struct bloom_spec spec;
	__u64 body_bytes;
	__u32 range_flags;
	__u32 crc;
	int status_if_damaged;
};

/* Read and check the header, allocating nothing. "-" is standard input. */
struct loading load_header(const char *path);
/* Read the rest into a new anonymous filter, and return its descriptor. */
int load_body(struct loading *loading);

/* Read and check all of it, without the module. Damage exits with 1. */
void check_snapshot(const char *path);

#endif
