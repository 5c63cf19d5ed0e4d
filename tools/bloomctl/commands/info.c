// SPDX-License-Identifier: GPL-2.0
/* plan, info and list. JSON has every field, and people see only those that apply. */
#include <string.h>

#include "cli/message.h"
#include "cli/report.h"
#include "lib/text/spelling.h"
#include "lib/text/units.h"
#include "bloomctl/capacity.h"
#include "bloomctl/files.h"
#include "bloomctl/filter.h"
#include "bloomctl/names.h"
#include "commands.h"

static void put_quantity(json_object *report, const char *name, __u64 value, const char *readable)
{
	if (report_format.json || !value)
		put_count(report, name, value);
	else
		put_text(report, name, problem("%llu (%s)", value, readable));
}

static void put_ratio(json_object *report, const char *name, __u64 part, __u64 whole)
{
	put_real(report, name, report_format.json ? "%.9g" : "%.4g", (double)part / whole);
}

static void put_ignored(json_object *report, __u16 fields)
{
	char *names = strdupa(ignored_names(fields, ","));

	if (report_format.json) {
		json_object *list = put(report, "ignore", new_array());

		for (char *name = strtok(names, ","); name; name = strtok(NULL, ","))
			put_text(list, NULL, name);
	} else if (fields) {
		put_text(report, "ignore", names);
	}
}

static void put_definition(json_object *report, const struct bloom_info *info)
{
	const struct bloom_spec *spec = &info->spec;

	put_text(report, "kind", kind_name(spec->kind));
	put_text(report, "key", key_name(&spec->key));
	if (report_format.json || spec->key.flags)
		put_flag(report, "vlan", spec->key.flags & BLOOM_KEY_F_VLAN);
	if (report_format.json || key_traits(&spec->key)->inner)
		put_flag(report, "inner", key_traits(&spec->key)->inner);
	if (report_format.json || key_traits(&spec->key)->across_nat)
		put_flag(report, "across_nat", key_traits(&spec->key)->across_nat);
	put_ignored(report, spec->key.ignore);
	put_count(report, "capacity", spec->capacity);
	put_ratio(report, "fp_rate", spec->fp_rate, BLOOM_RATE_ONE);
	if (report_format.json || spec->window_ns) {
		put_quantity(report, "window_ns", spec->window_ns, format_duration(spec->window_ns));
		put_flag(report, "refresh", spec->flags & BLOOM_SPEC_F_REFRESH);
	}
	put_text(report, "layout", layout_name(spec->layout));
	put_text(report, "hash", hash_name(spec->hash));
	put_count(report, "hashes", spec->hashes);
	put_count(report, "bits", spec->bits);
	put_ratio(report, "bits_per_key", spec->bits, info->capacity_now);
	put_quantity(report, "bytes", info->bytes, format_bytes(info->bytes));
	put_ratio(report, "predicted_fp_rate", info->predicted_fp_rate, BLOOM_RATE_ONE);
}

static json_object *describe(const struct bloom_info *info)
{
	json_object *report = new_object();
	bool json = report_format.json;
	bool slots = info->spec.kind == BLOOM_KIND_SLOTS, windowed = info->spec.window_ns;
	bool rotates = windowed && !slots, grows = info->spec.kind == BLOOM_KIND_GROWING;

	if (json || *info->name)
		put_text(report, "name", info->name);
	if (json || info->id)
		put_count(report, "id", info->id);
	put_definition(report, info);
	if (json || grows)
		put_count(report, "capacity_now", info->capacity_now);
	put_count(report, "set_bits", info->set_bits);
	put_ratio(report, "fill", info->set_bits, info->spec.bits * (rotates ? 2 : 1));
	put_count(report, "estimated_keys", info->estimated_keys);
	put_ratio(report, "estimated_fp_rate", info->estimated_fp_rate, BLOOM_RATE_ONE);
	put_flag(report, "full", is_full(info));
	put_count(report, "new", info->new_keys);
	put_count(report, "seen", info->seen_keys);
	put_count(report, "matched", info->matched);
	put_count(report, "missed", info->missed);
	put_count(report, "unkeyed", info->unkeyed);
	if (json || slots)
		put_count(report, "removed", info->removed_keys);
	if (json || rotates) {
		put_count(report, "rotations", info->rotations);
		put_count(report, "early_rotations", info->early_rotations);
		put_count(report, "full_early", info->full_early);
		put_count(report, "full_late", info->full_late);
	}
	if (json || slots != windowed || grows)
		put_count(report, "overloads", info->overloads);
	if (json || (slots && windowed))
		put_count(report, "evictions", info->evictions);
	if (json || rotates)
		put_quantity(report, "lag_ns", info->lag_ns, format_duration(info->lag_ns));
	put_count(report, "users", info->users);
	return report;
}

int run_plan(const struct options *options)
{
	json_object *report = new_object();
	struct kbloom_definition definition;
	struct bloom_info info;

	fail_on(finish_definition(&options->definition, &definition));
	info = filter_plan(&definition);
	begin_report();
	put_definition(report, &info);
	print_object(report);
	end_report();
	return 0;
}

int run_info(const struct options *options)
{
	struct bloom_info info = filter_info(open_filter(options->args[0], KBLOOM_READ_ONLY), 0);
	json_object *report;
	const char *trouble;

	begin_report();
	report = describe(&info);
	if (info.spec.window_ns)
		trouble = window_trouble(&(struct bloom_info){}, &info);
	else
		trouble = is_full(&info) ? full_trouble(&info) : NULL;
	if (!report_format.json && trouble)
		put_text(report, "warning", trouble);
	print_object(report);
	end_report();
	return 0;
}

static const struct column list_columns[] = {
	{ "name", "NAME", -16 }, { "key", "KEY", -8 }, { "capacity", "CAPACITY", 12 }, { "keys", "KEYS", 12 },
	{ "fp_rate", "FP-RATE", 9 }, { "memory", "MEMORY", 10 }, { "window", "WINDOW", 7 }, { "state", "" },
	{}
};

static json_object *summarize(const struct bloom_info *info)
{
	json_object *row = new_object();

	put_text(row, "name", info->name);
	put_text(row, "key", key_name(&info->spec.key));
	put_count(row, "capacity", info->capacity_now);
	put_count(row, "keys", info->estimated_keys);
	put_real(row, "fp_rate", "%.2g", (double)info->estimated_fp_rate / BLOOM_RATE_ONE);
	put_text(row, "memory", format_bytes(info->bytes));
	put_text(row, "window", info->spec.window_ns ? format_duration(info->spec.window_ns) : NULL);
	put_text(row, "state", is_full(info) ? "full" : "");
	return row;
}

int run_list(const struct options *options)
{
	json_object *rows = new_array();
	struct bloom_info info;
	uint64_t id = 0;

	begin_report();
	while (next_named(&id, 0, &info))
		put(rows, NULL, report_format.json ? describe(&info) : summarize(&info));
	print_rows(rows, list_columns, NULL, json_object_array_length(rows));
	end_report();
	return 0;
}
