/* SPDX-License-Identifier: GPL-2.0 */
/* Finding a table's heading, and the columns that --field names in it. */
#ifndef BLOOMCTL_HEADING_H
#define BLOOMCTL_HEADING_H

#include "records.h"

enum heading_step {
	HEADING_NOT_YET,	/* the line is no data, and the search goes on */
	HEADING_IS_HERE,
	HEADING_WAS_ABOVE,	/* so the line is data */
	HEADING_IS_MISSING,	/* table->title has no column named table->missing_name */
	HEADING_IS_AMBIGUOUS,	/* it has two */
};

/* Whether the line is for heading_seek(), and not for table_parse(). */
bool heading_is_due(const struct table *table, struct span line);

/* @key is only scratch space. Once the heading is found, it is table->heading. */
enum heading_step heading_seek(struct table *table, const struct record *record, struct key *key);

/* End the search, since the file has ended. */
enum heading_step heading_settle(struct table *table);

#endif
