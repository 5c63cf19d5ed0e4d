/* SPDX-License-Identifier: GPL-2.0 */
/* From a line of text to the bytes of its key. */
#ifndef KBLOOM_KEYS_H
#define KBLOOM_KEYS_H

#include "addresses.h"

#define MAX_FIELDS 16

struct key_format {
	enum bloom_key_type type;	/* a base type: see &struct kbloom_key_traits */
	__u32 length;			/* of every payload key, or 0 */
	bool ranges;			/* a prefix or a range stands for all its addresses */
	bool comments;			/* text keys may have comments, as typed keys always may */
	char separator;			/* 0 if no field is picked and each line may have its own */
	unsigned int field_count;	/* 0 if the key is the whole line */
	unsigned int fields[MAX_FIELDS];
	unsigned int rest_field;	/* the column that runs to the end of the line, or 0 */
	char headings_separator;	/* 0 if there is no heading, or it has no separator */
	size_t row_columns;		/* a line with this many columns by that is never a comment */
	bool comment_lines;		/* a line that starts with # is a comment, even without @comments */
	bool spans_lines;		/* a line break in a text key is LF, whichever the file has */
	bool any_width;			/* a prefix may cover most of the Internet */
	bool lacks_options;		/* the user has no --field or --force, so errors suggest neither */
};

enum key_found {
	FOUND_KEY,
	FOUND_NO_DATA,		/* only blanks and comments */
	FOUND_EMPTY_CELL,	/* where a typed key should be */
	FOUND_ALLOWED_RANGE,	/* a row of an eMule list that blocks nothing */
	FOUND_NO_COLUMN,	/* an error: the line has too few columns */
	FOUND_WRONG_FORMAT,	/* an error: the options do not fit the file */
	FOUND_TOO_WIDE,		/* an error: the range is well formed, but too wide */
};

struct key {
	enum key_found found;
	struct span text;	/* the part of the line that spells it, or is at fault */
	__u8 *bytes;		/* the caller's, with room for BLOOM_MAX_KEY_BYTES */
	__u32 len;
	struct address_range range;	/* ip and net keys have this instead of bytes */
};

/* The parts of a record that make up its key, in the order of the fields. */
struct cells {
	unsigned int count;
	struct span text[MAX_FIELDS];
	bool quoted[MAX_FIELDS];	/* two quotes in it stand for one */
};

/* These return NULL, or what is wrong with key->text. The second is the last step of the first. */
const char *parse_key(const struct key_format *format, struct span line, struct key *key);
const char *parse_cells(const struct key_format *format, const struct cells *cells, struct key *key);

/* Make @text the key, or its stand-in if it is long. Returns NULL, or what is wrong with it. */
const char *set_text_key(struct key *key, struct span text);

/* Returns NULL, or why this many fields cannot make a key of the type. */
const char *check_field_count(enum bloom_key_type type, unsigned int count);

/* The length that all keys of the type have, or 0. */
__u32 key_width(enum bloom_key_type type);

static inline bool is_address(enum bloom_key_type type)
{
	return type == BLOOM_KEY_IP || type == BLOOM_KEY_NET;
}

static inline bool is_flow(enum bloom_key_type type)
{
	return type == BLOOM_KEY_FLOW || type == BLOOM_KEY_BIFLOW;
}

#endif
