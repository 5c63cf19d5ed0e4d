/* SPDX-License-Identifier: GPL-2.0 */
/* A buffer that hands out packets in time order, and releases records in the order of their files. */
#ifndef BLOOM_PCAP_REORDER_H
#define BLOOM_PCAP_REORDER_H

#include "parser.h"

struct capture;

/* A packet's place in the order. The heap holds copies, so that sorting reads no packets. */
struct turn {
	__u64 time;	/* with the low bits of the epoch on top */
	__u32 number;	/* in the order of arrival */
	__u32 offset;	/* in the ring */
};

/* A record in the buffer. Its bytes follow this struct. */
struct buffered {
	struct record record;
	struct capture *capture;
	__u64 arrival_us;	/* on the clock of time spent waiting for input */
	__u32 source;		/* the same for the packets of one interface */
	bool judged, is_copy;
	/* Only reorder.c uses the rest. */
	struct turn turn;
	struct buffered *next_in_run;
};

/* A zeroed struct is an empty buffer. */
struct reorder_buffer {
	__u8 *ring;
	size_t size, head, tail;
	size_t wrap;			/* where the records end if @tail has wrapped, or 0 */
	__u64 count, next_number;
	/* Unjudged packets that came in time order form the list @run. The others are in @heap. */
	struct buffered *run, *run_end;
	struct turn *heap;
	size_t heap_count, heap_size;
	__u64 epoch;			/* goes up when a packet comes too late to be put in its place */
	__s64 judged_ns;		/* the time of the last packet of this epoch to be judged */
	__s64 newest_ns;		/* the time of the last packet to arrive */
};

/* Copy a record in. Returns NULL if the buffer is full. */
struct buffered *buffer_record(struct reorder_buffer *buffer, const struct record *record);

/* The earliest packet that has not been judged. There must be one. */
struct buffered *take_earliest(struct reorder_buffer *buffer);

static inline struct buffered *oldest_buffered(const struct reorder_buffer *buffer)
{
	return buffer->count ? (struct buffered *)(buffer->ring + buffer->head) : NULL;
}

void release_oldest(struct reorder_buffer *buffer);

#endif
