// SPDX-License-Identifier: GPL-2.0
/* bloom-xdp: the command line. */
#include <bpf/libbpf.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "cli/message.h"
#include "commands.h"

#define USAGE											\
	"Usage: bloom-xdp attach NAME DEV... [OPTION...]\n"					\
	"       bloom-xdp detach DEV...\n"							\
	"       bloom-xdp status [DEV...] [--json|--prometheus]\n"				\
	"\n"											\
	"Drop the packets arriving on any DEV that filter NAME has seen.\n"			\
	"\n"											\
	"  --to OUT          send the other frames out of OUT, and not up the stack\n"		\
	"  --copies-to OUT   send the copies out of OUT, and do not drop them\n"		\
	"  --ignore-carrier  accept an OUT whose link is not up yet\n"				\
	"  --count-only      only count the copies, and treat them like the rest\n"		\
	"  --test            add nothing: drop the packets that a list holds\n"			\
	"  --src, --dst      which address to look up, in a filter of ip keys\n"		\
	"  --generic         use generic XDP even if the driver has its own\n"

static int usage(FILE *to, int status)
{
	fputs(USAGE, to);
	return status;
}

/* libbpf remarks on every section of libxdp's programs that it does not know. */
static int print_warnings(enum libbpf_print_level level, const char *format, va_list args)
{
	return level == LIBBPF_WARN ? vfprintf(stderr, format, args) : 0;
}

static int run(int argc, char **argv)
{
	struct request request = {};
	const struct option options[] = {
		{ "to", required_argument, NULL, 't' },
		{ "copies-to", required_argument, NULL, 'c' },
		{ "ignore-carrier", no_argument, &request.ignore_carrier, 1 },
		{ "count-only", no_argument, &request.count_only, 1 },
		{ "generic", no_argument, &request.generic, 1 },
		{ "test", no_argument, &request.test, 1 },
		{ "src", no_argument, &request.src, 1 },
		{ "dst", no_argument, &request.dst, 1 },
		{ "json", no_argument, &request.json, 1 },
		{ "prometheus", no_argument, &request.prometheus, 1 },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	const char *command;
	int code;

	while ((code = getopt_long(argc, argv, "h", options, NULL)) != -1) {
		enum outlet outlet = code == 't' ? FIRSTS : COPIES;

		if (code == 'h' || code == '?')
			return code == 'h' ? usage(stdout, 0) : usage(stderr, EXIT_TROUBLE);
		if (!code)
			continue;
		if (request.targets[outlet])
			fail("--to and --copies-to each take one device");
		request.targets[outlet] = optarg;
	}
	if (optind == argc)
		return usage(stderr, EXIT_TROUBLE);
	command = argv[optind];
	request.args = argv + optind + 1;

	if (!strcmp(command, "attach") && request.args[0] && request.args[1])
		return run_attach(&request);
	if (!strcmp(command, "detach") && request.args[0])
		return run_detach(&request);
	if (!strcmp(command, "status"))
		return run_status(&request);
	return usage(stderr, EXIT_TROUBLE);
}

int main(int argc, char **argv)
{
	struct rlimit files;
	int status;

	reserve_standard_descriptors();
	libbpf_set_print(print_warnings);
	/* Each port takes about ten descriptors. */
	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);

	status = run(argc, argv);
	fail_on(flush_output());
	return status;
}
