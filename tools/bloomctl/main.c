// SPDX-License-Identifier: GPL-2.0
/* bloomctl: one table drives dispatch and help. */
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "cli/message.h"
#include "commands/commands.h"

struct command {
	const char *name;
	int (*run)(const struct options *options);
	int min_args, max_args;
	struct option_choice options;
	const char *synopsis, *summary, *detail;
};

#define READING "field separator header comments skip-bad zero"

static const struct command commands[] = {
	{ "create", run_create, 1, 1, { true, "like replace force" }, "NAME [-n CAPACITY] [-p RATE]",
	  "make a filter",
	  "The error rate is 1e-9 unless given. The filter grows, so -n is only a hint.\n"
	  "With --window it is slots, or bits for --key net, and needs -n.\n"
	  "--kind bits, --layout, --bits-per-key or --bits makes a fixed filter.\n\n"
	  "With --replace the new, empty filter takes NAME's place, even under a rule, and\n"
	  "the old keys are gone. Only the options given here count. Dropping a window from\n"
	  "under a rule or a port takes --force.\n" },
	{ "add", run_add, 1, INT_MAX, { .names = "input except force " READING }, "NAME [KEY...]",
	  "add keys, or else lines of standard input",
	  "A NAME that is a missing file is created, for text keys.\n\n"
	  "Without --force it stops at an entry that covers a quarter of IPv4 or all of\n"
	  "global IPv6, or that is under /8 (/16 in IPv6) and has host bits set.\n" },
	{ "test", run_test, 1, INT_MAX, { .names = "invert count quiet answers why input " READING },
	  "[-v] [-c] [-q] NAME [KEY...]",
	  "print the keys that may be present",
	  "Without keys it reads standard input. Like grep, it exits with 0 if it\n"
	  "selected any, 1 if none, and 2 on an error.\n" },
	{ "remove", run_remove, 1, INT_MAX, { .names = "input " READING }, "NAME [KEY...]",
	  "forget keys, or else lines of standard input",
	  "It takes a filter made with --kind slots, and exits with 1 if none of the\n"
	  "keys was there.\n" },
	{ "uniq", run_uniq, 0, 1, { true, "repeated input " READING }, "[-d] [NAME] [-i FILE]",
	  "print each line the first time it is seen",
	  "Without NAME it uses a filter of its own, which grows. A path such as\n"
	  "./seen.bloom remembers the lines in that file, and creates it if need be. A false\n"
	  "positive is a lost line; the error rate is 1e-9 unless given.\n" },
	{ "replace", run_replace, 2, INT_MAX, { true, "except allow-empty force " READING }, "NAME FILE...",
	  "make NAME hold just the keys in the files",
	  "The new filter is sized to fit, and takes over under any rule only once it is\n"
	  "whole. It keeps NAME's key type, rate and window unless you give others, and\n"
	  "grows unless NAME was slots or had a window. If there is no NAME yet, its keys\n"
	  "are text unless you give --key. A FILE of - is standard input.\n\n"
	  "Without --force it refuses an entry as wide as add does, a list that seems to\n"
	  "have under a tenth of the old one's lines, and one that looks like an error.\n" },
	{ "list", run_list, 0, 0, { .names = "json" }, "[--json]", "list the filters" },
	{ "info", run_info, 1, 1, { .names = "json" }, "NAME [--json]",
	  "show a filter's definition and state" },
	{ "stats", run_stats, 0, INT_MAX, { .names = "json prometheus output interval", .zero_counters = true },
	  "[NAME...] [--interval TIME]", "show what the filters have counted",
	  "With --interval the table gives the totals first, and then what each interval\n"
	  "added. JSON gives totals each time, and so does --prometheus, which then needs\n"
	  "--output.\n" },
	{ "plan", run_plan, 0, 0, { true, "json" }, "[-n CAPACITY] [-p RATE]",
	  "show what a filter would cost" },
	{ "clear", run_clear, 1, 1, {}, "NAME", "forget every key" },
	{ "destroy", run_destroy, 1, 1, {}, "NAME", "remove a filter" },
	{ "save", run_save, 2, 2, {}, "NAME FILE", "write a snapshot; - is standard output",
	  "A window's keys are saved with their ages, and go on ageing in the file.\n" },
	{ "load", run_load, 2, 2, { .names = "replace force" }, "[--replace] NAME FILE",
	  "read a snapshot; - is standard input" },
	{ "check", run_check, 1, 1, {}, "FILE", "tell whether a snapshot is damaged",
	  "It needs no module, and exits with 0 if the file is whole, 1 if it is damaged\n"
	  "or no snapshot, and 2 if that cannot be told.\n" },
	{ "merge", run_merge, 1, 2, { .names = "file" }, "NAME OTHER | --file FILE",
	  "add another filter's keys to NAME",
	  "Make one of them with --like the other. Growing filters and slots merge if the\n"
	  "union keeps the error rate and fits; if not, nothing changes. In a window of\n"
	  "slots each key keeps its younger age. Windows of bits do not merge.\n" },
	{ "swap", run_swap, 2, 2, { .names = "force" }, "NAME OTHER", "exchange two filters under their users" },
	{ "lend", run_lend, 2, INT_MAX, { .names = "add" }, "[--add] NAME -- COMMAND...",
	  "run a command that may only test the filter",
	  "COMMAND gets a descriptor, usually 3, and in $BLOOM_FILTER its path, which\n"
	  "bloomctl takes as a NAME. It needs no privilege to use that, so have it drop\n"
	  "its own, as with setpriv.\n" },
	{ "reload-modules", run_reload_modules, 0, 0, {}, "", "load the new modules after an upgrade",
	  "It keeps this network namespace's filters, the rules of iptables and\n"
	  "bloom-firewall, and bloom-xdp's ports. While it runs, those rules and ports do\n"
	  "nothing. If it cannot unload the modules, it puts everything back.\n" },
};

static void print_commands(FILE *to)
{
	size_t i;

	fputs("Usage: bloomctl COMMAND [ARGUMENT...]\n\n", to);
	for (i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(to, "  %-37s%s\n", problem("%-7s %s", commands[i].name, commands[i].synopsis),
			commands[i].summary);
	fputs("\nA NAME with a / is a snapshot file, as in ./seen.bloom, which needs no root and no\n"
	      "module. Only stats, destroy, load, swap and lend take no file as NAME.\n"
	      "'bloomctl COMMAND --help' lists a command's options.\n", to);
}

static int print_help(const struct command *command)
{
	printf("Usage: bloomctl %s %s\n  %s\n\n", command->name, command->synopsis,
	       command->summary);
	if (command->detail)
		puts(command->detail);
	show_options(command->options);
	return 0;
}

static const struct command *find_command(const char *name)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(name, commands[i].name))
			return &commands[i];
	fail("no command %s; see 'bloomctl --help'", quote(name));
}

static int dispatch(int argc, char **argv)
{
	const struct command *command;
	struct options options = {};

	if (!strcmp(argv[0], "--version")) {
		puts("bloomctl " VERSION);
		return 0;
	}
	if (!strcmp(argv[0], "--help") || !strcmp(argv[0], "-h") || !strcmp(argv[0], "help")) {
		if (argc > 1)
			return print_help(find_command(argv[1]));
		print_commands(stdout);
		return 0;
	}

	command = find_command(argv[0]);
	read_options(argc, argv, command->options, &options);
	if (options.help)
		return print_help(command);
	if (options.arg_count < command->min_args || options.arg_count > command->max_args)
		fail("too %s arguments; usage: bloomctl %s %s",
		     options.arg_count < command->min_args ? "few" : "many", command->name,
		     command->synopsis);
	return command->run(&options);
}

int main(int argc, char **argv)
{
	int status;

	if (argc < 2) {
		print_commands(stderr);
		return EXIT_TROUBLE;
	}
	reserve_standard_descriptors();
	status = dispatch(argc - 1, argv + 1);
	fail_on(flush_output());
	return status;
}
