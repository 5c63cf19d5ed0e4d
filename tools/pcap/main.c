// SPDX-License-Identifier: GPL-2.0
/* bloom-pcap: the command line. */
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "cli/definition.h"
#include "cli/message.h"
#include "lib/text/spelling.h"
#include "lib/text/units.h"
#include "commands.h"

#define DEFAULT_CAPACITY	1000000
#define DEFAULT_WINDOW_NS	1000000
#define DEFAULT_LADDER		"100us,1ms,10ms,100ms,1s"
#define SHORTEST_WINDOW_NS	1000

#define DEFAULTS									\
	"FILE is pcap or pcapng, or - for standard input. Several are merged by time.\n"	\
	"DEFINITION is the options that 'bloomctl create --help' lists, where --key is packet,\n"	\
	"payload, flow or biflow. study also takes ip, for the source address.\n"		\
	"The defaults are --kind slots --key packet -n 1M --seed 0, with --window 1ms for\n"	\
	"dedup and --windows " DEFAULT_LADDER " for study.\n"					\
	"Here a window is from 1us to 30d, or none.\n"

enum {
	OPTION_DROPPED = FIRST_OWN_OPTION,
	OPTION_WINDOWS,
	OPTION_JSON,
	OPTION_CSV,
	OPTION_PLOT,
};

static const struct option_entry table[] = {
	{ 'w', "write", "OUT", "where the first of each packet goes; - is standard output" },
	{ OPTION_DROPPED, "dropped", "FILE", "where the copies go" },
	{ OPTION_WINDOWS, "windows", "LIST", "the windows to compare, as in 100us,1ms,10ms" },
	{ OPTION_JSON, "json", NULL, "print JSON" },
	{ OPTION_CSV, "csv", NULL, "print a time series" },
	{ OPTION_PLOT, "plot", "FILE", "draw the delays and that series: .svg, .png or .pdf" },
	{ 'h', "help", NULL, "print this" },
	{}
};

static const struct command {
	const char *name;
	int (*run)(struct request *request);
	const char *options, *synopsis, *summary;
} commands[] = {
	{ "dedup", run_dedup, "write dropped help", "[DEFINITION] FILE... -w OUT [--dropped FILE]",
	  "write each packet of a capture once" },
	{ "study", run_study, "windows json csv plot help",
	  "[DEFINITION] FILE... [--windows LIST] [--json | --csv] [--plot FILE]",
	  "find out whether a capture has copies, and recommend a filter" },
};

struct choices {
	struct request request;
	struct definition definition;
	bool window, windows, help;	/* those options were given */
};

/* The subtraction wraps 0, which stands for no window, so that it sorts last. */
static int by_length(const void *a, const void *b)
{
	__u64 first = *(const __u64 *)a - 1, second = *(const __u64 *)b - 1;

	return (first > second) - (first < second);
}

static void take_windows(const char *option, const char *list, struct request *request)
{
	char *rest = strdupa(list), *word;
	int count = 0, i;

	while ((word = strsep(&rest, ","))) {
		__u64 window = 0;

		word += strspn(word, " ");
		if (strcmp(word, "none"))
			fail_on(parse_duration(option, word, &window));
		if (window && (window < SHORTEST_WINDOW_NS || window > BLOOM_SLOTS_MAX_WINDOW_NS))
			fail("%s: %s is out of range; give 1us to 30d, or none", option, word);
		for (i = 0; i < count && request->windows[i] != window; i++)
			;
		if (i == MAX_WINDOWS)
			fail("%s: give at most %d windows", option, MAX_WINDOWS);
		request->windows[i] = window;
		count += i == count;
	}
	request->window_count = count;
	qsort(request->windows, count, sizeof(*request->windows), by_length);
}

static const char *take(int code, const char *value, void *context)
{
	struct choices *choices = context;
	struct request *request = &choices->request;

	switch (code) {
	case OPTION_WINDOW:
		if (strchr(value, ','))
			return "--window takes one time; study compares several with --windows";
		take_windows("--window", value, request);
		choices->window = true;
		return NULL;
	case OPTION_WINDOWS:
		take_windows("--windows", value, request);
		choices->windows = true;
		break;
	case 'w':
		request->output = value;
		break;
	case OPTION_DROPPED:
		request->dropped = value;
		break;
	case OPTION_PLOT:
		request->plot = value;
		break;
	}
	request->json |= code == OPTION_JSON;
	request->csv |= code == OPTION_CSV;
	choices->help |= code == 'h';
	return take_definition_option(code, value, &choices->definition);
}

static void complete_request(struct request *request, struct definition definition)
{
	struct kbloom_definition *wanted = &definition.wanted;
	struct bloom_info plan = { .size = sizeof(plan) };

	if (wanted->kind == KBLOOM_GROWING && (request->windows[0] || request->window_count > 1))
		fail("a growing filter never forgets, so give --window none");
	if (!wanted->capacity && !wanted->bits)
		wanted->capacity = DEFAULT_CAPACITY;
	/* Our range of windows is wider than the library's, so let it check one that it takes. */
	wanted->window_ns = request->windows[0] ? BLOOM_MIN_WINDOW_NS : 0;
	fail_on(finish_definition(&definition, &request->definition));
	errno = -kbloom_plan(&request->definition, &plan);
	if (errno)
		fail_errno("cannot plan the filter");
	request->spec = plan.spec;
}

static void check_key(const struct command *command, const struct bloom_key_spec *key)
{
	if (key_traits(key)->from_packet)
		return;
	if (command->run == run_dedup)
		fail("--key %s does not tell copies apart; give packet, payload, flow or biflow",
		     key_name(key));
	if (key->type != BLOOM_KEY_IP)
		fail("--key %s cannot be studied; give packet, payload, flow, biflow or ip",
		     key_name(key));
}

static int run(const struct command *command, int argc, char **argv)
{
	const struct option_entry *entries[MAX_OPTIONS + 1];
	struct choices choices = {
		.request = { .windows = { DEFAULT_WINDOW_NS }, .window_count = 1 },
		.definition = { .wanted = { .kind = KBLOOM_SLOTS, .key.type = BLOOM_KEY_PACKET } },
	};

	pick_options(pick_options(entries, definition_options, NULL), table, command->options);
	fail_on(parse_options(argc, argv, entries, take, &choices));
	if (choices.help) {
		printf("Usage: bloom-pcap %s %s\n  %s\n\n%s\n", command->name, command->synopsis,
		       command->summary, DEFAULTS);
		pick_options(entries, table, command->options);
		print_options(entries);
		return 0;
	}
	if (optind == argc || (command->run == run_dedup && !choices.request.output))
		fail("%s; usage: bloom-pcap %s %s", optind == argc ? "no capture is given" :
		     "-w OUT is missing", command->name, command->synopsis);
	if (choices.window && choices.windows)
		fail("give --window or --windows, not both");
	if (choices.request.json && choices.request.csv)
		fail("--json and --csv both go to standard output; give one");
	if (command->run == run_study && !choices.window && !choices.windows)
		take_windows("--windows", DEFAULT_LADDER, &choices.request);
	complete_request(&choices.request, choices.definition);
	check_key(command, &choices.request.spec.key);
	choices.request.captures = open_captures(argv + optind, argc - optind);
	return command->run(&choices.request);
}

static void print_commands(FILE *to)
{
	size_t i;

	fputs("Usage: bloom-pcap COMMAND [ARGUMENT...]\n\n", to);
	for (i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(to, "  %s %s\n\t%s\n", commands[i].name, commands[i].synopsis,
			commands[i].summary);
	fputs("\n" DEFAULTS, to);
}

static int dispatch(int argc, char **argv)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(argv[0], commands[i].name))
			return run(&commands[i], argc, argv);
	if (!strcmp(argv[0], "--version"))
		puts("bloom-pcap " VERSION);
	else if (!strcmp(argv[0], "--help") || !strcmp(argv[0], "-h") || !strcmp(argv[0], "help"))
		print_commands(stdout);
	else
		fail("no command %s; see 'bloom-pcap --help'", quote(argv[0]));
	return 0;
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
