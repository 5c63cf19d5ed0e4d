// SPDX-License-Identifier: GPL-2.0
/* A study as text, JSON or CSV. */
#include "lib/text/spelling.h"
#include "lib/text/units.h"
#include "cli/report.h"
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

static void print_differences(const struct advice *advice)
{
	int field, count = 0;

	for (field = 0; field < FIELDS; field++)
		if (copies_differ_in(advice, field))
			printf("%s%s", count++ ? ", " : "The copies differ in ", advice->evidence->differ[field].name);
	if (count)
		puts(".");
}

static void print_better_key(const struct study *study, const struct advice *advice)
{
	const struct kbloom_key_traits asked = *key_traits(&study->evidence[0].key);
	const struct kbloom_key_traits *better = key_traits(&advice->key);
	__u16 ignore = advice->key.ignore & ~study->evidence[0].key.ignore;

	printf("With%s%s%s%s there are %llu copies, and without only %llu.\n",
	       better->inner > asked.inner ? " --inner" : "",
	       better->across_nat > asked.across_nat ? " --across-nat" : "",
	       ignore ? " --ignore " : "", ignored_names(ignore, ","), advice->copies,
	       all_copies(study, study->evidence));
}

static void print_no_copies(const struct study *study)
{
	__u64 meant = study->evidence[0].windows[study->request->window_count - 1].meant;

	if (meant)
		printf("The senders meant %llu repeats, as they do retransmissions and duplicate ACKs.\n",
		       meant);
	printf("No %s, so no filter is recommended.\n", looks_for_copies(study) ? "copies" : "repeats");
}

/* Scripts take the command from the last line. */
static void print_advice(const struct study *study)
{
	struct advice advice = advise(study);
	__u64 soonest = advice.evidence->soonest_retransmission;
	const char *spared = advice.evidence->key.ignore & (BLOOM_IGNORE_TCP_SEQ | BLOOM_IGNORE_TCP_ACK) ?
			     "another segment with the same key" : "a retransmission";

	putchar('\n');
	if (advice.evidence != study->evidence)
		print_better_key(study, &advice);
	print_differences(&advice);
	switch (advice.verdict) {
	case NO_COPIES:
		print_no_copies(study);
		break;
	case FEW_COPIES:
		printf("Copies are under 1%% of the packets (%llu), so no filter is recommended.\n",
		       advice.copies);
		break;
	case NO_SAFE_WINDOW:
		printf("There are %llu copies, but %s came after only %s. Try shorter --windows.\n",
		       advice.copies, spared, format_duration(soonest));
		puts("Each of these that finds most copies would take it, so no filter is recommended.");
		break;
	case RECOMMENDED:
		if (advice.left)
			printf("The window leaves %llu of the %llu copies, to spare %s after %s.\n",
			       advice.left, advice.copies, spared, format_duration(soonest));
		if (advice.meant)
			printf("The window also takes %llu meant repeats, such as duplicate ACKs, but no retransmission.\n",
			       advice.meant);
		printf("Recommended:\n%s\n", advice.command);
		break;
	}
}

void print_study(const struct study *study)
{
	int i;

	printf("%llu packets in %s, %llu of them with no key\n", study->packets,
	       format_duration(study->duration_ns), all_unkeyed(study));
	for (i = 0; i < UNKEYED_REASONS; i++)
		if (study->unkeyed[i])
			printf("%12llu %s\n", study->unkeyed[i], reasons[i].words);
	print_delays(study);

	printf("\n%7s %9s %7s %9s %7s %7s %16s %10s %10s\n", "WINDOW", "REPEATS", "MEANT", "FOUND",
	       "PASSED", "LATE", "WRONGLY DROPPED", "PREDICTED", "PEAK KEYS");
	for (i = 0; i < study->request->window_count; i++) {
		const struct findings *window = &study->windows[i];

		printf("%7s %9llu ", window_name(study->request->windows[i]), repeats_of(window));
		if (looks_for_copies(study))
			printf("%7llu", study->evidence[0].windows[i].meant);
		else
			printf("%7s", "-");
		printf(" %9llu %7llu %7llu %16llu %10.*f %10llu\n", window->found, window->passed,
		       window->late, window->wrongly_dropped, study->predicted[i] < 10 ? 4 : 0,
		       study->predicted[i], window->peak_keys);
	}
	print_advice(study);
}

static void put_advice(json_object *report, const struct study *study)
{
	static const char * const verdicts[] = {
		[RECOMMENDED] = "recommended",
		[NO_COPIES] = "no_copies",
		[FEW_COPIES] = "few_copies",
		[NO_SAFE_WINDOW] = "no_safe_window",
	};
	struct advice advice = advise(study);
	json_object *fields;

	put_text(report, "verdict", verdicts[advice.verdict]);
	put_count(report, "mirrored", advice.copies);
	fields = put(report, "differ_in", new_array());
	for (int field = 0; field < FIELDS; field++)
		if (copies_differ_in(&advice, field))
			put_text(fields, NULL, advice.evidence->differ[field].name);
	if (advice.evidence->soonest_retransmission == NEVER)
		put_null(report, "soonest_retransmission_ns");
	else
		put_count(report, "soonest_retransmission_ns", advice.evidence->soonest_retransmission);
	put_text(report, "recommended", advice.verdict == RECOMMENDED ? advice.command : NULL);
}

static void put_window(json_object *row, const struct study *study, int index)
{
	const struct findings *window = &study->windows[index];

	put_count(row, "window_ns", study->request->windows[index]);
	put_count(row, "copies", repeats_of(window));
	put_count(row, "found", window->found);
	put_count(row, "missed", window->passed);
	put_count(row, "meant", study->evidence[0].windows[index].meant);
	put_count(row, "late", window->late);
	put_count(row, "wrongly_dropped", window->wrongly_dropped);
	put_real(row, "predicted", "%.6g", study->predicted[index]);
	put_count(row, "peak_keys", window->peak_keys);
}

void print_study_json(const struct study *study)
{
	json_object *report = new_object(), *part;
	int first, last, i;

	begin_report();
	put_count(report, "packets", study->packets);
	put_count(report, "duration_ns", study->duration_ns);
	put_count(report, "tunnelled", study->tunnels.whole);
	put_count(report, "unkeyed", all_unkeyed(study));
	put_count(report, "fragmented_tunnels", study->tunnels.fragmented);
	part = put(report, "unkeyed_by_reason", new_object());
	for (i = KBLOOM_NOT_IP; i <= KBLOOM_NO_PAYLOAD; i++)
		put_count(part, reasons[i].field, study->unkeyed[i]);

	part = put(report, "delays", new_array());
	delay_bins_in_use(study, &first, &last);
	for (i = first; i <= last; i++) {
		json_object *bin = put(part, NULL, new_object());

		put_count(bin, "up_to_ns", delay_bin_end(i));
		put_count(bin, "repeats", study->delays[i]);
	}

	part = put(report, "windows", new_array());
	for (i = 0; i < study->request->window_count; i++)
		put_window(put(part, NULL, new_object()), study, i);
	put_advice(report, study);
	print_object(report);
	end_report();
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
			       series->bins[bin].packets, repeats_of(window), window->found,
			       window->passed, window->late, window->wrongly_dropped, window->peak_keys);
		}
	}
}
