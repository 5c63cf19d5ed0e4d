// SPDX-License-Identifier: GPL-2.0
/* Keys from arguments, files or standard input, in batches. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/message.h"
#include "lib/text/spelling.h"
#include "lib/keys/columns.h"
#include "heading.h"
#include "json.h"
#include "reader.h"

/* The keys that a list may gain when its ranges are expanded. This many addresses make up a /8. */
#define MOST_EXPANDED	(1 << 24)

#define EXTRA_COLUMNS	"has more columns than the heading, so its key is in doubt; quote any cell that holds the separator, " \
			"or give --field N- for the rest of the line, or --ragged to ignore the extra columns"

struct place {
	const char *path;	/* NULL for arguments and standard input */
	const char *unit;
	unsigned long long number;
	bool is_argument;
	bool has_text;		/* a line that is not blank, if only a comment */
	__u64 good_lines, bad_lines;	/* so far; empty lines and comments are neither */
};

static const char *name_of(const struct place *place)
{
	static char text[1024];

	snprintf(text, sizeof(text), "%s%s%s %llu", place->path ? quote(place->path) : "",
		 place->path ? ", " : "", place->unit, place->number);
	return text;
}

void reader_flush(struct reader *reader)
{
	if (reader->batch.count && !reader->finished)
		reader->finished = !reader->consume(&reader->batch);
	reader->batch.count = 0;
	reader->batch.bytes = 0;
}

/* The keys before a bad one are handled first, so that the user can go on from it. */
static void refuse(struct reader *reader, const struct place *place, struct span subject,
		   const char *error)
{
	error = strdupa(error);
	reader_flush(reader);
	if (reader->finished)
		return;
	error = strdupa(problem("%s%s%s", subject.start ? quote_bytes(subject.start, subject.len) : "",
				subject.start ? " " : "", error));
	if (!reader->outcome)
		fail("%s: %s (nothing was changed)", name_of(place), error);
	fail("%s: %s (%llu %s %s before it)", name_of(place), error, reader->keys,
	     reader->keys == 1 ? "key was" : "keys were", reader->outcome);
}

static void append(struct reader *reader, struct span shown, __u32 len)
{
	struct key_batch *batch = &reader->batch;

	if (reader->passed_lines)
		batch->lines[batch->count] = reader->current;
	batch->shown[batch->count] = shown;
	batch->lengths[batch->count++] = len;
	batch->bytes += len;
}

static void end_key(struct reader *reader)
{
	reader->keys++;
	if (reader->batch.count >= BATCH_KEYS || reader->batch.bytes >= BATCH_BYTES)
		reader_flush(reader);
}

/* An address is looked up under all of its prefixes, the longest first. */
static void take_address(struct reader *reader, const struct address_range *range)
{
	__u8 shortest = shortest_key(reader->blank.format.type, range), bytes = BLOOM_ADDRESS_BYTES;
	struct span shown = reader->shown;

	do {
		__u8 *key = reader->batch.keys + reader->batch.bytes;

		/* The batch has room past its last key, and writes of a fixed size need no loop. */
		memcpy(key, range->first, BLOOM_ADDRESS_BYTES);
		memset(key + bytes, 0, BLOOM_ADDRESS_BYTES);
		key[offsetof(struct bloom_net_key, bytes)] = bytes;
		append(reader, shown, reader->width);
		shown = (struct span){};
	} while (reader->use == KEYS_TO_LOOK_UP && bytes-- > shortest);
	end_key(reader);
}

void reader_expand(struct reader *reader, struct address_range range)
{
	struct range_keys keys = keys_of_range(reader->blank.format.type, range, false);

	while (next_range_key(&keys)) {
		memcpy(reader->batch.keys + reader->batch.bytes, &keys.key, sizeof(keys.key));
		append(reader, reader->shown, reader->width);
		end_key(reader);
	}
}

/* A few short lines could otherwise fill the memory or the disk. */
static void limit_expansion(struct reader *reader, const struct address_range *range)
{
	enum bloom_key_type type = reader->blank.format.type;

	reader->expanded += prefixes_in(*range, shortest_key(type, range)) - 1;
	if (reader->expanded <= MOST_EXPANDED)
		return;
	reader_flush(reader);
	fail("%s takes the list's ranges past %d %s, each a key of its own (%s); %s, or else give --force",
	     quote_bytes(reader->shown.start, reader->shown.len), MOST_EXPANDED,
	     type == BLOOM_KEY_IP ? "addresses" : "prefixes of whole bytes",
	     reader->outcome ? strdupa(problem("%llu keys were %s before it", reader->keys, reader->outcome)) :
			       "nothing was changed",
	     type == BLOOM_KEY_IP ? "use a filter made with --key net, which keeps prefixes whole" :
				    "round the ranges to such prefixes, as /48 or /64");
}

static void take_range(const struct address_range *range, void *context)
{
	struct reader *reader = context;

	if (!is_one_address(range) && reader->limits_expansion)
		limit_expansion(reader, range);
	if (reader->consume_range) {
		reader->keys += prefixes_in(*range, shortest_key(reader->blank.format.type, range));
		reader->consume_range(range, reader->context);
	} else if (is_one_address(range)) {
		take_address(reader, range);
	} else {
		reader_expand(reader, *range);
	}
}

static void take_addresses(struct reader *reader, const struct address_range *range)
{
	__u64 keys_before = reader->keys;

	if (!reader->options->exception_count) {
		take_range(range, reader);
		return;
	}
	if (!exceptions_subtract(&reader->exceptions, *range, take_range, reader))
		return;
	reader->excepted++;
	if (reader->note_excepted)
		reader->note_excepted(range, reader->keys - keys_before);
}

static bool is_a_web_page(struct span line)
{
	line = trim(line);
	return (line.len >= 5 && !strncasecmp(line.start, "<html", 5)) ||
	       (line.len >= 14 && !strncasecmp(line.start, "<!DOCTYPE html", 14));
}

/* What to say of a line that shows the whole file to be something else, or NULL. */
static const char *not_a_list(const struct table *table, struct span line)
{
	struct span start = trim(line);

	if (is_a_web_page(line) || (table->format.type != BLOOM_KEY_TEXT && starts_with(start, "<")))
		return "looks like a web page, not a list; check the download";
	if (may_be_json(start) || starts_with(start, "\"{") || spans_equal(start, span_of("[")))
		return "looks like JSON; if each line is an object, give --field NAME without --header, or else take the keys out with jq -r";
	return NULL;
}

static void skip_line(struct reader *reader, struct place *place, struct span at_fault,
		      const char *error)
{
	place->bad_lines++;
	if (!reader->bad_lines++ &&
	    asprintf(&reader->first_bad, "%s: %s %s", name_of(place),
		     quote_bytes(at_fault.start, at_fault.len), error) < 0)
		fail_errno("cannot note a bad line");
}

/* Each fault gets only a hint that can help, and none that would lead to the next error. */
static void take_bad_line(struct reader *reader, const struct table *table, struct place *place,
			  struct span line, const struct key *key, const char *error)
{
	bool is_read_as_json = key->found == FOUND_WRONG_FORMAT || (table_is_json(table) && starts_with(trim(line), "{"));
	const char *other_format = is_read_as_json ? NULL : not_a_list(table, line);
	struct span at_fault = other_format ? line : key->text;

	error = other_format ?: strdupa(error);
	if (key->found == FOUND_TOO_WIDE || (key->found == FOUND_WRONG_FORMAT && !place->good_lines))
		refuse(reader, place, at_fault, error);
	else if (reader->options->skip_bad)
		skip_line(reader, place, at_fault, error);
	else if (other_format || place->is_argument || reader->use == KEYS_TO_EXCEPT ||
		 (table_is_json(table) && !is_read_as_json && !place->good_lines))
		refuse(reader, place, at_fault, error);
	else if (table->format.type != BLOOM_KEY_TEXT && !place->good_lines && !table->has_heading &&
		 before_any(at_fault, "0123456789").len == at_fault.len)
		refuse(reader, place, at_fault,
		       problem("%s; if it is a heading, give --header, or else --skip-bad", error));
	else
		refuse(reader, place, at_fault, problem("%s; --skip-bad skips such lines", error));
}

static void refuse_if_mostly_bad(struct reader *reader, const struct place *place)
{
	if (reader->finished || place->bad_lines <= place->good_lines)
		return;
	notice("the first bad one is %s", reader->first_bad);
	refuse(reader, place, (struct span){},
	       problem("%llu of the %llu %ss up to here are bad, which is too many for --skip-bad",
		       place->bad_lines, place->bad_lines + place->good_lines, place->unit));
}

/* The rows of every file are printed under one heading, so all must have its columns. */
static void show_heading_once(struct reader *reader, const struct table *table, const struct place *place)
{
	char separator = table->format.separator ?: table->format.headings_separator;
	struct span line = table->heading.line;

	if (!reader->heading.at) {
		reader_flush(reader);
		reader->show_heading(table->heading.raw);
		line.start = memcpy(allocate(1, line.len), line.start, line.len);
		reader->heading = columns_of(line, separator);
	} else if (!same_headings(reader->heading, columns_of(line, separator))) {
		refuse(reader, place, line,
		       "is not the heading that was printed, so its rows would not fit under that; run uniq NAME on each file in turn");
	}
}

static void pass_remark(struct table *table, const struct place *place)
{
	if (table->remark)
		notice("%s %s", name_of(place), table->remark);
	table->remark = NULL;
}

/* Returns whether the line that led to @step is data. */
static bool take_heading_step(struct reader *reader, struct table *table, struct place *place,
			      enum heading_step step)
{
	pass_remark(table, place);
	if (step == HEADING_IS_MISSING || step == HEADING_IS_AMBIGUOUS) {
		place->number = table->title_number;
		refuse(reader, place, table->title, not_a_list(table, table->title) ?:
		       problem(step == HEADING_IS_MISSING ? "has no column named %s, and no heading below it has" :
			       "has more than one column named %s; give the number of the one that you mean",
			       quote_bytes(table->missing_name.start, table->missing_name.len)));
	} else if (step != HEADING_NOT_YET && reader->show_heading) {
		show_heading_once(reader, table, place);
	}
	return step == HEADING_WAS_ABOVE;
}

static inline void take_key(struct reader *reader, const struct key *key, struct span raw)
{
	const struct key_format *format = &reader->blank.format;
	struct span shown = reader->use == KEYS_TO_CHANGE && !format->field_count ? key->text : raw;

	reader->lines++;
	if (is_address(format->type)) {
		reader->shown = shown;
		take_addresses(reader, &key->range);
	} else {
		append(reader, shown, key->len);
		end_key(reader);
	}
}

static void take_record(struct reader *reader, struct table *table, struct place *place,
			const struct record *record)
{
	struct key key = { .bytes = reader->batch.keys + reader->batch.bytes };
	struct span line = record->text;
	const char *error;

	/* Any line is a text key, so only this keeps an error page from replacing a list. */
	if (!reader->outcome && !place->good_lines && is_a_web_page(line))
		refuse(reader, place, line, not_a_list(table, line));
	if (heading_is_due(table, line) && !take_heading_step(reader, table, place, heading_seek(table, record, &key)))
		return;
	/* Showing the heading empties the batch. */
	key.bytes = reader->batch.keys + reader->batch.bytes;
	error = table_parse(table, line, &key);
	if (!error && key.found == FOUND_KEY && has_extra_columns(table, line)) {
		key.text = line;
		error = EXTRA_COLUMNS;
	}
	pass_remark(table, place);
	if (error) {
		take_bad_line(reader, table, place, line, &key, error);
		return;
	}
	reader->empty_cells += key.found == FOUND_EMPTY_CELL;
	reader->allowed_ranges += key.found == FOUND_ALLOWED_RANGE;
	place->good_lines += key.found == FOUND_KEY || key.found == FOUND_ALLOWED_RANGE;
	if (key.found == FOUND_KEY)
		take_key(reader, &key, record->raw);
}

static void end_table(struct reader *reader, struct table *table, struct place *place)
{
	if (!reader->finished)
		take_heading_step(reader, table, place, heading_settle(table));
	refuse_if_mostly_bad(reader, place);
	table_end(table);
}

static const char *lines_word(__u64 count)
{
	return count == 1 ? "line" : "lines";
}

static void report_omissions(const struct reader *reader)
{
	if (reader->empty_cells)
		notice("skipped %llu %s whose key's cell is empty", reader->empty_cells,
		       lines_word(reader->empty_cells));
	if (reader->allowed_ranges)
		notice("skipped %llu %s whose level is over 127, which in an eMule list means allowed",
		       reader->allowed_ranges, lines_word(reader->allowed_ranges));
	if (reader->bad_lines)
		notice("skipped %llu bad %s; the first is %s", reader->bad_lines,
		       lines_word(reader->bad_lines), reader->first_bad);
	if (reader->excepted)
		notice("--except took addresses out of %llu %s", reader->excepted,
		       lines_word(reader->excepted));
}

static void pass_lines(struct reader *reader, __u64 number)
{
	reader_flush(reader);
	if (reader->passed_lines)
		reader->passed_lines(reader->earlier_lines + number);
}

void read_arguments(struct reader *reader, char * const *keys, int count)
{
	struct table table = reader->blank;
	struct place place = { .unit = "key", .is_argument = true };
	struct stat file;

	for (; count-- && !reader->finished; keys++) {
		if (!stat(*keys, &file) && !S_ISDIR(file.st_mode))
			notice("warning: %s names a file, but is taken as a key; to read keys from it, put -i before it",
			       quote(*keys));
		place.number++;
		reader->current = (struct line_numbers){ place.number, place.number };
		take_record(reader, &table, &place, &(struct record){ span_of(*keys), span_of(*keys), place.number });
	}
	pass_lines(reader, place.number);
	end_table(reader, &table, &place);
	report_omissions(reader);
}

static bool takes_whole_text(const struct key_format *format)
{
	return format->type == BLOOM_KEY_TEXT && !format->field_count && !format->comments;
}

static bool lines_are_keys(const struct table *table)
{
	return takes_whole_text(&table->format) && !joins_lines(table);
}

/* The fast path, for lines that are keys just as they stand. It stops at any other. */
static void take_plain_lines(struct reader *reader, struct place *place, struct lines *lines)
{
	struct key_batch *batch = &reader->batch;

	while (!reader->finished) {
		__u32 count = batch->count, bytes = batch->bytes;
		struct plain_lines plain = lines_begin_plain(lines);

		while (count < BATCH_KEYS && bytes < BATCH_BYTES) {
			size_t len = next_plain_line(&plain, BLOOM_MAX_KEY_BYTES, &batch->shown[count]);

			if (!len)
				break;
			memcpy(batch->keys + bytes, batch->shown[count].start, len);
			batch->lengths[count++] = len;
			bytes += len;
		}
		lines_end_plain(lines, &plain, count - batch->count);
		place->good_lines += count - batch->count;
		reader->lines += count - batch->count;
		reader->keys += count - batch->count;
		batch->count = count;
		batch->bytes = bytes;
		if (count < BATCH_KEYS && bytes < BATCH_BYTES)
			return;
		reader_flush(reader);
	}
}

/* A line that is JSON, or a new heading in a Zeek log, may also seem to have a key. */
static bool starts_plainly(const struct table *table, struct span line)
{
	return *line.start != '#' && !(table->format.field_count && may_be_json(line));
}

/* The same for lines that each give a key with nothing to remark on. take_record() gets any other. */
static void take_plain_rows(struct reader *reader, const struct table *table, struct place *place,
			    struct lines *lines)
{
	struct plain_lines plain = lines_begin_plain(lines), next = plain;
	const char *separators = joins_lines(table) ? separators_of(table) : NULL;
	size_t count = 0;
	struct key key;

	while (!reader->finished) {
		struct span raw;
		size_t len = next_plain_line(&next, MAX_LINE_BYTES, &raw);
		struct span line = { plain.at, len };

		key.bytes = reader->batch.keys + reader->batch.bytes;
		if (!len || !starts_plainly(table, line) ||
		    (separators && quoting_after(line, QUOTES_CLOSED, separators) == QUOTES_OPEN) ||
		    parse_key(&table->format, line, &key) || key.found != FOUND_KEY || !key.text.len ||
		    has_extra_columns(table, line))
			break;
		take_key(reader, &key, raw);
		plain = next;
		count++;
	}
	lines_end_plain(lines, &plain, count);
	place->good_lines += count;
}

static void take_records(struct reader *reader, struct table *table, struct place *place,
			 struct lines *lines, struct record *record)
{
	while (!reader->finished && next_record(lines, table, record)) {
		__u64 good_lines = place->good_lines;

		/* A later file's byte order mark would land in the middle of the output. */
		if (reader->earlier_lines)
			record->raw = span_between(record->text.start, span_end(record->raw));
		place->number = record->number;
		place->has_text = place->has_text || trim(record->text).len;
		reader->current.first = reader->earlier_lines + record->number;
		reader->current.last = reader->earlier_lines + lines->number;
		take_record(reader, table, place, record);
		if (place->good_lines == good_lines || lines->zero || reader->passed_lines)
			continue;
		if (lines_are_keys(table))
			take_plain_lines(reader, place, lines);
		else if (table_is_settled(table))
			take_plain_rows(reader, table, place, lines);
	}
}

static int open_input(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		fail_errno("cannot open %s", quote(path));
	return fd;
}

/* Returns whether the file had anything in it. */
static bool read_file(struct reader *reader, const char *path)
{
	struct place place = { strcmp(path, "-") ? path : NULL, reader->options->zero ? "record" : "line" };
	int fd = place.path ? open_input(path) : STDIN_FILENO;
	bool shows_progress = !reader->quiet && !isatty(fd);
	struct table table = reader->blank;
	struct record record = {};
	struct lines lines;

	lines_begin(&lines, fd, reader->options->zero);
	lines.unpacks = place.path;
	/* To uniq an empty line is a line like any other. In a list it is only spacing. */
	lines.gives_empty |= reader->use == KEYS_OF_LINES && takes_whole_text(&table.format);
	while (!reader->finished && lines_fill(&lines)) {
		take_records(reader, &table, &place, &lines, &record);
		/* The next read may block, and it overwrites the lines. */
		pass_lines(reader, lines.error ? 0 : lines.number);
		if (shows_progress)
			progress("%llu keys", reader->keys);
	}
	place.number = lines.number;
	if (lines.error)
		refuse(reader, &place, (struct span){}, lines.error);
	end_table(reader, &table, &place);
	reader->earlier_lines += lines.number;
	progress_end();
	lines_end(&lines);
	if (place.path)
		close(fd);
	return place.has_text;
}

/* A failed download leaves an empty file, whereas a list with no entries today still has its comments. */
static void check_file_without_keys(const struct reader *reader, const char *path, bool is_empty)
{
	if (is_empty && reader->use != KEYS_TO_EXCEPT && !reader->options->allow_empty)
		fail("%s is empty, so nothing was changed; check the download, or give --allow-empty",
		     strcmp(path, "-") ? quote(path) : "standard input");
	notice("warning: %s has no keys", quote(path));
}

void read_files(struct reader *reader, const char * const *paths, int count)
{
	int i;

	/* Find a misspelt name before any key is taken. */
	for (i = 0; i < count; i++)
		if (strcmp(paths[i], "-") && access(paths[i], R_OK))
			fail_errno("cannot open %s", quote(paths[i]));
	for (i = 0; i < count && !reader->finished; i++) {
		__u64 lines_before = reader->lines;
		bool is_empty = !read_file(reader, paths[i]);

		if (reader->passed_file)
			reader->passed_file(paths[i]);
		if (!reader->outcome && (count > 1 || reader->use == KEYS_TO_EXCEPT) &&
		    reader->lines == lines_before)
			check_file_without_keys(reader, paths[i], is_empty);
	}
	report_omissions(reader);
}

static void keep_exception(const struct address_range *range, void *exceptions)
{
	if (!exceptions_add(exceptions, range))
		fail_errno("cannot hold the addresses of --except");
}

/* The options describe the list's files and not these, in which no bad line may be skipped. */
static void read_exceptions(const struct options *options, struct exceptions *exceptions)
{
	static const struct bloom_key_spec prefixes = { .type = BLOOM_KEY_NET };
	struct reader *reader = allocate(1, sizeof(*reader));
	static const struct options plain;

	reader->options = &plain;
	reader->use = KEYS_TO_EXCEPT;
	reader->consume_range = keep_exception;
	reader->context = exceptions;
	reader_begin(reader, &prefixes);
	read_files(reader, options->exceptions, options->exception_count);
	exceptions_sort(exceptions);
	free(reader);
}

void reader_begin(struct reader *reader, const struct bloom_key_spec *key)
{
	const struct options *options = reader->options;

	if (key_traits(key)->base == BLOOM_KEY_PACKET)
		fail("this filter's keys are whole packets; feed it with bloom-xdp or an iptables rule, or use bloom-pcap on a capture");
	if (key->flags & BLOOM_KEY_F_VLAN || kbloom_key_traits(key->type, &(struct kbloom_key_traits){}))
		fail("this filter's keys cannot be written as text");
	reader->blank = (struct table){
		.format = {
			.type = key_traits(key)->base,
			.length = key->length,
			.ranges = reader->use == KEYS_TO_CHANGE || reader->use == KEYS_TO_EXCEPT,
			.any_width = options->force || reader->use == KEYS_TO_EXCEPT,
			.comments = options->comments,
			.separator = options->separator,
		},
		.multiline = options->multiline,
		.ragged = options->ragged,
		.has_heading = options->header,
		.awaits_heading = options->header,
		.given_separator = options->separator,
		.separator_is_known = options->separator,
	};
	reader->width = key_width(reader->blank.format.type);
	if (options->fields)
		fail_on(table_set_fields(&reader->blank, options->fields));
	else if (options->separator && !is_flow(reader->blank.format.type) && !options->multiline)
		fail("-t separates columns, so pick one with --field");
	if (options->multiline && !joins_lines(&reader->blank))
		fail("--multiline joins the lines of a quoted cell, %s",
		     table_is_json(&reader->blank) ? "and JSON Lines have none; to name columns, give --header" :
		     options->separator == BLANKS ? "which cannot span lines if blanks separate the columns" :
						    "so pick the key's column with --field");
	reader->blank.format.spans_lines = !options->zero && joins_lines(&reader->blank);
	if (!options->exception_count)
		return;
	if (!is_address(reader->blank.format.type))
		fail("--except leaves out addresses, so it needs a filter made with --key ip or net");
	read_exceptions(options, &reader->exceptions);
}
