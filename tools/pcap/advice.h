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
 * @evidence: of the best key
 * @copies: that it has in the longest window
 * @left: those that the recommended window passes to spare retransmissions
 * @meant: repeats that the window takes although the sender meant them, at the least
 * @command: the 'bloomctl create' to run, if one is recommended
 */
struct advice {
	enum verdict verdict;
	const struct evidence *evidence;
	__u64 copies, left, meant;
	char command[256];
};

struct advice advise(const struct study *study);

/* The copies that a key has in the longest window. */
__u64 all_copies(const struct study *study, const struct evidence *evidence);

#endif
