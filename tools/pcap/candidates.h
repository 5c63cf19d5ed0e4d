/* SPDX-License-Identifier: GPL-2.0 */
/* The types of key that a study tries: the one that was asked for, and looser ones. */
#ifndef BLOOM_PCAP_CANDIDATES_H
#define BLOOM_PCAP_CANDIDATES_H

#include "findings.h"

/* The candidates are in the order of &study.evidence, and &study.candidates counts them. */
struct candidates {
	struct study *study;
	struct kbloom *hashers[MAX_CANDIDATES];	/* filters that only hash */
	unsigned int inner;			/* a bit for each candidate that opens tunnels */
};

/* @spec defines the trials' filters. */
void start_candidates(struct candidates *candidates, struct study *study, const struct bloom_spec *spec);

/* Add each candidate again, with --inner. */
void add_inner_candidates(struct candidates *candidates, const struct bloom_spec *spec);

void finish_candidates(struct candidates *candidates);

#endif
