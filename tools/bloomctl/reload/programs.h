/* SPDX-License-Identifier: GPL-2.0 */
/* Running other programs. @argv ends with NULL, and "bloomctl" means this very program. */
#ifndef BLOOMCTL_PROGRAMS_H
#define BLOOMCTL_PROGRAMS_H

#include "cli/message.h"

#define ARGV(...)	((const char *[]){ __VA_ARGS__, NULL })

/* Returns whether it succeeded. If not, it or we have said why. This never exits. */
bool run_program(const char * const *argv);

/* What it prints, in memory of its own. That is empty if it is not installed or fails. */
char *output_of(const char * const *argv);

/* Like asprintf(), but it returns the text, and exits if there is no memory. */
__printf(1, 2) char *text_of(const char *format, ...);

#endif
