/* SPDX-License-Identifier: GPL-2.0 */
/* Keys from arguments, files or standard input, in batches. */
#ifndef BLOOMCTL_READER_H
#define BLOOMCTL_READER_H

#include "bloomctl/options.h"
#include "lib/keys/columns.h"
#include "exceptions.h"
#include "table.h"

#define BATCH_KEYS	8192
#define BATCH_BYTES	(128 * 1024)

/* The prefixes that one address is looked up under stay together, so a batch may run over. */
#define MOST_BATCH_KEYS	(BATCH_KEYS + BLOOM_ADDRESS_BYTES)

/* Counted from 1, through all files. A quoted cell can make a key's record several lines. */
struct line_numbers {
	__u64 first, last;
};

struct key_batch {
	__u32 count, bytes;
	struct span shown[MOST_BATCH_KEYS];	/* NULL for a further prefix of the same address */
	struct line_numbers lines[MOST_BATCH_KEYS];	/* only for a reader with @passed_lines */
	__u32 lengths[MOST_BATCH_KEYS];
	__u8 keys[BATCH_BYTES + BLOOM_MAX_KEY_BYTES];
};

enum key_use {
	KEYS_TO_CHANGE,		/* ranges stand for their addresses */
	KEYS_TO_EXCEPT,		/* so they do here, however wide they are */
	KEYS_TO_LOOK_UP,	/* an address stands for its prefixes, in a net filter */
	KEYS_OF_LINES,		/* each is shown as its whole line */
};

/**
 * struct reader - set the first thirteen, and zero the rest
 * @options: how to read
 * @use: what the keys are for
 * @consume: takes a batch, and returns whether it wants more
 * @consume_range: optional; takes addresses in place of @consume, before they are made keys
 * @context: for @consume_range
 * @note_excepted: optional; gets the range of a line that --except cut, and how many keys are left
 * @passed_lines: optional; is told that every key up to the end of this line was consumed
 * @passed_file: optional; gets the path of a file once all of its keys were consumed
 * @show_heading: optional; gets the first file's, and later files must then have the same
 * @outcome: what an error says became of earlier keys, as in "added"; NULL if nothing did
 * @quiet: progress would get in the way of the output
 * @limits_expansion: refuse a list whose ranges give too many keys
 * @lines: that had a key
 * @keys: that were consumed
 * @expanded: keys that ranges have given beyond their first
 * @empty_cells: that were skipped
 * @allowed_ranges: rows of eMule lists that were skipped
 * @excepted: lines that lost some or all of their addresses to @exceptions
 * @bad_lines: that were skipped
 * @first_bad: where the first of those is and what is wrong with it, in memory of its own
 * @heading: the one that was shown, in memory of its own
 * @earlier_lines: all that the files before this one had
 * @current: the lines of the key at hand
 * @shown: the text of the key at hand
 * @exceptions: from --except
 * @finished: no more keys are wanted
 * @width: of every key, or 0 if that varies
 * @blank: the table as each file starts with it
 * @batch: the keys that have not been consumed yet
 */
struct reader {
	const struct options *options;
	enum key_use use;
	bool (*consume)(struct key_batch *batch);
	void (*consume_range)(const struct address_range *range, void *context);
	void *context;
	void (*note_excepted)(const struct address_range *range, __u64 keys_left);
	void (*passed_lines)(__u64 number);
	void (*passed_file)(const char *path);
	void (*show_heading)(struct span heading);
	const char *outcome;
	bool quiet, limits_expansion;

	__u64 lines, keys, expanded, empty_cells, allowed_ranges, excepted, bad_lines;
	char *first_bad;
	struct columns heading;
	__u64 earlier_lines;
	struct line_numbers current;
	struct span shown;
	struct exceptions exceptions;
	bool finished;
	__u32 width;
	struct table blank;
	struct key_batch batch;
};

/* These exit on bad input, once the keys before it have been consumed. */
void reader_begin(struct reader *reader, const struct bloom_key_spec *key);
void read_arguments(struct reader *reader, char * const *keys, int count);
/* "-" is standard input. */
void read_files(struct reader *reader, const char * const *paths, int count);

/* Make keys for @consume of a range that @consume_range put aside, and send the last of them. */
void reader_expand(struct reader *reader, struct address_range range);
void reader_flush(struct reader *reader);

#endif
