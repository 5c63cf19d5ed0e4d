// SPDX-License-Identifier: GPL-2.0
/* bloomctl's command line. */
#include <getopt.h>
#include <string.h>

#include "cli/message.h"
#include "lib/text/units.h"
#include "options.h"

#define SHORTEST_INTERVAL_NS	10000000

enum {
	OPTION_LIKE = FIRST_OWN_OPTION,
	OPTION_FIELD,
	OPTION_HEADER,
	OPTION_COMMENTS,
	OPTION_ALLOW_EMPTY,
	OPTION_FORCE,
	OPTION_EXCEPT,
	OPTION_SKIP_BAD,
	OPTION_ANSWERS,
	OPTION_WHY,
	OPTION_ADD,
	OPTION_JSON,
	OPTION_FILE,
	OPTION_REPLACE,
	OPTION_PROMETHEUS,
	OPTION_OUTPUT,
	OPTION_INTERVAL,
	OPTION_ZERO_COUNTERS,
};

static const struct option_entry table[] = {
	{ OPTION_LIKE, "like", "OTHER", "copy a filter's definition and seed, so the two can merge" },
	{ 'v', "invert", NULL, "print the keys that are absent instead" },
	{ 'c', "count", NULL, "print only how many" },
	{ 'q', "quiet", NULL, "print nothing, and stop at the first" },
	{ OPTION_ANSWERS, "answers", NULL, "print 1 or 0 for every line, in order" },
	{ OPTION_WHY, "why", NULL, "in a net filter, also print the prefixes that matched" },
	{ 'd', "repeated", NULL, "print the lines that were seen before instead" },
	{ 'i', "input", "FILE", "read this file, not standard input; may be repeated" },
	{ OPTION_FIELD, "field", "LIST", "take the key from these columns: 2, or 2,3, or names" },
	{ 't', "separator", "CHAR", "of columns: '\\t' is a tab, and ' ' any blanks (default: the"
	  HELP_INDENT "first line's tab, comma, semicolon or blanks)" },
	{ OPTION_HEADER, "header", NULL, "the first line is a heading, whose names --field may use" },
	{ OPTION_COMMENTS, "comments", NULL, "# starts a comment in text keys too" },
	{ OPTION_SKIP_BAD, "skip-bad", NULL, "skip and count bad lines, unless most of a file is bad" },
	{ OPTION_EXCEPT, "except", "FILE", "leave out this file's addresses, prefixes and ranges; may be"
	  HELP_INDENT "repeated" },
	{ OPTION_ALLOW_EMPTY, "allow-empty", NULL, "go ahead even if a file is empty, or the list has no keys" },
	{ OPTION_FORCE, "force", NULL, "go ahead with a list or a filter that looks harmful" },
	{ OPTION_ADD, "add", NULL, "let the command add keys too" },
	{ 'z', "zero", NULL, "records end with NUL, and text is taken exactly" },
	{ OPTION_JSON, "json", NULL, "print JSON" },
	{ OPTION_PROMETHEUS, "prometheus", NULL, "print Prometheus's text format" },
	{ OPTION_OUTPUT, "output", "FILE", "with --prometheus, replace this file instead of printing" },
	{ OPTION_INTERVAL, "interval", "TIME", "print again this often, until stopped" },
	{ OPTION_FILE, "file", "FILE", "a snapshot; - for standard input" },
	{ OPTION_REPLACE, "replace", NULL, "if NAME exists, change its contents under its users" },
	{ 'h', "help", NULL, "print this" },
	{}
};

static const struct option_entry zero_counters[] = {
	{ OPTION_ZERO_COUNTERS, "zero", NULL, "then start the counters again from zero" },
	{}
};

static const char *take(int code, const char *value, void *context)
{
	struct options *options = context;

	switch (code) {
	case OPTION_LIKE:
		options->like = value;
		break;
	case OPTION_FIELD:
		options->fields = value;
		break;
	case 't':
		options->separator = strcmp(value, "\\t") ? *value : '\t';
		if ((options->separator == *value && strlen(value) != 1) || strchr("\"\n\r", *value))
			return problem("-t: %s cannot separate columns; give one ASCII character, or '\\t' for a tab",
				       quote(value));
		break;
	case 'i':
		options->inputs[options->input_count++] = value;
		break;
	case OPTION_EXCEPT:
		if (!strcmp(value, "-"))
			return "--except takes a file, since standard input is for the list";
		options->exceptions[options->exception_count++] = value;
		break;
	case OPTION_INTERVAL:
		fail_on(parse_duration("--interval", value, &options->interval_ns));
		if (options->interval_ns < SHORTEST_INTERVAL_NS)
			return "--interval: give 10ms or more";
		break;
	case OPTION_OUTPUT:
		options->output = value;
		break;
	case OPTION_FILE:
		options->file = value;
		break;
	}
	options->repeated |= code == 'd';
	options->header |= code == OPTION_HEADER;
	options->comments |= code == OPTION_COMMENTS;
	options->allow_empty |= code == OPTION_ALLOW_EMPTY;
	options->force |= code == OPTION_FORCE;
	options->skip_bad |= code == OPTION_SKIP_BAD;
	options->answers |= code == OPTION_ANSWERS;
	options->why |= code == OPTION_WHY;
	options->add |= code == OPTION_ADD;
	options->invert |= code == 'v';
	options->count |= code == 'c';
	options->quiet |= code == 'q';
	options->zero |= code == 'z';
	options->json |= code == OPTION_JSON;
	options->replace |= code == OPTION_REPLACE;
	options->prometheus |= code == OPTION_PROMETHEUS;
	options->zero_counters |= code == OPTION_ZERO_COUNTERS;
	options->help |= code == 'h';
	return take_definition_option(code, value, &options->definition);
}

static const struct option_entry * const *entries_of(struct option_choice choice)
{
	static const struct option_entry *entries[MAX_OPTIONS + 1];
	const struct option_entry **end = entries;

	if (choice.definition)
		end = pick_options(end, definition_options, NULL);
	end = pick_options(end, table, choice.names ?: "");
	if (choice.zero_counters)
		end = pick_options(end, zero_counters, NULL);
	pick_options(end, table, "help");
	return entries;
}

void read_options(int argc, char **argv, struct option_choice choice, struct options *options)
{
	options->inputs = allocate(argc, sizeof(*options->inputs));
	options->exceptions = allocate(argc, sizeof(*options->exceptions));
	fail_on(parse_options(argc, argv, entries_of(choice), take, options));
	options->args = argv + optind;
	options->arg_count = argc - optind;
}

void show_options(struct option_choice choice)
{
	print_options(entries_of(choice));
}
