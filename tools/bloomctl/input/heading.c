// SPDX-License-Identifier: GPL-2.0
/* Finding a table's heading. The manual page gives the rules. */
#include "cli/message.h"
#include "lib/keys/columns.h"
#include "lib/keys/comments.h"
#include "heading.h"

#define MOST_TITLES	20
#define ZEEK_START	"#separator "
#define ZEEK_FIELDS	"#fields\t"

/* How well a line has the names of --field. */
struct fit {
	struct heading heading;
	const struct span *missing, *doubled;
	const struct span *doubled_in_other_case;
};

static void keep_copy(struct span *copy, struct span text)
{
	free((char *)copy->start);
	*copy = (struct span){ memcpy(allocate(1, text.len + 1), text.start, text.len), text.len };
}

static struct span after(struct span text, size_t len)
{
	return (struct span){ text.start + len, text.len - len };
}

static struct span without_marks(struct span comment)
{
	comment = trim(comment);
	while (comment.len && memchr("#;/", *comment.start, 3))
		comment = after(comment, 1);
	return comment;
}

static char likeliest_separator(const struct table *table, struct span line)
{
	const char *mark = span_end(before_any(line, "\t"));

	if (table->format.separator)
		return table->format.separator == BLANKS ? 0 : table->format.separator;
	if (mark == span_end(line))
		mark = span_end(before_any(line, ",;"));
	return mark < span_end(line) ? *mark : 0;
}

/* Returns how many columns have the name, and gives the number of the last in @field. */
static unsigned int count_named(struct columns columns, struct span name,
				bool (*equal)(struct span a, struct span b), unsigned int *field)
{
	unsigned int number, matches = 0;
	struct span column;

	for (number = 1; next_column(&columns, &column); number++) {
		if (equal(column, name)) {
			*field = number;
			matches++;
		}
	}
	return matches;
}

static struct fit fit_by(const struct table *table, struct span text, char separator)
{
	struct columns columns = columns_of(text, separator);
	struct fit fit = { .heading.columns = count_columns(text, separator) };
	unsigned int i, exact, loose;

	fit.heading.separator = separator == BLANKS ? 0 : separator;
	for (i = 0; i < table->format.field_count; i++) {
		const struct span *name = &table->names[i];

		fit.heading.fields[i] = table->format.fields[i];
		if (!name->start)
			continue;
		loose = count_named(columns, *name, spans_equal_in_any_case, &fit.heading.fields[i]);
		exact = count_named(columns, *name, spans_equal, &fit.heading.fields[i]);
		if (!loose)
			fit.missing = fit.missing ?: name;
		else if (loose > 1 && exact == 1)
			fit.doubled_in_other_case = name;
		else if (loose > 1)
			fit.doubled = name;
	}
	return fit;
}

static struct fit best_fit(const struct table *table, struct span text)
{
	struct fit first = fit_by(table, text, table->format.separator ?: likeliest_separator(table, text) ?: ',');
	const char *separator;

	for (separator = ",\t; "; first.missing && !table->format.separator && *separator; separator++) {
		struct fit fit = fit_by(table, text, *separator);

		if (!fit.missing)
			return fit;
	}
	return first;
}

static void propose(struct table *table, struct heading heading, const struct record *record, bool is_comment)
{
	heading.raw = table->heading.raw;
	heading.is_comment = is_comment;
	keep_copy(&heading.raw, record->raw);
	heading.line = (struct span){ heading.raw.start + (record->text.start - record->raw.start), record->text.len };
	table->heading = heading;
}

static void propose_names(struct table *table, const struct fit *fit, const struct record *record, bool is_comment)
{
	const struct span *name = fit->doubled_in_other_case;

	propose(table, fit->heading, record, is_comment);
	table->format.headings_separator = fit->heading.separator;
	table->format.row_columns = fit->heading.separator ? fit->heading.columns : 0;
	if (name)
		table_remark(table, "has two columns that fit %s, and the one in that letter case is taken",
			     quote_bytes(name->start, name->len));
}

static enum heading_step adopt(struct table *table, enum heading_step step)
{
	const struct heading *heading = &table->heading;
	struct key_format *format = &table->format;

	table->awaits_heading = false;
	format->headings_separator = heading->separator ?: BLANKS;
	/* Zeek escapes a # at the start of a row, so all lines that start with one are its own. */
	format->row_columns = table->is_zeek_log ? 0 : heading->columns;
	format->comment_lines |= heading->is_comment;
	if (table->has_names || table->is_zeek_log) {
		memcpy(format->fields, heading->fields, sizeof(format->fields));
		format->separator = format->headings_separator;
		table->separator_is_known = true;
	} else if (format->type == BLOOM_KEY_TEXT && !format->separator && heading->columns == 1) {
		/* A table of one column has no separator, and its cells may have blanks. */
		format->separator = ',';
	}
	if (table->titles && !table->remark)
		table_remark(table, "is where the table starts; skipped %u %s above its heading", table->titles,
			     table->titles == 1 ? "line" : "lines");
	return step;
}

/* With no name to look for, the first line is the heading, unless it is a key below a comment of its shape. */
static enum heading_step take_first_line(struct table *table, const struct record *record, struct key *key)
{
	struct span line = record->text;
	bool is_comment = has_no_data(&table->format, line);
	struct span text = is_comment ? without_marks(line) : line;
	struct heading heading = fit_by(table, text, likeliest_separator(table, text) ?: BLANKS).heading;
	struct table trial = *table;

	if (is_comment) {
		if (heading.separator)
			propose(table, heading, record, true);
		return HEADING_NOT_YET;
	}
	if (table->format.type != BLOOM_KEY_TEXT && !table_parse(&trial, line, key) && key->found == FOUND_KEY) {
		if (heading.separator && heading.separator == table->heading.separator &&
		    heading.columns == table->heading.columns)
			return adopt(table, HEADING_WAS_ABOVE);
		table_remark(table, "is skipped as the heading, but looks like a key; is --header right?");
	}
	propose(table, heading, record, false);
	return adopt(table, HEADING_IS_HERE);
}

static void note_title(struct table *table, const struct record *record, const struct span *name)
{
	if (table->titles)
		return;
	keep_copy(&table->title, record->text);
	table->title_number = record->number;
	table->missing_name = *name;
}

/* A sentence can have a name among its words, so words count for less than separated columns. */
static void weigh_comment(struct table *table, const struct record *record)
{
	struct span line = record->text;
	struct fit fit = best_fit(table, without_marks(line));

	if (fit.missing)
		fit = best_fit(table, line);
	if (fit.heading.columns == 1 && !has_no_data(&table->format, line))
		fit.missing = fit.missing ?: table->names;
	if (!fit.missing && !fit.doubled && (fit.heading.separator || !table->heading.separator))
		propose_names(table, &fit, record, true);
	else if ((fit.missing || fit.doubled) && !has_no_data(&table->format, line))
		note_title(table, record, fit.missing ?: fit.doubled);
}

/* The comment's first column has its mark, and perhaps a label such as "Columns:". */
static bool repeats(const struct heading *comment, struct span line)
{
	struct columns above = columns_of(comment->line, comment->separator);
	struct columns below = columns_of(line, comment->separator);
	struct span labelled, name;

	next_column(&above, &labelled);
	next_column(&below, &name);
	return memmem(labelled.start, labelled.len, name.start, name.len) && same_headings(above, below);
}

/* Whether a line, which has the names as @fit says, is data below the heading that was proposed. */
static bool follows_proposal(const struct table *table, struct span line, const struct fit *fit)
{
	const struct heading *above = &table->heading;
	bool has_its_columns = count_columns(line, above->separator ?: BLANKS) == above->columns;

	if (!above->line.start)
		return false;
	if (!fit->missing && (fit->heading.separator || above->is_comment))
		return above->separator && has_its_columns && !repeats(above, line);
	return has_its_columns || above->separator || !above->is_comment;
}

/* Text has no comments unless asked, so there a # may also be part of the first column's name. */
static bool may_be_a_comment(const struct table *table, struct span line)
{
	return has_no_data(&table->format, line) ||
	       (starts_with(trim(line), "#") &&
		(!best_fit(table, without_marks(line)).missing || best_fit(table, line).missing));
}

static enum heading_step seek_names(struct table *table, const struct record *record)
{
	struct span line = record->text;
	bool is_marked = may_be_a_comment(table, line);
	struct fit fit = best_fit(table, is_marked ? without_marks(line) : line);

	if (is_marked && (!fit.missing || !is_row(&table->format, line)) &&
	    (fit.missing || !fit.doubled || !fit.heading.separator)) {
		weigh_comment(table, record);
		return HEADING_NOT_YET;
	}
	if (follows_proposal(table, line, &fit))
		return adopt(table, HEADING_WAS_ABOVE);
	if (fit.missing) {
		note_title(table, record, fit.missing);
		return ++table->titles > MOST_TITLES ? HEADING_IS_MISSING : HEADING_NOT_YET;
	}
	if (fit.doubled) {
		table->titles = 0;
		note_title(table, record, fit.doubled);
		return HEADING_IS_AMBIGUOUS;
	}
	table->titles += table->heading.line.start && !table->heading.is_comment;
	propose_names(table, &fit, record, false);
	return fit.heading.separator || table->format.separator ? adopt(table, HEADING_IS_HERE) : HEADING_NOT_YET;
}

static enum heading_step take_zeek_fields(struct table *table, const struct record *record)
{
	struct fit fit = fit_by(table, after(record->text, strlen(ZEEK_FIELDS)), '\t');

	if (fit.missing || fit.doubled) {
		table->titles = 0;
		note_title(table, record, fit.missing ?: fit.doubled);
		return fit.missing ? HEADING_IS_MISSING : HEADING_IS_AMBIGUOUS;
	}
	table->is_zeek_log = true;
	propose_names(table, &fit, record, true);
	return adopt(table, HEADING_IS_HERE);
}

/* Excel reads a first line such as "sep=;" as the name of the separator. */
static bool take_separator_line(struct table *table, struct span line)
{
	if (line.len == strlen("\"sep=,\"") && starts_with(line, "\""))
		line = (struct span){ line.start + 1, line.len - 2 };
	if (line.len != strlen("sep=,") || strncasecmp(line.start, "sep=", 4) || !line.start[4])
		return false;
	table->format.separator = table->given_separator ?: line.start[4];
	table->separator_is_known = true;
	return true;
}

bool heading_is_due(const struct table *table, struct span line)
{
	/* Logs that were joined with cat have a heading each. */
	return table->awaits_heading || (table->is_zeek_log && starts_with(line, ZEEK_FIELDS));
}

enum heading_step heading_seek(struct table *table, const struct record *record, struct key *key)
{
	struct span line = record->text;

	table->format.comment_lines |= starts_with(line, ZEEK_START);
	if (!trim(line).len || (record->number == 1 && take_separator_line(table, line)))
		return HEADING_NOT_YET;
	if (starts_with(line, ZEEK_FIELDS))
		return take_zeek_fields(table, record);
	return table->has_names ? seek_names(table, record) : take_first_line(table, record, key);
}

enum heading_step heading_settle(struct table *table)
{
	const struct heading *heading = &table->heading;

	if (!table->awaits_heading || !table->has_names)
		return HEADING_NOT_YET;
	if (heading->line.start && (!heading->is_comment || (heading->separator && !table->titles)))
		return adopt(table, HEADING_WAS_ABOVE);
	return table->title.start ? HEADING_IS_MISSING : HEADING_NOT_YET;
}
