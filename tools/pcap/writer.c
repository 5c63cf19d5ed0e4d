// SPDX-License-Identifier: GPL-2.0
/*
 * Writing records out. Those of a single capture go out as they came. Several captures are merged
 * into one pcap file if they can share its header, and otherwise into one pcapng section.
 */
#include <stdint.h>
#include <stdlib.h>
#include <sys/param.h>

#include "cli/message.h"
#include "byte_order.h"
#include "links.h"
#include "writer.h"

#define NANOSECONDS	9

/* What the output calls each interface of an input's present section. */
struct renumbering {
	__u32 *numbers, count;
	bool has_begun;
};

struct joiner {
	struct output *output;
	const struct capture *captures;
	struct renumbering *renumberings;	/* one for each capture */
	__u32 interfaces;
	bool pcapng, swapped, nanoseconds;
	__u8 *draft;				/* the record that is being made */
	size_t len, size;
};

static void append(struct joiner *joiner, const void *bytes, size_t len)
{
	if (joiner->len + len > joiner->size) {
		joiner->size = 2 * (joiner->len + len);
		joiner->draft = realloc(joiner->draft, joiner->size);
		if (!joiner->draft)
			fail("out of memory");
	}
	memcpy(joiner->draft + joiner->len, bytes, len);
	joiner->len += len;
}

static void append16(struct joiner *joiner, __u16 value)
{
	value = joiner->swapped ? bswap_16(value) : value;
	append(joiner, &value, sizeof(value));
}

static void append32(struct joiner *joiner, __u32 value)
{
	value = joiner->swapped ? bswap_32(value) : value;
	append(joiner, &value, sizeof(value));
}

static void append_padded(struct joiner *joiner, const void *bytes, __u32 len)
{
	append(joiner, bytes, len);
	append(joiner, "\0\0\0", padded(len) - len);
}

static void append_option(struct joiner *joiner, __u16 code, const void *value, __u16 len)
{
	append16(joiner, code);
	append16(joiner, len);
	append_padded(joiner, value, len);
}

static void write_draft(struct joiner *joiner)
{
	write_output(joiner->output, joiner->draft, joiner->len);
	joiner->len = 0;
}

static void begin_block(struct joiner *joiner, __u32 type)
{
	append32(joiner, type);
	append32(joiner, 0);
}

static void end_block(struct joiner *joiner)
{
	append32(joiner, joiner->len + BLOCK_TRAILER_BYTES);
	memcpy(joiner->draft + 4, joiner->draft + joiner->len - BLOCK_TRAILER_BYTES, BLOCK_TRAILER_BYTES);
	write_draft(joiner);
}

/* Append a section header's comments, and with @all its other options. */
static void append_section_options(struct joiner *joiner, const struct record *header, bool all)
{
	const __u8 *block = header->bytes;
	__u32 at, size;

	for (at = SECTION_OPTIONS_AT; (size = option_size(block, header->size, at, header->swapped)); at += size) {
		__u16 code = get16(block + at, header->swapped);

		if (all || code == CODE_COMMENT)
			append_option(joiner, code, block + at + OPTION_VALUE_AT,
				      get16(block + at + 2, header->swapped));
	}
}

static void write_section_header(struct joiner *joiner, int count, const struct capture *model)
{
	const struct capture *capture;

	begin_block(joiner, BLOCK_SECTION);
	append32(joiner, SECTION_MAGIC);
	append16(joiner, 1);
	append16(joiner, 0);
	/* The section's length is not known. */
	append32(joiner, UINT32_MAX);
	append32(joiner, UINT32_MAX);
	for (capture = joiner->captures; capture < joiner->captures + count; capture++)
		if (capture->header.kind == RECORD_SECTION)
			append_section_options(joiner, &capture->header, capture == model);
	append_option(joiner, CODE_END, "", 0);
	end_block(joiner);
}

static void write_pcap_header(struct joiner *joiner, __u32 snap_length, __u32 link_field)
{
	append32(joiner, joiner->nanoseconds ? PCAP_NANOSECOND_MAGIC : PCAP_MAGIC);
	append16(joiner, 2);
	append16(joiner, 4);
	append32(joiner, 0);
	append32(joiner, 0);
	append32(joiner, snap_length);
	append32(joiner, link_field);
	write_draft(joiner);
}

static struct joiner *start_joiner(struct output *output, const struct captures *captures)
{
	struct joiner *joiner = allocate(1, sizeof(*joiner));
	/* The first pcapng file, or else the first file, gives the byte order. */
	const struct capture *model = captures->all, *capture;
	__u32 link_field = model->parser.pcap.link_field, snap_length = model->parser.pcap.snap_length;

	joiner->output = output;
	joiner->captures = captures->all;
	joiner->renumberings = allocate(captures->count, sizeof(*joiner->renumberings));
	for (capture = captures->all; capture < captures->all + captures->count; capture++) {
		const struct parser *parser = &capture->parser;

		if (parser->format == FORMAT_PCAPNG && model->parser.format != FORMAT_PCAPNG)
			model = capture;
		joiner->pcapng |= parser->format == FORMAT_PCAPNG || parser->pcap.link_field != link_field ||
				  parser->pcap.record_bytes != PCAP_RECORD_BYTES;
		joiner->nanoseconds |= parser->pcap.nanoseconds;
		/* A snap length of 0 is no limit. */
		snap_length = snap_length && parser->pcap.snap_length ? MAX(snap_length, parser->pcap.snap_length) : 0;
	}
	joiner->swapped = model->header.swapped;
	if (joiner->pcapng)
		write_section_header(joiner, captures->count, model);
	else
		write_pcap_header(joiner, snap_length, link_field);
	return joiner;
}

static void write_pcap_packet(struct joiner *joiner, const struct capture *capture, const struct record *packet)
{
	if (capture->parser.pcap.nanoseconds == joiner->nanoseconds) {
		append32(joiner, get32(packet->bytes, packet->swapped));
		append32(joiner, get32(packet->bytes + 4, packet->swapped));
	} else {
		append32(joiner, packet->time_ns / NS_PER_SECOND);
		append32(joiner, packet->time_ns % NS_PER_SECOND);
	}
	append32(joiner, packet->data_len);
	append32(joiner, packet->wire_len);
	write_draft(joiner);
	write_output(joiner->output, packet->bytes + packet->data_at, packet->data_len);
}

static void number_interface(struct joiner *joiner, struct renumbering *renumbering)
{
	if (powerof2(renumbering->count))
		renumbering->numbers = reallocarray(renumbering->numbers, 2 * renumbering->count + 1,
						    sizeof(*renumbering->numbers));
	if (!renumbering->numbers)
		fail("out of memory");
	renumbering->numbers[renumbering->count++] = joiner->interfaces++;
}

static void write_pcap_as_interface(struct joiner *joiner, const struct parser *parser)
{
	__u8 resolution = NANOSECONDS, fcs_bits = 16 * (parser->pcap.link_field >> 28);

	begin_block(joiner, BLOCK_INTERFACE);
	append16(joiner, parser->pcap.link_field);
	append16(joiner, 0);
	append32(joiner, parser->pcap.snap_length);
	if (parser->pcap.nanoseconds)
		append_option(joiner, CODE_RESOLUTION, &resolution, 1);
	if (parser->pcap.link_field & PCAP_HAS_FCS)
		append_option(joiner, CODE_FCS_BITS, &fcs_bits, 1);
	append_option(joiner, CODE_END, "", 0);
	end_block(joiner);
}

static void write_packet_block(struct joiner *joiner, const struct record *packet, __u32 interface, __u64 ticks)
{
	begin_block(joiner, BLOCK_PACKET);
	append32(joiner, interface);
	append32(joiner, ticks >> 32);
	append32(joiner, ticks);
	append32(joiner, packet->data_len);
	append32(joiner, packet->wire_len);
	append_padded(joiner, packet->bytes + packet->data_at, packet->data_len);
	end_block(joiner);
}

static _Noreturn void cannot_join(const struct capture *capture, const char *reason)
{
	fail("%s cannot be merged, since %s; dedup it apart", input_name(&capture->input), reason);
}

static void copy_block(struct joiner *joiner, const struct capture *capture, const struct record *record)
{
	const struct renumbering *renumbering = &joiner->renumberings[capture - joiner->captures];
	__u32 type = get32(record->bytes, record->swapped), interface = record->interface;

	append(joiner, record->bytes, record->size);
	if (record->swapped != joiner->swapped && !swap_block(joiner->draft, record))
		cannot_join(capture, "it is in another byte order and has a block or option of unknown layout");
	if (type == BLOCK_STATISTICS) {
		interface = get32(record->bytes + BLOCK_BODY_AT, record->swapped);
		if (record->size <= STATISTICS_OPTIONS_AT || interface >= renumbering->count)
			cannot_join(capture, "it has statistics of no interface");
	}
	/* Go back over the first field, which in these blocks is the interface. */
	joiner->len = BLOCK_BODY_AT;
	if (type == BLOCK_PACKET || type == BLOCK_STATISTICS) {
		append32(joiner, renumbering->numbers[interface]);
	} else if (type == BLOCK_OLD_PACKET) {
		if (renumbering->numbers[interface] > UINT16_MAX)
			cannot_join(capture, "its packet blocks cannot name over 65536 interfaces");
		append16(joiner, renumbering->numbers[interface]);
	}
	joiner->len = record->size;
	write_draft(joiner);
}

static void join_packet(struct joiner *joiner, const struct capture *capture, const struct record *packet)
{
	const __u32 *numbers = joiner->renumberings[capture - joiner->captures].numbers;

	if (packet->swapped != joiner->swapped && follows_file_byte_order(packet->link_type))
		cannot_join(capture, "its link headers are in another byte order");
	if (!joiner->pcapng)
		write_pcap_packet(joiner, capture, packet);
	else if (capture->parser.format == FORMAT_PCAP)
		write_packet_block(joiner, packet, numbers[0],
				   packet->time_ns / (capture->parser.pcap.nanoseconds ? 1 : 1000));
	else if (get32(packet->bytes, packet->swapped) == BLOCK_SIMPLE_PACKET)
		write_packet_block(joiner, packet, numbers[0], 0);
	else
		copy_block(joiner, capture, packet);
}

/* The output's header is written by now, so a later section's comments need another block. */
static void write_later_comments(struct joiner *joiner, const struct record *header)
{
	size_t empty;

	/* A list of no names is the one block that says nothing else. */
	begin_block(joiner, BLOCK_NAMES);
	append_option(joiner, CODE_END, "", 0);
	empty = joiner->len;
	append_section_options(joiner, header, false);
	if (joiner->len == empty) {
		joiner->len = 0;
		return;
	}
	append_option(joiner, CODE_END, "", 0);
	end_block(joiner);
}

static void join_record(struct joiner *joiner, const struct capture *capture, const struct record *record)
{
	struct renumbering *renumbering = &joiner->renumberings[capture - joiner->captures];

	switch ((enum record_kind)record->kind) {
	case RECORD_PCAP_HEADER:
		number_interface(joiner, renumbering);
		if (joiner->pcapng)
			write_pcap_as_interface(joiner, &capture->parser);
		break;
	case RECORD_SECTION:
		if (renumbering->has_begun)
			write_later_comments(joiner, record);
		renumbering->has_begun = true;
		renumbering->count = 0;
		break;
	case RECORD_INTERFACE:
		number_interface(joiner, renumbering);
		copy_block(joiner, capture, record);
		break;
	case RECORD_PACKET:
		join_packet(joiner, capture, record);
		break;
	case RECORD_OTHER:
		copy_block(joiner, capture, record);
		break;
	}
}

struct writer start_writer(struct output *output, const struct captures *captures)
{
	return (struct writer){
		.output = output,
		.joiner = captures->count > 1 ? start_joiner(output, captures) : NULL,
	};
}

static void end_section(struct writer *writer)
{
	__u64 length = writer->output->bytes - writer->section_start;

	if (!writer->length_at)
		return;
	if (writer->section_swapped)
		length = bswap_64(length);
	rewrite_output(writer->output, writer->length_at, &length, sizeof(length));
	writer->length_at = 0;
}

/* The length is written as unknown, and put right later if the output allows. */
static void begin_section(struct writer *writer, const struct record *header)
{
	struct output *output = writer->output;
	__u64 unknown = UINT64_MAX;

	end_section(writer);
	if (output->target && get64(header->bytes + SECTION_LENGTH_AT, false) != unknown)
		writer->length_at = output->bytes + SECTION_LENGTH_AT;
	write_output(output, header->bytes, SECTION_LENGTH_AT);
	write_output(output, &unknown, sizeof(unknown));
	write_output(output, header->bytes + SECTION_OPTIONS_AT, header->size - SECTION_OPTIONS_AT);
	writer->section_start = output->bytes;
	writer->section_swapped = header->swapped;
}

void write_record(struct writer *writer, const struct held *held)
{
	if (writer->joiner)
		join_record(writer->joiner, held->capture, &held->record);
	else if (held->record.kind == RECORD_SECTION)
		begin_section(writer, &held->record);
	else
		write_output(writer->output, held->record.bytes, held->record.size);
}

void finish_writer(struct writer *writer)
{
	end_section(writer);
	close_output(writer->output);
}
