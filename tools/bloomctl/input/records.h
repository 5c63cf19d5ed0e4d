/* SPDX-License-Identifier: GPL-2.0 */
/* Joining lines into records, where a quoted cell holds line breaks. */
#ifndef BLOOMCTL_RECORDS_H
#define BLOOMCTL_RECORDS_H

#include "lines.h"

/*
 * @record is the line that lines_next() just gave. Extend it to the end of its last
 * cell. Returns false on an error, or if that takes more input; then lines_next() will
 * give the line again.
 */
bool complete_record(struct lines *lines, const char *separators, struct span *record);

#endif
