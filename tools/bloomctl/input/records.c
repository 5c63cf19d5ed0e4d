// SPDX-License-Identifier: GPL-2.0
/* Joining lines into records, where a quoted cell holds line breaks. */
#include "lib/keys/columns.h"
#include "lib/keys/comments.h"
#include "records.h"

/* A cell of prose can look like two rows, or like rows of two columns, but hardly like more of both. */
#define FEWEST_SURE_ROWS	3
#define FEWEST_SURE_COLUMNS	3

bool joins_lines(const struct table *table)
{
	/* A heading shows that the file is a table, even if the key is a whole row of it. */
	if (!table->format.field_count)
		return table->has_heading && table->format.type == BLOOM_KEY_TEXT;
	return table->format.separator != BLANKS && !table_is_json(table);
}

const char *separators_of(const struct table *table)
{
	static char own[2];

	own[0] = table->format.separator;
	if (!own[0] && !table->format.field_count && !table->awaits_heading)
		own[0] = table->heading.separator ?: ',';
	return *own ? own : "\t,;";
}

/* Read on to the end of the quoted cell, from where the last call had to wait for input. */
static enum quoting join_lines(struct lines *lines, const char *separators, struct record *record)
{
	enum quoting state = QUOTES_OPEN;
	struct span line;

	if (record->open_bytes)
		lines_rewind(lines, record->text.start + record->open_bytes, record->open_number);
	record->open_bytes = 0;
	while (state == QUOTES_OPEN && lines_next(lines, &line)) {
		state = quoting_after(line, state, separators);
		record->text = span_between(record->text.start, span_end(line));
	}
	return state;
}

/* Returns how many lines @text has if each of them has this many columns, or else 0. */
static size_t count_rows(struct span text, char separator, size_t columns)
{
	const char *at, *stop, *end = span_end(text);
	size_t rows = 0;

	for (at = text.start; at < end; at = stop + (stop < end)) {
		stop = memchr(at, '\n', end - at) ?: end;
		if (!without_final_crs(span_between(at, stop)).len)
			continue;
		if (count_columns(span_between(at, stop), separator) != columns)
			return 0;
		rows++;
	}
	return rows;
}

/* Two stray quotes make one record of all the rows between them. Returns whether @text stays one. */
static bool check_joined(struct lines *lines, struct table *table, struct span first, struct span text,
			 char separator)
{
	size_t columns = table->format.row_columns ?: count_columns(first, separator);
	size_t rows = columns < 2 ? 0 : count_rows(text, separator, columns);

	if (!rows)
		return true;
	if (separator != '\t' && !table->given_separator && rows >= FEWEST_SURE_ROWS &&
	    columns >= FEWEST_SURE_COLUMNS) {
		lines->error = "a cell starts with a quote that would join lines that each look like a whole row; close the quote, or if they are one record name the separator with -t";
		return false;
	}
	if (!table->said_joined)
		table_remark(table, "opens a quote over lines that each look like a whole row; %s",
			     separator == '\t' ? "such quotes are taken as text" : "they are taken as one record");
	table->said_joined = true;
	return separator != '\t';
}

/* Extend @record, whose first line leaves a quote open. */
static bool complete_record(struct lines *lines, struct table *table, struct record *record)
{
	const char *separators = separators_of(table);
	struct span first = record->text;
	enum quoting state = join_lines(lines, separators, record);
	bool has_tabs = strchr(separators, '\t') && before_any(first, "\t").len < first.len;
	const char *mark = span_end(before_any(first, separators));
	size_t open_bytes = lines->buffer + lines->start - first.start;
	unsigned long long open_number = lines->number + 1;

	if (lines->error)
		return false;
	if (state == QUOTES_CLOSED &&
	    check_joined(lines, table, first, record->text,
			 has_tabs ? '\t' : mark < span_end(first) ? *mark : *separators))
		return true;

	lines_rewind(lines, first.start, record->number);
	if (state == QUOTES_OPEN && lines_can_fill(lines)) {
		record->open_bytes = open_bytes;
		record->open_number = open_number;
		return false;
	}
	if (lines->error) {
		lines->number = record->number;
		return false;
	}
	lines_next(lines, &record->text);
	/* Many files with tabs know no quoting, and a quote is then just text. */
	if (has_tabs)
		return true;
	lines->error = "a cell starts with a quote that no quote ends, within 256 MiB; close it, or if quotes mean nothing in this file take them out, as with tr -d '\"'";
	return false;
}

static bool opens_a_quote(const struct table *table, struct span line)
{
	/* Below a heading, only the whole record shows whether it is a comment or a row. */
	return joins_lines(table) && quoting_after(line, QUOTES_CLOSED, separators_of(table)) == QUOTES_OPEN &&
	       (table->format.row_columns > 1 || !has_no_data(&table->format, line));
}

bool next_record(struct lines *lines, struct table *table, struct record *record)
{
	if (!lines_next(lines, &record->text))
		return false;
	record->raw = lines->raw;
	record->number = lines->number;
	if (!lines->zero && opens_a_quote(table, record->text) && !complete_record(lines, table, record))
		return false;
	record->raw = span_between(record->raw.start, span_end(lines->raw));
	return true;
}
