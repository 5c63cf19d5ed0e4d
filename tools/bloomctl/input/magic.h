/* SPDX-License-Identifier: GPL-2.0 */
/* Telling a packet capture by its first bytes. */
#ifndef BLOOMCTL_MAGIC_H
#define BLOOMCTL_MAGIC_H

#include <string.h>

/* pcap has a magic for each precision and byte order. pcapng's looks like blank lines, so read on. */
static inline bool starts_as_capture(const char *start, size_t len)
{
	static const char * const magics[] = {
		"\xd4\xc3\xb2\xa1", "\xa1\xb2\xc3\xd4", "\x4d\x3c\xb2\xa1", "\xa1\xb2\x3c\x4d",
	};
	size_t i;

	for (i = 0; len >= 4 && i < ARRAY_SIZE(magics); i++)
		if (!memcmp(start, magics[i], 4))
			return true;
	return len >= 8 && !memcmp(start, "\n\r\r\n", 4) && memchr(start + 4, 0, 4);
}

#endif
