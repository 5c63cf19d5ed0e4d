// SPDX-License-Identifier: GPL-2.0
/* plan, info and list. Names and other words here never need quoting in JSON. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "cli/message.h"
#include "lib/text/spelling.h"
#include "lib/text/units.h"
#include "bloomctl/capacity.h"
#include "bloomctl/filter.h"
#include "bloomctl/names.h"
#include "bloomctl/snapshots.h"
#include "commands.h"

struct report {
	bool json;
	int fields;
};

static __printf(3, 4) void field(struct report *report, const char *name, const char *format, ...)
{
	va_list args;

	if (report->json)
		printf("%s\"%s\": ", report->fields++ ? ", " : "{", name);
	else
		printf("%s%-19s", report->fields++ ? "\n" : "", name);
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
}

static void word(struct report *report, const char *name, const char *value)
{
	field(report, name, report->json ? "\"%s\"" : "%s", value);
}

static void flag(struct report *report, const char *name, bool value)
{
	field(report, name, "%s", value ? "true" : "false");
}

static void count(struct report *report, const char *name, __u64 value)
{
	field(report, name, "%llu", value);
}

static void quantity(struct report *report, const char *name, __u64 value, const char *readable)
{
	field(report, name, report->json || !value ? "%llu" : "%llu (%s)", value, readable);
}

static void ratio(struct report *report, const char *name, __u64 part, __u64 whole)
{
	field(report, name, report->json ? "%.9g" : "%.4g", (double)part / whole);
}

static void report_definition(struct report *report, const struct bloom_info *info)
{
	const struct bloom_spec *spec = &info->spec;

	word(report, "kind", kind_name(spec->kind));
	word(report, "key", key_name(&spec->key));
	if (report->json || spec->key.flags)
		flag(report, "vlan", spec->key.flags & BLOOM_KEY_F_VLAN);
	if (report->json || key_traits(&spec->key)->inner)
		flag(report, "inner", key_traits(&spec->key)->inner);
	if (report->json || key_traits(&spec->key)->across_nat)
		flag(report, "across_nat", key_traits(&spec->key)->across_nat);
	if (spec->key.ignore)
		field(report, "ignore", report->json ? "[\"%s\"]" : "%s",
		      ignored_names(spec->key.ignore, report->json ? "\", \"" : ","));
	else if (report->json)
		field(report, "ignore", "[]");
	count(report, "capacity", spec->capacity);
	ratio(report, "fp_rate", spec->fp_rate, BLOOM_RATE_ONE);
	if (report->json || spec->window_ns) {
		quantity(report, "window_ns", spec->window_ns, format_duration(spec->window_ns));
		flag(report, "refresh", spec->flags & BLOOM_SPEC_F_REFRESH);
	}
	word(report, "layout", layout_name(spec->layout));
	word(report, "hash", hash_name(spec->hash));
	count(report, "hashes", spec->hashes);
	count(report, "bits", spec->bits);
	ratio(report, "bits_per_key", spec->bits, info->capacity_now);
	quantity(report, "bytes", info->bytes, format_bytes(info->bytes));
	ratio(report, "predicted_fp_rate", info->predicted_fp_rate, BLOOM_RATE_ONE);
}

static void report_filter(const struct bloom_info *info, bool json)
{
	struct report report = { .json = json };
	bool slots = info->spec.kind == BLOOM_KIND_SLOTS, windowed = info->spec.window_ns;
	bool rotates = windowed && !slots, grows = info->spec.kind == BLOOM_KIND_GROWING;

	if (json || *info->name)
		word(&report, "name", info->name);
	if (json || info->id)
		count(&report, "id", info->id);
	report_definition(&report, info);
	if (json || grows)
		count(&report, "capacity_now", info->capacity_now);
	count(&report, "set_bits", info->set_bits);
	ratio(&report, "fill", info->set_bits, info->spec.bits * (rotates ? 2 : 1));
	count(&report, "estimated_keys", info->estimated_keys);
	ratio(&report, "estimated_fp_rate", info->estimated_fp_rate, BLOOM_RATE_ONE);
	flag(&report, "full", is_full(info));
	count(&report, "new", info->new_keys);
	count(&report, "seen", info->seen_keys);
	count(&report, "matched", info->matched);
	count(&report, "missed", info->missed);
	count(&report, "unkeyed", info->unkeyed);
	if (json || slots)
		count(&report, "removed", info->removed_keys);
	if (json || rotates) {
		count(&report, "rotations", info->rotations);
		count(&report, "early_rotations", info->early_rotations);
		count(&report, "full_early", info->full_early);
		count(&report, "full_late", info->full_late);
	}
	if (json || slots != windowed || grows)
		count(&report, "overloads", info->overloads);
	if (json || (slots && windowed))
		count(&report, "evictions", info->evictions);
	if (json || rotates)
		quantity(&report, "lag_ns", info->lag_ns, format_duration(info->lag_ns));
	count(&report, "users", info->users);
	if (json)
		putchar('}');
}

int run_plan(const struct options *options)
{
	struct report report = { .json = options->json };
	struct kbloom_definition definition;
	struct bloom_info info;

	fail_on(finish_definition(&options->definition, &definition));
	info = filter_plan(&definition);
	report_definition(&report, &info);
	puts(options->json ? "}" : "");
	return 0;
}

int run_info(const struct options *options)
{
	struct bloom_info info = filter_info(open_to_read(options->args[0]), 0);
	const char *trouble = window_trouble(&(struct bloom_info){}, &info);

	report_filter(&info, options->json);
	putchar('\n');
	if (!info.spec.window_ns)
		trouble = is_full(&info) ? full_trouble(&info) : NULL;
	if (!options->json && trouble)
		printf("%-19s%s\n", "warning", trouble);
	return 0;
}

static void print_row(const struct bloom_info *info, bool first)
{
	if (first)
		printf("%-16s %-8s %12s %12s %9s %10s %7s\n", "NAME", "KEY", "CAPACITY", "KEYS",
		       "FP-RATE", "MEMORY", "WINDOW");
	printf("%-16s %-8s %12llu %12llu %9.2g %10s %7s%s\n", info->name, key_name(&info->spec.key),
	       info->capacity_now, info->estimated_keys,
	       (double)info->estimated_fp_rate / BLOOM_RATE_ONE, format_bytes(info->bytes),
	       info->spec.window_ns ? format_duration(info->spec.window_ns) : "-",
	       is_full(info) ? "  full" : "");
}

int run_list(const struct options *options)
{
	struct bloom_info info;
	bool first = true;
	uint64_t id = 0;

	while (next_named(&id, 0, &info)) {
		if (options->json) {
			printf(first ? "[" : ",\n ");
			report_filter(&info, true);
		} else {
			print_row(&info, first);
		}
		first = false;
	}
	if (options->json)
		puts(first ? "[]" : "]");
	return 0;
}
