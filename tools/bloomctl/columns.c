// SPDX-License-Identifier: GPL-2.0
/* Cutting a line into columns. */
#include <ctype.h>
#include <string.h>

#include "columns.h"

static bool is_blank(char c)
{
	return isspace((unsigned char)c);
}

/* The first of @stops outside double quotes, or @end. */
static const char *find_unquoted(const char *at, const char *end, const char *stops)
{
	bool quoted = false;

	for (; at < end; at++) {
		if (*at == '"')
			quoted = !quoted;
		else if (!quoted && !isalnum((unsigned char)*at) && *at && strchr(stops, *at))
			break;
	}
	return at;
}

static struct span trim(const char *start, const char *end)
{
	while (start < end && is_blank(*start))
		start++;
	while (start < end && is_blank(end[-1]))
		end--;
	return (struct span){ start, end - start };
}

/*
 * A column may hold blanks if commas separate the columns, and commas if a tab
 * comes before the first of them.
 */
struct columns columns_of(struct span line, bool comments)
{
	const char *end = line.start + line.len, *comma;

	if (comments)
		end = find_unquoted(line.start, end, "#;");
	while (end > line.start && (is_blank(end[-1]) || end[-1] == ','))
		end--;
	line = trim(line.start, end);

	comma = find_unquoted(line.start, end, ",");
	if (comma == end)
		return (struct columns){ line.start, end, ' ' };
	return (struct columns){ line.start, end, *find_unquoted(line.start, end, ",\t") };
}

bool next_column(struct columns *columns, struct span *column)
{
	char separator[] = { columns->separator, columns->separator == ' ' ? '\t' : 0, 0 };
	const char *stop;

	if (columns->at >= columns->end)
		return false;
	if (columns->separator == ' ')
		columns->at = trim(columns->at, columns->end).start;
	stop = find_unquoted(columns->at, columns->end, separator);
	*column = trim(columns->at, stop);
	columns->at = stop + (stop < columns->end);

	if (column->len >= 2 && column->start[0] == '"' && column->start[column->len - 1] == '"')
		*column = trim(column->start + 1, column->start + column->len - 1);
	return true;
}
