// SPDX-License-Identifier: GPL-2.0
/* bloomctl's line reader and key parsers. The first two bytes choose the format. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tools/bloomctl/input/records.h"
#include "tools/bloomctl/input/table.h"

static void check_range(struct address_range range)
{
	struct bloom_net_key prefix;
	int count = 0;

	while (take_prefix(&range, bloom_shortest_prefix(range.ipv6), &prefix))
		assert(++count < 2 * 16 * 256);
}

/* The line is copied, so that the sanitizer sees any read beside it. */
static void check_line(struct table *table, struct span line)
{
	static __u8 bytes[BLOOM_MAX_KEY_BYTES];
	char *copy = memcpy(malloc(line.len), line.start, line.len);
	enum bloom_key_type type = table->format.type;
	struct key key = { .bytes = bytes };

	line.start = copy;
	if (table->awaits_heading) {
		table_take_heading(table, line, &key);
	} else if (!table_parse(table, line, &key) && key.found == FOUND_KEY) {
		assert(key.len == (key_width(type) ?: key.len));
		if (is_address(type))
			check_range(key.range);
	}
	assert(!key.text.start || (key.text.start >= copy && span_end(key.text) <= span_end(line)));
	free(copy);
}

int LLVMFuzzerTestOneInput(const __u8 *data, size_t size)
{
	static const char * const fields[] = { NULL, "1", "2", "3", "2,1", "5,4,3,2,1", "1", "1" };
	struct lines lines;
	struct table table;
	struct span line;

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
	while (lines_fill(&lines)) {
		while (lines_next(&lines, &line)) {
			const char *separators = lines.zero ? NULL : table_quoting_separators(&table);

			if (separators && !complete_record(&lines, separators, &line))
				break;
			check_line(&table, line);
		}
	}
	lines_end(&lines);
	close(lines.fd);
	return 0;
}
