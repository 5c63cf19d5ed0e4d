// SPDX-License-Identifier: GPL-2.0
/* Cutting a line into columns. */
#include <ctype.h>
#include <string.h>

#include "columns.h"

static bool is_blank(char c)
{
	return isspace((unsigned char)c);
}

static bool is_one_of(char c, const char *set)
{
	for (; *set; set++)
		if (c == *set)
			return true;
	return false;
}

struct span trim(struct span text)
{
	for (; text.len && is_blank(*text.start); text.len--)
		text.start++;
	while (text.len && is_blank(text.start[text.len - 1]))
		text.len--;
	return text;
}

/* A quote with no partner protects nothing, and one that ends a word, as in 5", opens nothing. */
struct span before_any(struct span line, const char *marks)
{
	const char *at, *end = span_end(line);

	for (at = line.start; at < end && !is_one_of(*at, marks); at++)
		if (*at == '"' && (at == line.start || !isalnum((unsigned char)at[-1])))
			at = memchr(at + 1, '"', end - at - 1) ?: at;
	return span_between(line.start, at);
}

struct span before_slashes(struct span line)
{
	const char *at = line.start, *end = span_end(line);

	if (!memmem(at, line.len, "//", 2))
		return line;
	for (;; at++) {
		at = span_end(before_any(span_between(at, end), "/"));
		if (at == end || starts_with(span_between(at, end), "//"))
			return span_between(line.start, at);
	}
}

struct columns columns_of(struct span line, char separator)
{
	if (separator == BLANKS)
		line = trim(line);
	return (struct columns){ line.start, span_end(line), separator };
}

bool next_column(struct columns *columns, struct span *column)
{
	char marks[] = { columns->separator, columns->separator == BLANKS ? '\t' : 0, 0 };

	if (!columns->at)
		return false;
	while (columns->separator == BLANKS && columns->at < columns->end && is_blank(*columns->at))
		columns->at++;
	*column = before_any(span_between(columns->at, columns->end), marks);
	columns->at = span_end(*column) < columns->end ? span_end(*column) + 1 : NULL;

	*column = trim(*column);
	columns->quoted = column->len >= 2 && *column->start == '"' && span_end(*column)[-1] == '"';
	if (columns->quoted)
		*column = trim((struct span){ column->start + 1, column->len - 2 });
	return true;
}

bool same_headings(struct columns a, struct columns b)
{
	struct span name, other;

	while (next_column(&a, &name))
		if (!next_column(&b, &other) || name.len != other.len ||
		    strncasecmp(name.start, other.start, name.len))
			return false;
	return !b.at && a.separator == b.separator;
}

size_t count_columns(struct span line, char separator)
{
	struct columns columns = columns_of(line, separator);
	struct span column;
	size_t count = 0;

	while (next_column(&columns, &column))
		count++;
	return count;
}

/* Just past the quote that ends a cell, in which two quotes stand for one; or NULL. */
static const char *past_closing_quote(const char *at, const char *end)
{
	while ((at = memchr(at, '"', end - at))) {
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

enum quoting quoting_after(struct span line, enum quoting state, const char *separators)
{
	const char *at = line.start, *end = span_end(line);

	if (!memchr(at, '"', line.len))
		return state;
	if (state == QUOTES_OPEN) {
		at = past_closing_quote(at, end);
		if (!at)
			return QUOTES_OPEN;
		at = past_spaces(at, end);
		if (at < end && !is_one_of(*at, separators))
			return QUOTES_STRAY;
	}
	while (at < end) {
		at = past_spaces(at, end);
		if (at < end && *at == '"')
			at = past_closing_quote(at + 1, end);
		if (!at)
			return QUOTES_OPEN;
		at = span_end(before_any(span_between(at, end), separators));
		at += at < end;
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
