// SPDX-License-Identifier: GPL-2.0
/* One file's shape. bloomctl(8) gives the rules. */
#include <stdarg.h>
#include <stdio.h>

#include "cli/message.h"
#include "lib/keys/columns.h"
#include "lib/keys/comments.h"
#include "lib/keys/digits.h"
#include "json.h"
#include "table.h"

#define MAX_COLUMN	1000
#define SEPARATORS	4

static bool is_number(struct span text)
{
	return strspn(text.start, "0123456789") >= text.len;
}

static bool is_open_range(struct span text)
{
	return text.len > 1 && span_end(text)[-1] == '-' && is_number((struct span){ text.start, text.len - 1 });
}

const char *table_set_fields(struct table *table, const char *list)
{
	struct columns columns = columns_of(span_of(list), ',');
	struct key_format *format = &table->format;
	struct span field;
	unsigned int i;
	__u64 number;

	while (next_column(&columns, &field)) {
		if (format->field_count == MAX_FIELDS)
			return problem("--field: give at most %d columns", MAX_FIELDS);
		if (!columns.quoted && is_open_range(field)) {
			if (columns.at)
				return "--field: only the last column may run to the end of the line";
			format->rest_field = strtoul(field.start, NULL, 10);
			field.len--;
		}
		if (!is_number(field) || columns.quoted) {
			table->names[format->field_count++] = field;
			table->has_names = true;
		} else if (parse_number(field, MAX_COLUMN, &number) && number) {
			format->fields[format->field_count++] = number;
		} else {
			return problem("--field: %s is out of range; columns are numbered from 1 to %d",
				       quote_bytes(field.start, field.len), MAX_COLUMN);
		}
	}
	for (i = 0; i < format->field_count; i++) {
		if (table_is_json(table) && (!table->names[i].start || table->given_separator))
			return "--field: write 2 or 2,3, or give --header to use names; members of JSON go with no number and no -t";
		if (format->rest_field && (table->names[i].start || format->fields[i] > format->rest_field))
			return "--field: with N- the other columns must be numbers below N";
	}
	return check_field_count(format->type, format->field_count);
}

void table_end(struct table *table)
{
	free((char *)table->heading.raw.start);
	free((char *)table->title.start);
}

/* What looks like a comment says nothing about the separator, unless the heading has that. */
static size_t columns_by(const struct table *table, struct span line, char separator)
{
	struct key_format format = table->format;

	format.separator = separator;
	return count_columns(separator == format.headings_separator ? line : before_comment(&format, line),
			     separator);
}

/* In prose and in logs, a semicolon comes after blanks and is rarer. */
static bool semicolons_lead(const struct table *table, struct span line)
{
	line = trim(line);
	if (before_any(line, ",").len < before_any(line, ";").len)
		return false;
	return before_any(line, ";").len < before_any(line, " \t").len ||
	       columns_by(table, line, ';') >= columns_by(table, line, BLANKS);
}

static unsigned int last_field(const struct key_format *format)
{
	unsigned int last = 0, i;

	for (i = 0; i < format->field_count; i++)
		last = format->fields[i] > last ? format->fields[i] : last;
	return last;
}

/* Whether tabs seem only to line the columns up, or to be any blanks, as in a hosts file. */
static bool tabs_are_blanks(const struct table *table, struct span line)
{
	struct columns columns = columns_of(line, '\t');
	unsigned int last = last_field(&table->format);
	struct span column;

	while (last-- && next_column(&columns, &column))
		if (!column.len)
			return true;
	return table->format.comments && columns_by(table, line, '\t') == columns_by(table, line, BLANKS);
}

/* All of them, the likeliest first. After a typed key, a semicolon is likely a comment. */
static const char *separators_for(const struct table *table, struct span line)
{
	bool semicolons = table->format.type == BLOOM_KEY_TEXT && semicolons_lead(table, line);

	if (tabs_are_blanks(table, line) && table->format.type == BLOOM_KEY_TEXT)
		return semicolons ? ";, \t" : ", \t;";
	return semicolons ? "\t;, " : "\t, ;";
}

static const char *parse_by(const struct table *table, char separator, struct span line,
			    struct key *key)
{
	struct key_format format = table->format;

	format.separator = separator;
	return parse_key(&format, line, key);
}

struct choice {
	char separator;		/* 0 if the line has none */
	char rival;		/* another that gives a different key, or 0 */
	bool works;
};

/* The likeliest separator that gives a key; else one that gives an empty cell; else any. */
static struct choice choose_in(const struct table *table, struct span line, bool anywhere, struct key *key)
{
	char order[SEPARATORS + 2] = { table->heading.separator }, *separator;
	struct choice choice = {};
	struct span chosen = {};

	strcat(order, separators_for(table, line));
	for (separator = order; *separator; separator++) {
		bool works;

		if ((anywhere ? count_columns(line, *separator) : columns_by(table, line, *separator)) < 2)
			continue;
		works = !parse_by(table, *separator, line, key) || key->found == FOUND_TOO_WIDE;
		if (chosen.start) {
			if (works && key->found == FOUND_KEY && !choice.rival &&
			    !spans_equal(chosen, key->text))
				choice.rival = *separator;
			continue;
		}
		if (!choice.separator || (works && (!choice.works || key->found == FOUND_KEY)))
			choice = (struct choice){ *separator, 0, works };
		if (works && key->found == FOUND_KEY)
			chosen = key->text;
	}
	return choice;
}

/* If no separator gives a key before what looks like a comment, that is part of an earlier cell. */
static struct choice choose(const struct table *table, struct span line, struct key *key)
{
	struct choice choice = choose_in(table, line, false, key), wider;

	if (choice.works || (!choice.separator && !parse_by(table, BLANKS, line, key)))
		return choice;
	wider = choose_in(table, line, true, key);
	return wider.works ? wider : choice;
}

static const char *as_option(char separator)
{
	static char text[sizeof("'\\t'")];

	sprintf(text, separator == '\t' ? "'\\t'" : "'%c'", separator);
	return text;
}

void table_remark(struct table *table, const char *format, ...)
{
	static char text[256];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	table->remark = text;
}

static const char *parse_undecided(struct table *table, struct span line, struct key *key)
{
	struct choice choice;

	if (has_no_data(&table->format, line))
		return parse_by(table, BLANKS, line, key);
	choice = choose(table, line, key);
	table->format.separator = choice.separator;
	if (choice.rival)
		table_remark(table, "splits more than one way, and %s are taken as the separator; for %s, give -t %s",
			     separator_name(choice.separator), separator_name(choice.rival),
			     as_option(choice.rival));
	return parse_by(table, choice.separator ?: BLANKS, line, key);
}

/*
 * Lists that were pasted together have lines of other shapes. Trying another separator on a
 * line that failed is safe where the key proves it right, as an address does and a word does not.
 */
static bool may_try_others(const struct table *table, struct span line)
{
	const struct key_format *format = &table->format;
	bool lacks_ours = columns_by(table, line, format->separator) < 2;

	if (table->separator_is_known)
		return false;
	if (format->type == BLOOM_KEY_TEXT)
		return lacks_ours && format->separator == '\t';
	return lacks_ours || ((is_address(format->type) || is_flow(format->type)) &&
			      (format->separator == BLANKS || format->fields[0] == 1));
}

static const char *parse_odd_line(struct table *table, struct span line, struct key *key)
{
	struct choice choice = choose(table, line, key);

	if (!choice.works || (table->format.type == BLOOM_KEY_TEXT && choice.separator != BLANKS))
		return parse_key(&table->format, line, key);
	if (!table->said_mixed)
		table_remark(table, "has no key between %s, as earlier lines have, so lines like it are split at %s",
			     separator_name(table->format.separator), separator_name(choice.separator));
	table->said_mixed = true;
	return parse_by(table, choice.separator, line, key);
}

const char *table_parse(struct table *table, struct span line, struct key *key)
{
	const struct key_format *format = &table->format;
	const char *error;

	if (table_is_json(table) && !has_no_data(format, line))
		return parse_json_line(format, table->names, line, key);
	if (format->field_count && !table->has_names && is_json(line)) {
		key->found = FOUND_WRONG_FORMAT;
		key->text = line;
		return "is JSON, which has no columns; name a member, as in --field NAME, or take the keys out with jq -r";
	}
	if (format->field_count && !format->separator)
		return parse_undecided(table, line, key);
	error = parse_key(format, line, key);
	if (error)
		return format->field_count && key->found != FOUND_TOO_WIDE && may_try_others(table, line) ?
		       parse_odd_line(table, line, key) : error;

	if (format->separator == '\t' && !key->text.len && key->found != FOUND_NO_DATA &&
	    !table->separator_is_known && !table->heading.separator && !table->said_tabs) {
		table_remark(table, "has an empty cell for its key; if tabs only line the columns up, give -t ' '");
		table->said_tabs = true;
	}
	return NULL;
}

static size_t count_byte(struct span text, char byte)
{
	size_t count = 0, i;

	for (i = 0; i + 8 <= text.len; i += 8) {
		__u64 differs = eight_bytes_at(text.start + i) ^ EACH_BYTE(byte);
		__u64 zeros = ~(((differs & EACH_BYTE(0x7f)) + EACH_BYTE(0x7f)) | differs) & EACH_BYTE(0x80);

		count += (zeros >> 7) * EACH_BYTE(1) >> 56;
	}
	for (; i < text.len; i++)
		count += text.start[i] == byte;
	return count;
}

/* Whether @line has data beyond the heading's last column. Empty cells and a comment are no data. */
bool outruns_heading(const struct table *table, struct span line)
{
	const struct key_format *format = &table->format;
	struct columns columns = columns_of(line, format->separator);
	size_t width = table->heading.columns, last, number;
	struct span column;

	if (!format->field_count || format->rest_field || !format->separator || format->separator == BLANKS)
		return false;
	if (format->separator != table->heading.separator)
		width = count_columns(table->heading.line, format->separator);
	if (count_byte(line, format->separator) < width)
		return false;
	last = last_field(format);
	/* A first line that lacks the key's column is only a title, and says nothing of the rows. */
	if (last > width)
		return false;
	for (number = 1; columns.at; number++) {
		if (number == last)
			columns.end = span_end(before_comment(format, span_between(columns.at, columns.end)));
		next_column(&columns, &column);
		if (number > width && column.len)
			return !format->comments || columns.quoted || *column.start != '#';
	}
	return false;
}
