// SPDX-License-Identifier: GPL-2.0
/* From a line of text to the bytes of its key, as <linux/bloom.h> defines them. */
#include <endian.h>
#include <stdint.h>

#include "lib/kbloom.h"
#include "lib/long_keys.h"
#include "lib/text/problem.h"
#include "lib/text/spelling.h"
#include "blocklists.h"
#include "columns.h"
#include "flows.h"
#include "keys.h"

#define MOST_IP_ADDRESSES	65536

#define NOT_A_FLOW	"is not a flow; write PROTOCOL ADDRESS PORT ADDRESS PORT"

#define WITH_ADVICE(format, fault, advice) ((format)->lacks_options ? fault : fault advice)

struct cells {
	unsigned int count;
	struct span text[MAX_FIELDS];
	bool quoted[MAX_FIELDS];
};

static const char *parse_integer(struct key *key)
{
	__u64 number;

	if (!parse_number(key->text, UINT64_MAX >> (64 - 8 * key->len), &number))
		return key->len == 4 ? "is not a whole number from 0 to 4294967295" :
				       "is not a whole number from 0 to 18446744073709551615";
	number = htole64(number);
	memcpy(key->bytes, &number, key->len);
	return NULL;
}

static int hex_digit(unsigned char c)
{
	return isdigit(c) ? c - '0' : tolower(c) - 'a' + 10;
}

static const char *parse_hex(const struct key_format *format, struct key *key)
{
	const char *at = key->text.start, *end = span_end(key->text);
	bool colons;

	if (end - at > 2 && !strncasecmp(at, "0x", 2))
		at += 2;
	colons = end - at > 2 && at[2] == ':';
	for (; at < end; at += 2) {
		if (key->len && colons != (*at == ':') && (!colons || isxdigit((unsigned char)*at)))
			return WITH_ADVICE(format, "has colons between only some of its bytes",
					   "; if a count follows the key, give -t : --field 1");
		at += key->len && *at == ':';
		if (end - at < 2 || !isxdigit((unsigned char)at[0]) ||
		    !isxdigit((unsigned char)at[1]))
			return "is not hex, with two digits a byte";
		if (key->len == BLOOM_MAX_KEY_BYTES)
			return "is too long; a key in hex has at most 65536 bytes";
		key->bytes[key->len++] = hex_digit(at[0]) << 4 | hex_digit(at[1]);
	}
	if (format->length && key->len != format->length)
		return problem("has %u bytes, but this filter's keys have %u", key->len, format->length);
	return NULL;
}

static const char *check_range(const struct key_format *format, struct key *key)
{
	const char *error;

	if (!range_exceeds(&key->range, 1))
		return NULL;
	if (!format->ranges)
		return "is a prefix or a range, and only add, remove and replace expand those; give single addresses";
	if (format->type == BLOOM_KEY_IP && range_exceeds(&key->range, MOST_IP_ADDRESSES)) {
		key->found = FOUND_TOO_WIDE;
		return "is wider than 65536 addresses; that takes a filter made with --key net";
	}
	error = format->any_width ? NULL : check_width(&key->range);
	if (!error)
		return NULL;
	key->found = FOUND_TOO_WIDE;
	return format->lacks_options ? error : problem("%s; if that is meant, give --force", error);
}

/* Try the eMule and P2P formats. If the line is neither, return the @error that it got as an address. */
static const char *parse_blocklist_line(const struct key_format *format, struct span line,
					struct key *key, const char *error)
{
	struct span data = data_of(format, line);
	bool allows = false;

	/* A name may hold what would otherwise start a comment. */
	if (!parse_emule_line(data, &key->range, &allows) && !parse_p2p_line(data, &key->range) &&
	    !parse_p2p_line(line, &key->range))
		return error;
	key->text = trim(line);
	key->found = allows ? FOUND_ALLOWED_RANGE : FOUND_KEY;
	return allows ? NULL : check_range(format, key);
}

const char *set_text_key(struct key *key, struct span text)
{
	if (text.len > KBLOOM_MAX_KEY_BYTES)
		return "is too long; a key has at most 256 MiB";
	if (text.len > BLOOM_MAX_KEY_BYTES) {
		kbloom_stand_in(text.start, text.len, key->bytes);
		key->len = STAND_IN_BYTES;
	} else {
		memcpy(key->bytes, text.start, text.len);
		key->len = text.len;
	}
	return NULL;
}

/* Returns the end of the copy, which is never longer than @cell. */
static char *copy_cell(char *to, struct span cell, bool quoted)
{
	const char *at, *end = span_end(cell);

	for (at = cell.start; at < end; at++) {
		*to++ = *at;
		at += quoted && *at == '"' && at + 1 < end && at[1] == '"';
	}
	return to;
}

/* A NUL goes between the cells. If one of several holds a NUL itself, all their lengths follow. */
static char *write_cells(char *to, const struct cells *cells)
{
	__le32 lengths[MAX_FIELDS];
	bool is_ambiguous = false;
	unsigned int i;

	for (i = 0; i < cells->count; i++) {
		char *start;

		if (i)
			*to++ = 0;
		start = to;
		to = copy_cell(start, cells->text[i], cells->quoted[i]);
		lengths[i] = htole32(to - start);
		is_ambiguous |= cells->count > 1 && memchr(start, 0, to - start);
	}
	return is_ambiguous ? mempcpy(to, lengths, cells->count * sizeof(*lengths)) : to;
}

static const char *join_cells(const struct cells *cells, struct key *key)
{
	char *joined = (char *)key->bytes;
	const char *error;
	__u64 most = 0;
	unsigned int i;

	for (i = 0; i < cells->count; i++)
		most += cells->text[i].len + 1 + sizeof(__le32);
	if (most <= BLOOM_MAX_KEY_BYTES) {
		key->len = write_cells(joined, cells) - joined;
		return NULL;
	}
	joined = most == (size_t)most ? malloc(most) : NULL;
	if (!joined)
		return "is too long for the memory that is left";
	error = set_text_key(key, span_between(joined, write_cells(joined, cells)));
	free(joined);
	return error;
}

struct span data_of(const struct key_format *format, struct span line)
{
	if (format->type == BLOOM_KEY_TEXT && !format->comments)
		return line;
	if (format->separator == '#')
		return line;
	if (format->type == BLOOM_KEY_TEXT)
		return before_any(line, "#");
	line = before_any(line, format->separator == ';' ? "#" : "#;");
	/* An earlier column may hold a URL, so with --field only the key's cell is cut at "//". */
	return format->field_count && !starts_with(trim(line), "//") ? line : before_slashes(line);
}

/* Without --field the whole line is the key, so split it at whichever separator it has. */
static struct columns columns_of_key(struct span line, char separator)
{
	while (line.len && (isspace((unsigned char)span_end(line)[-1]) || span_end(line)[-1] == ','))
		line.len--;
	line = trim(line);
	if (!separator && before_any(line, ",").len < line.len)
		separator = *span_end(before_any(line, ",\t"));
	return columns_of(line, separator ?: BLANKS);
}

/* The column of the key's cell number @i. For a flow, --field may name only the first of the five. */
static unsigned int field_of(const struct key_format *format, unsigned int i)
{
	if (format->field_count > 1)
		return format->fields[i];
	return (format->field_count ? format->fields[0] : 1) + i;
}

/* Leaves @line after the last of the cells. Returns false if it lacks one. */
static bool pick_cells(const struct key_format *format, struct columns *line, struct cells *cells)
{
	unsigned int found = 0, number, i;
	struct span column;

	cells->count = is_flow(format->type) ? FLOW_COLUMNS : format->field_count ?: 1;
	for (number = 1; found < cells->count && next_column(line, &column); number++) {
		for (i = 0; i < cells->count; i++) {
			if (field_of(format, i) != number)
				continue;
			cells->text[i] = format->type == BLOOM_KEY_TEXT ? column :
					 trim(before_slashes(column));
			cells->quoted[i] = line->quoted;
			found++;
		}
	}
	return found == cells->count;
}

/* The blanks in "a - b" separate nothing. */
static void widen_to_range(struct columns *line, struct span *cell)
{
	struct span range = leading_range(span_between(cell->start, line->end));

	if (range.len <= cell->len || line->quoted)
		return;
	*cell = range;
	line->at = span_end(range) < line->end ? span_end(range) + 1 : NULL;
}

static const char *parse_cells(const struct key_format *format, const struct cells *cells,
			       struct key *key)
{
	struct bloom_flow_key flow;
	struct span at_fault;
	const char *error;

	switch (format->type) {
	case BLOOM_KEY_TEXT:
		return join_cells(cells, key);
	case BLOOM_KEY_U32:
	case BLOOM_KEY_U64:
		return parse_integer(key);
	case BLOOM_KEY_IP:
	case BLOOM_KEY_NET:
		return parse_range(key->text, &key->range) ?: check_range(format, key);
	case BLOOM_KEY_FLOW:
	case BLOOM_KEY_BIFLOW:
		error = parse_flow(cells->text, format->type == BLOOM_KEY_BIFLOW, &flow, &at_fault);
		if (error)
			key->text = at_fault;
		else
			memcpy(key->bytes, &flow, sizeof(flow));
		return error;
	case BLOOM_KEY_HEX:
	case BLOOM_KEY_PAYLOAD:
		return parse_hex(format, key);
	default:
		return "is of a type that this program does not know";
	}
}

static bool all_are_empty(const struct cells *cells)
{
	unsigned int i;

	for (i = 0; i < cells->count; i++)
		if (cells->text[i].len)
			return false;
	return true;
}

static const char *parse_columns(const struct key_format *format, struct columns line,
				 struct key *key)
{
	struct cells cells;

	if (!pick_cells(format, &line, &cells)) {
		key->found = FOUND_NO_COLUMN;
		return is_flow(format->type) ? NOT_A_FLOW :
		       problem("has too few columns for --field, split at %s; check --field and -t",
			       separator_name(line.separator));
	}
	if (is_address(format->type) && line.separator == BLANKS &&
	    (format->ranges || !format->field_count))
		widen_to_range(&line, cells.text);
	if (!format->field_count && line.at)
		return is_flow(format->type) ?
		       WITH_ADVICE(format, NOT_A_FLOW, ", or pick the columns with --field") :
		       WITH_ADVICE(format, "has extra columns", "; pick the key's with --field N");
	if (cells.count == 1)
		key->text = cells.text[0];
	if (format->type != BLOOM_KEY_TEXT && all_are_empty(&cells)) {
		key->found = FOUND_EMPTY_CELL;
		return NULL;
	}
	return parse_cells(format, &cells, key);
}

/* Addresses with a semicolon between them would otherwise load as the first one and a comment. */
static const char *check_comment(const struct key_format *format, struct span line, struct key *key)
{
	const char *mark = span_end(data_of(format, line));
	struct key next = { .found = FOUND_KEY };
	struct span comment;
	bool parses;

	if (mark == span_end(line) || *mark != ';')
		return NULL;
	comment = data_of(format, span_between(mark + 1, span_end(line)));
	parses = !parse_columns(format, columns_of_key(comment, format->separator), &next);
	if (parses ? next.found != FOUND_KEY : next.found != FOUND_TOO_WIDE)
		return NULL;
	key->text = trim(line);
	return "has another address after its ';'; write a range as A-B, other addresses on lines of their own, and such a comment with '#'";
}

const char *parse_key(const struct key_format *format, struct span line, struct key *key)
{
	bool whole_text = format->type == BLOOM_KEY_TEXT && !format->field_count;
	struct columns columns;
	const char *error;
	struct span data;

	key->found = FOUND_KEY;
	key->text = line;
	if (whole_text && !format->comments)
		return set_text_key(key, key->text);

	data = data_of(format, line);
	key->text = trim(data);
	key->len = key_width(format->type);
	columns = format->field_count ? columns_of(data, format->separator) :
					columns_of_key(data, format->separator);
	if (!key->text.len || (!whole_text && columns.at == columns.end)) {
		key->found = FOUND_NO_DATA;
		return NULL;
	}
	error = whole_text ? set_text_key(key, key->text) : parse_columns(format, columns, key);
	if (!is_address(format->type) || format->field_count)
		return error;
	if (!error)
		return check_comment(format, line, key);
	if (format->ranges && key->found != FOUND_TOO_WIDE)
		return parse_blocklist_line(format, line, key, error);
	return error;
}

const char *check_field_count(enum bloom_key_type type, unsigned int count)
{
	if (count <= 1 || type == BLOOM_KEY_TEXT)
		return NULL;
	if (!is_flow(type))
		return "--field: a key of this type is one column; only text and flows take several";
	return count == FLOW_COLUMNS ? NULL :
	       "--field: give a flow's first column, or all five: protocol, address, port, address, port";
}

__u32 key_width(enum bloom_key_type type)
{
	return key_traits(&(struct bloom_key_spec){ type })->width;
}
