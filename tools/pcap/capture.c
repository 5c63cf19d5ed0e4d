// SPDX-License-Identifier: GPL-2.0
/* Reading one capture, a record at a time. */
#include "cli/message.h"
#include "capture.h"

static void refuse_if_compressed(const struct input *input)
{
	static const struct {
		const char *magic, *name, *reader;
	} formats[] = {
		{ "\x1f\x8b", "gzip", "zcat" },
		{ "\x28\xb5\x2f\xfd", "zstd", "zstdcat" },
		{ "\x50\x2a\x4d\x18", "zstd", "zstdcat" },
		{ "\xfd\x37zX", "xz", "xzcat" },
		{ "BZh", "bzip2", "bzcat" },
		{ "\x04\x22\x4d\x18", "lz4", "lz4cat" },
		{ "PK\x03\x04", "zip", "funzip" },
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(formats); i++)
		if (!strncmp((const char *)input->buffer, formats[i].magic, strlen(formats[i].magic)))
			fail("%s is compressed with %s; pipe it through %s, and give - as the file",
			     input_name(input), formats[i].name, formats[i].reader);
}

/* Returns what is wrong with a capture that ends here, or NULL. */
static const char *error_at_end(const struct capture *capture)
{
	if (capture->input.start != capture->input.end)
		return "it ends in the middle of a record";
	if (capture->parser.in_unreadable_section && !capture->parser.had_readable_section)
		return "its pcapng version is not 1";
	return NULL;
}

static enum stepped read_record(struct capture *capture)
{
	struct input *input = &capture->input;

	for (;;) {
		enum parsed parsed = parse_record(&capture->parser, input->buffer + input->start,
						  input->end - input->start, &capture->next);

		if (parsed == PARSED_ERROR)
			return STEPPED_INTO_DAMAGE;
		if (parsed == PARSED_RECORD) {
			input->start += capture->next.size;
			capture->packets += capture->next.kind == RECORD_PACKET;
			return STEPPED_ON;
		}
		switch (fill_input(input)) {
		case FILLED_MORE:
			break;
		case FILLED_NOTHING_YET:
			return STEPPED_NOWHERE_YET;
		case FILLED_UNTIL_STOPPED:
			return STEPPED_TO_END;
		case FILLED_ALL:
			capture->parser.error = error_at_end(capture);
			return capture->parser.error ? STEPPED_INTO_DAMAGE : STEPPED_TO_END;
		case FILLED_UNTIL_DAMAGE:
			capture->parser.error = input->error;
			return STEPPED_INTO_DAMAGE;
		}
	}
}

void open_capture(struct capture *capture, const char *path)
{
	struct input *input = &capture->input;
	enum stepped stepped;

	open_input(input, path);
	while ((stepped = read_record(capture)) == STEPPED_NOWHERE_YET)
		wait_for_input(input);
	if (stepped == STEPPED_TO_END)
		fail("%s is empty; a capture has at least a header", input_name(input));
	if (input->error)
		fail("cannot read %s: %s", input_name(input), input->error);
	if (stepped == STEPPED_INTO_DAMAGE) {
		refuse_if_compressed(input);
		fail("%s is not a pcap or pcapng capture: %s", input_name(input), capture->parser.error);
	}
	capture->header = capture->next;
	capture->header.bytes = memcpy(allocate(capture->next.size, 1), capture->next.bytes,
				       capture->next.size);
}

enum stepped step_capture(struct capture *capture)
{
	struct input *input = &capture->input;
	/* After a signal a file ends at once, or the buffered start of each waiting file would be written. */
	enum stepped stepped = !input->is_live && stopping_signal() ? STEPPED_TO_END : read_record(capture);

	if (stepped == STEPPED_INTO_DAMAGE)
		notice("%s is cut off or damaged after %llu packets: %s", input_name(input),
		       capture->packets, capture->parser.error);
	if (stepped == STEPPED_INTO_DAMAGE || stepped == STEPPED_TO_END)
		close_input(input);
	return stepped;
}
