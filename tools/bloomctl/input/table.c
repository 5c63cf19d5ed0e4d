// SPDX-License-Identifier: GPL-2.0
/* One file's shape. docs/bloomctl.md gives the rules. */
#include <stdarg.h>
#include <stdio.h>

#include "cli/message.h"
#include "lib/keys/columns.h"
#include "table.h"

#define MAX_COLUMN	1000
#define SEPARATORS	4

static bool is_number(struct span text)
{
	return strspn(text.start, "0123456789") >= text.len;
}

const char *table_set_fields(struct table *table, const char *list)
{
	struct columns columns = columns_of(span_of(list), ',');
	struct key_format *format = &table->format;
	struct span field;
	__u64 number;

	while (next_column(&columns, &field)) {
		if (format->field_count == MAX_FIELDS)
			return problem("--field: give at most %d columns", MAX_FIELDS);
		if (!is_number(field) || columns.quoted) {
			if (!table->awaits_heading)
				return problem("--field: %s is not a column's number; write 2 or 2,3, or give --header to use names",
					       quote_bytes(field.start, field.len));
			table->names[format->field_count++] = field;
			table->has_names = true;
		} else if (parse_number(field, MAX_COLUMN, &number) && number) {
			format->fields[format->field_count++] = number;
		} else {
			return problem("--field: %s is out of range; columns are numbered from 1 to %d",
				       quote_bytes(field.start, field.len), MAX_COLUMN);
		}
	}
	return check_field_count(format->type, format->field_count);
}

const char *table_quoting_separators(const struct table *table)
{
	static char own[2];

	/* A heading shows that the file is a table, even if the key is a whole row of it. */
	if (!table->format.field_count && table->has_heading && table->format.type == BLOOM_KEY_TEXT) {
		own[0] = table->headings_separator ?: ',';
		return table->awaits_heading ? "\t,;" : own;
	}
	if (!table->format.field_count || table->format.separator == BLANKS)
		return NULL;
	own[0] = table->format.separator;
	return *own ? own : "\t,;";
}

static size_t columns_by(const struct table *table, struct span line, char separator)
{
	struct key_format format = table->format;

	format.separator = separator;
	return count_columns(data_of(&format, line), separator);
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

/* Whether tabs seem only to line the columns up, or to be any blanks, as in a hosts file. */
static bool tabs_are_blanks(const struct table *table, struct span line)
{
	struct columns columns = columns_of(line, '\t');
	unsigned int last = 0, i;
	struct span column;

	for (i = 0; i < table->format.field_count; i++)
		last = table->format.fields[i] > last ? table->format.fields[i] : last;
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
static struct choice choose(const struct table *table, struct span line, struct key *key)
{
	char order[SEPARATORS + 2] = { table->headings_separator }, *separator;
	struct choice choice = {};
	struct span chosen = {};

	strcat(order, separators_for(table, line));
	for (separator = order; *separator; separator++) {
		bool works;

		if (columns_by(table, line, *separator) < 2)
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

static const char *as_option(char separator)
{
	static char text[sizeof("'\\t'")];

	sprintf(text, separator == '\t' ? "'\\t'" : "'%c'", separator);
	return text;
}

static void __printf(2, 3) remark(struct table *table, const char *format, ...)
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

	if (!trim(data_of(&table->format, line)).len)
		return parse_by(table, BLANKS, line, key);
	choice = choose(table, line, key);
	table->format.separator = choice.separator;
	if (choice.rival)
		remark(table, "splits more than one way, and %s are taken as the separator; for %s, give -t %s",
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

	if (table->separator_is_given)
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
		remark(table, "has no key between %s, as earlier lines have, so lines like it are split at %s",
		       separator_name(table->format.separator), separator_name(choice.separator));
	table->said_mixed = true;
	return parse_by(table, choice.separator, line, key);
}

const char *table_parse(struct table *table, struct span line, struct key *key)
{
	const struct key_format *format = &table->format;
	const char *error;

	if (format->field_count && !format->separator)
		return parse_undecided(table, line, key);
	error = parse_key(format, line, key);
	if (error)
		return format->field_count && key->found != FOUND_TOO_WIDE && may_try_others(table, line) ?
		       parse_odd_line(table, line, key) : error;

	if (format->separator == '\t' && !key->text.len && key->found != FOUND_NO_DATA &&
	    !table->separator_is_given && !table->headings_separator && !table->said_tabs) {
		remark(table, "has an empty cell for its key; if tabs only line the columns up, give -t ' '");
		table->said_tabs = true;
	}
	return NULL;
}

/* Returns NULL, or a name that the heading does not have exactly once. */
static const struct span *find_names(struct table *table, struct span heading, char separator)
{
	unsigned int i, number, matches;
	struct span column;

	for (i = 0; i < table->format.field_count; i++) {
		struct columns columns = columns_of(heading, separator);

		if (!table->names[i].start)
			continue;
		for (number = 1, matches = 0; next_column(&columns, &column); number++)
			if (spans_equal(column, table->names[i]) && !matches++)
				table->format.fields[i] = number;
		if (matches != 1)
			return &table->names[i];
	}
	return NULL;
}

static const char *take_names(struct table *table, struct span heading)
{
	char order[SEPARATORS + 2] = { table->format.separator ?: table->headings_separator };
	const struct span *missing = NULL;
	const char *separator;

	if (!table->format.separator)
		strcat(order, ",\t; ");
	for (separator = order; *separator; separator++) {
		const struct span *name = find_names(table, heading, *separator);

		if (!name) {
			table->format.separator = *separator;
			table->separator_is_given = true;
			return NULL;
		}
		missing = missing ?: name;
	}
	return problem("is the heading, and has no column named %s, or more than one",
		       quote_bytes(missing->start, missing->len));
}

const char *table_take_heading(struct table *table, struct span line, struct key *key)
{
	const char *mark = span_end(before_any(line, "\t"));
	struct table trial = *table;

	table->awaits_heading = false;
	if (mark == span_end(line))
		mark = span_end(before_any(line, ",;"));
	if (mark < span_end(line))
		table->headings_separator = *mark;
	if (table->has_names) {
		key->text = line;
		return take_names(table, line);
	}
	/* A table of one column has no separator, and its cells may have blanks. */
	if (table->format.type == BLOOM_KEY_TEXT && !table->format.separator &&
	    !table->headings_separator && count_columns(line, BLANKS) == 1)
		table->format.separator = ',';
	if (table->format.type != BLOOM_KEY_TEXT && !table_parse(&trial, line, key) &&
	    key->found == FOUND_KEY)
		remark(table, "is skipped as the heading, but looks like a key; is --header right?");
	return NULL;
}
