/* SPDX-License-Identifier: GPL-2.0 */
/* Cutting a line into columns. */
#ifndef BLOOMCTL_COLUMNS_H
#define BLOOMCTL_COLUMNS_H

#include <stdbool.h>

#include "span.h"

struct columns {
	const char *at, *end;
	char separator;		/* a comma, a tab, or a space for any run of blanks */
};

/* With @comments, the line ends at the first # or ; outside double quotes. */
struct columns columns_of(struct span line, bool comments);

/* Returns false once only empty columns are left. */
bool next_column(struct columns *columns, struct span *column);

#endif
