// SPDX-License-Identifier: GPL-2.0
/* From the bytes of a pcap or pcapng file to its records. */
#include <stdint.h>
#include <stdlib.h>
#include <sys/param.h>

#include "parser.h"

#define LARGEST_RECORD		(128 << 20)
/* Real packets can exceed their file's snap length. One that exceeds this too shows damage. */
#define PLAUSIBLE_PACKET	(1 << 20)
#define MAX_INTERFACES		65536
/* This is in the year 2115. The difference of any two earlier times fits in 63 bits. */
#define LAST_NS			(INT64_MAX / 2)

#define MICROSECONDS		6
#define BINARY_RESOLUTION	0x80
/* A fraction of this many bits can be multiplied by a billion. */
#define FRACTION_BITS		34

static enum parsed damage(struct parser *parser, const char *error)
{
	parser->error = error;
	return PARSED_ERROR;
}

static bool is_pcap_magic(__u32 word)
{
	return word == PCAP_MAGIC || word == PCAP_NANOSECOND_MAGIC || word == PCAP_EXTENDED_MAGIC;
}

static enum parsed parse_pcap_header(struct parser *parser, size_t len, struct record *record)
{
	const __u8 *bytes = record->bytes;
	bool swapped = !is_pcap_magic(get32(bytes, false));
	__u32 magic = get32(bytes, swapped);

	if (!is_pcap_magic(magic))
		return damage(parser, "it starts with neither format's magic number");
	if (len < PCAP_HEADER_BYTES)
		return PARSED_TOO_FEW_BYTES;
	if (get16(bytes + 4, swapped) != 2)
		return damage(parser, "its pcap version is not 2");
	parser->format = FORMAT_PCAP;
	parser->swapped = swapped;
	parser->pcap.nanoseconds = magic == PCAP_NANOSECOND_MAGIC;
	parser->pcap.record_bytes = PCAP_RECORD_BYTES + (magic == PCAP_EXTENDED_MAGIC ? 8 : 0);
	parser->pcap.minor_version = get16(bytes + 6, swapped);
	parser->pcap.snap_length = get32(bytes + 16, swapped);
	parser->pcap.link_field = get32(bytes + 20, swapped);
	record->kind = RECORD_PCAP_HEADER;
	record->size = PCAP_HEADER_BYTES;
	record->swapped = swapped;
	return PARSED_RECORD;
}

static enum parsed parse_pcap_packet(struct parser *parser, size_t len, struct record *record)
{
	__u32 version = parser->pcap.minor_version, seconds, fraction, first, second;
	const __u8 *bytes = record->bytes;
	bool swapped = parser->swapped, wire_first;

	if (len < parser->pcap.record_bytes)
		return PARSED_TOO_FEW_BYTES;
	seconds = get32(bytes, swapped);
	fraction = get32(bytes + 4, swapped);
	first = get32(bytes + 8, swapped);
	second = get32(bytes + 12, swapped);
	if (is_pcap_magic(seconds) && !second)
		return damage(parser, "another pcap file starts there; give the files apart");
	/* Files before version 2.3, and some of that version, have the two lengths swapped. */
	wire_first = version < 3 || (version == 3 && first > second);
	record->data_len = wire_first ? second : first;
	record->wire_len = wire_first ? first : second;
	if (record->data_len > MAX(PLAUSIBLE_PACKET, MIN(parser->pcap.snap_length, LARGEST_RECORD)))
		return damage(parser, "a packet's length is too large to be true");
	record->kind = RECORD_PACKET;
	record->data_at = parser->pcap.record_bytes;
	record->size = record->data_at + record->data_len;
	record->link_type = (__u16)parser->pcap.link_field;
	record->time_ns = seconds * NS_PER_SECOND + fraction * (parser->pcap.nanoseconds ? 1 : 1000LL);
	record->timed = true;
	return len < record->size ? PARSED_TOO_FEW_BYTES : PARSED_RECORD;
}

/* A tick is a negative power of ten, or of two, of a second. Returns false on overflow. */
static bool ticks_to_ns(__u64 ticks, __u8 resolution, __u64 *ns)
{
	static const __u32 tick_ns[] = {
		1000000000, 100000000, 10000000, 1000000, 100000, 10000, 1000, 100, 10, 1
	};
	unsigned int power = resolution & ~BINARY_RESOLUTION;

	if (!(resolution & BINARY_RESOLUTION)) {
		for (; power >= ARRAY_SIZE(tick_ns); power--)
			ticks /= 10;
		return !__builtin_mul_overflow(ticks, tick_ns[power], ns);
	}
	for (; power > FRACTION_BITS; power--)
		ticks /= 2;
	return !__builtin_mul_overflow(ticks >> power, NS_PER_SECOND, ns) &&
	       !__builtin_add_overflow(*ns, (ticks & ((1ULL << power) - 1)) * NS_PER_SECOND >> power, ns);
}

static void set_time(struct record *record, const struct interface *interface, __u64 ticks)
{
	__s64 offset_ns, time_ns = 0;
	__u64 ns;

	record->timed = ticks_to_ns(ticks, interface->resolution, &ns) &&
			!__builtin_mul_overflow(interface->offset_seconds, NS_PER_SECOND, &offset_ns) &&
			!__builtin_add_overflow(ns, offset_ns, &time_ns) &&
			time_ns >= 0 && time_ns <= LAST_NS;
	record->time_ns = record->timed ? time_ns : 0;
}

static enum parsed parse_packet_block(struct parser *parser, __u32 type, struct record *record)
{
	__u32 data_at = type == BLOCK_SIMPLE_PACKET ? SIMPLE_PACKET_DATA_AT : PACKET_DATA_AT;
	const __u8 *body = record->bytes + BLOCK_BODY_AT;
	const struct interface *interface;
	bool swapped = record->swapped;
	__u32 number;

	if (record->size < data_at + BLOCK_TRAILER_BYTES)
		return damage(parser, "a packet block is too short");
	number = type == BLOCK_PACKET ? get32(body, swapped) :
		 type == BLOCK_OLD_PACKET ? get16(body, swapped) : 0;
	if (number >= parser->interface_count)
		return damage(parser, "a packet is from an interface that has not been described");
	interface = &parser->interfaces[number];
	if (type == BLOCK_SIMPLE_PACKET) {
		record->wire_len = get32(body, swapped);
		record->data_len = MIN(record->wire_len, interface->snap_length ?: UINT32_MAX);
	} else {
		set_time(record, interface, (__u64)get32(body + 4, swapped) << 32 | get32(body + 8, swapped));
		record->data_len = get32(body + 12, swapped);
		record->wire_len = get32(body + 16, swapped);
	}
	if (record->data_len > record->size - data_at - BLOCK_TRAILER_BYTES)
		return damage(parser, "a packet is longer than its block");
	record->kind = RECORD_PACKET;
	record->data_at = data_at;
	record->interface = number;
	record->link_type = interface->link_type;
	return PARSED_RECORD;
}

static enum parsed parse_interface(struct parser *parser, struct record *record)
{
	struct interface interface = { .resolution = MICROSECONDS };
	__u32 count = parser->interface_count, at, size;
	const __u8 *block = record->bytes;
	bool swapped = record->swapped;

	if (record->size < INTERFACE_OPTIONS_AT + BLOCK_TRAILER_BYTES)
		return damage(parser, "an interface block is too short");
	if (count == MAX_INTERFACES)
		return damage(parser, "a section has over 65536 interfaces");
	interface.link_type = get16(block + BLOCK_BODY_AT, swapped);
	interface.snap_length = get32(block + BLOCK_BODY_AT + 4, swapped);
	for (at = INTERFACE_OPTIONS_AT; (size = option_size(block, record->size, at, swapped)); at += size) {
		__u16 code = get16(block + at, swapped), len = get16(block + at + 2, swapped);

		if (code == CODE_RESOLUTION && len == 1)
			interface.resolution = block[at + OPTION_VALUE_AT];
		if (code == CODE_TIME_OFFSET && len == 8)
			interface.offset_seconds = get64(block + at + OPTION_VALUE_AT, swapped);
	}
	if (at < record->size - BLOCK_TRAILER_BYTES && get16(block + at, swapped) != CODE_END)
		return damage(parser, "an interface's option is longer than its block");
	if (powerof2(count)) {
		struct interface *more = reallocarray(parser->interfaces, 2 * count + 1, sizeof(*more));

		if (!more)
			return damage(parser, "there is no memory for its interfaces");
		parser->interfaces = more;
	}
	parser->interfaces[parser->interface_count++] = interface;
	record->kind = RECORD_INTERFACE;
	return PARSED_RECORD;
}

static enum parsed parse_section(struct parser *parser, struct record *record)
{
	bool readable = record->size < SECTION_LENGTH_AT + BLOCK_TRAILER_BYTES ||
			get16(record->bytes + SECTION_VERSION_AT, record->swapped) == 1;

	if (readable && record->size < SECTION_OPTIONS_AT + BLOCK_TRAILER_BYTES)
		return damage(parser, "a section header is too short");
	parser->in_unreadable_section = !readable;
	parser->had_readable_section |= readable;
	parser->format = FORMAT_PCAPNG;
	parser->swapped = record->swapped;
	parser->interface_count = 0;
	record->kind = readable ? RECORD_SECTION : RECORD_UNREADABLE;
	return PARSED_RECORD;
}

static enum parsed parse_block(struct parser *parser, size_t len, struct record *record)
{
	const __u8 *block = record->bytes;
	__u32 type = get32(block, record->swapped);

	if (len < BLOCK_BODY_AT + BLOCK_TRAILER_BYTES)
		return PARSED_TOO_FEW_BYTES;
	/* This type reads the same in both byte orders, and its block tells which one follows. */
	if (type == BLOCK_SECTION) {
		record->swapped = get32(block + BLOCK_BODY_AT, false) != SECTION_MAGIC;
		if (get32(block + BLOCK_BODY_AT, record->swapped) != SECTION_MAGIC)
			return damage(parser, "a section header has no byte-order mark");
	}
	record->size = get32(block + 4, record->swapped);
	if (record->size < BLOCK_BODY_AT + BLOCK_TRAILER_BYTES || record->size % 4)
		return damage(parser, "a block has an impossible length");
	if (record->size > LARGEST_RECORD)
		return damage(parser, "a block is over 128 MiB long");
	if (len < record->size)
		return PARSED_TOO_FEW_BYTES;
	if (get32(block + record->size - BLOCK_TRAILER_BYTES, record->swapped) != record->size)
		return damage(parser, "the lengths at the two ends of a block differ");

	if (parser->in_unreadable_section && type != BLOCK_SECTION) {
		record->kind = RECORD_UNREADABLE;
		return PARSED_RECORD;
	}
	switch (type) {
	case BLOCK_SECTION:
		return parse_section(parser, record);
	case BLOCK_INTERFACE:
		return parse_interface(parser, record);
	case BLOCK_PACKET:
	case BLOCK_OLD_PACKET:
	case BLOCK_SIMPLE_PACKET:
		return parse_packet_block(parser, type, record);
	default:
		return PARSED_RECORD;
	}
}

enum parsed parse_record(struct parser *parser, const __u8 *bytes, size_t len, struct record *record)
{
	*record = (struct record){ .bytes = bytes, .kind = RECORD_OTHER, .swapped = parser->swapped };
	if (len < sizeof(__u32))
		return PARSED_TOO_FEW_BYTES;
	if (parser->format == FORMAT_PCAP)
		return parse_pcap_packet(parser, len, record);
	if (parser->format == FORMAT_PCAPNG || get32(bytes, false) == BLOCK_SECTION)
		return parse_block(parser, len, record);
	return parse_pcap_header(parser, len, record);
}
