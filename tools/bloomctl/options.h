/* SPDX-License-Identifier: GPL-2.0 */
/* bloomctl's command line. */
#ifndef BLOOMCTL_OPTIONS_H
#define BLOOMCTL_OPTIONS_H

#include "cli/definition.h"

/* The options that a command takes. */
struct option_choice {
	bool definition;
	const char *names;	/* of the others, with blanks between */
	bool zero_counters;	/* --zero has this meaning, and not its other */
};

struct options {
	struct definition definition;
	const char *like;
	const char *file;
	const char *output;
	const char *fields;
	char separator;
	const char **inputs;
	int input_count;
	const char **exceptions;
	int exception_count;
	__u64 interval_ns;
	bool prometheus, zero_counters;
	bool add, allow_empty, comments, count, force, header, help, invert, json, quiet, repeated;
	bool answers, replace, skip_bad, why, zero;
	char **args;
	int arg_count;
};

/* @argv starts at the command. */
void read_options(int argc, char **argv, struct option_choice choice, struct options *options);
void show_options(struct option_choice choice);

#endif
