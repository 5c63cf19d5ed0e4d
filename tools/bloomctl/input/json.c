// SPDX-License-Identifier: GPL-2.0
/* Keys from the members of JSON Lines. */
#include <json-c/json.h>

#include "cli/message.h"
#include "lib/keys/columns.h"
#include "json.h"
#include "skim.h"

#define MOST_DEPTH	256
#define REPLACEMENT	"\xef\xbf\xbd"

/* Returns NULL, or why @line is not one value. */
static const char *parse_value(struct span line, struct json_object **value)
{
	static struct json_tokener *tokener;
	enum json_tokener_error error;

	tokener = tokener ?: json_tokener_new_ex(MOST_DEPTH);
	if (!tokener)
		fail_errno("cannot read JSON");
	json_tokener_reset(tokener);
	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
	*value = json_tokener_parse_ex(tokener, line.start, line.len);
	error = json_tokener_get_error(tokener);
	if (error == json_tokener_continue)
		return "it does not end in this line";
	if (error)
		return json_tokener_error_desc(error);
	return json_tokener_get_parse_end(tokener) < line.len ? "more follows it" : NULL;
}

bool is_json(struct span line)
{
	struct json_object *value;
	const char *error;

	if (!may_be_json(line))
		return false;
	error = parse_value(trim(line), &value);
	json_object_put(value);
	return !error;
}

/* A dot may also be part of a name, as in Zeek's "id.orig_h", so the longest name is tried first. */
static bool find_member(struct json_object *object, struct span path, struct json_object **member)
{
	char *name = strndupa(path.start, path.len), *dot;
	struct json_object *inner;

	if (json_object_object_get_ex(object, name, member))
		return true;
	while ((dot = strrchr(name, '.'))) {
		*dot = 0;
		if (json_object_object_get_ex(object, name, &inner) &&
		    find_member(inner, span_between(path.start + (dot + 1 - name), span_end(path)), member))
			return true;
	}
	return false;
}

static bool contains(struct span text, const char *part)
{
	return memmem(text.start, text.len, part, strlen(part));
}

/* json-c turns an integer that is beyond 64 bits into the nearest one within, so two keys would be one. */
static bool was_clamped(struct span value, struct span line)
{
	static const char * const limits[] = { "18446744073709551615", "-9223372036854775808" };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(limits); i++)
		if (contains(value, limits[i]) && !contains(line, limits[i]))
			return true;
	return false;
}

/* json-c reads half of a surrogate pair as U+FFFD, and in 0.16 a few whole pairs too. */
static bool was_replaced(struct span value, struct span line)
{
	return contains(value, REPLACEMENT) && !contains(line, REPLACEMENT) &&
	       !contains(line, "\\ufffd") && !contains(line, "\\uFFFD");
}

/* Returns NULL, or what the line has in place of a key. */
static const char *take_member(const struct key_format *format, struct json_object *member,
			       struct span line, struct span *cell)
{
	if (!member) {
		*cell = span_of("");
		return format->type == BLOOM_KEY_TEXT ? "null" : NULL;
	}
	if (json_object_is_type(member, json_type_string)) {
		*cell = (struct span){ json_object_get_string(member), json_object_get_string_len(member) };
		if (format->type != BLOOM_KEY_TEXT)
			*cell = trim(*cell);
	} else {
		cell->start = json_object_to_json_string_length(member, JSON_C_TO_STRING_NOSLASHESCAPE, &cell->len);
		if (!cell->start)
			fail_errno("cannot read JSON");
		if (was_clamped(*cell, line))
			return "an integer beyond 64 bits";
	}
	return was_replaced(*cell, line) ? "a \\u escape that cannot be decoded" : NULL;
}

static bool skim_cells(const struct key_format *format, const struct span *names, struct span line,
		       struct cells *cells)
{
	for (cells->count = 0; cells->count < format->field_count; cells->count++) {
		struct span *cell = &cells->text[cells->count];

		if (!skim_member(line, names[cells->count], cell))
			return false;
		if (format->type != BLOOM_KEY_TEXT)
			*cell = trim(*cell);
	}
	return true;
}

const char *parse_json_line(const struct key_format *format, const struct span *names,
			    struct span line, struct key *key)
{
	/* key->text may point into this, so it lasts until the next line. */
	static struct json_object *object;
	struct json_object *member;
	struct cells cells = {};
	const char *error;

	key->found = FOUND_NO_COLUMN;
	key->text = line;
	if (!starts_with(trim(line), "{"))
		return "is not a JSON object; to name columns, give --header, or else number them, as in --field 2";
	if (skim_cells(format, names, trim(line), &cells))
		return parse_cells(format, &cells, key);
	json_object_put(object);
	error = parse_value(trim(line), &object);
	if (error)
		return problem("is not a JSON object (%s)", error);
	for (cells.count = 0; cells.count < format->field_count; cells.count++) {
		struct span name = names[cells.count];

		if (!find_member(object, name, &member))
			return problem("has no member %s", quote_bytes(name.start, name.len));
		error = take_member(format, member, line, &cells.text[cells.count]);
		if (error)
			return problem("has %s for its member %s", error, quote_bytes(name.start, name.len));
	}
	return parse_cells(format, &cells, key);
}
