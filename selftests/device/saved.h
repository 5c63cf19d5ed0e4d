/* SPDX-License-Identifier: GPL-2.0 */
/* Saving and loading windows, for tests. */
#ifndef BLOOM_TEST_SAVED_H
#define BLOOM_TEST_SAVED_H

#include <endian.h>

#include "calls.h"

/* A saved window starts with these words. */
enum { CLOCK_WALL_TIME, CLOCK_NUMBER, CLOCK_AGE, CLOCK_WORDS };

#define CLOCK_BYTES (CLOCK_WORDS * sizeof(__u64))

struct saved {
	struct bloom_spec spec;
	__u64 bytes;
	__u64 *words;
};

/* By the clock, and beyond its window, how long a key may last. */
static inline __u64 leeway(struct bloom_spec spec)
{
	return spec.kind == BLOOM_KIND_SLOTS ? spec.window_ns / 8 : spec.window_ns;
}

/* Bytes @from up to @to, of a filter that was never cleared or swapped. */
static inline int transfer_part(int fd, unsigned long request, struct saved saved, __u64 from, __u64 to)
{
	struct bloom_range arg = { sizeof(arg), BLOOM_RANGE_F_EXTRA, 0, from, to - from,
				   address(saved.words) + from };

	return call(fd, request, &arg);
}

static inline int import_all(int fd, struct saved saved)
{
	return transfer_part(fd, BLOOM_IOC_IMPORT, saved, 0, saved.bytes);
}

/* The caller frees the words. */
static inline struct saved save_whole(int fd)
{
	struct bloom_info info = info_of(fd);
	struct saved saved = { info.spec, info.spec.bits / 8 + info.extra_bytes };

	saved.words = malloc(saved.bytes);
	if (transfer_part(fd, BLOOM_IOC_EXPORT, saved, 0, saved.bytes))
		abort();
	return saved;
}

/* Close the filter, and return what it would load as after @on_disk nanoseconds. */
static inline int reloaded(int fd, __s64 on_disk)
{
	struct saved saved = save_whole(fd);

	close(fd);
	saved.words[CLOCK_WALL_TIME] = htole64(le64toh(saved.words[CLOCK_WALL_TIME]) - on_disk);
	fd = create(saved.spec);
	if (import_all(fd, saved))
		abort();
	free(saved.words);
	return fd;
}

#endif
