/* SPDX-License-Identifier: GPL-2.0 */
/* Tables of options, and parsing by them. */
#ifndef BLOOM_CLI_OPTIONS_H
#define BLOOM_CLI_OPTIONS_H

#define LONG_ONLY	256
#define MAX_OPTIONS	48

/**
 * struct option_entry - one option; a table ends with an empty entry
 * @code: the letter of its short form, or else 0 or a number from LONG_ONLY up
 * @name: its long form
 * @value: what help calls its value, or NULL if it takes none
 * @help: one phrase
 * @more: sentences that only the manual page has
 * @choices: the values to complete, with blanks between; or DEV for any network device
 * @flag: set if the option is given
 * @text: receives the value. An option with neither @flag nor @text goes to its group's take().
 */
struct option_entry {
	int code;
	const char *name, *value, *help, *more, *choices;
	bool *flag;
	const char **text;
};

/**
 * struct option_group - options that help shows together
 * @entries: the table
 * @take: stores an option in @context, and returns NULL or a message
 * @context: for @take
 * @name: a command takes the whole group by this name. If it is NULL, a command names each option.
 * @title: the heading of a group that has a name
 */
struct option_group {
	const struct option_entry *entries;
	const char *(*take)(int code, const char *value, void *context);
	void *context;
	const char *name, *title;
};

/* The options of one command. */
struct option_list {
	int count;
	struct {
		const struct option_entry *entry;
		const struct option_group *group;
	} at[MAX_OPTIONS];
};

/*
 * Append the options and groups in @names, which has blanks between them. @groups ends with an
 * empty group. Of two options with one name, only the first counts.
 */
void pick_options(struct option_list *list, const struct option_group *groups, const char *names);

/* @argv starts at the command. This leaves optind at the first argument, and returns NULL or a message. */
const char *parse_options(int argc, char **argv, const struct option_list *list);

static inline bool has_letter(const struct option_entry *entry)
{
	return entry->code && entry->code < LONG_ONLY;
}

#endif
