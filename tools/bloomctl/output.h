/* SPDX-License-Identifier: GPL-2.0 */
/* Writing lines to standard output, knowing how many got there. */
#ifndef BLOOMCTL_OUTPUT_H
#define BLOOMCTL_OUTPUT_H

#include "span.h"

/* Returns how many were written whole. If that is fewer than @count, errno says why. */
size_t write_lines(const struct span *lines, size_t count, char ending);

/*
 * From now on a signal that would end the program between the next two calls waits for
 * the second, and a closed pipe is a write error. Another signal, a second or more
 * after the first, makes write_lines() give up.
 */
void guard_output(void);
void defer_signals(void);
void allow_signals(void);

#endif
