/* SPDX-License-Identifier: GPL-2.0 */
/* The types of key that a study tries: the one that was asked for, and looser ones. */
#ifndef BLOOM_PCAP_CANDIDATES_H
#define BLOOM_PCAP_CANDIDATES_H

#include "repeats.h"

/* A candidate keeps one of these for each key. */
struct history {
	struct arrivals arrivals;
	__u64 began[];		/* see try_key(); only the first candidate has one for each trial */
};

struct candidate {
	struct kbloom *hashers[2];	/* filters that only hash; the first may be NULL */
	bool inner;
	struct exact_set histories;
	struct repeats repeats;
};

/* The candidates are in the order of &study.evidence, and &study.candidates counts them. */
struct candidates {
	struct study *study;
	struct candidate all[MAX_CANDIDATES];
};

/* @spec defines the trials' filters, whose keys are the first hash of the first candidate. */
void start_candidates(struct candidates *candidates, struct study *study,
		      const struct bloom_spec *spec, __u64 horizon_ns);

/*
 * Call this before the first tunnelled packet. Until then a key with --inner is the same as
 * one without, so each new candidate starts as a copy of an old one.
 */
void add_inner_candidates(struct candidates *candidates, const struct bloom_spec *spec);

enum kbloom_unkeyed make_key(const struct candidate *candidate, const struct kbloom_frame *frame,
			     struct exact_key *key);

void finish_candidates(struct candidates *candidates);

#endif
