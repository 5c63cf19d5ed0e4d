// SPDX-License-Identifier: GPL-2.0
/* Timings, and the rows of bench.tsv that sum them up. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "results.h"

static double read_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

double now_ns(void)
{
	return read_ns(CLOCK_MONOTONIC);
}

double thread_ns(void)
{
	return read_ns(CLOCK_THREAD_CPUTIME_ID);
}

static int ascending(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void print_heading(void)
{
	puts("key\tcapacity\trate\top\tcalls\tthreads\tfilter\tns\tns_q1\tns_q3\tmeasured_rate\tbits_per_key");
}

void print_row(struct row *row)
{
	int last = row->rounds - 1;

	if (!row->rounds)
		return;
	qsort(row->ns, row->rounds, sizeof(*row->ns), ascending);
	printf("%s\t%llu\t%g\t%s\t%s\t%d\t%s\t%.2f\t%.2f\t%.2f\t%.2e\t%.1f\n", row->key,
	       row->capacity, row->rate, row->op, row->calls, row->threads, row->filter,
	       row->ns[last / 2], row->ns[last / 4], row->ns[last - last / 4], row->measured_rate,
	       row->bits_per_key);
	fflush(stdout);
}
