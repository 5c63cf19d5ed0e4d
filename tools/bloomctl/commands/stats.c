// SPDX-License-Identifier: GPL-2.0
/* stats: the counters of live filters. Their names never need quoting. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "cli/message.h"
#include "bloomctl/capacity.h"
#include "bloomctl/draft.h"
#include "bloomctl/filter.h"
#include "bloomctl/names.h"
#include "commands.h"

#define NS_PER_SECOND 1000000000

#define COUNTER(member, word, heading, help) { offsetof(struct bloom_info, member), word, heading, help }

static const struct counter {
	size_t offset;
	const char *name, *heading, *help;
} counters[] = {
	COUNTER(new_keys, "new", "NEW", "Test-and-adds that found their key new"),
	COUNTER(seen_keys, "seen", "SEEN", "Test-and-adds that found their key present"),
	COUNTER(matched, "matched", "MATCHED", "Tested packets whose key was present"),
	COUNTER(missed, "missed", "MISSED", "Tested packets whose key was absent"),
	COUNTER(removed_keys, "removed", "REMOVED", "Removals that found their key"),
	COUNTER(unkeyed, "unkeyed", "UNKEYED", "Packets that had no key"),
	COUNTER(overloads, "overloads", "OVERLOADS", "Keys left out for lack of room"),
	COUNTER(evictions, "evictions", "EVICTIONS", "Keys that went early to make room"),
};

#define for_each_counter(c) \
	for (const struct counter *c = counters; c < counters + ARRAY_SIZE(counters); c++)

/* Every filter that was asked for, at one time. */
struct reading {
	struct bloom_info *filters;
	size_t count;
};

#define for_each_filter(f, reading) \
	for (const struct bloom_info *f = (reading)->filters; f < (reading)->filters + (reading)->count; f++)

static __u64 value_of(const struct counter *counter, const struct bloom_info *info)
{
	return *(const __u64 *)((const char *)info + counter->offset);
}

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

static void print_table(const struct reading *now, const struct reading *earlier, bool heading)
{
	size_t from = 0;

	if (heading && now->count) {
		printf("%-16s %10s", "NAME", "KEYS");
		for_each_counter(counter)
			printf(" %9s", counter->heading);
		puts("  STATE");
	}
	for_each_filter(info, now) {
		const struct bloom_info *before = find_earlier(earlier, &from, info->id);

		printf("%-16s %10llu", info->name, info->estimated_keys);
		for_each_counter(counter) {
			__u64 value = value_of(counter, info), old = value_of(counter, before);

			/* One that went down was zeroed or swapped meanwhile. */
			printf(" %9llu", value - (value >= old ? old : 0));
		}
		printf("  %s\n", is_full(info) ? "full" :
		       is_overloaded(before, info) ? "overloaded" : "ok");
	}
}

static void print_json(const struct reading *now)
{
	struct timespec time;

	clock_gettime(CLOCK_REALTIME, &time);
	putchar('[');
	for_each_filter(info, now) {
		printf("%s{\"name\": \"%s\", \"time\": %lld.%03ld, \"capacity\": %llu, \"estimated_keys\": %llu",
		       info > now->filters ? ", " : "", info->name, (long long)time.tv_sec,
		       time.tv_nsec / 1000000, info->capacity_now, info->estimated_keys);
		for_each_counter(counter)
			printf(", \"%s\": %llu", counter->name, value_of(counter, info));
		printf(", \"full\": %s}", is_full(info) ? "true" : "false");
	}
	puts("]");
}

static void print_prometheus(FILE *to, const struct reading *now)
{
	static const char * const gauges[][2] = {
		{ "capacity", "Keys that the filter is sized for" },
		{ "estimated_keys", "Keys that it holds" },
		{ "estimated_fp_rate", "Its error rate now" },
		{ "full", "1 if it holds more than its capacity" },
	};
	size_t i;

	for_each_counter(counter) {
		fprintf(to, "# HELP bloom_%s_total %s.\n# TYPE bloom_%s_total counter\n", counter->name,
			counter->help, counter->name);
		for_each_filter(info, now)
			fprintf(to, "bloom_%s_total{filter=\"%s\"} %llu\n", counter->name, info->name,
				value_of(counter, info));
	}
	for (i = 0; i < ARRAY_SIZE(gauges); i++) {
		fprintf(to, "# HELP bloom_%s %s.\n# TYPE bloom_%s gauge\n", gauges[i][0], gauges[i][1],
			gauges[i][0]);
		for_each_filter(info, now) {
			double values[] = { info->capacity_now, info->estimated_keys,
					    (double)info->estimated_fp_rate / BLOOM_RATE_ONE, is_full(info) };

			fprintf(to, "bloom_%s{filter=\"%s\"} %.12g\n", gauges[i][0], info->name, values[i]);
		}
	}
}

static void print_reading(const struct options *options, struct reading *now,
			  const struct reading *earlier)
{
	take_reading(options, now);
	if (options->json)
		print_json(now);
	else if (options->prometheus)
		print_prometheus(stdout, now);
	else
		print_table(now, options->zero_counters ? &(struct reading){} : earlier,
			    earlier->count != 1 || now->count != 1);
}

/* A collector may read the file at any time, so it is replaced whole. */
static void write_metrics(const struct options *options, struct reading *reading)
{
	struct draft draft;

	/* If the file cannot be made, no counter must have been zeroed. */
	draft_begin(&draft, options->output);
	take_reading(options, reading);
	print_prometheus(draft.stream, reading);
	draft_publish(&draft);
}

static void check_options(const struct options *options)
{
	int i;

	if (options->json && options->prometheus)
		fail("give one of --json and --prometheus");
	if (options->output && !options->prometheus)
		fail("--output is for --prometheus; redirect a table or JSON with >");
	if (options->prometheus && options->interval_ns && !options->output)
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

		if (options->output)
			write_metrics(options, now);
		else
			print_reading(options, now, earlier);
		if (!options->interval_ns)
			return 0;
		fail_on(flush_output());
		next.tv_sec += (next.tv_nsec + options->interval_ns) / NS_PER_SECOND;
		next.tv_nsec = (next.tv_nsec + options->interval_ns) % NS_PER_SECOND;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
	}
}
