// SPDX-License-Identifier: GPL-2.0
/* Keys from the members of JSON Lines. */
#include <json-c/json.h>

#include "cli/message.h"
#include "lib/keys/columns.h"
#include "json.h"
#include "skim.h"

#define MOST_DEPTH	256
#define LARGEST		"18446744073709551615"
#define SMALLEST	"-9223372036854775808"
#define REPLACEMENT	"\xef\xbf\xbd"
#define ESCAPED_NUL	"\\u0000"
/* No valid UTF-8 has these bytes. */
#define OVERLONG_NUL	"\xc0\x80"

static bool contains(struct span text, const char *part)
{
	return memmem(text.start, text.len, part, strlen(part));
}

/* Just past the string that starts at @at. */
static const char *past_string(const char *at, const char *end)
{
	char quote = *at++;

	while (at < end && *at != quote)
		at += 1 + (*at == '\\' && at + 1 < end);
	return at + (at < end);
}

/* json-c cuts a member's name at a NUL, which would make two names one. Returns the end of the copy. */
static char *copy_with_whole_names(char *to, struct span line)
{
	const char *at = line.start, *end = span_end(line);

	while (at < end) {
		/* json-c also takes a name in single quotes. */
		const char *stop = *at == '"' || *at == '\'' ? past_string(at, end) : at + 1;
		bool is_name = stop > at + 1 && starts_with(trim(span_between(stop, end)), ":");

		while (at < stop) {
			size_t len = 1 + (*at == '\\' && at + 1 < stop);

			if (is_name && starts_with(span_between(at, stop), ESCAPED_NUL)) {
				to = mempcpy(to, OVERLONG_NUL, strlen(OVERLONG_NUL));
				len = strlen(ESCAPED_NUL);
			} else {
				to = mempcpy(to, at, len);
			}
			at += len;
		}
	}
	return to;
}

static const char *run_tokener(struct span line, struct json_object **value)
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

/* Returns NULL, or why @line is not one value. */
static const char *parse_value(struct span line, struct json_object **value)
{
	const char *error;
	char *copy;

	if (!contains(line, ESCAPED_NUL))
		return run_tokener(line, value);
	copy = allocate(1, line.len);
	error = run_tokener(span_between(copy, copy_with_whole_names(copy, line)), value);
	free(copy);
	return error;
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

/* A string gives its text, and any other value its JSON. */
static struct span text_of(struct json_object *member)
{
	struct span text;

	if (json_object_is_type(member, json_type_string))
		return (struct span){ json_object_get_string(member), json_object_get_string_len(member) };
	text.start = json_object_to_json_string_length(member, JSON_C_TO_STRING_NOSLASHESCAPE, &text.len);
	if (!text.start)
		fail_errno("cannot read JSON");
	return text;
}

/*
 * json-c turns an integer beyond 64 bits into the nearest one within. It reads half of a surrogate
 * pair as U+FFFD, and in 0.16 a few whole pairs too. Either way two keys would become one.
 * Returns NULL, or what the line may have had in place of such a substitute.
 */
static const char *find_substitute(struct json_object *member, struct span text)
{
	if (!json_object_is_type(member, json_type_string) && (contains(text, LARGEST) || contains(text, SMALLEST)))
		return "an integer beyond 64 bits";
	return contains(text, REPLACEMENT) ? "a \\u escape that cannot be decoded" : NULL;
}

/* Returns a copy to free, in which each value that json-c uses as a substitute is one nearer to zero. */
static char *without_substitutes(struct span text)
{
	static const char * const spellings[] = { LARGEST, SMALLEST, REPLACEMENT, "\\ufffd" };
	char *copy = memcpy(allocate(1, text.len + 1), text.start, text.len), *at;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(spellings); i++)
		for (at = copy; (at = strcasestr(at, spellings[i])); at++)
			at[strlen(spellings[i]) - 1]--;
	return copy;
}

/* A line may hold those values in its own right. So change its own, and see whether json-c still gives one. */
static const char *confirm_substitute(struct span line, struct span name)
{
	char *other_line = without_substitutes(line), *other_name = without_substitutes(name);
	struct json_object *object, *member;
	const char *error = "a value that cannot be decoded";

	if (!parse_value(span_of(other_line), &object) && find_member(object, span_of(other_name), &member))
		error = find_substitute(member, text_of(member));
	json_object_put(object);
	free(other_name);
	free(other_line);
	return error;
}

/* Returns NULL, or what the line has in place of a key. */
static const char *take_member(const struct key_format *format, struct json_object *member,
			       struct span line, struct span name, struct span *cell)
{
	const char *error;

	if (!member) {
		*cell = span_of("");
		return format->type == BLOOM_KEY_TEXT ? "null" : NULL;
	}
	*cell = text_of(member);
	error = find_substitute(member, *cell) ? confirm_substitute(line, name) : NULL;
	if (format->type != BLOOM_KEY_TEXT)
		*cell = trim(*cell);
	return error;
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
		error = take_member(format, member, trim(line), name, &cells.text[cells.count]);
		if (error)
			return problem("has %s for its member %s", error, quote_bytes(name.start, name.len));
	}
	return parse_cells(format, &cells, key);
}
