// SPDX-License-Identifier: GPL-2.0
/* bloom-pcap: the command line. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/definition.h"
#include "cli/message.h"
#include "cli/program.h"
#include "cli/report.h"
#include "lib/text/spelling.h"
#include "lib/text/units.h"
#include "commands.h"

#define DEFAULT_CAPACITY	1000000
#define DEFAULT_WINDOW_NS	1000000
#define DEFAULT_LADDER		"100us,1ms,10ms,100ms,1s"
#define SHORTEST_WINDOW_NS	1000

#define FILES	"FILE is pcap or pcapng, or - for standard input. Several are merged by time.\n"

enum { OPTION_WINDOWS = FIRST_OWN_OPTION };

static struct options {
	struct request request;
	struct definition definition;
	bool window, windows;	/* those options were given */
	char **args;
} given = {
	.request = { .windows = { DEFAULT_WINDOW_NS }, .window_count = 1 },
	.definition = { .wanted = { .kind = KBLOOM_SLOTS, .key.type = BLOOM_KEY_PACKET } },
};

/* Those that bloomctl also has are here because their defaults or ranges differ. */
static const struct option_entry own_options[] = {
	{ 'w', "write", "OUT", "write the first copy of each packet here; - is standard output",
	  .text = &given.request.output },
	{ 0, "dropped", "FILE", "write the later copies here", .text = &given.request.dropped },
	{ OPTION_WINDOWS, "windows", "LIST", "the windows to compare (default: " DEFAULT_LADDER ")" },
	{ OPTION_WINDOW, "window", "TIME", "forget packets after this: 1us to 30d, or none (dedup's default: 1ms)" },
	{ OPTION_KEY, "key", "TYPE",
	  "compare by packet (default), payload[:OFFSET:LENGTH], flow or biflow; study also takes ip, for the source address",
	  .choices = "packet payload flow biflow ip" },
	{ OPTION_CAPACITY, "capacity", "KEYS", "distinct packets in one window (default: 1M)" },
	{ OPTION_KIND, "kind", "KIND", "one of slots (default), bits, or growing with --window none",
	  .choices = "bits growing slots" },
	{ OPTION_SEED, "seed", "HEX", "up to 32 hex digits (default: 0)" },
	{ 0, "csv", NULL, "print a time series instead", .flag = &given.request.csv },
	{ 0, "plot", "FILE", "draw the delays and that series with gnuplot: .svg, .png or .pdf",
	  .text = &given.request.plot },
	{}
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
	struct options *options = context;

	if (code == OPTION_WINDOW) {
		if (strchr(value, ','))
			return "--window takes one time; study compares several with --windows";
		take_windows("--window", value, &options->request);
		options->window = true;
	} else if (code == OPTION_WINDOWS) {
		take_windows("--windows", value, &options->request);
		options->windows = true;
	} else {
		return take_definition_option(code, value, &options->definition);
	}
	return NULL;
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

static void open_all(struct request *request, char **paths)
{
	int count = 0;

	while (paths[count])
		count++;
	request->captures = open_captures(paths, count);
}

static int start_dedup(const struct options *options)
{
	struct request request = options->request;

	if (!request.output)
		fail("-w OUT is missing; see 'bloom-pcap dedup --help'");
	complete_request(&request, options->definition);
	if (!key_traits(&request.spec.key)->from_packet)
		fail("--key %s does not tell copies apart; give packet, payload, flow or biflow",
		     key_name(&request.spec.key));
	open_all(&request, options->args);
	return run_dedup(&request);
}

static int start_study(const struct options *options)
{
	struct request request = options->request;

	request.json = report_format.json;
	if (options->window && options->windows)
		fail("give --window or --windows, not both");
	if (request.json && request.csv)
		fail("--json and --csv both go to standard output; give one");
	if (!options->window && !options->windows)
		take_windows("--windows", DEFAULT_LADDER, &request);
	complete_request(&request, options->definition);
	if (!key_traits(&request.spec.key)->from_packet && request.spec.key.type != BLOOM_KEY_IP)
		fail("--key %s cannot be studied; give packet, payload, flow, biflow or ip",
		     key_name(&request.spec.key));
	open_all(&request, options->args);
	return run_study(&request);
}

#define DEFINITION "window key capacity kind seed PACKET FILTER TUNING"

static const struct command commands[] = {
	{ "dedup", start_dedup, "FILE...", "write dropped " DEFINITION, "write each packet of a capture once",
	  FILES, "-w OUT" },
	{ "study", start_study, "FILE...", "windows json csv plot " DEFINITION,
	  "find out whether a capture has copies, and recommend a filter", FILES },
	{}
};

static const struct option_group groups[] = {
	{ own_options, take, &given },
	{ report_options },
	{ packet_options, take, &given, "PACKET", "Keys from packets" },
	{ definition_options, take, &given, "FILTER", "The filter" },
	{ tuning_options, take, &given, "TUNING", "Tuning" },
	{}
};

int main(int argc, char **argv)
{
	static const struct tool tool = { "bloom-pcap", commands, groups, FILES };

	return run_command(parse_command_line(&tool, argc, argv, &given.args), &given);
}
