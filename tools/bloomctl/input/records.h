/* SPDX-License-Identifier: GPL-2.0 */
/* Joining lines into records, where a quoted cell holds line breaks. */
#ifndef BLOOMCTL_RECORDS_H
#define BLOOMCTL_RECORDS_H

#include "lines.h"
#include "table.h"

/* Zero this before a file's first record. */
struct record {
	struct span text;
	struct span raw;		/* the same with its last CRs and byte order mark */
	unsigned long long number;	/* of its first line */
	size_t open_bytes;		/* so much is known to be within quotes, while more input is awaited */
	unsigned long long open_number;	/* of the line after that */
};

/* False if the next record takes more input, or on an error, which is then in @lines. */
bool next_record(struct lines *lines, struct table *table, struct record *record);

/* Whether a record of the table may be several lines. */
bool joins_lines(const struct table *table);

/* The separators after which a quoted cell may start. Lasts until the next call. */
const char *separators_of(const struct table *table);

#endif
