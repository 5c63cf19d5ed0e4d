// SPDX-License-Identifier: GPL-2.0
/* bloom-xdp: the command line. */
#include <bpf/libbpf.h>
#include <stdio.h>
#include <sys/resource.h>

#include "cli/program.h"
#include "cli/report.h"
#include "commands.h"

static struct options given;

static const struct option_entry attach_options[] = {
	{ LONG_ONLY + FIRSTS, "to", "OUT", "send all frames but copies out of OUT, unchanged, and not up the stack",
	  "OUT must be an Ethernet device that is up, has an MTU as large as the inputs', and does not lead back to an input.\n"
	  "Until detach, the inputs have rxvlan off, and in native mode OUT, or its peer if it is a veth,\n"
	  "has an XDP program that passes everything. Full-size frames with two VLAN tags need an MTU that is\n"
	  "4 bytes larger than the input's. So unless the input is a veth, attach raises OUT's to that until detach.\n"
	  "If it cannot, as when OUT has an IP address or a master, it warns.", "DEV" },
	{ LONG_ONLY + COPIES, "copies-to", "OUT", "send the copies out of OUT in the same way, and do not drop them",
	  .choices = "DEV" },
	{ 0, "count-only", NULL, "only count the copies, and treat them like the rest", .flag = &given.count_only },
	{ 0, "test", NULL, "add nothing, and treat the packets that the filter holds as copies",
	  "A filter of ip or net keys needs --src or --dst with it.\n"
	  "Without --to or --copies-to, the ports are not made promiscuous.", .flag = &given.test },
	{ 0, "src", NULL, "with --test, look up the source address", .flag = &given.src },
	{ 0, "dst", NULL, "with --test, look up the destination address", .flag = &given.dst },
	{ 0, "ignore-carrier", NULL, "accept an OUT whose link is not up yet", .flag = &given.ignore_carrier },
	{ 0, "generic", NULL, "use generic XDP even if the driver has its own",
	  "It is slower, but can send to any Ethernet device.", .flag = &given.generic },
	{}
};

static const char *take_target(int code, const char *value, void *context)
{
	const char **target = &given.targets[code - LONG_ONLY];

	if (*target)
		return "--to and --copies-to each take one device";
	*target = value;
	return NULL;
}

static const struct option_group groups[] = { { attach_options, take_target }, { report_options }, {} };

static const struct command commands[] = {
	{ "attach", run_attach, "NAME DEV...", "to copies-to count-only test src dst ignore-carrier generic",
	  "drop the packets arriving on any DEV that filter NAME has seen" },
	{ "detach", run_detach, "DEV...", NULL, "put the ports back as they were" },
	{ "status", run_status, "[DEV...]", REPORT_OPTIONS, "show each port's job and counters" },
	{}
};

static const struct tool tool = {
	"bloom-xdp", commands, groups, "For example: bloom-xdp attach pkts span0 span1 --to ids0\n"
};

/* libbpf remarks on every section of libxdp's programs that it does not know. */
static int print_warnings(enum libbpf_print_level level, const char *format, va_list args)
{
	return level == LIBBPF_WARN ? vfprintf(stderr, format, args) : 0;
}

int main(int argc, char **argv)
{
	struct rlimit files;

	libbpf_set_print(print_warnings);
	/* Each port takes about ten descriptors. */
	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);

	return run_command(parse_command_line(&tool, argc, argv, &given.args), &given);
}
