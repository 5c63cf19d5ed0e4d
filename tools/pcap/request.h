/* SPDX-License-Identifier: GPL-2.0 */
/* What the command line asks for. */
#ifndef BLOOM_PCAP_REQUEST_H
#define BLOOM_PCAP_REQUEST_H

#include "captures.h"

#define MAX_WINDOWS 16

struct request {
	struct kbloom_definition definition;	/* its window is not used */
	struct bloom_spec spec;			/* what the library makes of the definition */
	__u64 windows[MAX_WINDOWS];		/* ascending, but with 0 for none last */
	int window_count;
	const char *output, *dropped, *plot;
	bool json, csv;
	struct captures captures;
};

#endif
