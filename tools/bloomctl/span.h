/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BLOOMCTL_SPAN_H
#define BLOOMCTL_SPAN_H

#include <stddef.h>

/* Text in somebody else's buffer, with no terminator. */
struct span {
	const char *start;
	size_t len;
};

#endif
