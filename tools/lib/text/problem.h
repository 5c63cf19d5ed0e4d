/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Building the message that a function returns to its caller. The library never prints.
 * All text that this folder returns lies in buffers of the calling thread.
 */
#ifndef KBLOOM_PROBLEM_H
#define KBLOOM_PROBLEM_H

#include <stddef.h>

#ifndef __printf
#define __printf(string, first) __attribute__((__format__(__printf__, string, first)))
#endif

/* The result lasts until the next call, so it must not be an argument of that call. */
__printf(1, 2) const char *problem(const char *format, ...);

/* Make a user's text safe to show: escaped, and cut if long. The result lasts for two calls. */
const char *quote_bytes(const char *text, size_t len);
const char *quote(const char *text);

#endif
