/* SPDX-License-Identifier: GPL-2.0 */
/* Command lines: one table drives parsing and help. */
#ifndef BLOOM_COMMON_OPTIONS_H
#define BLOOM_COMMON_OPTIONS_H

/* Tables end with an empty entry. */
struct option_entry {
	int code;		/* a letter if it has a short form, else from LONG_ONLY up */
	const char *name;
	const char *value;	/* as help shows it; NULL if it takes none */
	const char *help;
};

#define LONG_ONLY	256
#define HELP_INDENT	"\n\t\t\t  "

/*
 * Pass each option in @argv, which starts at the command, to @take, and leave
 * optind at the first argument. @entries ends with NULL. Returns NULL or a message,
 * as @take does.
 */
const char *parse_options(int argc, char **argv, const struct option_entry * const *entries,
			  const char *(*take)(int code, const char *value, void *context),
			  void *context);
void print_options(const struct option_entry * const *entries);

#define MAX_OPTIONS	48

/* Append those of @table that the blank-separated @names has, or all for NULL. Returns the end. */
const struct option_entry **pick_options(const struct option_entry **to,
					 const struct option_entry *table, const char *names);

#endif
