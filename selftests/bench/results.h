/* SPDX-License-Identifier: GPL-2.0 */
/* Timings, and the rows of bench.tsv that sum them up. */
#ifndef BLOOM_BENCH_RESULTS_H
#define BLOOM_BENCH_RESULTS_H

#include <linux/types.h>
#include <stdbool.h>

#define MAX_ROUNDS 45

struct row {
	const char *filter;
	const char *key;
	__u64 capacity;
	double rate;
	const char *op;
	const char *calls;
	int threads;
	double measured_rate;
	double bits_per_key;
	int rounds;
	double ns[MAX_ROUNDS];
};

double now_ns(void);
/* This clock stands still while another program has the CPU. */
double thread_ns(void);
void print_heading(void);
void print_row(struct row *row);

/* growth.c */
void bench_growth(void);

/* packets.c */
void bench_packets(void);

#endif
