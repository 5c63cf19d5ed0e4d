/* SPDX-License-Identifier: GPL-2.0 */
/* Keys from arguments, files or standard input, in batches. */
#ifndef BLOOMCTL_READER_H
#define BLOOMCTL_READER_H

#include "options.h"
#include "table.h"

#define BATCH_KEYS	8192
#define BATCH_BYTES	(128 * 1024)

/* The tries of one address are never split, so a batch may run over by that many. */
#define MOST_BATCH_KEYS	(BATCH_KEYS + BLOOM_ADDRESS_BYTES)

struct key_batch {
	__u32 count, bytes;
	struct span shown[MOST_BATCH_KEYS];	/* NULL for a further try of the same address */
	__u32 lengths[MOST_BATCH_KEYS];
	__u8 keys[BATCH_BYTES + BLOOM_MAX_KEY_BYTES];
};

enum key_use {
	KEYS_TO_CHANGE,		/* ranges stand for their addresses */
	KEYS_TO_LOOK_UP,	/* an address stands for its prefixes, in a net filter */
	KEYS_OF_LINES,		/* each is shown as its whole line */
};

/**
 * struct reader - set the first six, and zero the rest
 * @options: how to read
 * @use: what the keys are for
 * @consume: takes a batch, and returns whether it wants more
 * @show_heading: optional; gets the first file's
 * @outcome: what an error says became of earlier keys, as in "added"; NULL if nothing did
 * @quiet: progress would get in the way of the output
 * @lines: that had a key
 * @keys: that were consumed
 * @empty_cells: that were skipped
 * @finished: no more keys are wanted
 * @blank: the table as each file starts with it
 * @batch: the keys that have not been consumed yet
 */
struct reader {
	const struct options *options;
	enum key_use use;
	bool (*consume)(struct key_batch *batch);
	void (*show_heading)(struct span heading);
	const char *outcome;
	bool quiet;

	__u64 lines, keys, empty_cells;
	bool finished;
	struct table blank;
	struct key_batch batch;
};

/* These exit on bad input, once the keys before it have been consumed. */
void reader_begin(struct reader *reader, const struct bloom_key_spec *key);
void read_arguments(struct reader *reader, char * const *keys, int count);
/* "-" is standard input. */
void read_files(struct reader *reader, const char * const *paths, int count);

#endif
