// SPDX-License-Identifier: GPL-2.0
/* bloom-firewall: drop or mark packets by their addresses, in netfilter. */
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "cli/bpf/module.h"
#include "cli/message.h"
#include "pins.h"
#include "program.h"
#include "rules.h"
#include "status.h"

#define DETACH_OPTIONS "src dst out dev"

static const struct option_entry status_options[] = {
	{ LONG_ONLY, "json", NULL, "print JSON" },
	{}
};

static const struct option_entry no_options[] = { {} };

static void require_kfuncs(void)
{
	const char *error = "this kernel cannot run BPF programs in netfilter: that takes CONFIG_NETFILTER_BPF_LINK, which came in Linux 6.4";

	if (kernel_has_netfilter_links())
		error = load_kfuncs("this");
	if (error)
		fail("%s. Without it, use the iptables match; see bloom-firewall(8)", error);
}

static void run_attach(int argc, char **argv)
{
	struct firewall current;
	struct ruleset set;
	struct rule rule;

	fail_on(parse_rule(argc, argv, NULL, &rule) ?: resolve_rule(&rule));
	if (!device_is_there(&rule))
		fail("no network device has the main name %s; see 'ip link'", quote(rule.device));
	require_kfuncs();
	open_firewall(&current);
	set = current.set;
	fail_on(put_rule(&set, &rule));
	replace_firewall(&current, &set);
}

static void run_detach(int argc, char **argv)
{
	struct ruleset kept = {};
	struct firewall current;
	unsigned int i, chosen;
	struct rule rule;

	fail_on(parse_rule(argc, argv, DETACH_OPTIONS, &rule));
	if (!rule.address && (rule.outgoing || rule.device[0]))
		fail("to detach one rule, give its --src or --dst too");
	open_firewall(&current);
	chosen = find_rule(&current.set, &rule);
	for (i = 0; i < current.set.count; i++)
		if (rule.address ? i != chosen : strcmp(current.set.rules[i].filter, rule.filter))
			kept.rules[kept.count++] = current.set.rules[i];
	if (kept.count == current.set.count)
		fail("%s has no such rule; see 'bloom-firewall status'", quote(rule.filter));
	replace_firewall(&current, &kept);
}

static const char *take_flag(int code, const char *value, void *flag)
{
	*(bool *)flag = true;
	return NULL;
}

/* For a command that has at most one option. Returns whether it was given. */
static bool parse_simply(int argc, char **argv, const struct option_entry *table, int arguments)
{
	const struct option_entry *entries[2];
	bool given = false;

	pick_options(entries, table, NULL);
	fail_on(parse_options(argc, argv, entries, take_flag, &given));
	if (argc - optind != arguments)
		fail("%s takes %s", argv[0], arguments ? "one file" : "no argument");
	return given;
}

/* A typo must not take away rules that work. At boot there are none, and some beat none. */
static void run_restore(int argc, char **argv)
{
	struct firewall current;
	struct ruleset set = {};
	unsigned int bad_lines;

	parse_simply(argc, argv, no_options, 1);
	bad_lines = read_rules(argv[optind], &set);
	if (set.count)
		require_kfuncs();
	open_firewall(&current);
	if (bad_lines && current.set.count)
		fail("the rules are as they were");
	replace_firewall(&current, &set);
	if (bad_lines)
		fail("only %llu of %llu rules are in force", set.count, set.count + bad_lines);
}

static void run_status(int argc, char **argv)
{
	bool json = parse_simply(argc, argv, status_options, 0);
	struct firewall current;

	open_firewall(&current);
	if (json)
		print_json(&current);
	else
		print_table(&current);
}

static const struct command {
	const char *name;
	void (*run)(int argc, char **argv);
	const char *arguments;
	const char *help;
	const struct option_entry *options;
	const char *option_names;	/* NULL for all */
} commands[] = {
	{ "attach", run_attach, "NAME --src|--dst [OPTION...]",
	  "drop or mark the packets whose address is in filter NAME", rule_options },
	{ "detach", run_detach, "NAME [OPTION...]",
	  "remove the rule that has these options, or all rules of NAME", rule_options, DETACH_OPTIONS },
	{ "restore", run_restore, "FILE",
	  "replace all rules by FILE's; each line has the arguments of an attach", no_options },
	{ "status", run_status, "[--json]", "show the rules and their counters", status_options },
};

static void print_usage(FILE *to)
{
	size_t i;

	fputs("Usage: bloom-firewall COMMAND [ARGUMENT...]\n\n", to);
	for (i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(to, "  %-8s %s\n", commands[i].name, commands[i].help);
	fputs("\nFor example: bloom-firewall attach bad --src --dev eth0\n"
	      "'bloom-firewall COMMAND --help' lists a command's options.\n", to);
}

static void print_help(const struct command *command)
{
	const struct option_entry *entries[MAX_OPTIONS + 1];

	printf("Usage: bloom-firewall %s %s\n%s\n\n", command->name, command->arguments, command->help);
	pick_options(entries, command->options, command->option_names);
	print_options(entries);
}

static bool asks_for_help(char **words)
{
	for (; *words && strcmp(*words, "--"); words++)
		if (!strcmp(*words, "--help") || !strcmp(*words, "-h"))
			return true;
	return false;
}

int main(int argc, char **argv)
{
	const struct command *command = NULL;
	bool help = asks_for_help(argv);
	size_t i;

	reserve_standard_descriptors();
	for (i = 0; argc > 1 && i < ARRAY_SIZE(commands); i++)
		if (!strcmp(argv[1], commands[i].name))
			command = &commands[i];
	if (!command)
		print_usage(help ? stdout : stderr);
	else if (help)
		print_help(command);
	else
		command->run(argc - 1, argv + 1);
	fail_on(flush_output());
	return command || help ? 0 : EXIT_TROUBLE;
}
