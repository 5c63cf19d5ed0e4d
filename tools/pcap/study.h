/* SPDX-License-Identifier: GPL-2.0 */
/* What a study finds. */
#ifndef BLOOM_PCAP_STUDY_H
#define BLOOM_PCAP_STUDY_H

#include "commands.h"

/* The delays up to 1us, 2us, 5us, 10us and so on. */
#define DELAY_BINS	48
#define SERIES_BINS	1000

/**
 * struct findings - of one window, over the whole capture or a part
 * @found: copies that the filter dropped
 * @missed: copies that it passed
 * @late: repeats from after the window that it dropped, since it still held their key
 * @wrongly_dropped: other packets that it dropped
 * @peak_keys: the most distinct keys that any one window had
 */
struct findings {
	u64 found, missed, late, wrongly_dropped, peak_keys;
};

/* Bins of @step_ns from the first packet on. The step grows tenfold whenever they run out. */
struct series {
	u64 step_ns;
	u32 count;
	struct {
		u64 packets;
		struct findings windows[MAX_WINDOWS];
	} bins[SERIES_BINS];
};

struct study {
	const struct request *request;
	u64 packets, tunnelled;
	u64 unkeyed[BLOOM_UNKEYED_REASONS];
	u64 duration_ns;
	u64 delays[DELAY_BINS];		/* from each repeat back to the one before */
	struct findings windows[MAX_WINDOWS];
	double predicted[MAX_WINDOWS];	/* of wrongly_dropped */
	struct series series;
};

static inline u64 delay_bin_end(u32 bin)
{
	u64 end = bin % 3 == 2 ? 5000 : 1000 * (bin % 3 + 1);

	for (; bin >= 3; bin -= 3)
		end *= 10;
	return end;
}

/* Those outside are empty. With none in use, @first is past @last. */
void delay_bins_in_use(const struct study *study, int *first, int *last);
const char *window_name(u64 window_ns);

/* report.c */
void print_study(const struct study *study);
void print_study_json(const struct study *study);
void print_study_csv(const struct study *study);

/* advice.c: the 'bloomctl create' command to run, or NULL if no window had a copy. */
const char *recommendation(const struct study *study);

/* plot.c: start gnuplot first, so that a long study does not end by finding it missing. */
FILE *start_plot(const char *path);
void finish_plot(FILE *gnuplot, const struct study *study);

#endif
