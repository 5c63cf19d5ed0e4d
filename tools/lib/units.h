/* SPDX-License-Identifier: GPL-2.0 */
/* Quantities as people type and read them. */
#ifndef BLOOMCTL_UNITS_H
#define BLOOMCTL_UNITS_H

#include <linux/types.h>

/* These exit with a message that names @option. */
__u64 parse_count(const char *option, const char *text, __u64 most);
__u64 parse_thousandths(const char *option, const char *text, __u64 most);
__u64 parse_rate(const char *option, const char *text);
__u64 parse_window(const char *option, const char *text);

/* Each result lasts for four calls. */
const char *format_bytes(__u64 bytes);
const char *format_duration(__u64 ns);

#endif
