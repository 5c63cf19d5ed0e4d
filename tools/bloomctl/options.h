/* SPDX-License-Identifier: GPL-2.0 */
/* bloomctl's options. */
#ifndef BLOOMCTL_OPTIONS_H
#define BLOOMCTL_OPTIONS_H

#include "cli/definition.h"

struct options {
	struct definition definition;
	const char *like;
	const char *file;
	const char *fields;
	char separator;
	const char **inputs;
	int input_count;
	const char **exceptions;
	int exception_count;
	__u64 interval_ns;
	bool zero_counters;
	bool add, allow_empty, comments, count, force, header, invert, quiet, repeated;
	bool answers, multiline, ragged, replace, skip_bad, why, zero;
	char **args;
	int arg_count;
};

/* Parsing by these groups fills in @parsed. */
extern const struct option_group option_groups[];
extern struct options parsed;

#endif
