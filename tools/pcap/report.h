/* SPDX-License-Identifier: GPL-2.0 */
/* A study as text, JSON or CSV, on standard output. */
#ifndef BLOOM_PCAP_REPORT_H
#define BLOOM_PCAP_REPORT_H

#include "findings.h"

void print_study(const struct study *study);
void print_study_json(const struct study *study);
void print_study_csv(const struct study *study);

#endif
