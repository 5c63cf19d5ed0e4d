// SPDX-License-Identifier: GPL-2.0
/* A study as text, JSON or CSV. None of it comes from the user, so nothing needs escaping. */
#include "../common/units.h"
#include "advice.h"
#include "report.h"

#define BAR_WIDTH 40

static const struct {
	const char *field, *words;
} reasons[UNKEYED_REASONS] = {
	[KBLOOM_NOT_IP] = { "not_ip", "not IP" },
	[KBLOOM_BAD_HEADERS] = { "bad_headers", "headers cut short, malformed or over 256 bytes" },
	[KBLOOM_FRAGMENT] = { "fragment", "a fragment" },
	[KBLOOM_MERGED] = { "merged", "several packets merged" },
	[KBLOOM_NO_PAYLOAD] = { "no_payload", "not UDP, or too short a payload" },
};

static __u64 all_unkeyed(const struct study *study)
{
	__u64 sum = 0;
	int reason;

	for (reason = 0; reason < UNKEYED_REASONS; reason++)
		sum += study->unkeyed[reason];
	return sum;
}

static void print_delays(const struct study *study)
{
	__u64 longest = study->request->windows[study->request->window_count - 1], all = 0, most = 0, sum = 0;
	int first, last, bin, mark;

	delay_bins_in_use(study, &first, &last);
	if (first > last) {
		printf("\nNo key came twice%s%s.\n", longest ? " within " : "",
		       longest ? format_duration(longest) : "");
		return;
	}
	for (bin = first; bin <= last; bin++) {
		all += study->delays[bin];
		most = study->delays[bin] > most ? study->delays[bin] : most;
	}
	printf("\n%12s %10s %8s\n", "DELAY UP TO", "REPEATS", "SO FAR");
	for (bin = first; bin <= last; bin++) {
		sum += study->delays[bin];
		printf("%12s %10llu %7.2f%%%s", format_duration(delay_bin_end(bin)), study->delays[bin],
		       100.0 * sum / all, study->delays[bin] ? "  " : "");
		for (mark = 0; mark * most < BAR_WIDTH * study->delays[bin]; mark++)
			putchar('#');
		putchar('\n');
	}
}

void print_study(const struct study *study)
{
	const char *command = recommendation(study);
	int i;

	printf("%llu packets in %s, %llu of them with no key\n", study->packets,
	       format_duration(study->duration_ns), all_unkeyed(study));
	for (i = 0; i < UNKEYED_REASONS; i++)
		if (study->unkeyed[i])
			printf("%12llu %s\n", study->unkeyed[i], reasons[i].words);
	print_delays(study);

	printf("\n%7s %9s %9s %7s %7s %16s %10s %10s\n", "WINDOW", "COPIES", "FOUND", "MISSED", "LATE",
	       "WRONGLY DROPPED", "PREDICTED", "PEAK KEYS");
	for (i = 0; i < study->request->window_count; i++) {
		const struct findings *window = &study->windows[i];

		printf("%7s %9llu %9llu %7llu %7llu %16llu %10.*f %10llu\n",
		       window_name(study->request->windows[i]), window->found + window->missed,
		       window->found, window->missed, window->late, window->wrongly_dropped,
		       study->predicted[i] < 10 ? 4 : 0, study->predicted[i], window->peak_keys);
	}
	if (command)
		printf("\nRecommended:\n%s\n", command);
	else
		puts("\nNo copies, so no filter is recommended. Try longer --windows, --inner or --across-nat.");
}

void print_study_json(const struct study *study)
{
	const char *command = recommendation(study);
	int first, last, i;

	printf("{\"packets\": %llu, \"duration_ns\": %llu, \"tunnelled\": %llu, \"unkeyed\": %llu,\n",
	       study->packets, study->duration_ns, study->tunnelled, all_unkeyed(study));
	printf(" \"unkeyed_by_reason\": {");
	for (i = KBLOOM_NOT_IP; i <= KBLOOM_NO_PAYLOAD; i++)
		printf("%s\"%s\": %llu", i > KBLOOM_NOT_IP ? ", " : "", reasons[i].field, study->unkeyed[i]);

	printf("},\n \"delays\": [");
	delay_bins_in_use(study, &first, &last);
	for (i = first; i <= last; i++)
		printf("%s\n  {\"up_to_ns\": %llu, \"repeats\": %llu}", i > first ? "," : "",
		       delay_bin_end(i), study->delays[i]);

	printf("],\n \"windows\": [");
	for (i = 0; i < study->request->window_count; i++) {
		const struct findings *window = &study->windows[i];

		printf("%s\n  {\"window_ns\": %llu, \"copies\": %llu, \"found\": %llu, \"missed\": %llu, ",
		       i ? "," : "", study->request->windows[i], window->found + window->missed,
		       window->found, window->missed);
		printf("\"late\": %llu, \"wrongly_dropped\": %llu, \"predicted\": %.6g, \"peak_keys\": %llu}",
		       window->late, window->wrongly_dropped, study->predicted[i], window->peak_keys);
	}
	if (command)
		printf("],\n \"recommended\": \"%s\"}\n", command);
	else
		puts("],\n \"recommended\": null}");
}

void print_study_csv(const struct study *study)
{
	const struct series *series = &study->series;
	__u32 bin;
	int i;

	puts("time_s,window_ns,packets,copies,found,missed,late,wrongly_dropped,peak_keys");
	for (bin = 0; bin < series->count; bin++) {
		for (i = 0; i < study->request->window_count; i++) {
			const struct findings *window = &series->bins[bin].windows[i];

			printf("%.6f,%llu,%llu,%llu,%llu,%llu,%llu,%llu,%llu\n",
			       (double)bin * series->step_ns / NS_PER_SECOND, study->request->windows[i],
			       series->bins[bin].packets, window->found + window->missed, window->found,
			       window->missed, window->late, window->wrongly_dropped, window->peak_keys);
		}
	}
}
