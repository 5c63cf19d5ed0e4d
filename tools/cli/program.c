// SPDX-License-Identifier: GPL-2.0
/* The frame of every program: finding the command, checking its arguments, and completion. */
#include <getopt.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "help.h"
#include "message.h"

static bool wants_help;

static const struct option_group help_group[] = {
	{ (const struct option_entry[]){ { 'h', "help", NULL, "print this", .flag = &wants_help }, {} } },
	{}
};

static const struct command *find_command(const struct tool *tool, const char *name)
{
	for_each_command(command, tool)
		if (!strcmp(name, command->name))
			return command;
	fail("no command %s; see '%s --help'", quote(name), tool->name);
}

/* The word of command->arguments that stands for the argument at @index, or NULL if none does. */
static const char *placeholder(const struct command *command, int index, bool *required)
{
	static char words[64];

	snprintf(words, sizeof(words), "%s", command->arguments);
	for (char *word = strtok(words, " []"); word; word = strtok(NULL, " []")) {
		if (!strcmp(word, "--"))
			continue;
		*required = !index && !memchr(command->arguments, '[', word - words);
		if (!index-- || strstr(word, "..."))
			return strtok(word, ".");
	}
	return NULL;
}

static void check_argument_count(const struct tool *tool, const struct command *command, int count)
{
	bool required;

	if (count && !placeholder(command, count - 1, &required))
		fail("too many arguments; usage: %s", usage_of(tool, command));
	if (placeholder(command, count, &required) && required)
		fail("too few arguments; usage: %s", usage_of(tool, command));
}

/* The option that @word is, if the next word is its value. */
static const struct option_entry *awaits_value(const struct option_list *list, const char *word)
{
	for (int i = 0; i < list->count; i++) {
		const struct option_entry *entry = list->at[i].entry;

		if (entry->value && (word[1] == '-' ? !strcmp(word + 2, entry->name) :
						      word[1] && word[1] == entry->code && !word[2]))
			return entry;
	}
	return NULL;
}

/* For completion.bash: print what the last of @words may be, as choices or as a placeholder. */
static void complete(const struct tool *tool, char **words)
{
	const struct option_entry *pending = NULL;
	const struct command *command;
	struct option_list list = {};
	int arguments = 0;
	bool required;

	if (!words[1]) {
		for_each_command(each, tool)
			puts(each->name);
		return;
	}
	command = find_command(tool, *words);
	pick_options(&list, tool->groups, command->options);
	pick_options(&list, help_group, "help");
	while ((++words)[1]) {
		/* bash splits --key=ip into three words. */
		if (pending)
			pending = strcmp(*words, "=") ? NULL : pending;
		else if (**words == '-' && (*words)[1])
			pending = awaits_value(&list, *words);
		else
			arguments++;
	}
	if (pending)
		puts(pending->choices ?: pending->value);
	else if (**words != '-')
		puts(placeholder(command, arguments, &required) ?: "");
	else
		for (int i = 0; i < list.count; i++)
			printf("--%s\n", list.at[i].entry->name);
}

/* Returns whether @words is a request about the program itself, and so has been answered. */
static bool answer(const struct tool *tool, char **words)
{
	bool help = !strcmp(*words, "--help") || !strcmp(*words, "-h") || !strcmp(*words, "help");

	if (help && words[1])
		print_help(tool, find_command(tool, words[1]));
	else if (help)
		print_commands(tool, stdout);
	else if (!strcmp(*words, "--version"))
		printf("%s " VERSION "\n", tool->name);
	else if (!strcmp(*words, "--complete") && words[1])
		complete(tool, words + 1);
	else if (!strcmp(*words, "--fill-manual"))
		fill_manual(tool);
	else
		return false;
	return true;
}

const struct command *parse_command_line(const struct tool *tool, int argc, char **argv, char ***args)
{
	reserve_standard_descriptors();
	if (argc < 2) {
		print_commands(tool, stderr);
		exit(EXIT_TROUBLE);
	}
	if (!answer(tool, argv + 1)) {
		const struct command *command = find_command(tool, argv[1]);
		struct option_list list = {};

		pick_options(&list, tool->groups, command->options);
		pick_options(&list, tool->groups, command->unlisted);
		pick_options(&list, help_group, "help");
		fail_on(parse_options(argc - 1, argv + 1, &list));
		if (!wants_help) {
			check_argument_count(tool, command, argc - 1 - optind);
			*args = argv + 1 + optind;
			return command;
		}
		print_help(tool, command);
	}
	fail_on(flush_output());
	exit(0);
}

int run_command(const struct command *command, const struct options *options)
{
	int status = command->run(options);

	fail_on(flush_output());
	return status;
}

void block_signals(void)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
}
