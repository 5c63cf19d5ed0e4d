/* SPDX-License-Identifier: GPL-2.0 */
/* One window's filter, checked against an exact set. */
#ifndef BLOOM_PCAP_TRIAL_H
#define BLOOM_PCAP_TRIAL_H

#include "findings.h"
#include "replay.h"

/* How many keys of the present window entered the filter at each time, oldest first. */
struct live_keys {
	struct bucket {
		__u64 began, keys;
	} *buckets;
	size_t size, first, end;
	__u64 keys;
};

struct trial {
	struct replay replay;
	struct live_keys live;
	double error_rate;
	double predicted;	/* packets wrongly dropped so far */
	__u64 unique;		/* keys that the filter should not have held */
	__u64 next_estimate;	/* when @unique reaches this, @error_rate is renewed */
};

/* Move the clock. */
void trial_to(struct trial *trial, __s64 time_ns);

/*
 * Offer a key to the filter, and say how it did. The caller keeps @began for the key, which is
 * when the filter last took it for new, or refreshed it. @known: the key has come before.
 */
struct findings try_key(struct trial *trial, __u64 hash, __u64 *began, bool known);

#endif
