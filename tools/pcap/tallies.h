/* SPDX-License-Identifier: GPL-2.0 */
/* Counting a packet on each source, to keep as many as the source that saw most. */
#ifndef BLOOM_PCAP_TALLIES_H
#define BLOOM_PCAP_TALLIES_H

#include <linux/types.h>

/* Set the first three; the rest start as zeros. */
struct tallies {
	__u64 window_ns;	/* 0 for none */
	__u64 capacity;		/* the table stops growing once it has this many places */
	bool refresh;
	struct tally *table;
	size_t size;
	bool overflowed;	/* some copies may have been kept */
};

/* Whether another source has seen this packet more often than @source had. @now never goes back. */
bool tally_is_copy(struct tallies *tallies, __u64 hash, __u32 source, __u64 now);

#endif
