/* SPDX-License-Identifier: GPL-2.0 */
/* What a study finds. */
#ifndef BLOOM_PCAP_FINDINGS_H
#define BLOOM_PCAP_FINDINGS_H

#include "request.h"

/* The delays up to 1us, 2us, 5us, 10us and so on. */
#define DELAY_BINS	48
#define SERIES_BINS	1000

#define UNKEYED_REASONS	(KBLOOM_NO_PAYLOAD + 1)

/**
 * struct findings - of one window, over the whole capture or a part
 * @found: copies that the filter dropped
 * @missed: copies that it passed
 * @late: repeats from after the window that it dropped, since it still held their key
 * @wrongly_dropped: other packets that it dropped
 * @peak_keys: the most distinct keys that any one window had
 */
struct findings {
	__u64 found, missed, late, wrongly_dropped, peak_keys;
};

/* Bins of @step_ns from the first packet on. The step grows tenfold whenever they run out. */
struct series {
	__u64 step_ns;
	__u32 count;
	struct {
		__u64 packets;
		struct findings windows[MAX_WINDOWS];
	} bins[SERIES_BINS];
};

struct study {
	const struct request *request;
	__u64 packets, tunnelled;
	__u64 unkeyed[UNKEYED_REASONS];
	__u64 duration_ns;
	__u64 delays[DELAY_BINS];		/* from each repeat back to the one before */
	struct findings windows[MAX_WINDOWS];
	double predicted[MAX_WINDOWS];	/* of wrongly_dropped */
	struct series series;
};

/* The longest delay that the bin counts, in nanoseconds. */
__u64 delay_bin_end(__u32 bin);

/* The first and the last bin that are not empty. If all are empty, @first is past @last. */
void delay_bins_in_use(const struct study *study, int *first, int *last);

const char *window_name(__u64 window_ns);

#endif
