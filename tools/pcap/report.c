// SPDX-License-Identifier: GPL-2.0
/* A study as text, JSON or CSV. None of it comes from the user, so nothing needs escaping. */
#include "lib/text/spelling.h"
#include "lib/text/units.h"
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

/* The fields in which at least one copy in a hundred differs. Returns how many. */
static int print_differences(const struct advice *advice, const char *before, const char *quote)
{
	const struct evidence *evidence = advice->evidence;
	int field, count = 0;

	for (field = 0; field < FIELDS; field++)
		if (copies_differ_in(advice, field))
			printf("%s%s%s%s", count++ ? ", " : before, quote, evidence->differ[field].name, quote);
	return count;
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
	if (print_differences(&advice, "The copies differ in ", ""))
		puts(".");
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

static void print_advice_json(const struct study *study)
{
	static const char * const verdicts[] = {
		[RECOMMENDED] = "recommended",
		[NO_COPIES] = "no_copies",
		[FEW_COPIES] = "few_copies",
		[NO_SAFE_WINDOW] = "no_safe_window",
	};
	struct advice advice = advise(study);

	printf(" \"verdict\": \"%s\", \"mirrored\": %llu, \"differ_in\": [", verdicts[advice.verdict],
	       advice.copies);
	print_differences(&advice, "", "\"");
	if (advice.evidence->soonest_retransmission == NEVER)
		puts("], \"soonest_retransmission_ns\": null,");
	else
		printf("], \"soonest_retransmission_ns\": %llu,\n", advice.evidence->soonest_retransmission);
	if (advice.verdict == RECOMMENDED)
		printf(" \"recommended\": \"%s\"}\n", advice.command);
	else
		puts(" \"recommended\": null}");
}

void print_study_json(const struct study *study)
{
	int first, last, i;

	printf("{\"packets\": %llu, \"duration_ns\": %llu, \"tunnelled\": %llu, \"unkeyed\": %llu,\n",
	       study->packets, study->duration_ns, study->tunnels.whole, all_unkeyed(study));
	printf(" \"fragmented_tunnels\": %llu, \"unkeyed_by_reason\": {", study->tunnels.fragmented);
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
		       i ? "," : "", study->request->windows[i], repeats_of(window), window->found,
		       window->passed);
		printf("\"meant\": %llu, ", study->evidence[0].windows[i].meant);
		printf("\"late\": %llu, \"wrongly_dropped\": %llu, \"predicted\": %.6g, \"peak_keys\": %llu}",
		       window->late, window->wrongly_dropped, study->predicted[i], window->peak_keys);
	}
	puts("],");
	print_advice_json(study);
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
