// SPDX-License-Identifier: GPL-2.0
/* Telling comments from data. */
#include "columns.h"
#include "comments.h"

static bool starts_with_mark(const struct key_format *format, struct span text)
{
	if (!text.len || *text.start == format->separator)
		return false;
	return *text.start == '#' ||
	       (format->type != BLOOM_KEY_TEXT && (*text.start == ';' || starts_with(text, "//")));
}

bool is_row(const struct key_format *format, struct span line)
{
	/* Between blanks, any remark with the right number of words would pass for a row. */
	if (format->row_columns < 2 ||
	    (format->headings_separator == BLANKS && before_any(trim(line), " \t").len == 1 &&
	     starts_with_mark(format, trim(line))))
		return false;
	return count_columns(line, format->headings_separator) == format->row_columns;
}

bool has_no_data(const struct key_format *format, struct span line)
{
	struct span text = trim(line);

	if (format->type == BLOOM_KEY_TEXT && !format->comments && !format->comment_lines)
		return !text.len;
	return !text.len || (starts_with_mark(format, text) && !is_row(format, line));
}

struct span before_comment(const struct key_format *format, struct span text)
{
	/* In a plain list of typed keys a mark cannot be data, so it needs no blank before it. */
	bool needs_blank = format->type == BLOOM_KEY_TEXT || format->field_count;
	const char *at, *end = span_end(text);

	if (format->type == BLOOM_KEY_TEXT && !format->comments)
		return text;
	for (at = text.start; ; at++) {
		at = span_end(before_any(span_between(at, end), "#;/"));
		if (at == end)
			return text;
		if (starts_with_mark(format, span_between(at, end)) &&
		    (!needs_blank || (at > text.start && (at[-1] == ' ' || at[-1] == '\t'))))
			return span_between(text.start, at);
	}
}
