/* SPDX-License-Identifier: GPL-2.0 */
/* The frame of every program. Its tables drive parsing, help, completion and the manual page. */
#ifndef BLOOM_CLI_PROGRAM_H
#define BLOOM_CLI_PROGRAM_H

#include "options.h"

/* What the command line asks for. Each program defines its own. */
struct options;

/**
 * struct command - one subcommand; a table ends with an empty entry
 * @name: as it is typed
 * @run: returns the exit status
 * @arguments: as in "NAME [KEY...]". This sets how many it takes, and what completion offers.
 * @options: the names of its options and groups of options, with blanks between
 * @summary: one phrase
 * @detail: lines for its --help
 * @required: the options that it cannot do without, as the usage line shows them
 * @unlisted: as @options, for those that seldom apply, which help and completion leave out
 */
struct command {
	const char *name;
	int (*run)(const struct options *options);
	const char *arguments, *options, *summary, *detail, *required, *unlisted;
};

struct tool {
	const char *name;
	const struct command *commands;
	const struct option_group *groups;	/* in the order of help, so the common ones first */
	const char *notes;			/* lines that follow the list of commands */
};

#define for_each_command(c, tool) for (const struct command *c = (tool)->commands; c->name; c++)

/*
 * Store the options, point @args at the arguments, which end with NULL, and return the command.
 * This exits after an error, and after a request that the frame answers, such as --help.
 */
const struct command *parse_command_line(const struct tool *tool, int argc, char **argv, char ***args);

/* Returns the exit status, unless standard output could not be written. */
int run_command(const struct command *command, const struct options *options);

/* Hold off every signal until the program ends, so that none leaves a change half made. */
void block_signals(void);

#endif
