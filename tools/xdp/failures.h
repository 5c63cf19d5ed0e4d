/* SPDX-License-Identifier: GPL-2.0 */
/* Putting the programs of failures.bpf.c on their tracepoints. */
#ifndef BLOOM_XDP_FAILURES_H
#define BLOOM_XDP_FAILURES_H

#include "program.h"

/* Count into the counters of @program for as long as @owner lives. Returns NULL or a reason. */
const char *watch_for_failures(const struct program *program, const struct dedup_settings *settings,
			       int owner);

#endif
