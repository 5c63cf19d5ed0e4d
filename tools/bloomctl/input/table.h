/* SPDX-License-Identifier: GPL-2.0 */
/* One file's shape: its separator, its heading and the columns of its key. */
#ifndef BLOOMCTL_TABLE_H
#define BLOOMCTL_TABLE_H

#include "lib/keys/keys.h"

struct table {
	struct key_format format;
	struct span names[MAX_FIELDS];	/* of the fields that the heading has to find */
	bool has_names;
	bool has_heading, awaits_heading;
	bool separator_is_given;	/* by -t or by the names, so it is never in doubt */
	char headings_separator;	/* or 0 */
	bool said_mixed, said_tabs;
	const char *remark;		/* for the user, about the last line; the caller takes it */
};

/* Read --field's value into @table, which has its key type. Returns NULL or a message. */
const char *table_set_fields(struct table *table, const char *list);

/* The separators by which a quoted cell may start, and so hold a line break; or NULL. */
const char *table_quoting_separators(const struct table *table);

/* These return NULL, or what is wrong with key->text. A heading ends the wait for one. */
const char *table_take_heading(struct table *table, struct span line, struct key *key);
const char *table_parse(struct table *table, struct span line, struct key *key);

#endif
