/* SPDX-License-Identifier: GPL-2.0 */
/* From the bytes of a pcap or pcapng file to its records. */
#ifndef BLOOM_PCAP_PARSER_H
#define BLOOM_PCAP_PARSER_H

#include "format.h"

enum record_kind {
	RECORD_PCAP_HEADER,
	RECORD_SECTION,
	RECORD_INTERFACE,
	RECORD_PACKET,
	RECORD_OTHER,
	RECORD_UNREADABLE,	/* any block of a section whose major version is not 1 */
};

/* A piece of a file: a pcap header or packet, or a pcapng block. */
struct record {
	const __u8 *bytes;
	__u32 size;
	__u8 kind;
	bool swapped;
	/* The rest is for packets. */
	bool timed;		/* it has a timestamp, from the years 1970 to 2115 */
	__u8 data_at;
	__s64 time_ns;
	__u32 data_len, wire_len;
	__u16 interface;	/* in its section */
	__u16 link_type;
};

struct interface {
	__u16 link_type;
	__u8 resolution;	/* as pcapng's option has it */
	__u32 snap_length;
	__s64 offset_seconds;
};

/* What a parser knows of its file. It starts zeroed. */
struct parser {
	enum { FORMAT_UNKNOWN, FORMAT_PCAP, FORMAT_PCAPNG } format;
	bool swapped;
	bool in_unreadable_section, had_readable_section;
	struct {
		bool nanoseconds;
		__u16 minor_version;
		__u32 record_bytes, snap_length, link_field;
	} pcap;
	struct interface *interfaces;	/* of the present section; the caller frees them */
	__u32 interface_count;
	const char *error;
};

enum parsed { PARSED_RECORD, PARSED_TOO_FEW_BYTES, PARSED_ERROR };

/* Parse the record that starts at @bytes. If it is incomplete, the parser does not change. */
enum parsed parse_record(struct parser *parser, const __u8 *bytes, size_t len, struct record *record);

#endif
