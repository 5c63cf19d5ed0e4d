/* SPDX-License-Identifier: GPL-2.0 */
/* A program's tables as --help and as parts of its manual page. */
#ifndef BLOOM_CLI_HELP_H
#define BLOOM_CLI_HELP_H

#include <stdio.h>

#include "program.h"

/* The result lasts until the next call of problem(). */
const char *usage_of(const struct tool *tool, const struct command *command);
void print_commands(const struct tool *tool, FILE *to);
void print_help(const struct tool *tool, const struct command *command);

/* Copy a page from standard input to standard output, and fill in @SYNOPSIS@ and @OPTIONS@. */
void fill_manual(const struct tool *tool);

#endif
