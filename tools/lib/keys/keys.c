// SPDX-License-Identifier: GPL-2.0
/* From a line of text to the bytes of its key, as <linux/bloom.h> defines them. */
#include <endian.h>
#include <stdint.h>
#include <sys/param.h>

#include "lib/kbloom.h"
#include "lib/long_keys.h"
#include "lib/text/problem.h"
#include "lib/text/spelling.h"
#include "blocklists.h"
#include "columns.h"
#include "comments.h"
#include "digits.h"
#include "flows.h"
#include "keys.h"

#define MOST_IP_ADDRESSES	65536

#define NOT_A_FLOW	"is not a flow; write PROTOCOL ADDRESS PORT ADDRESS PORT"

#define WITH_ADVICE(format, fault, advice) ((format)->lacks_options ? fault : fault advice)

static const char *parse_integer(struct key *key, bool is_u32)
{
	__u64 number;

	if (!parse_number(key->text, is_u32 ? UINT32_MAX : UINT64_MAX, &number))
		return is_u32 ? "is not a whole number from 0 to 4294967295" :
				"is not a whole number from 0 to 18446744073709551615";
	number = htole64(number);
	memcpy(key->bytes, &number, sizeof(number));
	key->len = is_u32 ? sizeof(__u32) : sizeof(__u64);
	return NULL;
}

static const char *parse_hex(const struct key_format *format, struct key *key)
{
	const char *at = key->text.start, *end = span_end(key->text);
	bool colons;

	/* md5sum and its like put a backslash before the hash of a file whose name they escaped. */
	at += end - at > 1 && *at == '\\';
	if (has_hex_prefix(span_between(at, end)))
		at += 2;
	colons = end - at > 2 && at[2] == ':';
	key->len = read_hex_pairs((struct span){ at, MIN(end - at, 2 * BLOOM_MAX_KEY_BYTES) }, key->bytes);
	at += 2 * key->len;
	for (; at < end; at += 2) {
		if (key->len && colons != (*at == ':') && (!colons || hex_value(*at) <= 15))
			return WITH_ADVICE(format, "has colons between only some of its bytes",
					   "; if a count follows the key, give -t : --field 1");
		at += key->len && *at == ':';
		if (end - at < 2 || hex_value(at[0]) > 15 || hex_value(at[1]) > 15)
			return "is not hex, with two digits a byte";
		if (key->len == BLOOM_MAX_KEY_BYTES)
			return "is too long; a key in hex has at most 65536 bytes";
		key->bytes[key->len++] = hex_value(at[0]) << 4 | hex_value(at[1]);
	}
	if (format->length && key->len != format->length)
		return problem("has %u bytes, but this filter's keys have %u", key->len, format->length);
	return NULL;
}

static const char *check_range(const struct key_format *format, struct key *key)
{
	const char *error;

	if (is_one_address(&key->range))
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
	struct span data = before_comment(format, line);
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

static inline bool is_literal(struct span cell, bool quoted, bool spans_lines)
{
	return !(quoted && memchr(cell.start, '"', cell.len)) && !(spans_lines && memchr(cell.start, '\r', cell.len));
}

/* Returns the end of the copy, which is never longer than @cell. */
static char *copy_cell(char *to, struct span cell, bool quoted, bool spans_lines)
{
	const char *at, *end = span_end(cell), *start = to;

	if (is_literal(cell, quoted, spans_lines))
		return mempcpy(to, cell.start, cell.len);
	for (at = cell.start; at < end; at++) {
		while (spans_lines && *at == '\n' && to > start && to[-1] == '\r')
			to--;
		*to++ = *at;
		at += quoted && *at == '"' && at + 1 < end && at[1] == '"';
	}
	return to;
}

/* A NUL goes between the cells. If one of several holds a NUL itself, all their lengths follow. */
static char *write_cells(const struct key_format *format, char *to, const struct cells *cells)
{
	__le32 lengths[MAX_FIELDS];
	bool is_ambiguous = false;
	unsigned int i;

	for (i = 0; i < cells->count; i++) {
		char *start;

		if (i)
			*to++ = 0;
		start = to;
		to = copy_cell(start, cells->text[i], cells->quoted[i], format->spans_lines);
		lengths[i] = htole32(to - start);
		is_ambiguous |= cells->count > 1 && memchr(start, 0, to - start);
	}
	return is_ambiguous ? mempcpy(to, lengths, cells->count * sizeof(*lengths)) : to;
}

static const char *join_cells(const struct key_format *format, const struct cells *cells, struct key *key)
{
	char *joined = (char *)key->bytes;
	const char *error;
	__u64 most = 0;
	unsigned int i;

	for (i = 0; i < cells->count; i++)
		most += cells->text[i].len + 1 + sizeof(__le32);
	if (most <= BLOOM_MAX_KEY_BYTES) {
		key->len = write_cells(format, joined, cells) - joined;
		return NULL;
	}
	joined = most == (size_t)most ? malloc(most) : NULL;
	if (!joined)
		return "is too long for the memory that is left";
	error = set_text_key(key, span_between(joined, write_cells(format, joined, cells)));
	free(joined);
	return error;
}

/* Without --field the whole line is the key, so split it at whichever separator it has. */
static struct columns columns_of_key(struct span line, char separator)
{
	while (line.len && (is_blank(span_end(line)[-1]) || span_end(line)[-1] == ','))
		line.len--;
	line = trim(line);
	if (!separator && memchr(line.start, ',', line.len) && before_any(line, ",").len < line.len)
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

/* A comment can only follow the key, so it is cut from the key's last column and from no other. */
static struct span less_comment(const struct key_format *format, struct span whole, struct span column)
{
	struct span text = trim(column), data = before_comment(format, text);

	/* Text in the middle of a row is followed by more of the row. */
	if (data.len == text.len ||
	    (format->type == BLOOM_KEY_TEXT && span_end(column) < span_end(whole) && is_row(format, whole)))
		return column;
	return data;
}

/* Leaves @line after the last of the cells. Returns false if it lacks one. */
static bool pick_cells(const struct key_format *format, struct columns *line, struct cells *cells)
{
	struct span whole = span_between(line->at, line->end), column;
	unsigned int last = 0, number, i;

	cells->count = is_flow(format->type) ? FLOW_COLUMNS : format->field_count ?: 1;
	for (i = 0; i < cells->count; i++)
		last = MAX(last, field_of(format, i));
	for (number = 1; number <= last; number++) {
		if (!next_raw_column(line, &column))
			return false;
		if (number == format->rest_field)
			column = span_between(column.start, line->end);
		if (number == last && line->separator == BLANKS && has_no_data(format, column) &&
		    !is_row(format, whole))
			return false;
		if (number == last)
			column = less_comment(format, whole, column);
		/* The rest of a line keeps its quotes, unless it is just one cell. */
		line->quoted = (number != format->rest_field || !line->at) && unquote(&column);
		for (i = 0; i < cells->count; i++) {
			if (field_of(format, i) == number) {
				cells->text[i] = trim(column);
				cells->quoted[i] = line->quoted;
			}
		}
	}
	return true;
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

static bool all_are_empty(const struct cells *cells)
{
	unsigned int i;

	for (i = 0; i < cells->count; i++)
		if (cells->text[i].len)
			return false;
	return true;
}

/* For a typed key that is all of key->text, which is not empty. */
static inline const char *parse_word(const struct key_format *format, struct key *key)
{
	switch (format->type) {
	case BLOOM_KEY_U32:
	case BLOOM_KEY_U64:
		return parse_integer(key, format->type == BLOOM_KEY_U32);
	case BLOOM_KEY_IP:
	case BLOOM_KEY_NET:
		return parse_range(key->text, &key->range) ?: check_range(format, key);
	case BLOOM_KEY_HEX:
	case BLOOM_KEY_PAYLOAD:
		return parse_hex(format, key);
	default:
		return "is of a type that this program does not know";
	}
}

static const char *parse_flow_cells(const struct key_format *format, const struct span *cells, struct key *key)
{
	struct bloom_flow_key flow;
	struct span at_fault;
	const char *error = parse_flow(cells, format->type == BLOOM_KEY_BIFLOW, &flow, &at_fault);

	if (error) {
		key->text = at_fault;
		return error;
	}
	memcpy(key->bytes, &flow, sizeof(flow));
	key->len = sizeof(flow);
	return NULL;
}

const char *parse_cells(const struct key_format *format, const struct cells *cells, struct key *key)
{
	key->found = FOUND_KEY;
	if (cells->count == 1)
		key->text = cells->text[0];
	if (format->type == BLOOM_KEY_TEXT)
		return join_cells(format, cells, key);
	if (all_are_empty(cells)) {
		key->found = FOUND_EMPTY_CELL;
		return NULL;
	}
	if (is_flow(format->type))
		return parse_flow_cells(format, cells->text, key);
	if (cells->count == 1)
		return parse_word(format, key);
	return parse_range_columns(cells->text[0], cells->text[1], &key->range) ?: check_range(format, key);
}

/* One column of a range would load as only its first address, so a range gets advice of its own. */
static const char *refuse_extra_columns(const struct key_format *format, struct columns rest, struct span first)
{
	struct address_range range;
	struct span second;
	unsigned int number;

	if (is_flow(format->type))
		return WITH_ADVICE(format, NOT_A_FLOW, ", or pick the columns with --field");
	if (format->lacks_options)
		return "has extra columns";
	for (number = 1; is_address(format->type) && format->ranges && next_column(&rest, &second); number++) {
		if (before_any(second, ".:").len < second.len && !parse_range_columns(first, second, &range))
			return problem("has extra columns; for the range in two of them give --field %u,%u",
				       number, number + 1);
		first = second;
	}
	return "has extra columns; pick the key's with --field N";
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
	if (is_address(format->type) && cells.count == 1 && line.separator == BLANKS &&
	    (format->ranges || !format->field_count))
		widen_to_range(&line, cells.text);
	if (!format->field_count && line.at)
		return refuse_extra_columns(format, line, cells.text[0]);
	return parse_cells(format, &cells, key);
}

/* Addresses with a semicolon between them would otherwise load as the first one and a comment. */
static const char *check_comment(const struct key_format *format, struct span line, const char *mark,
				 struct key *key)
{
	struct key next = { .found = FOUND_KEY };
	struct span comment;
	bool parses;

	if (mark == span_end(line) || *mark != ';')
		return NULL;
	comment = before_comment(format, span_between(mark + 1, span_end(line)));
	parses = !parse_columns(format, columns_of_key(comment, format->separator), &next);
	if (parses ? next.found != FOUND_KEY : next.found != FOUND_TOO_WIDE)
		return NULL;
	key->text = trim(line);
	return "has another address after its ';'; write a range as A-B or give --field 1,2, put other addresses on lines of their own, and start such a comment with '#'";
}

/* The key is all of a line of text, or of a record. */
static const char *parse_whole_text(const struct key_format *format, struct span line, struct key *key)
{
	struct columns columns = columns_of(line, format->headings_separator);
	struct span last = line;

	if (format->comments) {
		if (is_row(format, line))
			while (next_raw_column(&columns, &last))
				;
		key->text = trim(span_between(line.start, span_end(before_comment(format, last))));
	}
	if (format->spans_lines && memchr(key->text.start, '\n', key->text.len))
		return join_cells(format, &(struct cells){ 1, { key->text } }, key);
	return set_text_key(key, key->text);
}

/* A line of a plain list has a typed key and perhaps a comment, or is in a format of its own. */
static const char *parse_list_line(const struct key_format *format, struct span line, struct key *key)
{
	struct span data = before_comment(format, line);
	struct columns columns = columns_of_key(data, format->separator);
	const char *error;

	key->text = trim(data);
	if (columns.at == columns.end) {
		key->found = FOUND_NO_DATA;
		return NULL;
	}
	error = parse_columns(format, columns, key);
	if (!is_address(format->type))
		return error;
	if (!error)
		return check_comment(format, line, span_end(data), key);
	if (format->ranges && key->found != FOUND_TOO_WIDE)
		return parse_blocklist_line(format, line, key, error);
	return error;
}

/* Whether the line is five words that make a flow. */
static bool is_bare_flow(const struct key_format *format, struct span line, struct key *key)
{
	const char *at = line.start, *end = span_end(line);
	struct span words[FLOW_COLUMNS];
	int i;

	for (i = 0; i < FLOW_COLUMNS - 1; i++) {
		const char *space = find_byte(at, end, ' ');

		if (!space)
			return false;
		words[i] = span_between(at, space);
		at = space + 1;
	}
	words[i] = span_between(at, end);
	return !parse_flow_cells(format, words, key);
}

/* Whether the key is one cell of text, just as that stands. */
static bool is_bare_cell(const struct key_format *format, struct span line, struct key *key)
{
	struct columns columns = columns_of(line, format->separator);
	unsigned int number;
	bool quoted;

	if (format->field_count != 1 || format->rest_field || format->comments || format->comment_lines)
		return false;
	for (number = 0; number < format->fields[0]; number++)
		if (!next_raw_column(&columns, &key->text))
			return false;
	quoted = unquote(&key->text);
	return is_literal(key->text, quoted, format->spans_lines) && !set_text_key(key, key->text);
}

/* Most lines need no search for comments or other formats. This turns down any that might. */
static bool is_bare_key(const struct key_format *format, struct span line, struct key *key)
{
	key->text = trim(line);
	if (!key->text.len)
		return false;
	if (format->type == BLOOM_KEY_TEXT)
		return is_bare_cell(format, line, key);
	if (format->field_count || format->separator)
		return false;
	return is_flow(format->type) ? is_bare_flow(format, key->text, key) : !parse_word(format, key);
}

static noinline const char *parse_line(const struct key_format *format, struct span line, struct key *key)
{
	bool whole_text = format->type == BLOOM_KEY_TEXT && !format->field_count;

	key->found = FOUND_KEY;
	key->text = line;
	/* Blanks are a text key like any other. */
	if (has_no_data(format, line) && (!whole_text || format->comments || trim(line).len)) {
		key->found = FOUND_NO_DATA;
		return NULL;
	}
	if (whole_text)
		return parse_whole_text(format, line, key);
	if (!format->field_count)
		return parse_list_line(format, line, key);
	key->text = trim(line);
	return parse_columns(format, columns_of(line, format->separator), key);
}

const char *parse_key(const struct key_format *format, struct span line, struct key *key)
{
	key->found = FOUND_KEY;
	return is_bare_key(format, line, key) ? NULL : parse_line(format, line, key);
}

const char *check_field_count(enum bloom_key_type type, unsigned int count)
{
	if (count <= 1 || type == BLOOM_KEY_TEXT)
		return NULL;
	if (is_address(type))
		return count == 2 ? NULL : "--field: give an address's column, or the two of a range";
	if (!is_flow(type))
		return "--field: a key of this type is one column; only text, ranges and flows take several";
	return count == FLOW_COLUMNS ? NULL :
	       "--field: give a flow's first column, or all five: protocol, address, port, address, port";
}

__u32 key_width(enum bloom_key_type type)
{
	return key_traits(&(struct bloom_key_spec){ type })->width;
}
