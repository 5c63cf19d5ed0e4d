/* SPDX-License-Identifier: GPL-2.0 */
/* The program in dedup.bpf.c, on a device. On an error these exit. */
#ifndef BLOOM_XDP_PROGRAM_H
#define BLOOM_XDP_PROGRAM_H

#include "dedup.h"

struct attachment {
	int ifindex;
	int fd;		/* -1 if the device has no program */
	__u32 mode;	/* XDP_FLAGS_*_MODE */
	bool foreign;	/* the program is not ours */
	char name[16];
	struct dedup_settings settings;
};

struct attachment find_attachment(const char *dev);
int load_program(const struct dedup_settings *settings);

/* Put @program, or none if it is -1, in the place of the one that was found. Sets errno. */
int replace_program(const struct attachment *old, int program, __u32 mode);

#endif
