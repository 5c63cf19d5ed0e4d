/* SPDX-License-Identifier: GPL-2.0 */
/* The commands. Each returns the exit status. */
#ifndef BLOOM_PCAP_COMMANDS_H
#define BLOOM_PCAP_COMMANDS_H

#include "captures.h"

#define MAX_WINDOWS 16

struct request {
	struct bloom_spec spec;		/* with the first of the windows */
	u64 windows[MAX_WINDOWS];	/* ascending, but with 0 for none last */
	int window_count;
	const char *output, *dropped, *plot;
	bool json, csv;
	struct captures captures;
};

int run_dedup(struct request *request);
int run_study(struct request *request);

#endif
