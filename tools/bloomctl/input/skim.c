// SPDX-License-Identifier: GPL-2.0
/*
 * Finding one member in a line of JSON without building the line's values. Each function that takes
 * a cursor moves it past what it has read, and returns false if it leaves the line to json-c.
 */
#include <ctype.h>

#include "skim.h"

#define MOST_DEPTH	32
/* Every integer that is written with this many characters fits in 64 bits. */
#define SAFE_DIGITS	19

struct cursor {
	const char *at, *end;
};

static bool take(struct cursor *cursor, char wanted)
{
	if (cursor->at == cursor->end || *cursor->at != wanted)
		return false;
	cursor->at++;
	return true;
}

static void skip_spaces(struct cursor *cursor)
{
	while (take(cursor, ' '))
		;
}

static bool take_token(struct cursor *cursor, char wanted)
{
	skip_spaces(cursor);
	return take(cursor, wanted);
}

static bool take_word(struct cursor *cursor, const char *word)
{
	if (!starts_with(span_between(cursor->at, cursor->end), word))
		return false;
	cursor->at += strlen(word);
	return true;
}

static bool take_digits(struct cursor *cursor)
{
	const char *start = cursor->at;

	while (cursor->at < cursor->end && *cursor->at >= '0' && *cursor->at <= '9')
		cursor->at++;
	return cursor->at > start;
}

/* Move to the next quote, backslash or control character. */
static void skip_plain_text(struct cursor *cursor)
{
	const char *at = cursor->at;

	for (; cursor->end - at >= 8; at += 8) {
		__u64 word = eight_bytes_at(at), quotes = word ^ EACH_BYTE('"'), slashes = word ^ EACH_BYTE('\\');
		__u64 borrows = (quotes - EACH_BYTE(1)) | (slashes - EACH_BYTE(1)) | (word - EACH_BYTE(' '));
		__u64 stops = borrows & ~word & EACH_BYTE(0x80);

		if (stops) {
			cursor->at = at + __builtin_ctzll(stops) / 8;
			return;
		}
	}
	while (at < cursor->end && *at != '"' && *at != '\\' && (__u8)*at >= ' ')
		at++;
	cursor->at = at;
}

/* What follows a backslash. */
static bool take_escape(struct cursor *cursor)
{
	int digits;

	if (!take(cursor, 'u'))
		return cursor->at < cursor->end && memchr("\"\\/bfnrt", *cursor->at++, 8);
	for (digits = 0; digits < 4; digits++)
		if (cursor->at == cursor->end || !isxdigit((__u8)*cursor->at++))
			return false;
	return true;
}

/* What follows the opening quote. If the caller wants the @text, it may have no escape. */
static bool take_string(struct cursor *cursor, struct span *text)
{
	const char *start = cursor->at;

	for (skip_plain_text(cursor); take(cursor, '\\'); skip_plain_text(cursor))
		if (text || !take_escape(cursor))
			return false;
	if (text)
		*text = span_between(start, cursor->at);
	return take(cursor, '"');
}

/* If the caller wants the @text, it must be an integer that json-c would write in the same way. */
static bool take_number(struct cursor *cursor, struct span *text)
{
	const char *start = cursor->at;

	take(cursor, '-');
	if (!take(cursor, '0') && !take_digits(cursor))
		return false;
	if (text) {
		*text = span_between(start, cursor->at);
		return text->len <= SAFE_DIGITS && !starts_with(*text, "-0");
	}
	if (take(cursor, '.') && !take_digits(cursor))
		return false;
	if (!take(cursor, 'e') && !take(cursor, 'E'))
		return true;
	if (!take(cursor, '+'))
		take(cursor, '-');
	return take_digits(cursor);
}

static bool take_scalar(struct cursor *cursor, struct span *text)
{
	return take_token(cursor, '"') ? take_string(cursor, text) : take_number(cursor, text);
}

static bool skip_value(struct cursor *cursor, int depth)
{
	bool is_object;

	skip_spaces(cursor);
	is_object = take(cursor, '{');
	if (!is_object && !take(cursor, '['))
		return take_word(cursor, "true") || take_word(cursor, "false") || take_word(cursor, "null") ||
		       take_scalar(cursor, NULL);
	if (take_token(cursor, is_object ? '}' : ']'))
		return true;
	do {
		if (is_object && !(take_token(cursor, '"') && take_string(cursor, NULL) && take_token(cursor, ':')))
			return false;
		if (depth >= MOST_DEPTH || !skip_value(cursor, depth + 1))
			return false;
	} while (take_token(cursor, ','));
	return take(cursor, is_object ? '}' : ']');
}

/* Read an object in which exactly one member is @path, or leads to the rest of it. */
static bool take_object(struct cursor *cursor, struct span path, struct span *text, int depth)
{
	int matches = 0;

	if (depth == MOST_DEPTH || !take_token(cursor, '{'))
		return false;
	do {
		struct span name;
		bool is_read;

		if (!take_token(cursor, '"') || !take_string(cursor, &name) || !take_token(cursor, ':'))
			return false;
		if (spans_equal(name, path)) {
			matches++;
			is_read = take_scalar(cursor, text);
		} else if (name.len < path.len && path.start[name.len] == '.' &&
			   !memcmp(name.start, path.start, name.len)) {
			matches++;
			is_read = take_object(cursor, span_between(path.start + name.len + 1, span_end(path)),
					      text, depth + 1);
		} else {
			is_read = skip_value(cursor, depth + 1);
		}
		if (!is_read)
			return false;
	} while (take_token(cursor, ','));
	return take(cursor, '}') && matches == 1;
}

bool skim_member(struct span object, struct span path, struct span *text)
{
	struct cursor cursor = { object.start, span_end(object) };

	return take_object(&cursor, path, text, 0) && cursor.at == cursor.end;
}
