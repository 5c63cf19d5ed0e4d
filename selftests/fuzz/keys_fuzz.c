// SPDX-License-Identifier: GPL-2.0
/* bloomctl's line reader and key parsers. The first byte chooses the format. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../../tools/bloomctl/keys.h"
#include "../../tools/bloomctl/lines.h"

/* The line is copied, so that the sanitizer sees any read beside it. */
static void check_line(const struct key_format *format, struct span line)
{
	static __u8 bytes[BLOOM_MAX_KEY_BYTES];
	char *copy = memcpy(malloc(line.len), line.start, line.len);
	struct key key = { .bytes = bytes };
	const char *error = parse_key(format, (struct span){ copy, line.len }, &key);

	assert(key.text.start >= copy && key.text.start + key.text.len <= copy + line.len);
	if (!error && key.count)
		assert(key.count <= 65536 && key.len == (key_width(format->type) ?: key.len));
	free(copy);
}

int LLVMFuzzerTestOneInput(const __u8 *data, size_t size)
{
	static struct lines lines;
	struct key_format format;
	struct span line;

	if (!size)
		return 0;
	format = (struct key_format){ data[0] % 8, data[0] >> 3 & 3, data[0] & 32 };
	memset(&lines, 0, offsetof(struct lines, buffer));
	lines.zero = data[0] & 64;
	lines.fd = memfd_create("input", 0);
	if (pwrite(lines.fd, data + 1, size - 1, 0) != size - 1)
		abort();
	while (lines_fill(&lines)) {
		while (lines_next(&lines, &line)) {
			assert(!memchr(line.start, 0, line.len));
			check_line(&format, line);
		}
	}
	close(lines.fd);
	return 0;
}
