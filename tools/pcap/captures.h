/* SPDX-License-Identifier: GPL-2.0 */
/* Reading captures, several as one in the order of their timestamps. */
#ifndef BLOOM_PCAP_CAPTURES_H
#define BLOOM_PCAP_CAPTURES_H

#include <kbloom.h>
#include <stdio.h>

#include "reorder.h"
#include "capture.h"

/* We buffer a live packet until we have waited this long for input, in case an earlier one follows. */
#define LONGEST_HOLD_US	500000

/* A command that writes the records out again gives these callbacks. */
struct record_sink {
	/* This gets every record, in the order of its file, once next_packet() is done with it. */
	void (*take)(void *context, const struct buffered *entry);
	/* This is called when a live input has nothing to read. */
	void (*pause)(void *context);
	void *context;
};

struct captures {
	struct capture *all;
	int count;
	struct capture **heap;		/* those with records left, the earliest first */
	int left;
	bool must_step;			/* the earliest capture's next record has been taken */
	struct reorder_buffer buffer;
	struct record_sink sink;
	__u64 waited_us;
	/*
	 * A tap is a place where packets were captured. A new file reuses the tap of a file that has
	 * ended, as in a rotated capture, unless that file spanned no more than @copy_delay_ns.
	 */
	int taps, *free_taps, free_count;
	__u64 copy_delay_ns;
	bool several_sources;		/* we have seen several taps or interfaces */
	__u64 partial;			/* packets that the snap length cut short */
	bool told_of_link_type, told_of_time;
	bool damaged;			/* one ended in an error, which has been reported */
};

/* "-" is standard input. Exits if a file cannot be used. */
struct captures open_captures(char **paths, int count);

/* The capture that has the next packet in time, which lasts until the next call; or NULL. */
const struct capture *next_packet(struct captures *captures);

/* That packet's frame, until the next call. It is empty if there is no timestamp, which a window needs. */
struct kbloom_frame frame_of(const struct capture *capture);

/*
 * A packet key leaves out the checksum, which is all that shows what a snap length cut from a
 * datagram. This returns such a frame with its checksum in place of the missing bytes, until the
 * next call, and any other as it is. TCP needs none of this, since it numbers its bytes.
 */
const struct kbloom_frame *frame_for_key(const struct kbloom_frame *frame, const struct bloom_key_spec *key);

/* Warn if the snap length may have made packets that differ look alike to @key. */
void warn_of_partial_packets(const struct captures *captures, const struct bloom_key_spec *key);

/* Exit if @path, where "-" is standard output, is one of the captures. */
void refuse_to_overwrite(const struct captures *captures, const char *path);

#endif
