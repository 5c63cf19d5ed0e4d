// SPDX-License-Identifier: GPL-2.0
/* A program's tables as --help and as parts of its manual page. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "help.h"
#include "message.h"

#define HELP_COLUMN	26
#define LINE_WIDTH	80

const char *usage_of(const struct tool *tool, const struct command *command)
{
	return problem("%s %s%s%s%s%s%s", tool->name, command->name, command->options ? " [OPTION...]" : "",
		       *command->arguments ? " " : "", command->arguments, command->required ? " " : "",
		       command->required ?: "");
}

/* Finish a line that has @column characters so far, and go on in further lines if need be. */
static void print_wrapped(FILE *to, int column, const char *text)
{
	while (*text) {
		int len = strcspn(text, " ");

		if (column >= HELP_COLUMN && column + 1 + len > LINE_WIDTH) {
			fputc('\n', to);
			column = 0;
		}
		column += fprintf(to, "%*s%.*s", column < HELP_COLUMN ? HELP_COLUMN - column : 1, "", len, text);
		text += len + !!text[len];
	}
	fputc('\n', to);
}

void print_commands(const struct tool *tool, FILE *to)
{
	fprintf(to, "Usage: %s COMMAND [ARGUMENT...]\n\n", tool->name);
	for_each_command(command, tool)
		print_wrapped(to, fprintf(to, "  %s %s", command->name, command->arguments), command->summary);
	fprintf(to, "\n%s'%s COMMAND --help' lists a command's options.\n", tool->notes, tool->name);
}

void print_help(const struct tool *tool, const struct command *command)
{
	struct option_list list = {};

	printf("Usage: %s\n  %s\n", usage_of(tool, command), command->summary);
	if (command->detail)
		printf("\n%s", command->detail);
	pick_options(&list, tool->groups, command->options);
	for (int i = 0; i < list.count; i++) {
		const struct option_entry *entry = list.at[i].entry;
		const char *title = list.at[i].group->title;
		int column;

		if (!i || title != list.at[i - 1].group->title)
			printf("\n%s:\n", title ?: "Options");
		column = printf(has_letter(entry) ? "  -%c, " : "      ", entry->code);
		column += printf("--%s %s", entry->name, entry->value ?: "");
		print_wrapped(stdout, column, entry->help);
	}
}

static void print_roff(const char *text)
{
	for (; *text; text++)
		printf(*text == '-' ? "\\-" : *text == '\\' ? "\\e" : *text == '\'' ? "\\(aq" : "%c", *text);
}

/* Name the commands that take @entry. Returns how many there are. */
static int print_takers(const struct tool *tool, const struct option_entry *entry, bool silently)
{
	int count = 0;

	for_each_command(command, tool) {
		struct option_list list = {};

		pick_options(&list, tool->groups, command->options);
		for (int i = 0; i < list.count; i++) {
			count += list.at[i].entry == entry;
			if (list.at[i].entry == entry && !silently)
				printf("%s\\fB%s\\fP", count > 1 ? ", " : "For ", command->name);
		}
	}
	return count;
}

static void print_manual_entry(const struct tool *tool, const struct option_entry *entry)
{
	printf(has_letter(entry) ? ".TP\n\\fB\\-%c\\fP, " : ".TP\n", entry->code);
	fputs("\\fB", stdout);
	print_roff(problem("--%s", entry->name));
	printf("\\fP%s%s\n", entry->value ? " " : "", entry->value ?: "");
	print_roff(problem("%c%s.\n", toupper(*entry->help), entry->help + 1));
	if (entry->more)
		print_roff(problem("%s\n", entry->more));
	print_takers(tool, entry, false);
	puts(".");
}

static void print_manual_options(const struct tool *tool)
{
	for (const struct option_group *group = tool->groups; group->entries; group++) {
		if (group->title)
			printf(".SS %s\n", group->title);
		for (const struct option_entry *entry = group->entries; entry->name; entry++)
			if (print_takers(tool, entry, true))
				print_manual_entry(tool, entry);
	}
}

void fill_manual(const struct tool *tool)
{
	char *line = NULL;
	size_t size;

	while (getline(&line, &size, stdin) > 0) {
		if (!strcmp(line, "@SYNOPSIS@\n")) {
			for_each_command(command, tool) {
				print_roff(usage_of(tool, command));
				puts("\n.br");
			}
		} else if (!strcmp(line, "@OPTIONS@\n")) {
			print_manual_options(tool);
		} else {
			fputs(line, stdout);
		}
	}
	free(line);
}
