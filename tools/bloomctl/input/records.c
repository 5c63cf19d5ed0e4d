// SPDX-License-Identifier: GPL-2.0
/* Joining lines into records, where a quoted cell holds line breaks. */
#include "lib/keys/columns.h"
#include "records.h"

/* After each read, an open record is searched again from its start. */
#define MAX_JOINED_BYTES (256 * 1024)

/* So that a cell is the same key, whichever ending the file's lines have. */
static size_t drop_carriage_returns(char *text, size_t len)
{
	size_t kept = 0, i;

	for (i = 0; i < len; i++) {
		while (text[i] == '\n' && kept && text[kept - 1] == '\r')
			kept--;
		text[kept++] = text[i];
	}
	return kept;
}

bool complete_record(struct lines *lines, const char *separators, struct span *record)
{
	enum quoting state = quoting_after(*record, QUOTES_CLOSED, separators);
	unsigned long long number = lines->number;
	struct span whole = *record, line;

	if (state == QUOTES_CLOSED)
		return true;
	while (state == QUOTES_OPEN && whole.len <= MAX_JOINED_BYTES && lines_next(lines, &line)) {
		state = quoting_after(line, state, separators);
		whole = span_between(whole.start, span_end(line));
	}
	if (lines->error)
		return false;
	if (state == QUOTES_CLOSED && whole.len <= MAX_JOINED_BYTES) {
		record->len = drop_carriage_returns(lines->buffer + (whole.start - lines->buffer),
						    whole.len);
		return true;
	}

	lines_rewind(lines, record->start, number);
	if (state == QUOTES_OPEN && whole.len <= MAX_JOINED_BYTES && lines_can_fill(lines))
		return false;
	lines_next(lines, record);
	/* Many files with tabs know no quoting, and a quote is then just text. */
	if (before_any(*record, "\t").len < record->len && strchr(separators, '\t'))
		return true;
	lines->error = "a cell starts with a quote that no quote ends, within 256 KiB; close it, or if quotes mean nothing in this file take them out, as with tr -d '\"'";
	return false;
}
