/* SPDX-License-Identifier: GPL-2.0 */
/* Telling comments from data. A comment starts a line, or follows the key. */
#ifndef KBLOOM_COMMENTS_H
#define KBLOOM_COMMENTS_H

#include "keys.h"

/* Whether the line has the columns of the heading above it. */
bool is_row(const struct key_format *format, struct span line);

/* Whether the line is blank, or all of it is a comment. */
bool has_no_data(const struct key_format *format, struct span line);

/* @text up to its first comment, if @text starts with the key. */
struct span before_comment(const struct key_format *format, struct span text);

#endif
