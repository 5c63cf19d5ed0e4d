/* SPDX-License-Identifier: GPL-2.0 */
/* The command line. */
#ifndef BLOOMCTL_OPTIONS_H
#define BLOOMCTL_OPTIONS_H

#include <linux/bloom.h>
#include <stdbool.h>

/* The codes, in options.c, of the options that define a filter. */
#define DEFINING_OPTIONS "npBMKkVLHSwR"

struct options {
	struct bloom_spec spec;
	bool defines;		/* one of DEFINING_OPTIONS was given */
	const char *like;
	const char *file;
	unsigned int field;
	bool count, help, invert, json, quiet, replace, zero;
	char **args;
	int arg_count;
};

/* @argv starts at the command, which takes the options with the codes in @allowed. */
void parse_options(int argc, char **argv, const char *allowed, struct options *options);
void print_options(const char *allowed);

/* The definition, once it is known to be complete and to make sense. */
struct bloom_spec defined_spec(const struct options *options);

#endif
