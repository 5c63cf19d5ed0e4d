/* SPDX-License-Identifier: GPL-2.0 */
/* Reading captures, several as one in the order of their timestamps. */
#ifndef BLOOM_PCAP_CAPTURES_H
#define BLOOM_PCAP_CAPTURES_H

#include <kbloom.h>
#include <stdio.h>

#include "reorder.h"
#include "capture.h"

/* A live input's packets are held for this much waiting, in case earlier ones follow. */
#define LONGEST_HOLD_US	500000

/* For a command that writes the records out again. */
struct record_sink {
	/* Takes every record, in the order of its file, once next_packet() is done with it. */
	void (*take)(void *context, const struct held *held);
	/* A live input has nothing to read just now. */
	void (*pause)(void *context);
	void *context;
};

struct captures {
	struct capture *all;
	int count;
	struct capture **heap;		/* those with records left, the earliest first */
	int left;
	bool must_step;			/* the record that the earliest is at has been taken */
	struct backlog backlog;
	struct record_sink sink;
	__u64 waited_us;
	/*
	 * A vantage is a place where packets were captured. A file takes over that of one which has
	 * ended, as in a rotated capture, unless that one lasted less than a copy may be delayed.
	 */
	int vantages, *free_vantages, free_count;
	__u64 copy_delay_ns;
	bool several_sources;		/* vantages, or interfaces in a section, in what has been read */
	__u64 partial;			/* packets that the snap length cut short */
	bool told_of_link_type, told_of_time;
	bool damaged;			/* one ended in an error, which has been reported */
};

/* "-" is standard input. Exits if a file cannot be used. */
struct captures open_captures(char **paths, int count);

/* The capture that has the next packet in time, which lasts until the next call; or NULL. */
const struct capture *next_packet(struct captures *captures);

/* That packet. One with no timestamp is empty, since no window can be measured from it. */
struct kbloom_frame frame_of(const struct capture *capture);

/* Warn if the snap length may have made packets that differ look alike to @key. */
void warn_of_partial_packets(const struct captures *captures, const struct bloom_key_spec *key);

/* Exit if @path, where "-" is standard output, is one of the captures. */
void refuse_to_overwrite(const struct captures *captures, const char *path);

#endif
