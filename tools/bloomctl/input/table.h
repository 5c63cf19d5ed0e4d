/* SPDX-License-Identifier: GPL-2.0 */
/* One file's shape: its separator, its heading and the columns of its key. */
#ifndef BLOOMCTL_TABLE_H
#define BLOOMCTL_TABLE_H

#include "lib/keys/keys.h"
#include "lib/text/problem.h"

/* The line that is the heading, or seems to be until a better one comes. */
struct heading {
	struct span raw;		/* as it was read, in memory of its own */
	struct span line;		/* within that */
	char separator;			/* 0 if it is one column, or is split at blanks */
	size_t columns;
	unsigned int fields[MAX_FIELDS];
	bool is_comment;
};

/* A record of two lines, which is two rows with stray quotes if other rows have this many columns. */
struct doubted_record {
	unsigned long long number;
	size_t columns;
};

struct table {
	struct key_format format;
	struct span names[MAX_FIELDS];	/* of the fields that a heading or a JSON object has to have */
	bool has_names;
	bool has_heading, awaits_heading;
	bool is_zeek_log;
	struct heading heading;
	unsigned int titles;		/* lines above the heading that are no comments */
	struct span title;		/* the first of them, in memory of its own */
	unsigned long long title_number;
	struct span missing_name;	/* from that line */
	char given_separator;		/* by -t, or 0 */
	bool separator_is_known;	/* from -t or the heading, so it is never in doubt */
	bool multiline;			/* quotes join lines even if those look like rows */
	bool ragged;			/* a row may have more columns than the heading */
	size_t first_columns;		/* of the first record, or 0 while that is to come or in doubt */
	struct doubted_record doubted;
	bool said_mixed, said_tabs, said_joined;
	const char *remark;		/* for the user, about the last line; the caller takes it */
};

/* Read --field's value into @table, which has its key type. Returns NULL or a message. */
const char *table_set_fields(struct table *table, const char *list);
void table_end(struct table *table);

/* Without a heading, names are those of members of JSON objects. */
static inline bool table_is_json(const struct table *table)
{
	return table->has_names && !table->has_heading;
}

/* Whether a line has the key that parse_key() finds in it by the table's format. */
static inline bool table_is_settled(const struct table *table)
{
	return !table_is_json(table) && !table->doubted.number &&
	       (table->format.separator || !table->format.field_count);
}

/* Returns NULL, or what is wrong with key->text. */
const char *table_parse(struct table *table, struct span line, struct key *key);

bool outruns_heading(const struct table *table, struct span line);

/* A separator within a cell cuts a text key short, or shifts it. A key of another type would not parse. */
static inline bool has_extra_columns(const struct table *table, struct span line)
{
	return table->has_heading && table->format.type == BLOOM_KEY_TEXT && !table->ragged &&
	       outruns_heading(table, line);
}

__printf(2, 3) void table_remark(struct table *table, const char *format, ...);

#endif
