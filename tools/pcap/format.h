/* SPDX-License-Identifier: GPL-2.0 */
/* The layout of pcap and pcapng files. */
#ifndef BLOOM_PCAP_FORMAT_H
#define BLOOM_PCAP_FORMAT_H

#include <byteswap.h>
#include <linux/types.h>
#include <string.h>

#define NS_PER_SECOND		1000000000LL

#define PCAP_MAGIC		0xa1b2c3d4
#define PCAP_NANOSECOND_MAGIC	0xa1b23c4d
#define PCAP_EXTENDED_MAGIC	0xa1b2cd34	/* each record's header has 8 more bytes */
#define PCAP_HEADER_BYTES	24
#define PCAP_RECORD_BYTES	16
/* If the link field has this bit, its top four count the 16-bit words of each frame's FCS. */
#define PCAP_HAS_FCS		0x04000000

/* A pcapng block is its type, its length, a body, and its length again. */
#define BLOCK_BODY_AT		8
#define BLOCK_TRAILER_BYTES	4

enum block_type {
	BLOCK_INTERFACE = 1,
	BLOCK_OLD_PACKET = 2,
	BLOCK_SIMPLE_PACKET = 3,
	BLOCK_NAMES = 4,
	BLOCK_STATISTICS = 5,
	BLOCK_PACKET = 6,
	BLOCK_JOURNAL = 9,
	BLOCK_SECRETS = 10,
	BLOCK_SECTION = 0x0a0d0d0a,
	BLOCK_DO_NOT_COPY = 0x40000bad,
};

#define SECTION_MAGIC		0x1a2b3c4d
#define SECTION_VERSION_AT	12
#define SECTION_LENGTH_AT	16
#define SECTION_OPTIONS_AT	24
#define INTERFACE_OPTIONS_AT	16
#define STATISTICS_OPTIONS_AT	20
#define SECRETS_LENGTH_AT	12
#define SECRETS_DATA_AT		16
#define SIMPLE_PACKET_DATA_AT	12
#define PACKET_DATA_AT		28

/* An option is a code, a length, and a value that is padded to four bytes. */
#define OPTION_VALUE_AT		4

enum option_code {
	CODE_END = 0,
	CODE_COMMENT = 1,
	CODE_RESOLUTION = 9,
	CODE_FCS_BITS = 13,
	CODE_TIME_OFFSET = 14,
	CODE_DO_NOT_COPY_TEXT = 19372,
	CODE_DO_NOT_COPY_BYTES = 19373,
};

/* A file is in the byte order of the machine that wrote it. @swapped means that ours differs. */
static inline __u16 get16(const __u8 *at, bool swapped)
{
	__u16 value;

	memcpy(&value, at, sizeof(value));
	return swapped ? bswap_16(value) : value;
}

static inline __u32 get32(const __u8 *at, bool swapped)
{
	__u32 value;

	memcpy(&value, at, sizeof(value));
	return swapped ? bswap_32(value) : value;
}

static inline __u64 get64(const __u8 *at, bool swapped)
{
	__u64 value;

	memcpy(&value, at, sizeof(value));
	return swapped ? bswap_64(value) : value;
}

static inline __u32 padded(__u32 len)
{
	return (len + 3) & ~3U;
}

/* The size of the option at @at in a block, or 0 if the list has ended or the option overruns it. */
static inline __u32 option_size(const __u8 *block, __u32 block_size, __u32 at, bool swapped)
{
	__u32 end = block_size - BLOCK_TRAILER_BYTES, size;

	if (at + OPTION_VALUE_AT > end || get16(block + at, swapped) == CODE_END)
		return 0;
	size = OPTION_VALUE_AT + padded(get16(block + at + 2, swapped));
	return size <= end - at ? size : 0;
}

#endif
