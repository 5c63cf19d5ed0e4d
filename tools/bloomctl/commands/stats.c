// SPDX-License-Identifier: GPL-2.0
/* stats: the counters of live filters. */
#include <time.h>

#include "cli/message.h"
#include "cli/report.h"
#include "bloomctl/capacity.h"
#include "bloomctl/filter.h"
#include "bloomctl/names.h"
#include "commands.h"

#define NS_PER_SECOND 1000000000

static const struct column columns[] = {
	{ "name", "NAME", -16, METRIC_LABEL, "filter" },
	{ "estimated_keys", "KEYS", 10, METRIC_GAUGE, "Keys that it holds" },
	{ "new", "NEW", 9, METRIC_COUNTER, "Test-and-adds that found their key new" },
	{ "seen", "SEEN", 9, METRIC_COUNTER, "Test-and-adds that found their key present" },
	{ "matched", "MATCHED", 9, METRIC_COUNTER, "Tested packets whose key was present" },
	{ "missed", "MISSED", 9, METRIC_COUNTER, "Tested packets whose key was absent" },
	{ "removed", "REMOVED", 9, METRIC_COUNTER, "Removals that found their key" },
	{ "unkeyed", "UNKEYED", 9, METRIC_COUNTER, "Packets that had no key" },
	{ "overloads", "OVERLOADS", 9, METRIC_COUNTER, "Keys left out for lack of room" },
	{ "evictions", "EVICTIONS", 9, METRIC_COUNTER, "Keys that went early to make room" },
	{ "capacity", NULL, 0, METRIC_GAUGE, "Keys that the filter is sized for" },
	{ "estimated_fp_rate", NULL, 0, METRIC_GAUGE, "Its error rate now" },
	{ "full", NULL, 0, METRIC_GAUGE, "1 if it holds more than its capacity" },
	{ "state", "STATE" },
	{}
};

/* Every filter that was asked for, at one time. */
struct reading {
	struct bloom_info *filters;
	size_t count;
};

#define for_each_filter(f, reading) \
	for (const struct bloom_info *f = (reading)->filters; f < (reading)->filters + (reading)->count; f++)

static bool has_filter(const struct reading *reading, const struct bloom_info *info)
{
	for_each_filter(other, reading)
		if (other->id == info->id)
			return true;
	return false;
}

static void take_reading(const struct options *options, struct reading *reading)
{
	__u32 flags = options->zero_counters ? BLOOM_INFO_F_ZERO : 0;
	uint64_t id = 0;
	int i;

	reading->count = 0;
	/* Find a misspelt name before any counter is zeroed. */
	for (i = 0; options->zero_counters && i < options->arg_count; i++)
		kbloom_close(name_open(options->args[i]));
	for (i = 0; i < options->arg_count; i++) {
		struct kbloom *filter = name_open(options->args[i]);
		struct bloom_info info = filter_info(filter, BLOOM_INFO_F_SAMPLE);

		/* Prometheus rejects a series that comes twice. */
		if (!has_filter(reading, &info))
			reading->filters[reading->count++] = filter_survey(filter, flags);
		kbloom_close(filter);
	}
	while (!options->arg_count && reading->count < BLOOM_MAX_NAMES &&
	       next_named(&id, flags, &reading->filters[reading->count]))
		reading->count++;
}

/* Both readings list their filters in the same order, so @from only moves on. */
static const struct bloom_info *find_earlier(const struct reading *earlier, size_t *from, __u64 id)
{
	static const struct bloom_info none;
	size_t i;

	for (i = *from; i < earlier->count; i++) {
		if (earlier->filters[i].id == id) {
			*from = i + 1;
			return &earlier->filters[i];
		}
	}
	return &none;
}

static bool is_overloaded(const struct bloom_info *before, const struct bloom_info *now)
{
	return now->spec.window_ns ? !!window_trouble(before, now) : now->overloads > before->overloads;
}

/* A counter that went down was zeroed or swapped meanwhile. */
static void put_increase(json_object *row, const char *field, __u64 now, __u64 before)
{
	put_count(row, field, now >= before ? now - before : now);
}

static json_object *make_row(const struct bloom_info *info, const struct bloom_info *before, double time)
{
	json_object *row = new_object();

	put_text(row, "name", info->name);
	put_real(row, "time", "%.3f", time);
	put_count(row, "capacity", info->capacity_now);
	put_count(row, "estimated_keys", info->estimated_keys);
	put_real(row, "estimated_fp_rate", "%.12g", (double)info->estimated_fp_rate / BLOOM_RATE_ONE);
	put_increase(row, "new", info->new_keys, before->new_keys);
	put_increase(row, "seen", info->seen_keys, before->seen_keys);
	put_increase(row, "matched", info->matched, before->matched);
	put_increase(row, "missed", info->missed, before->missed);
	put_increase(row, "removed", info->removed_keys, before->removed_keys);
	put_increase(row, "unkeyed", info->unkeyed, before->unkeyed);
	put_increase(row, "overloads", info->overloads, before->overloads);
	put_increase(row, "evictions", info->evictions, before->evictions);
	put_flag(row, "full", is_full(info));
	if (report_is_for_people())
		put_text(row, "state", is_full(info) ? "full" : is_overloaded(before, info) ? "overloaded" : "ok");
	return row;
}

static void report_reading(const struct options *options, struct reading *now, const struct reading *earlier)
{
	/* Only a table that goes on down the screen shows increases. All else has totals. */
	bool scrolls = report_is_for_people() && !report_format.output;
	const struct reading *base = scrolls && !options->zero_counters ? earlier : &(struct reading){};
	json_object *rows = new_array();
	struct timespec time;
	size_t from = 0;

	begin_report();
	take_reading(options, now);
	clock_gettime(CLOCK_REALTIME, &time);
	for_each_filter(info, now)
		put(rows, NULL, make_row(info, find_earlier(base, &from, info->id),
					 time.tv_sec + (double)time.tv_nsec / NS_PER_SECOND));
	print_rows(rows, columns, "bloom", now->count && !(scrolls && earlier->count == 1 && now->count == 1));
	end_report();
}

static void check_options(const struct options *options)
{
	int i;

	if (report_format.prometheus && options->interval_ns && !report_format.output)
		fail("Prometheus's format holds only one reading, so with --interval give --output FILE, which is replaced each time; or use --json");
	for (i = 0; i < options->arg_count; i++)
		refuse_path(options->args[i], "a file keeps no counters, but 'bloomctl info' shows its state");
}

int run_stats(const struct options *options)
{
	size_t most = options->arg_count ?: BLOOM_MAX_NAMES;
	struct reading readings[2] = { { allocate(most, sizeof(struct bloom_info)) },
				       { allocate(most, sizeof(struct bloom_info)) } };
	struct timespec next;
	unsigned long turn;

	check_options(options);
	clock_gettime(CLOCK_MONOTONIC, &next);
	for (turn = 0;; turn++) {
		struct reading *now = &readings[turn % 2], *earlier = &readings[!(turn % 2)];

		report_reading(options, now, earlier);
		if (!options->interval_ns)
			return 0;
		fail_on(flush_output());
		next.tv_sec += (next.tv_nsec + options->interval_ns) / NS_PER_SECOND;
		next.tv_nsec = (next.tv_nsec + options->interval_ns) % NS_PER_SECOND;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
	}
}
