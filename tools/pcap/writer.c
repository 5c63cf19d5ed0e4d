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
#include "do_not_copy.h"
#include "links.h"
#include "writer.h"

#define NANOSECONDS	9

/* The output's number for each interface in an input's present section. */
struct renumbering {
	__u32 *numbers, count;
	bool has_begun;
};

struct merge {
	struct output *output;
	const struct capture *captures;
	struct renumbering *renumberings;	/* one for each capture */
	__u32 interfaces;
	bool pcapng, swapped, nanoseconds;
	__u8 *pending;				/* the record that is being made */
	size_t len, size;
	__u8 *allowed;				/* what may be copied of an input's block */
	size_t allowed_size;
};

static void append(struct merge *merge, const void *bytes, size_t len)
{
	if (merge->len + len > merge->size) {
		merge->size = 2 * (merge->len + len);
		merge->pending = realloc(merge->pending, merge->size);
		if (!merge->pending)
			fail("out of memory");
	}
	memcpy(merge->pending + merge->len, bytes, len);
	merge->len += len;
}

static void append16(struct merge *merge, __u16 value)
{
	value = merge->swapped ? bswap_16(value) : value;
	append(merge, &value, sizeof(value));
}

static void append32(struct merge *merge, __u32 value)
{
	value = merge->swapped ? bswap_32(value) : value;
	append(merge, &value, sizeof(value));
}

static void append_padded(struct merge *merge, const void *bytes, __u32 len)
{
	append(merge, bytes, len);
	append(merge, "\0\0\0", padded(len) - len);
}

static void append_option(struct merge *merge, __u16 code, const void *value, __u16 len)
{
	append16(merge, code);
	append16(merge, len);
	append_padded(merge, value, len);
}

static void write_pending(struct merge *merge)
{
	write_output(merge->output, merge->pending, merge->len);
	merge->len = 0;
}

static void begin_block(struct merge *merge, __u32 type)
{
	append32(merge, type);
	append32(merge, 0);
}

static void end_block(struct merge *merge)
{
	append32(merge, merge->len + BLOCK_TRAILER_BYTES);
	memcpy(merge->pending + 4, merge->pending + merge->len - BLOCK_TRAILER_BYTES, BLOCK_TRAILER_BYTES);
	write_pending(merge);
}

/* Append a section header's comments, and with @all its other options. */
static void append_section_options(struct merge *merge, const struct record *header, bool all)
{
	const __u8 *block = header->bytes;
	__u32 at, size;

	for (at = SECTION_OPTIONS_AT; (size = option_size(block, header->size, at, header->swapped)); at += size) {
		__u16 code = get16(block + at, header->swapped);

		if (all ? may_copy_option(code) : code == CODE_COMMENT)
			append_option(merge, code, block + at + OPTION_VALUE_AT,
				      get16(block + at + 2, header->swapped));
	}
}

static void write_section_header(struct merge *merge, int count, const struct capture *model)
{
	const struct capture *capture;

	begin_block(merge, BLOCK_SECTION);
	append32(merge, SECTION_MAGIC);
	append16(merge, 1);
	append16(merge, 0);
	/* The section's length is not known. */
	append32(merge, UINT32_MAX);
	append32(merge, UINT32_MAX);
	for (capture = merge->captures; capture < merge->captures + count; capture++)
		if (capture->header.kind == RECORD_SECTION)
			append_section_options(merge, &capture->header, capture == model);
	append_option(merge, CODE_END, "", 0);
	end_block(merge);
}

static void write_pcap_header(struct merge *merge, __u32 snap_length, __u32 link_field)
{
	append32(merge, merge->nanoseconds ? PCAP_NANOSECOND_MAGIC : PCAP_MAGIC);
	append16(merge, 2);
	append16(merge, 4);
	append32(merge, 0);
	append32(merge, 0);
	append32(merge, snap_length);
	append32(merge, link_field);
	write_pending(merge);
}

static struct merge *start_merge(struct output *output, const struct captures *captures)
{
	struct merge *merge = allocate(1, sizeof(*merge));
	/* The first pcapng file, or else the first file, gives the byte order. */
	const struct capture *model = captures->all, *capture;
	__u32 link_field = model->parser.pcap.link_field, snap_length = model->parser.pcap.snap_length;

	merge->output = output;
	merge->captures = captures->all;
	merge->renumberings = allocate(captures->count, sizeof(*merge->renumberings));
	for (capture = captures->all; capture < captures->all + captures->count; capture++) {
		const struct parser *parser = &capture->parser;

		if (parser->format == FORMAT_PCAPNG && model->parser.format != FORMAT_PCAPNG)
			model = capture;
		merge->pcapng |= parser->format == FORMAT_PCAPNG || parser->pcap.link_field != link_field ||
				  parser->pcap.record_bytes != PCAP_RECORD_BYTES;
		merge->nanoseconds |= parser->pcap.nanoseconds;
		/* A snap length of 0 is no limit. */
		snap_length = snap_length && parser->pcap.snap_length ? MAX(snap_length, parser->pcap.snap_length) : 0;
	}
	merge->swapped = model->header.swapped;
	if (merge->pcapng)
		write_section_header(merge, captures->count, model);
	else
		write_pcap_header(merge, snap_length, link_field);
	return merge;
}

static void write_pcap_packet(struct merge *merge, const struct capture *capture, const struct record *packet)
{
	if (capture->parser.pcap.nanoseconds == merge->nanoseconds) {
		append32(merge, get32(packet->bytes, packet->swapped));
		append32(merge, get32(packet->bytes + 4, packet->swapped));
	} else {
		append32(merge, packet->time_ns / NS_PER_SECOND);
		append32(merge, packet->time_ns % NS_PER_SECOND);
	}
	append32(merge, packet->data_len);
	append32(merge, packet->wire_len);
	write_pending(merge);
	write_output(merge->output, packet->bytes + packet->data_at, packet->data_len);
}

static void number_interface(struct merge *merge, struct renumbering *renumbering)
{
	if (powerof2(renumbering->count))
		renumbering->numbers = reallocarray(renumbering->numbers, 2 * renumbering->count + 1,
						    sizeof(*renumbering->numbers));
	if (!renumbering->numbers)
		fail("out of memory");
	renumbering->numbers[renumbering->count++] = merge->interfaces++;
}

static void write_pcap_as_interface(struct merge *merge, const struct parser *parser)
{
	__u8 resolution = NANOSECONDS, fcs_bits = 16 * (parser->pcap.link_field >> 28);

	begin_block(merge, BLOCK_INTERFACE);
	append16(merge, parser->pcap.link_field);
	append16(merge, 0);
	append32(merge, parser->pcap.snap_length);
	if (parser->pcap.nanoseconds)
		append_option(merge, CODE_RESOLUTION, &resolution, 1);
	if (parser->pcap.link_field & PCAP_HAS_FCS)
		append_option(merge, CODE_FCS_BITS, &fcs_bits, 1);
	append_option(merge, CODE_END, "", 0);
	end_block(merge);
}

static void write_packet_block(struct merge *merge, const struct record *packet, __u32 interface, __u64 ticks)
{
	begin_block(merge, BLOCK_PACKET);
	append32(merge, interface);
	append32(merge, ticks >> 32);
	append32(merge, ticks);
	append32(merge, packet->data_len);
	append32(merge, packet->wire_len);
	append_padded(merge, packet->bytes + packet->data_at, packet->data_len);
	end_block(merge);
}

static _Noreturn void cannot_merge(const struct capture *capture, const char *reason)
{
	fail("%s cannot be merged, since %s; dedup it apart", input_name(&capture->input), reason);
}

/* The result lasts until the next call. */
static struct record allowed_parts(struct merge *merge, struct record record)
{
	if (record.size > merge->allowed_size) {
		free(merge->allowed);
		merge->allowed_size = record.size;
		merge->allowed = allocate(record.size, 1);
	}
	record.size = copy_allowed_parts(merge->allowed, &record);
	record.bytes = merge->allowed;
	return record;
}

static void copy_block(struct merge *merge, const struct capture *capture, const struct record *whole)
{
	const struct record allowed = allowed_parts(merge, *whole), *record = &allowed;
	const struct renumbering *renumbering = &merge->renumberings[capture - merge->captures];
	__u32 type = get32(record->bytes, record->swapped), interface = record->interface;

	append(merge, record->bytes, record->size);
	if (record->swapped != merge->swapped && !swap_block(merge->pending, record))
		cannot_merge(capture, "it is in another byte order and has a block or option of unknown layout");
	if (type == BLOCK_STATISTICS) {
		interface = get32(record->bytes + BLOCK_BODY_AT, record->swapped);
		if (record->size <= STATISTICS_OPTIONS_AT || interface >= renumbering->count)
			cannot_merge(capture, "it has statistics of no interface");
	}
	/* Go back over the first field, which in these blocks is the interface. */
	merge->len = BLOCK_BODY_AT;
	if (type == BLOCK_PACKET || type == BLOCK_STATISTICS) {
		append32(merge, renumbering->numbers[interface]);
	} else if (type == BLOCK_OLD_PACKET) {
		if (renumbering->numbers[interface] > UINT16_MAX)
			cannot_merge(capture, "its packet blocks cannot name over 65536 interfaces");
		append16(merge, renumbering->numbers[interface]);
	}
	merge->len = record->size;
	write_pending(merge);
}

static void merge_packet(struct merge *merge, const struct capture *capture, const struct record *packet)
{
	const __u32 *numbers = merge->renumberings[capture - merge->captures].numbers;

	if (packet->swapped != merge->swapped && follows_file_byte_order(packet->link_type))
		cannot_merge(capture, "its link headers are in another byte order");
	if (!merge->pcapng)
		write_pcap_packet(merge, capture, packet);
	else if (capture->parser.format == FORMAT_PCAP)
		write_packet_block(merge, packet, numbers[0],
				   packet->time_ns / (capture->parser.pcap.nanoseconds ? 1 : 1000));
	else if (get32(packet->bytes, packet->swapped) == BLOCK_SIMPLE_PACKET)
		write_packet_block(merge, packet, numbers[0], 0);
	else
		copy_block(merge, capture, packet);
}

/* The output's header is written by now, so a later section's comments need another block. */
static void write_later_comments(struct merge *merge, const struct record *header)
{
	size_t empty;

	/* An empty name resolution block can carry comments, and means nothing by itself. */
	begin_block(merge, BLOCK_NAMES);
	append_option(merge, CODE_END, "", 0);
	empty = merge->len;
	append_section_options(merge, header, false);
	if (merge->len == empty) {
		merge->len = 0;
		return;
	}
	append_option(merge, CODE_END, "", 0);
	end_block(merge);
}

static void merge_record(struct merge *merge, const struct capture *capture, const struct record *record)
{
	struct renumbering *renumbering = &merge->renumberings[capture - merge->captures];

	switch ((enum record_kind)record->kind) {
	case RECORD_PCAP_HEADER:
		number_interface(merge, renumbering);
		if (merge->pcapng)
			write_pcap_as_interface(merge, &capture->parser);
		break;
	case RECORD_SECTION:
		if (renumbering->has_begun)
			write_later_comments(merge, record);
		renumbering->has_begun = true;
		renumbering->count = 0;
		break;
	case RECORD_INTERFACE:
		number_interface(merge, renumbering);
		copy_block(merge, capture, record);
		break;
	case RECORD_PACKET:
		merge_packet(merge, capture, record);
		break;
	case RECORD_OTHER:
		if (get32(record->bytes, record->swapped) != BLOCK_DO_NOT_COPY)
			copy_block(merge, capture, record);
		break;
	case RECORD_UNREADABLE:
		cannot_merge(capture, "it has a section whose pcapng version is not 1");
	}
}

struct writer start_writer(struct output *output, const struct captures *captures)
{
	return (struct writer){
		.output = output,
		.merge = captures->count > 1 ? start_merge(output, captures) : NULL,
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

void write_record(struct writer *writer, const struct buffered *entry)
{
	if (entry->record.kind == RECORD_UNREADABLE)
		end_section(writer);
	if (writer->merge)
		merge_record(writer->merge, entry->capture, &entry->record);
	else if (entry->record.kind == RECORD_SECTION)
		begin_section(writer, &entry->record);
	else
		write_output(writer->output, entry->record.bytes, entry->record.size);
}

void finish_writer(struct writer *writer)
{
	end_section(writer);
	close_output(writer->output);
}
