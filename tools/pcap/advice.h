/* SPDX-License-Identifier: GPL-2.0 */
/* The live filter that a study recommends. */
#ifndef BLOOM_PCAP_ADVICE_H
#define BLOOM_PCAP_ADVICE_H

#include "findings.h"

enum verdict {
	RECOMMENDED,
	NO_COPIES,
	FEW_COPIES,
	NO_SAFE_WINDOW,
};

/**
 * struct advice - what to do about a capture's copies
 * @verdict: whether a filter is recommended, or why not
 * @evidence: what the study found for the best key
 * @key: that key, with no more fields ignored than its copies need
 * @copies: how many copies that key finds in the longest window
 * @left: the copies that pass because the window is kept short to spare retransmissions
 * @meant: a lower bound on the repeats that the window drops although the sender meant them
 * @command: the 'bloomctl create' to run, if one is recommended
 */
struct advice {
	enum verdict verdict;
	const struct evidence *evidence;
	struct bloom_key_spec key;
	__u64 copies, left, meant;
	char command[512];
};

struct advice advise(const struct study *study);

/* Whether over one in a hundred of the copies differ in the field. */
bool copies_differ_in(const struct advice *advice, enum field field);

/* The copies that a key has in the longest window. */
__u64 all_copies(const struct study *study, const struct evidence *evidence);

#endif
