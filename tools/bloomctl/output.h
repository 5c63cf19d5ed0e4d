/* SPDX-License-Identifier: GPL-2.0 */
/* Writing whole lines to standard output, which other processes may be writing to as well. */
#ifndef BLOOMCTL_OUTPUT_H
#define BLOOMCTL_OUTPUT_H

#include "lib/keys/span.h"

/**
 * struct written - how far a write got
 * @lines: that were written whole
 * @bytes: of the line after those
 * @error: why it stopped short, or 0. -EAGAIN means that the output stalled.
 */
struct written {
	size_t lines, bytes;
	int error;
};

/* This waits for the reader, but gives up with -EINTR once user_is_impatient(). A signal cuts no line short. */
struct written write_lines(const struct span *lines, size_t count, char ending);

/*
 * For a caller that must not block while it writes. Returns how many of @lines the output should
 * take at once, and keeps other bloomctls from it until output_release(). It waits until there is
 * room for one, or returns 0 once user_is_impatient().
 */
size_t output_reserve(const struct span *lines, size_t count);
void output_release(void);

/* Call these only between those two. If the output stalls after all, the first stops in a moment. */
struct written write_reserved(const struct span *lines, size_t count, char ending);
/* Write what follows the first @bytes of @line, waiting as write_lines() does. Returns its error. */
int finish_line(struct span line, size_t bytes, char ending);

#endif
