/* SPDX-License-Identifier: GPL-2.0 */
/* A study drawn by gnuplot. */
#ifndef BLOOM_PCAP_PLOT_H
#define BLOOM_PCAP_PLOT_H

#include "findings.h"

/* Call this before the study, so that a missing gnuplot is reported before the long wait. */
FILE *start_plot(const char *path);
void finish_plot(FILE *gnuplot, const struct study *study);

#endif
