// SPDX-License-Identifier: GPL-2.0
/* bloom-firewall: drop or mark packets by their addresses, in netfilter. */
#include <string.h>

#include "cli/bpf/module.h"
#include "cli/message.h"
#include "cli/report.h"
#include "pins.h"
#include "program.h"
#include "rules.h"
#include "status.h"

static struct options {
	struct rule rule;
	char **args;
} given;

static void require_kfuncs(void)
{
	const char *error = "this kernel cannot run BPF programs in netfilter: that takes CONFIG_NETFILTER_BPF_LINK, which came in Linux 6.4";

	if (kernel_has_netfilter_links())
		error = load_kfuncs("this");
	if (error)
		fail("%s. Without it, use the iptables match; see bloom-firewall(8)", error);
}

static int run_attach(const struct options *options)
{
	struct firewall current;
	struct ruleset set;
	struct rule rule = options->rule;

	fail_on(name_filter(&rule, options->args[0]) ?: resolve_rule(&rule));
	if (!device_is_there(&rule))
		fail("no network device has the main name %s; see 'ip link'", quote(rule.device));
	require_kfuncs();
	open_firewall(&current);
	set = current.set;
	fail_on(put_rule(&set, &rule));
	replace_firewall(&current, &set);
	return 0;
}

static int run_detach(const struct options *options)
{
	struct ruleset kept = {};
	struct firewall current;
	unsigned int i, chosen;
	struct rule rule = options->rule;

	fail_on(name_filter(&rule, options->args[0]));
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
	return 0;
}

/* A bad line must not take away rules that work. If there are none, as at boot, the good lines load. */
static int run_restore(const struct options *options)
{
	struct firewall current;
	struct ruleset set = {};
	unsigned int bad_lines;

	bad_lines = read_rules(options->args[0], &set);
	if (set.count)
		require_kfuncs();
	open_firewall(&current);
	if (bad_lines && current.set.count)
		fail("the rules are as they were");
	replace_firewall(&current, &set);
	if (bad_lines)
		fail("only %llu of %llu rules are in force", set.count, set.count + bad_lines);
	return 0;
}

static const struct command commands[] = {
	{ "attach", run_attach, "NAME", RULE_OPTIONS, "drop or mark the packets whose address is in filter NAME",
	  .required = "--src|--dst" },
	{ "detach", run_detach, "NAME", "src dst out dev", "remove the rule that has these options, or all rules of NAME" },
	{ "restore", run_restore, "FILE", NULL, "replace all rules by FILE's; each line has the arguments of an attach" },
	{ "status", run_status, "", REPORT_OPTIONS, "show the rules and their counters" },
	{}
};

static const struct option_group groups[] = { { rule_options, take_rule_option, &given.rule }, { report_options }, {} };

static const struct tool tool = {
	"bloom-firewall", commands, groups, "For example: bloom-firewall attach bad --src --dev eth0\n"
};

int main(int argc, char **argv)
{
	return run_command(parse_command_line(&tool, argc, argv, &given.args), &given);
}
