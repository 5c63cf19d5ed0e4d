/* SPDX-License-Identifier: GPL-2.0 */
/* Writing lines to standard output, knowing how many got there. */
#ifndef BLOOMCTL_OUTPUT_H
#define BLOOMCTL_OUTPUT_H

#include "lib/keys/span.h"

/*
 * Returns how many were written whole. If that is fewer than @count, errno says why.
 * It gives up with EINTR once user_is_impatient().
 */
size_t write_lines(const struct span *lines, size_t count, char ending);

#endif
