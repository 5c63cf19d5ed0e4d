// SPDX-License-Identifier: GPL-2.0
/* Joining lines into records, where a quoted cell holds line breaks. */
#include "lib/keys/columns.h"
#include "lib/keys/comments.h"
#include "records.h"

#define AMBIGUOUS_QUOTE	"a cell starts with a quote that would join lines that look like rows of their own; " \
			"close the quote, or if they are one record give --multiline"

bool joins_lines(const struct table *table)
{
	/* A heading or --multiline shows that the file is a table, even if the key is a whole row of it. */
	if (!table->format.field_count && table->format.separator != BLANKS)
		return (table->has_heading || table->multiline) && table->format.type == BLOOM_KEY_TEXT;
	return table->format.separator != BLANKS && !table_is_json(table);
}

const char *separators_of(const struct table *table)
{
	static char own[2];

	own[0] = table->format.separator;
	if (!own[0] && !table->format.field_count && table->has_heading && !table->awaits_heading)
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

/* Returns 0 if @text has none of them. */
static char separator_in(struct span text, const char *separators)
{
	const char *mark = span_end(before_any(text, separators));

	if (strchr(separators, '\t') && before_any(text, "\t").len < text.len)
		return '\t';
	return mark < span_end(text) ? *mark : 0;
}

/* Prose has a space after its commas, so with @in_prose such a separator does not count. */
static size_t count_cells(struct span text, char separator, bool in_prose)
{
	struct columns columns = columns_of(text, separator);
	struct span column;
	size_t count = 0;

	while (next_raw_column(&columns, &column))
		count += !in_prose || !count || !starts_with(column, " ");
	return count;
}

/*
 * Two stray quotes make one record of all the rows between them. Returns whether @record, which
 * starts with the line @first, could as well be such rows.
 */
static bool may_be_rows(struct table *table, const struct record *record, struct span first, char separator)
{
	size_t width = table->format.row_columns ?: table->first_columns, rows = 0, lines = 0;
	size_t joined = count_columns(record->text, separator);
	bool in_prose = count_cells(record->text, separator, true) == joined, is_a_row = false;
	size_t own = count_cells(first, separator, in_prose);
	const char *at, *stop, *end = span_end(record->text);

	if (joined == width && own != width)
		return false;
	for (at = span_end(first); at < end; at = stop + (stop < end)) {
		struct span line;
		size_t cells;

		stop = memchr(at, '\n', end - at) ?: end;
		line = trim(span_between(at, stop));
		/* A line that ends with a comma may as well be "Dear Ann," as a row with an empty cell. */
		if (!line.len || (stop < end && span_end(line)[-1] == separator))
			continue;
		cells = count_cells(span_between(at, stop), separator, in_prose);
		is_a_row = cells > 1 && (cells == own || cells == width);
		rows += is_a_row;
		/* A line with no separator at all is a strong sign of prose, so it counts twice. */
		lines += 1 + (cells == 1);
	}
	if (table->format.row_columns > 1 && joined != width && (own == width || rows))
		return true;
	/* Most lines must be rows. The one with the second quote breaks a tie. */
	if (2 * rows + is_a_row <= lines)
		return false;
	if (rows > 1 || own == width || joined <= own)
		return true;
	/* The halves of a record can be equally wide, so only another row can tell. */
	if (!width && !table->awaits_heading && !table->doubted.number)
		table->doubted = (struct doubted_record){ record->number, own };
	return false;
}

/* Extend @record, whose first line leaves a quote open. */
static bool complete_record(struct lines *lines, struct table *table, struct record *record)
{
	const char *separators = separators_of(table);
	struct span first = record->text;
	enum quoting state = join_lines(lines, separators, record);
	char separator = separator_in(first, separators);
	size_t open_bytes = lines->buffer + lines->start - first.start;
	unsigned long long open_number = lines->number + 1;

	if (lines->error)
		return false;
	if (state == QUOTES_CLOSED &&
	    (table->multiline ||
	     !may_be_rows(table, record, first, separator ?: separator_in(record->text, separators) ?: ',')))
		return true;

	lines_rewind(lines, first.start, record->number);
	if (state == QUOTES_OPEN && lines_can_fill(lines)) {
		record->open_bytes = open_bytes;
		record->open_number = open_number;
		return false;
	}
	lines_next(lines, &record->text);
	/* Old spreadsheets end rows with CR, and have LF only within cells. */
	if (record->number == 1 && memchr(first.start, '\r', first.len)) {
		lines->error = ENDS_WITH_CR;
		return false;
	}
	if (separator != '\t') {
		lines->error = state == QUOTES_CLOSED ? AMBIGUOUS_QUOTE :
			"a cell starts with a quote that no quote ends, within 256 MiB; close it, or if quotes mean nothing in this file take them out, as with tr -d '\"'";
		return false;
	}
	/* Many files with tabs know no quoting, and a quote is then just text. */
	if (state == QUOTES_CLOSED && !table->said_joined) {
		table_remark(table, "opens a quote over lines that look like rows of their own; such quotes are taken as text, unless --multiline is given");
		table->said_joined = true;
	}
	return true;
}

/* Without a heading, the first record that is not in doubt tells how wide a row is. */
static bool learn_width(struct lines *lines, struct table *table, const struct record *record)
{
	if (table->awaits_heading || table->doubted.number == record->number ||
	    has_no_data(&table->format, record->text))
		return true;
	table->first_columns = count_columns(record->text, separator_in(record->text, separators_of(table)) ?: ',');
	if (table->first_columns == table->doubted.columns) {
		lines->number = table->doubted.number;
		lines->error = AMBIGUOUS_QUOTE;
	}
	table->doubted = (struct doubted_record){};
	return !lines->error;
}

static bool opens_a_quote(const struct table *table, struct span line)
{
	/* Below a heading, only the whole record shows whether it is a comment or a row. */
	return quoting_after(line, QUOTES_CLOSED, separators_of(table)) == QUOTES_OPEN &&
	       (table->format.row_columns > 1 || !has_no_data(&table->format, line));
}

bool next_record(struct lines *lines, struct table *table, struct record *record)
{
	if (!lines_next(lines, &record->text))
		return false;
	record->raw = lines->raw;
	record->number = lines->number;
	if (lines->zero || !joins_lines(table))
		return true;
	if (opens_a_quote(table, record->text) && !complete_record(lines, table, record))
		return false;
	record->raw = span_between(record->raw.start, span_end(lines->raw));
	return table->first_columns || learn_width(lines, table, record);
}
