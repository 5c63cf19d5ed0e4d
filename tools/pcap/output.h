/* SPDX-License-Identifier: GPL-2.0 */
/* An output file, which replaces an existing one only when it is complete. */
#ifndef BLOOM_PCAP_OUTPUT_H
#define BLOOM_PCAP_OUTPUT_H

#include <linux/types.h>
#include <sys/stat.h>

#include "lib/atomic_file.h"

struct output {
	const char *path;	/* as it was given; "-" is standard output */
	char *target;		/* a regular file's path, with links followed; else NULL */
	struct atomic_file file;	/* what will go to @target */
	bool pending;		/* @file is open, and not there yet */
	bool existed;
	struct stat status;	/* of what existed */
	int fd;
	__u8 *buffer;
	size_t buffered;
	__u64 bytes;		/* written so far, with those in the buffer */
	struct output *next;
};

/* All of these exit on an error, and exiting discards the outputs that are not yet in place. */
struct output *open_output(const char *path);
bool are_one_file(const struct output *a, const struct output *b);

void write_output(struct output *output, const void *bytes, size_t len);
/* Only for an output with a @target. */
void rewrite_output(struct output *output, __u64 offset, const void *bytes, size_t len);
void drain_output(struct output *output);

/* Let others read the file as it grows, unless that would replace one. */
void reveal_output(struct output *output);
void close_output(struct output *output);
/* After closing. Unless @complete, an existing file stays, and the user is told where ours is. */
void install_output(struct output *output, bool complete);

#endif
