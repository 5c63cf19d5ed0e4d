/* SPDX-License-Identifier: GPL-2.0 */
/* Keys from the members of JSON Lines. */
#ifndef BLOOMCTL_JSON_H
#define BLOOMCTL_JSON_H

#include "lib/keys/keys.h"

static inline bool may_be_json(struct span line)
{
	line = trim(line);
	return starts_with(line, "{") || starts_with(line, "[\"") || starts_with(line, "[{");
}

/* Whether the line is one JSON object, or an array that starts with a string or an object. */
bool is_json(struct span line);

/* There is a name for each of the format's fields. Returns NULL, or what is wrong with key->text. */
const char *parse_json_line(const struct key_format *format, const struct span *names,
			    struct span line, struct key *key);

#endif
