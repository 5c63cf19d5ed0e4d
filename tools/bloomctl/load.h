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
	__u32 crc;
};

/* Read and check the header, allocating nothing. "-" is standard input. */
struct loading load_header(const char *path);
/* Read the rest into a new anonymous filter, and return its descriptor. */
int load_body(struct loading *loading);

#endif
