// SPDX-License-Identifier: GPL-2.0
/* bloomctl's line reader and key parsers. The first two bytes choose the format. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tools/bloomctl/input/heading.h"

static void check_range(struct address_range range)
{
	struct bloom_net_key prefix;
	int count = 0;

	while (take_prefix(&range, bloom_shortest_prefix(range.ipv6), &prefix))
		assert(++count < 2 * 16 * 256);
}

/* The line is copied, so that the sanitizer sees any read beside it. */
static void check_line(struct table *table, struct span line, unsigned long long number)
{
	static __u8 bytes[BLOOM_MAX_KEY_BYTES];
	char *copy = memcpy(malloc(line.len), line.start, line.len);
	enum bloom_key_type type = table->format.type;
	struct key key = { .bytes = bytes };

	line.start = copy;
	if ((!heading_is_due(table, line) ||
	     heading_seek(table, &(struct record){ line, line, number }, &key) == HEADING_WAS_ABOVE) &&
	    !table_parse(table, line, &key) && key.found == FOUND_KEY) {
		if (is_address(type))
			check_range(key.range);
		else
			assert(key.len == (key_width(type) ?: key.len));
	}
	assert(!key.text.start || table_is_json(table) ||
	       (key.text.start >= copy && span_end(key.text) <= span_end(line)));
	free(copy);
}

int LLVMFuzzerTestOneInput(const __u8 *data, size_t size)
{
	static const char * const fields[] = { NULL, "1", "2", "3", "2,1", "5,4,3,2,1", "2-", "a.b" };
	struct record record = {};
	struct lines lines;
	struct table table;

	if (size < 2)
		return 0;
	table = (struct table){
		.format = { data[0] % 8 == 7 ? BLOOM_KEY_NET : data[0] % 8, 0, data[0] & 8, data[0] & 16,
			    "\0\0\t,"[data[1] >> 3 & 3] },
		.has_heading = data[0] & 32,
		.awaits_heading = data[0] & 32,
	};
	table.format.any_width = data[0] & 128;
	if (fields[data[1] % 8] && table_set_fields(&table, fields[data[1] % 8]))
		return 0;
	lines_begin(&lines, memfd_create("input", 0), data[0] & 64);
	lines.unpacks = true;
	if (pwrite(lines.fd, data + 2, size - 2, 0) != size - 2)
		abort();
	table.format.spans_lines = !lines.zero && joins_lines(&table);
	while (lines_fill(&lines))
		while (next_record(&lines, &table, &record))
			check_line(&table, record.text, record.number);
	heading_settle(&table);
	table_end(&table);
	lines_end(&lines);
	close(lines.fd);
	return 0;
}
