// SPDX-License-Identifier: GPL-2.0
/* Command lines: one table drives parsing and help. */
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "message.h"
#include "options.h"

#define HELP_COLUMN 26

static bool is_among(const char *name, const char *names)
{
	while (*names) {
		size_t len = strcspn(names, " ");

		if (len == strlen(name) && !memcmp(names, name, len))
			return true;
		names += len + !!names[len];
	}
	return false;
}

const struct option_entry **pick_options(const struct option_entry **to,
					 const struct option_entry *table, const char *names)
{
	for (; table->name; table++)
		if (!names || is_among(table->name, names))
			*to++ = table;
	*to = NULL;
	return to;
}

static const char *unknown_option(char **argv)
{
	const char *word = argv[optind - 1];
	char letter[] = { '-', optopt, 0 };

	return problem("%s takes no option %s; see '%s %s --help', or put -- before arguments that start with -",
		       argv[0], quote(strncmp(word, "--", 2) ? letter : word),
		       program_invocation_short_name, argv[0]);
}

const char *parse_options(int argc, char **argv, const struct option_entry * const *entries,
			  const char *(*take)(int code, const char *value, void *context),
			  void *context)
{
	char letters[2 * MAX_OPTIONS + 2] = ":", *letter = letters + 1;
	struct option known[MAX_OPTIONS + 1] = {}, *option = known;
	const char *error = NULL;
	int code;

	for (; *entries; entries++) {
		const struct option_entry *entry = *entries;

		*option++ = (struct option){ entry->name, !!entry->value, NULL, entry->code };
		if (entry->code < LONG_ONLY)
			letter += sprintf(letter, entry->value ? "%c:" : "%c", entry->code);
	}
	while (!error && (code = getopt_long(argc, argv, letters, known, NULL)) != -1) {
		if (code == ':')
			return problem("%s needs a value", quote(argv[optind - 1]));
		error = code == '?' ? unknown_option(argv) : take(code, optarg, context);
	}
	return error;
}

void print_options(const struct option_entry * const *entries)
{
	for (; *entries; entries++) {
		const struct option_entry *entry = *entries;
		int width = printf(entry->code < LONG_ONLY ? "  -%c, " : "      ", entry->code);

		width += printf("--%s %s", entry->name, entry->value ?: "");
		printf("%*s%s\n", HELP_COLUMN - width, "", entry->help);
	}
}
