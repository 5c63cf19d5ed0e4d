/* SPDX-License-Identifier: GPL-2.0 */
/* The types of key that a study tries: the one that was asked for, and looser ones. */
#ifndef BLOOM_PCAP_CANDIDATES_H
#define BLOOM_PCAP_CANDIDATES_H

#include "repeats.h"

/* What a candidate keeps for a key. */
struct history {
	struct lineage lineage;
	__u64 began[];		/* for each trial, in the first candidate only */
};

struct candidate {
	struct kbloom *hashers[2];	/* filters that only hash; the first may be NULL */
	bool inner;
	struct exact_set histories;
	struct repeats repeats;
};

/* In the order of the study's evidence, which also has their number. */
struct candidates {
	struct study *study;
	struct candidate all[MAX_CANDIDATES];
};

/* @spec is that of the trials' filters, which take the first candidate's first hash. */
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
