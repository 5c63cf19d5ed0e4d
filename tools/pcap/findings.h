/* SPDX-License-Identifier: GPL-2.0 */
/* What a study finds. */
#ifndef BLOOM_PCAP_FINDINGS_H
#define BLOOM_PCAP_FINDINGS_H

#include "request.h"
#include "dissect.h"

/* The bins count delays up to 1us, 2us, 5us, 10us and so on. */
#define DELAY_BINS	48
#define SERIES_BINS	1000

/* The key that was asked for and three looser ones, each with and without --inner. */
#define MAX_CANDIDATES	8

#define NEVER		(~0ULL)

#define UNKEYED_REASONS	(KBLOOM_NO_PAYLOAD + 1)

/**
 * struct findings - how one window's filter did, over the whole capture or a part
 * @found: repeats within the window that the filter dropped
 * @passed: those that it passed
 * @late: repeats from after the window that it dropped, since it still held their key
 * @wrongly_dropped: other packets that it dropped
 * @peak_keys: the most distinct keys that any one window had
 */
struct findings {
	__u64 found, passed, late, wrongly_dropped, peak_keys;
};

/* How many of a window's repeats a mirror made, and how many the sender meant. */
struct verdicts {
	__u64 copies, meant;
};

/**
 * struct evidence - what the repeats of one type of key were
 * @key: that type
 * @windows: the verdicts. The counts of meant repeats hold only for the key that was asked for.
 * @soonest_retransmission: the shortest time after which TCP sent a key again, or NEVER
 * @differ: for each field, the copies that differ in it from their original
 */
struct evidence {
	struct bloom_key_spec key;
	struct verdicts windows[MAX_WINDOWS];
	__u64 soonest_retransmission;
	struct {
		const char *name;
		__u64 copies;
	} differ[FIELDS];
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
	__u64 packets;
	struct tunnel_counts tunnels;
	__u64 unkeyed[UNKEYED_REASONS];
	__u64 duration_ns;
	__u64 delays[DELAY_BINS];		/* the times between repeats of a key */
	struct findings windows[MAX_WINDOWS];
	double predicted[MAX_WINDOWS];	/* the expected wrongly_dropped */
	struct series series;
	struct evidence evidence[MAX_CANDIDATES];	/* the first is of the key that was asked for */
	int candidates;
};

/* Only a packet key tells copies from meant repeats. With other keys, the user wants every repeat. */
bool looks_for_copies(const struct study *study);

static inline __u64 repeats_of(const struct findings *window)
{
	return window->found + window->passed;
}

/* The longest delay that the bin counts, in nanoseconds. */
__u64 delay_bin_end(__u32 bin);

/* The first and the last bin that are not empty. If all are empty, @first is past @last. */
void delay_bins_in_use(const struct study *study, int *first, int *last);

const char *window_name(__u64 window_ns);

#endif
