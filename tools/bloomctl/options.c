// SPDX-License-Identifier: GPL-2.0
/* bloomctl's options. */
#include <string.h>

#include "cli/message.h"
#include "cli/report.h"
#include "lib/text/units.h"
#include "options.h"

#define SHORTEST_INTERVAL_NS	10000000

enum { OPTION_EXCEPT = LONG_ONLY, OPTION_INTERVAL };

struct options parsed;

static const struct option_entry own_options[] = {
	{ 'v', "invert", NULL, "print the keys that are absent instead", .flag = &parsed.invert },
	{ 'c', "count", NULL, "print only how many", .flag = &parsed.count },
	{ 'q', "quiet", NULL, "print nothing, and stop at the first", .flag = &parsed.quiet },
	{ 'd', "repeated", NULL, "print the lines that were seen before instead", .flag = &parsed.repeated },
	{ 'i', "input", "FILE", "read this file, not standard input; may be repeated" },
	{ 0, "answers", NULL, "print 1 or 0 for every line, in order", "A line with no key gets 0.",
	  .flag = &parsed.answers },
	{ 0, "why", NULL, "in a net filter, also print the prefixes that matched",
	  "They follow the address and a tab, the longest first.\n"
	  "These are prefixes of whole bytes, as the filter keeps them.", .flag = &parsed.why },
	{ 0, "like", "OTHER", "copy a filter's definition and seed, so the two can merge", .text = &parsed.like },
	{ 0, "replace", NULL, "if NAME exists, replace it, even while it is in use", .flag = &parsed.replace },
	{ OPTION_EXCEPT, "except", "FILE", "leave out this file's addresses, prefixes and ranges; may be repeated",
	  "The file has one entry a line, whatever the other options say.\n"
	  "With add, a key that is already in the filter stays there." },
	{ 0, "allow-empty", NULL, "go ahead even if a file is empty, or the list has no keys",
	  .flag = &parsed.allow_empty },
	{ 0, "force", NULL, "go ahead with a list, a filter or a save that looks harmful", .flag = &parsed.force },
	{ 0, "add", NULL, "let the command add keys too", .flag = &parsed.add },
	{ 0, "file", "FILE", "merge this snapshot too; - is standard input", .text = &parsed.file },
	{ OPTION_INTERVAL, "interval", "TIME", "print again this often, until stopped" },
	{ 0, "zero", NULL, "start the counters again from zero after each reading", "No count is lost.",
	  .flag = &parsed.zero_counters },
	{}
};

static const struct option_entry input_options[] = {
	{ 0, "field", "LIST", "take the key from these columns: 2, or 2,3, or 2-, or names; or from members of JSON Lines",
	  "See COLUMNS, HEADINGS and JSON LINES.",
	  .text = &parsed.fields },
	{ 't', "separator", "CHAR",
	  "split columns here: '\\t' is a tab, and ' ' any blanks (default: the first line's tab, comma, semicolon or blanks)",
	  "CHAR is one ASCII character." },
	{ 0, "header", NULL, "each file has a heading, whose names --field may use",
	  "uniq prints it once, and stops at a file that has other columns than the first.", .flag = &parsed.header },
	{ 0, "multiline", NULL, "let a quoted cell span lines, even without --field or if they look like rows",
	  "See QUOTES.", .flag = &parsed.multiline },
	{ 0, "ragged", NULL, "let a row have more columns than the heading",
	  "See HEADINGS.", .flag = &parsed.ragged },
	{ 0, "comments", NULL, "let # start a comment in text keys too, first in a line or after a blank", .flag = &parsed.comments },
	{ 0, "skip-bad", NULL, "skip and count bad lines, unless most of a file is bad",
	  "The first bad line is shown. An entry that is too wide and a stray quote are still errors.",
	  .flag = &parsed.skip_bad },
	{ 'z', "zero", NULL, "records end with NUL, and text is taken exactly", .flag = &parsed.zero },
	{}
};

static const char *take(int code, const char *value, void *context)
{
	struct options *options = context;

	switch (code) {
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
	}
	return NULL;
}

const struct option_group option_groups[] = {
	{ own_options, take, &parsed },
	{ report_options },
	{ definition_options, take_definition_option, &parsed.definition, "FILTER", "The filter" },
	{ input_options, take, &parsed, "INPUT", "Reading keys" },
	{ tuning_options, take_definition_option, &parsed.definition, "TUNING", "Tuning" },
	{ packet_options, take_definition_option, &parsed.definition, "PACKET", "Keys from packets" },
	{}
};
