// SPDX-License-Identifier: GPL-2.0
/* study: run a filter for each window beside an exact set, in one pass. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/message.h"
#include "lib/text/spelling.h"
#include "candidates.h"
#include "commands.h"
#include "plot.h"
#include "report.h"
#include "trial.h"

#define FIRST_STEP_NS		1000
#define PROGRESS_PACKETS	4096

/* Keys are made this many packets ahead of their use, so that memory is fetched meanwhile. */
#define BATCH_PACKETS		16

/* All that the study needs of a packet, whose bytes last only until the next is read. */
struct packet {
	__s64 time_ns;
	struct packet_info outer, inner;
	struct exact_key keys[MAX_CANDIDATES];
	enum kbloom_unkeyed unkeyed[MAX_CANDIDATES];
};

struct pass {
	struct study *study;
	struct trial trials[MAX_WINDOWS];
	const struct replay *longest;
	struct candidates candidates;
	struct packet batch[BATCH_PACKETS];
	int batched;
};

static void add_findings(struct findings *sum, const struct findings *part)
{
	sum->found += part->found;
	sum->passed += part->passed;
	sum->late += part->late;
	sum->wrongly_dropped += part->wrongly_dropped;
	if (sum->peak_keys < part->peak_keys)
		sum->peak_keys = part->peak_keys;
}

static void coarsen(struct series *series)
{
	__u32 bin, window;

	for (bin = 1; bin < series->count; bin++) {
		series->bins[bin / 10].packets += series->bins[bin].packets;
		for (window = 0; window < MAX_WINDOWS; window++)
			add_findings(&series->bins[bin / 10].windows[window],
				     &series->bins[bin].windows[window]);
		memset(&series->bins[bin], 0, sizeof(series->bins[bin]));
	}
	series->count = (series->count + 9) / 10;
	series->step_ns *= 10;
}

/* Count a packet in the series' last bin. Time that goes back counts as standing still. */
static void count_packet(struct study *study, __s64 time_ns)
{
	struct series *series = &study->series;
	static __s64 first_time;

	if (!study->packets++)
		first_time = time_ns;
	if (time_ns - first_time > (__s64)study->duration_ns)
		study->duration_ns = time_ns - first_time;
	while (study->duration_ns / series->step_ns >= SERIES_BINS)
		coarsen(series);
	series->count = study->duration_ns / series->step_ns + 1;
	series->bins[series->count - 1].packets++;
}

/* Delays over the longest window are left out, since the exact set may have forgotten them. */
static void count_delay(struct study *study, __u64 delay, __u64 longest_ns)
{
	__u32 bin = 0;

	if (longest_ns && delay > longest_ns)
		return;
	while (bin < DELAY_BINS - 1 && delay > delay_bin_end(bin))
		bin++;
	study->delays[bin]++;
}

/* Returns a bit for each window in which the key is a repeat. */
static __u32 run_trials(struct pass *pass, const struct packet *packet, struct history *history,
			bool known)
{
	struct study *study = pass->study;
	struct findings *bin = study->series.bins[study->series.count - 1].windows;
	__u32 repeat_in = 0;
	int i;

	if (known)
		count_delay(study, llabs(packet->time_ns - history->arrivals.last_time),
			    pass->longest->window_ns);
	for (i = 0; i < study->request->window_count; i++) {
		struct findings one = try_key(&pass->trials[i], packet->keys[0].hashes[0],
					      &history->began[i], known);

		add_findings(&bin[i], &one);
		repeat_in |= repeats_of(&one) << i;
	}
	return repeat_in;
}

static void study_packet(struct pass *pass, const struct packet *packet)
{
	struct study *study = pass->study;
	struct findings *bin;
	int i;

	count_packet(study, packet->time_ns);
	bin = study->series.bins[study->series.count - 1].windows;
	for (i = 0; i < study->request->window_count; i++) {
		__u64 keys = trial_to(&pass->trials[i], packet->time_ns);

		bin[i].peak_keys = MAX(bin[i].peak_keys, keys);
	}
	if (packet->unkeyed[0])
		study->unkeyed[packet->unkeyed[0]]++;

	for (i = 0; i < study->candidates; i++) {
		struct candidate *candidate = &pass->candidates.all[i];
		struct history *history;
		__u32 repeat_in;
		bool known;

		if (packet->unkeyed[i])
			continue;
		history = exact_find(&candidate->histories, packet->keys[i], pass->longest->now, &known);
		repeat_in = i ? 0 : run_trials(pass, packet, history, known);
		if (looks_for_copies(study))
			judge_packet(&candidate->repeats, &history->arrivals,
				     candidate->inner ? &packet->inner : &packet->outer,
				     packet->time_ns, pass->longest->now, repeat_in);
		else
			history->arrivals.last_time = packet->time_ns;
	}
	if (study->packets % PROGRESS_PACKETS == 0)
		progress("%llu packets", study->packets);
}

static void study_batch(struct pass *pass)
{
	int i;

	for (i = 0; i < pass->batched; i++)
		study_packet(pass, &pass->batch[i]);
	pass->batched = 0;
}

static void take_packet(struct pass *pass, const struct capture *capture)
{
	struct kbloom_frame frame = frame_of(capture);
	struct study *study = pass->study;
	bool had_tunnels = study->tunnels.whole;
	struct packet_info outer, inner;
	struct packet *packet;
	int i;

	dissect(&frame, capture->packet->source, &outer, &inner, &study->tunnels);
	if (study->tunnels.whole && !had_tunnels) {
		study_batch(pass);
		add_inner_candidates(&pass->candidates, &pass->longest->spec);
	}
	if (key_traits(&study->request->spec.key)->from_address)
		frame.flags = BLOOM_PACKET_F_SRC;
	packet = &pass->batch[pass->batched++];
	packet->time_ns = capture->time_ns;
	packet->outer = outer;
	packet->inner = inner;
	for (i = 0; i < study->candidates; i++) {
		packet->unkeyed[i] = make_key(&pass->candidates.all[i], &frame, &packet->keys[i]);
		exact_prefetch(&pass->candidates.all[i].histories, packet->keys[i]);
	}
	if (pass->batched == BATCH_PACKETS)
		study_batch(pass);
}

/* How long a key is remembered. This covers the module's shortest window, which we may advise. */
static __u64 horizon(const struct replay *longest)
{
	if (!longest->window_ns)
		return 0;
	return MAX(longest->window_ns + replay_leeway(longest), 2 * shortest_window(longest->spec.kind));
}

static void study_captures(struct pass *pass, struct captures *captures)
{
	struct study *study = pass->study;
	const struct capture *capture;
	__u32 bin;
	int i;

	start_candidates(&pass->candidates, study, &pass->longest->spec, horizon(pass->longest));
	while ((capture = next_packet(captures)))
		take_packet(pass, capture);
	study_batch(pass);
	finish_candidates(&pass->candidates);
	progress_end();

	for (i = 0; i < study->request->window_count; i++) {
		for (bin = 0; bin < study->series.count; bin++)
			add_findings(&study->windows[i], &study->series.bins[bin].windows[i]);
		study->predicted[i] = pass->trials[i].predicted;
		if (!looks_for_copies(study))
			study->evidence[0].windows[i].copies = repeats_of(&study->windows[i]);
	}
}

int run_study(struct request *request)
{
	static struct study study = { .series.step_ns = FIRST_STEP_NS };
	static struct pass pass = { &study };
	FILE *gnuplot = NULL;
	int i;

	for (i = 0; i < request->window_count; i++)
		pass.trials[i].replay = start_replay(request->definition, request->windows[i]);
	pass.longest = &pass.trials[request->window_count - 1].replay;
	if (request->plot) {
		refuse_to_overwrite(&request->captures, request->plot);
		gnuplot = start_plot(request->plot);
	}
	study.request = request;
	study_captures(&pass, &request->captures);

	if (request->json)
		print_study_json(&study);
	else if (request->csv)
		print_study_csv(&study);
	else
		print_study(&study);
	fail_on(flush_output());

	/* A filter that goes wrong is a finding of the study, so it does not change the status. */
	for (i = 0; i < request->window_count; i++)
		replay_warn(&pass.trials[i].replay);
	warn_of_partial_packets(&request->captures, &request->spec.key);
	warn_of_tunnels(&study.tunnels, study.packets, &request->spec.key);
	if (gnuplot)
		finish_plot(gnuplot, &study);
	return request->captures.damaged ? EXIT_TROUBLE : 0;
}
