// SPDX-License-Identifier: GPL-2.0
/* bloomctl: the commands. */
#include "cli/message.h"
#include "cli/program.h"
#include "cli/report.h"
#include "commands/commands.h"

static const struct command commands[] = {
	{ "create", run_create, "NAME", "like replace force FILTER TUNING PACKET",
	  "make a filter",
	  "The error rate is 1e-9 unless given. The filter grows, so -n is only a hint.\n"
	  "With --window it needs -n, and is made of slots, or of bits for --key net.\n"
	  "--kind bits, --layout, --bits-per-key or --bits makes a fixed filter.\n\n"
	  "With --replace the new, empty filter takes NAME's place, even under a rule, and\n"
	  "the old keys are gone. Only the options given here count. Dropping a window from\n"
	  "under a rule or a port takes --force.\n" },
	{ "add", run_add, "NAME [KEY...]", "input except force INPUT",
	  "add keys, or else lines of standard input",
	  "A NAME that is a missing file is created, for text keys.\n\n"
	  "Without --force it stops at an entry that covers a quarter of IPv4 or all of\n"
	  "global IPv6, or that is under /8 (/16 in IPv6) and has host bits set. It also\n"
	  "stops where the ranges have expanded to over 16777216 keys.\n" },
	{ "test", run_test, "NAME [KEY...]", "invert count quiet answers why input INPUT",
	  "print the keys that may be present",
	  "Without keys it reads standard input. Like grep, it exits with 0 if it\n"
	  "selected any, 1 if none, and 2 on an error.\n" },
	{ "remove", run_remove, "NAME [KEY...]", "input INPUT",
	  "forget keys, or else lines of standard input",
	  "It takes a filter made with --kind slots, and exits with 1 if none of the\n"
	  "keys was there.\n" },
	{ "uniq", run_uniq, "[NAME]", "repeated input FILTER INPUT TUNING",
	  "print each line the first time it is seen",
	  "Without NAME it uses a filter of its own, which grows. A path such as\n"
	  "./seen.bloom remembers the lines in that file, and creates it if need be. A false\n"
	  "positive is a lost line; the error rate is 1e-9 unless given.\n\n"
	  "A line is recorded in NAME only after it is written, so a kill may repeat lines\n"
	  "but loses none. Several uniqs may share one NAME, and one output.\n", .unlisted = "PACKET" },
	{ "replace", run_replace, "NAME FILE...", "except allow-empty force FILTER INPUT TUNING",
	  "make NAME hold just the keys in the files",
	  "The new filter is sized to fit, and takes over under any rule only once it is\n"
	  "whole. It keeps NAME's key type, rate and window unless you give others, and\n"
	  "grows unless NAME was slots or had a window. If there is no NAME yet, its keys\n"
	  "are text unless you give --key. A FILE of - is standard input.\n\n"
	  "Without --force it refuses the entries and ranges that add stops at. It also\n"
	  "refuses a list that seems to have under a tenth of the old one's lines, or that\n"
	  "looks like an error message.\n",
	  .unlisted = "PACKET" },
	{ "list", run_list, "", "json", "list the filters" },
	{ "info", run_info, "NAME", "json",
	  "show a filter's definition and state" },
	{ "stats", run_stats, "[NAME...]", "interval zero " REPORT_OPTIONS, "show what the filters have counted",
	  "With --interval the table gives the totals first, and then what each interval\n"
	  "added. JSON gives totals each time, and so does --prometheus, which then needs\n"
	  "--output.\n" },
	{ "plan", run_plan, "", "json FILTER TUNING PACKET",
	  "show what a filter would cost" },
	{ "clear", run_clear, "NAME", NULL, "forget every key" },
	{ "destroy", run_destroy, "NAME", NULL, "remove a filter" },
	{ "save", run_save, "NAME FILE", "force", "write a snapshot; - is standard output",
	  "A window's keys are saved with their ages, and go on ageing in the file.\n"
	  "A file cannot be saved onto itself while it has a writer. Replacing a file that\n"
	  "is neither empty nor a filter takes --force.\n" },
	{ "load", run_load, "NAME FILE", "replace force",
	  "read a snapshot; - is standard input" },
	{ "check", run_check, "FILE", NULL, "tell whether a snapshot is damaged",
	  "It needs no module, and exits with 0 if the file is whole, 1 if it is damaged\n"
	  "or no snapshot, and 2 if that cannot be told. In a file that is in use as a\n"
	  "filter, only the header and the size can be checked.\n" },
	{ "merge", run_merge, "NAME [OTHER...]", "file",
	  "add the keys of other filters to NAME",
	  "Create the first filter with an -n for the keys of all, and the others --like it.\n"
	  "A NAME that is a missing file is created. Growing filters and slots merge if the\n"
	  "union keeps the error rate and fits; if not, nothing changes. In a window of\n"
	  "slots each key keeps its younger age. Windows of bits do not merge.\n" },
	{ "swap", run_swap, "NAME OTHER", "force", "exchange two filters, even while they are in use" },
	{ "lend", run_lend, "NAME -- COMMAND...", "add",
	  "run a command that may only test the filter",
	  "COMMAND gets a descriptor, usually 3, and in $BLOOM_FILTER its path, which\n"
	  "bloomctl takes as a NAME. COMMAND needs no privilege to use it, but lend drops\n"
	  "none, so start COMMAND with setpriv or the like.\n" },
	{ "reload-modules", run_reload_modules, "", NULL, "load the new modules after an upgrade",
	  "It keeps this network namespace's filters, the rules of iptables and\n"
	  "bloom-firewall, and bloom-xdp's ports. While it runs, those rules and ports do\n"
	  "nothing. If it cannot unload the modules, it puts everything back.\n" },
	{}
};

static const struct tool tool = {
	"bloomctl", commands, option_groups,
	"A NAME with a / is a filter in a file, as in ./seen.bloom, which needs no root\n"
	"and no module. Only stats, destroy, load, swap and lend take no file as NAME.\n"
};

int main(int argc, char **argv)
{
	const struct command *command;

	parsed.inputs = allocate(argc, sizeof(*parsed.inputs));
	parsed.exceptions = allocate(argc, sizeof(*parsed.exceptions));
	command = parse_command_line(&tool, argc, argv, &parsed.args);
	parsed.arg_count = argv + argc - parsed.args;
	return run_command(command, &parsed);
}
