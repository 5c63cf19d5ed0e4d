/* SPDX-License-Identifier: GPL-2.0 */
/* Finding one member in a line of JSON without building the line's values. */
#ifndef BLOOMCTL_SKIM_H
#define BLOOMCTL_SKIM_H

#include "lib/keys/span.h"

/*
 * Set @text to the member at @path, whose names are joined by dots. This succeeds only if @object is
 * valid JSON, the path leads to one member, and that is an integer or a string with no escape.
 * json-c takes ten times as long, and has the last word on every other line.
 */
bool skim_member(struct span object, struct span path, struct span *text);

#endif
