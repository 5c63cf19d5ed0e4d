/* SPDX-License-Identifier: GPL-2.0 */
/* Telling input that is not lines of text by its first bytes. */
#ifndef BLOOMCTL_MAGIC_H
#define BLOOMCTL_MAGIC_H

#include <string.h>

#include "gzip.h"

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

static inline bool has_at(struct span text, size_t offset, const char *bytes, size_t len)
{
	return text.len >= offset + len && !memcmp(text.start + offset, bytes, len);
}

/* These are zip, xz, zstd, lz4, compress, 7z, RAR, Excel's xls, bzip2, and two kinds of tar. */
static inline bool starts_as_archive(struct span start)
{
	static const char * const magics[] = {
		"PK\3\4", "\3757zXZ", "\x28\xb5\x2f\xfd", "\x04\x22\x4d\x18", "\x1f\x9d\x90",
		"7z\xbc\xaf\x27\x1c", "Rar!\x1a\x07", "\xd0\xcf\x11\xe0",
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(magics); i++)
		if (starts_with(start, magics[i]))
			return true;
	return (starts_with(start, "BZh") && has_at(start, 4, "1AY&SY", 6)) ||
	       has_at(start, 256, "\0ustar", 7) || has_at(start, 256, "\0ustar  ", 9);
}

/* Returns NULL, or what the input is in place of text. */
static inline const char *wrong_format(struct span start)
{
	if (starts_as_capture(start.start, start.len))
		return "it is a packet capture, not text; use bloom-pcap";
	if (starts_with(start, "\211BLOOM\r\n"))
		return "it is a filter, not text; to add its keys to another, use merge";
	if (starts_with(start, GZIP_MAGIC))
		return "it is compressed; unpack it with zcat, or give the file by its name";
	if (starts_as_archive(start))
		return "it is compressed, or a spreadsheet; unpack it, or save it as CSV";
	return NULL;
}

#define UTF16_SAMPLE_BYTES 512

/*
 * In UTF-16 every newline has a NUL as its high byte, and so have most characters of Latin text.
 * @high is the place of that byte in each pair.
 */
static inline bool has_utf16_nuls(struct span start, int high)
{
	size_t latin = 0, newlines = 0, pairs;

	for (pairs = 0; 2 * pairs + 1 < start.len && 2 * pairs < UTF16_SAMPLE_BYTES; pairs++) {
		char upper = start.start[2 * pairs + high], lower = start.start[2 * pairs + !high];

		if (upper == '\n' || (!upper && !lower))
			return false;
		latin += !upper;
		newlines += !upper && lower == '\n';
	}
	return newlines >= 2 || (latin >= 2 && 2 * latin > pairs);
}

static inline bool starts_as_utf16(struct span start)
{
	return starts_with(start, "\xff\xfe") || starts_with(start, "\xfe\xff") ||
	       has_utf16_nuls(start, 0) || has_utf16_nuls(start, 1);
}

#endif
