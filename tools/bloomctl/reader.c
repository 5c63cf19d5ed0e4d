// SPDX-License-Identifier: GPL-2.0
/* Keys from arguments, files or standard input, in batches. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../lib/message.h"
#include "../lib/spelling.h"
#include "columns.h"
#include "reader.h"
#include "records.h"

struct place {
	const char *path;	/* NULL for arguments and standard input */
	const char *unit;
	unsigned long long number;
	bool has_data;		/* a key has come from there */
};

static const char *name_of(const struct place *place)
{
	static char text[1024];

	snprintf(text, sizeof(text), "%s%s%s %llu", place->path ? quote(place->path) : "",
		 place->path ? ", " : "", place->unit, place->number);
	return text;
}

static void send_batch(struct reader *reader)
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
	send_batch(reader);
	if (reader->finished)
		return;
	error = strdupa(problem("%s%s%s", subject.start ? quote_bytes(subject.start, subject.len) : "",
				subject.start ? " " : "", error));
	if (!reader->outcome)
		fail("%s: %s (nothing was changed)", name_of(place), error);
	fail("%s: %s (%llu %s %s before it)", name_of(place), error, reader->keys,
	     reader->keys == 1 ? "key was" : "keys were", reader->outcome);
}

static void append(struct key_batch *batch, struct span shown, __u32 len)
{
	batch->shown[batch->count] = shown;
	batch->lengths[batch->count++] = len;
	batch->bytes += len;
}

static void end_key(struct reader *reader)
{
	reader->keys++;
	if (reader->batch.count >= BATCH_KEYS || reader->batch.bytes >= BATCH_BYTES)
		send_batch(reader);
}

static void queue_addresses(struct reader *reader, struct span shown, struct address_range range)
{
	enum bloom_key_type type = reader->blank.format.type;
	__u8 shortest = type == BLOOM_KEY_NET ? bloom_shortest_prefix(range.ipv6) : BLOOM_ADDRESS_BYTES;
	struct key_batch *batch = &reader->batch;
	struct bloom_net_key prefix;
	bool more;

	/* An ip key is a net key less its last byte. */
	do {
		more = take_prefix(&range, shortest, &prefix);
		memcpy(batch->keys + batch->bytes, &prefix, sizeof(prefix));
		append(batch, shown, key_width(type));
		while (reader->use == KEYS_TO_LOOK_UP && prefix.bytes > shortest) {
			prefix = bloom_prefix_of(prefix.address, prefix.bytes - 1);
			memcpy(batch->keys + batch->bytes, &prefix, sizeof(prefix));
			append(batch, (struct span){}, sizeof(prefix));
		}
		end_key(reader);
	} while (more);
}

static bool is_a_web_page(struct span line)
{
	line = trim(line);
	return (line.len >= 5 && !strncasecmp(line.start, "<html", 5)) ||
	       (line.len >= 14 && !strncasecmp(line.start, "<!DOCTYPE html", 14));
}

/* A line that is wrong as a whole gets no hint that would only lead to the next error. */
static void refuse_line(struct reader *reader, const struct table *table, const struct place *place,
			struct span line, struct span at_fault, const char *error)
{
	bool typed = table->format.type != BLOOM_KEY_TEXT, first = !place->has_data;
	struct span start = trim(line);

	if (is_a_web_page(line) || (typed && starts_with(start, "<")))
		refuse(reader, place, line, "looks like a web page, not a list; check the download");
	else if (starts_with(start, "{") || starts_with(start, "[\"") || starts_with(start, "[{") ||
		 starts_with(start, "\"{") || spans_equal(start, span_of("[")))
		refuse(reader, place, line, "looks like JSON; take the keys out of it first, as with jq -r");
	else if (typed && first && !reader->options->header && strcmp(place->unit, "key") &&
		 !strpbrk(strndupa(at_fault.start, at_fault.len), "0123456789"))
		refuse(reader, place, at_fault, problem("%s; if it is a heading, give --header", strdupa(error)));
	else
		refuse(reader, place, at_fault, error);
}

static void take_line(struct reader *reader, struct table *table, struct place *place,
		      struct span line)
{
	bool heading = table->awaits_heading && trim(data_of(&table->format, line)).len;
	struct span shown;
	const char *error;
	struct key key;

	key.bytes = reader->batch.keys + reader->batch.bytes;
	if (table->awaits_heading && !heading)
		return;
	error = heading ? table_take_heading(table, line, &key) : table_parse(table, line, &key);
	if (table->remark)
		notice("%s %s", name_of(place), table->remark);
	table->remark = NULL;
	/* Any line is a text key, so only this keeps an error page from replacing a list. */
	if (error || (!reader->outcome && !place->has_data && is_a_web_page(line))) {
		refuse_line(reader, table, place, line, key.text, error);
		return;
	}
	if (heading && reader->show_heading) {
		send_batch(reader);
		reader->show_heading(line);
		reader->show_heading = NULL;
	}
	reader->empty_cells += !heading && key.found == FOUND_EMPTY_CELL;
	if (heading || key.found != FOUND_KEY)
		return;

	place->has_data = true;
	reader->lines++;
	shown = reader->use == KEYS_OF_LINES || table->format.field_count ? line : key.text;
	if (is_address(table->format.type)) {
		queue_addresses(reader, shown, key.range);
	} else {
		append(&reader->batch, shown, key.len);
		end_key(reader);
	}
}

static void report_empty_cells(const struct reader *reader)
{
	if (reader->empty_cells)
		notice("skipped %llu %s whose key's cell is empty", reader->empty_cells,
		       reader->empty_cells == 1 ? "line" : "lines");
}

void read_arguments(struct reader *reader, char * const *keys, int count)
{
	struct table table = reader->blank;
	struct place place = { NULL, "key" };
	struct stat file;

	for (; count-- && !reader->finished; keys++) {
		if (!stat(*keys, &file) && !S_ISDIR(file.st_mode))
			notice("warning: %s names a file, but is taken as a key; to read keys from it, put -i before it",
			       quote(*keys));
		place.number++;
		take_line(reader, &table, &place, span_of(*keys));
	}
	send_batch(reader);
	report_empty_cells(reader);
}

static void take_lines(struct reader *reader, struct table *table, struct place *place,
		       struct lines *lines)
{
	struct span line;

	while (!reader->finished && lines_next(lines, &line)) {
		const char *separators = lines->zero ? NULL : table_quoting_separators(table);

		place->number = lines->number;
		if (separators && data_of(&table->format, line).len == line.len &&
		    !complete_record(lines, separators, &line))
			return;
		take_line(reader, table, place, line);
	}
}

static void read_file(struct reader *reader, const char *path)
{
	static struct lines lines;
	struct place place = { strcmp(path, "-") ? path : NULL, reader->options->zero ? "record" : "line" };
	int fd = place.path ? open(path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
	bool shows_progress = !reader->quiet && !isatty(fd);
	struct table table = reader->blank;

	if (fd < 0)
		fail_errno("cannot open %s", quote(path));
	lines_begin(&lines, fd, reader->options->zero);
	while (!reader->finished && lines_fill(&lines)) {
		take_lines(reader, &table, &place, &lines);
		/* The next read may block, and it overwrites the lines. */
		send_batch(reader);
		if (shows_progress)
			progress("%llu keys", reader->keys);
	}
	place.number = lines.number;
	if (lines.error)
		refuse(reader, &place, (struct span){}, lines.error);
	progress_end();
	if (place.path)
		close(fd);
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

		read_file(reader, paths[i]);
		if (!reader->outcome && count > 1 && reader->lines == lines_before)
			notice("warning: %s has no keys", quote(paths[i]));
	}
	report_empty_cells(reader);
}

void reader_begin(struct reader *reader, const struct bloom_key_spec *key)
{
	const struct options *options = reader->options;

	if (key_traits(key)->base == BLOOM_KEY_PACKET)
		fail("this filter's keys are whole packets; feed it with bloom-xdp or an iptables rule, or use bloom-pcap on a capture");
	if (key->flags & BLOOM_KEY_F_VLAN || !bloom_key_traits(key->type))
		fail("this filter's keys cannot be written as text");
	reader->blank = (struct table){
		.format = {
			.type = key_traits(key)->base,
			.length = key->length,
			.ranges = reader->use == KEYS_TO_CHANGE,
			.comments = options->comments,
			.separator = options->separator,
		},
		.awaits_heading = options->header,
		.separator_is_given = options->separator,
	};
	if (options->fields)
		fail_on(table_set_fields(&reader->blank, options->fields));
	else if (options->separator && !is_flow(reader->blank.format.type))
		fail("-t separates columns, so pick one with --field");
}
