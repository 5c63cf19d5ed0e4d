// SPDX-License-Identifier: GPL-2.0
/* Writing records out: as they came from one capture, or joined into one from several. */
#include <stdint.h>

#include "merge.h"
#include "writer.h"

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
