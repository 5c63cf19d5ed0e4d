// SPDX-License-Identifier: GPL-2.0
/* Tables of options, and parsing by them. */
#include <assert.h>
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "message.h"
#include "options.h"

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

static void append(struct option_list *list, const struct option_group *group,
		   const struct option_entry *entry)
{
	for (int i = 0; i < list->count; i++)
		if (!strcmp(list->at[i].entry->name, entry->name))
			return;
	assert(list->count < MAX_OPTIONS);
	list->at[list->count].entry = entry;
	list->at[list->count++].group = group;
}

void pick_options(struct option_list *list, const struct option_group *groups, const char *names)
{
	for (; names && groups->entries; groups++)
		for (const struct option_entry *entry = groups->entries; entry->name; entry++)
			if (is_among(groups->name ?: entry->name, names))
				append(list, groups, entry);
}

static const char *unknown_option(char **argv)
{
	const char *word = argv[optind - 1];
	char letter[] = { '-', optopt, 0 };

	return problem("%s takes no option %s; see '%s %s --help', or put -- before arguments that start with -",
		       argv[0], quote(strncmp(word, "--", 2) ? letter : word),
		       program_invocation_short_name, argv[0]);
}

static const char *take(const struct option_group *group, const struct option_entry *entry)
{
	if (entry->flag)
		*entry->flag = true;
	else if (entry->text)
		*entry->text = optarg;
	else
		return group->take(entry->code, optarg, group->context);
	return NULL;
}

const char *parse_options(int argc, char **argv, const struct option_list *list)
{
	char letters[2 * MAX_OPTIONS + 2] = ":", *letter = letters + 1;
	struct option known[MAX_OPTIONS + 1] = {};
	const char *error = NULL;
	int code, i;

	for (i = 0; i < list->count; i++) {
		const struct option_entry *entry = list->at[i].entry;

		known[i] = (struct option){ entry->name, !!entry->value, NULL,
					    has_letter(entry) ? entry->code : LONG_ONLY + i };
		if (has_letter(entry))
			letter += sprintf(letter, entry->value ? "%c:" : "%c", entry->code);
	}
	/* This makes getopt start afresh. */
	optind = 0;
	while (!error && (code = getopt_long(argc, argv, letters, known, NULL)) != -1) {
		if (code == ':')
			return problem("%s needs a value", quote(argv[optind - 1]));
		if (code == '?')
			return unknown_option(argv);
		for (i = 0; known[i].val != code; i++)
			;
		error = take(list->at[i].group, list->at[i].entry);
	}
	return error;
}
