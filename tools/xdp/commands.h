/* SPDX-License-Identifier: GPL-2.0 */
/* The commands of bloom-xdp. Each returns the exit status. */
#ifndef BLOOM_XDP_COMMANDS_H
#define BLOOM_XDP_COMMANDS_H

#include "dedup.h"

struct request {
	char **args;		/* after the command, up to a NULL */
	const char *targets[OUTLETS];
	int count_only, generic, test, src, dst, ignore_carrier, json, prometheus;
};

int run_attach(const struct request *request);
int run_detach(const struct request *request);
int run_status(const struct request *request);

#endif
