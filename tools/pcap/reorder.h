/* SPDX-License-Identifier: GPL-2.0 */
/* Records that have been read: judged in time order, but let go in the order they came. */
#ifndef BLOOM_PCAP_BACKLOG_H
#define BLOOM_PCAP_BACKLOG_H

#include "parser.h"

struct capture;

/* A record in the backlog. Its bytes follow. */
struct held {
	struct record record;
	struct capture *capture;
	__u64 arrival_us;	/* on the clock of time spent waiting for input */
	__u32 source;		/* the same for the packets of one interface */
	bool judged, is_copy;
	/* These are the backlog's own. */
	__u64 number, era;
	struct held *next_in_run;
};

/* It starts as zeros. */
struct backlog {
	__u8 *ring;
	size_t size, head, tail;
	size_t wrap;			/* where the records end, if @tail has gone round; or 0 */
	__u64 count, next_number;
	/* Packets to be judged are in the run if they came in time order, and else in the heap. */
	struct held *run, *run_end, **heap;
	size_t heap_count, heap_size;
	__u64 era;			/* goes up when a packet comes too late to be put in its place */
	__s64 judged_ns;		/* the time of the last packet of this era to be judged */
	__s64 newest_ns;		/* and of the last to come */
};

/* Copy a record in. Returns NULL if the oldest has to go first. */
struct held *hold(struct backlog *backlog, const struct record *record);

/* The earliest packet that has not been judged. There must be one. */
struct held *take_earliest(struct backlog *backlog);

static inline struct held *oldest_held(const struct backlog *backlog)
{
	return backlog->count ? (struct held *)(backlog->ring + backlog->head) : NULL;
}

void let_oldest_go(struct backlog *backlog);

#endif
