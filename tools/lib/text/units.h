/* SPDX-License-Identifier: GPL-2.0 */
/* Quantities as people type and read them. */
#ifndef KBLOOM_UNITS_H
#define KBLOOM_UNITS_H

#include <linux/types.h>

/* These return NULL, or a message that names @option. */
const char *parse_count(const char *option, const char *text, __u64 most, __u64 *count);
const char *parse_thousandths(const char *option, const char *text, __u64 most, __u64 *count);
const char *parse_rate(const char *option, const char *text, __u64 *rate);
const char *parse_duration(const char *option, const char *text, __u64 *ns);

/* Each result lasts for four calls. */
const char *format_bytes(__u64 bytes);
const char *format_rate(__u64 rate);
const char *format_duration(__u64 ns);

#endif
