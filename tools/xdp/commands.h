/* SPDX-License-Identifier: GPL-2.0 */
/* The commands of bloom-xdp. Each returns the exit status. */
#ifndef BLOOM_XDP_COMMANDS_H
#define BLOOM_XDP_COMMANDS_H

#include "dedup.h"

struct options {
	char **args;		/* after the command, up to a NULL */
	const char *targets[ROLES];
	bool count_only, generic, test, src, dst, ignore_carrier;
};

int run_attach(const struct options *options);
int run_detach(const struct options *options);
int run_status(const struct options *options);

#endif
