/* SPDX-License-Identifier: GPL-2.0 */
/* What the tools say on standard error. */
#ifndef BLOOM_CLI_MESSAGE_H
#define BLOOM_CLI_MESSAGE_H

#include "lib/text/problem.h"

/* As in grep, status 1 means "no match" and 2 an error. */
#define EXIT_TROUBLE 2

/* calloc(), but it exits if there is no memory. */
void *allocate(size_t count, size_t size);
void fail_on(const char *problem_or_null);
_Noreturn __printf(1, 2) void fail(const char *format, ...);
/* As fail(), with errno's text appended. */
_Noreturn __printf(1, 2) void fail_errno(const char *format, ...);
__printf(1, 2) void notice(const char *format, ...);

/* A line that replaces itself, on a terminal only, once the job proves slow. */
__printf(1, 2) void progress(const char *format, ...);
void progress_end(void);

/* If a standard stream is closed, a later open() would get its number. Put an unusable file there. */
void reserve_standard_descriptors(void);

/* Returns NULL or a message. */
const char *flush_output(void);

#endif
