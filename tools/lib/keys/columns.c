// SPDX-License-Identifier: GPL-2.0
/* Cutting a line into columns. */
#include <sys/param.h>

#include "columns.h"

static bool is_one_of(char c, const char *set)
{
	for (; *set; set++)
		if (c == *set)
			return true;
	return false;
}

/* Just past the quote that ends a cell, in which two quotes stand for one; or NULL. */
static inline const char *past_closing_quote(const char *at, const char *end)
{
	while ((at = find_byte(at, end, '"'))) {
		if (++at == end || *at != '"')
			break;
		at++;
	}
	return at;
}

static const char *past_spaces(const char *at, const char *end)
{
	while (at < end && *at == ' ')
		at++;
	return at;
}

/* Nearly all marks are below 63, so the bytes from there on share one bit. */
static __u64 bit_for(char c)
{
	return 1ULL << MIN((__u8)c, 63);
}

struct span before_any(struct span line, const char *marks)
{
	const char *at, *end = span_end(line);
	__u64 stops = bit_for('"');

	for (at = marks; *at; at++)
		stops |= bit_for(*at);
	for (at = line.start; at < end; at++) {
		if (!(stops & bit_for(*at)))
			continue;
		if (is_one_of(*at, marks))
			break;
		if (*at == '"' && (at == line.start || is_one_of(at[-1], " \t,;")))
			at = (past_closing_quote(at + 1, end) ?: at + 1) - 1;
	}
	return span_between(line.start, at);
}

/* Many files with tabs know no quoting, so there a quote must end its cell to have opened it. */
static inline const char *past_quotes(const char *cell, const char *end, char separator)
{
	const char *at = past_spaces(cell, end), *next;

	if (at == end || *at != '"')
		return cell;
	at = past_closing_quote(at + 1, end);
	if (!at)
		return cell;
	next = past_spaces(at, end);
	return separator == '\t' && next < end && *next != '\t' ? cell : at;
}

bool next_raw_column(struct columns *columns, struct span *column)
{
	const char *start = columns->at, *end = columns->end, *at;

	if (!start)
		return false;
	while (columns->separator == BLANKS && start < end && is_blank(*start))
		start++;
	at = past_quotes(start, end, columns->separator);
	if (columns->separator == BLANKS)
		while (at < end && *at != ' ' && *at != '\t')
			at++;
	else if (at < end && *at != columns->separator)
		at = find_byte(at, end, columns->separator) ?: end;
	*column = span_between(start, at);
	columns->at = at < end ? at + 1 : NULL;
	return true;
}

bool unquote(struct span *column)
{
	*column = trim(*column);
	if (column->len < 2 || *column->start != '"' || span_end(*column)[-1] != '"')
		return false;
	*column = trim((struct span){ column->start + 1, column->len - 2 });
	return true;
}

bool next_column(struct columns *columns, struct span *column)
{
	if (!next_raw_column(columns, column))
		return false;
	columns->quoted = unquote(column);
	return true;
}

bool same_headings(struct columns a, struct columns b)
{
	struct span name, other;

	while (next_column(&a, &name))
		if (!next_column(&b, &other) || !spans_equal_in_any_case(name, other))
			return false;
	return !b.at && a.separator == b.separator;
}

size_t count_columns(struct span line, char separator)
{
	struct columns columns = columns_of(line, separator);
	struct span column;
	size_t count = 0;

	while (next_raw_column(&columns, &column))
		count++;
	return count;
}

static bool starts_a_cell(struct span line, const char *quote, const char *separators)
{
	while (quote > line.start && quote[-1] == ' ')
		quote--;
	return quote == line.start || is_one_of(quote[-1], separators);
}

enum quoting quoting_after(struct span line, enum quoting state, const char *separators)
{
	const char *at = line.start, *end = span_end(line), *last;

	if (state == QUOTES_OPEN) {
		at = past_closing_quote(at, end);
		if (!at)
			return QUOTES_OPEN;
		at = past_spaces(at, end);
		if (at < end && !is_one_of(*at, separators))
			return QUOTES_STRAY;
	}
	last = memrchr(at, '"', end - at);
	/* Whatever came before, a last quote that is not doubled and starts no cell leaves none open. */
	if (!last || (!starts_a_cell(line, last, separators) && last[-1] != '"'))
		return QUOTES_CLOSED;
	while ((at = find_byte(at, end, '"'))) {
		at = starts_a_cell(line, at, separators) ? past_closing_quote(at + 1, end) : at + 1;
		if (!at)
			return QUOTES_OPEN;
	}
	return QUOTES_CLOSED;
}

const char *separator_name(char separator)
{
	switch (separator) {
	case '\t':
		return "tabs";
	case ',':
		return "commas";
	case ';':
		return "semicolons";
	case BLANKS:
		return "blanks";
	default:
		return "the character of -t";
	}
}
