// SPDX-License-Identifier: GPL-2.0
/* study: run a filter for each window beside an exact set, in one pass. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/message.h"
#include "lib/text/spelling.h"
#include "lib/tool_calls.h"
#include "candidates.h"
#include "commands.h"
#include "plot.h"
#include "repeats.h"
#include "report.h"
#include "trial.h"

#define NO_TIME			(-1)
#define FIRST_STEP_NS		1000
#define PROGRESS_PACKETS	4096

/* Keys are made this many packets ahead of their use, so that memory is fetched meanwhile. */
#define BATCH_PACKETS		16

/* All that the study needs of a packet, whose bytes last only until the next is read. */
struct packet {
	__s64 time_ns;
	struct packet_info outer, inner;
	__u64 hash;			/* for the trials' filters */
	__u64 keys[MAX_CANDIDATES];	/* for the exact set */
	unsigned int keyed;		/* a bit for each candidate that has a key */
	bool tunnelled;
};

/* The exact set has one of these for each key of each candidate. */
struct history {
	struct arrivals arrivals;
	/* See try_key(). All candidates store the first one's, so that their histories can be shared. */
	__u64 began[MAX_WINDOWS];
};

_Static_assert(sizeof(struct history) <= EXACT_VALUE_BYTES && MAX_CANDIDATES <= EXACT_MAPS,
	       "the histories must fit an exact set");

struct pass {
	struct study *study;
	struct trial trials[MAX_WINDOWS];
	const struct replay *longest;
	__s64 first_time;
	struct candidates candidates;
	struct exact_set histories;
	struct repeats repeats;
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
static void count_packet(struct pass *pass, __s64 time_ns)
{
	struct study *study = pass->study;
	struct series *series = &study->series;

	study->packets++;
	if (pass->first_time == NO_TIME)
		pass->first_time = time_ns;
	if (time_ns - pass->first_time > (__s64)study->duration_ns)
		study->duration_ns = time_ns - pass->first_time;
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
		struct findings one = try_key(&pass->trials[i], packet->hash, &history->began[i], known);

		add_findings(&bin[i], &one);
		repeat_in |= repeats_of(&one) << i;
	}
	return repeat_in;
}

/*
 * A history is stored with each time XORed with the one that it usually equals, which leaves
 * zeros that take no memory. This returns that value for the first trial's time.
 */
static __u64 usual_beginning(const struct pass *pass, const struct arrivals *arrivals)
{
	return arrivals->sent_time - pass->first_time;
}

static void load_history(const struct pass *pass, __u64 handle, struct history *history)
{
	const struct request *request = pass->study->request;
	__u64 usual;

	exact_load(&pass->histories, handle, history);
	history->arrivals.sent_time ^= history->arrivals.last_time;
	usual = usual_beginning(pass, &history->arrivals);
	for (int i = 0; handle && i < request->window_count && request->windows[i]; i++) {
		history->began[i] ^= usual;
		usual = history->began[i];
	}
}

static void store_history(struct pass *pass, const struct packet *packet, unsigned int candidates,
			  const struct arrivals *arrivals, const __u64 *began)
{
	const struct request *request = pass->study->request;
	__u64 usual = usual_beginning(pass, arrivals);
	struct history history;

	history.arrivals = *arrivals;
	history.arrivals.sent_time ^= arrivals->last_time;
	for (int i = 0; i < request->window_count; usual = began[i++])
		history.began[i] = request->windows[i] ? began[i] ^ usual : 0;
	while (candidates) {
		__u64 key = packet->keys[__builtin_ctz(candidates)];
		unsigned int alike = 0;

		for_each_map(i, candidates)
			alike |= (packet->keys[i] == key) << i;
		exact_store(&pass->histories, alike, key, &history);
		candidates &= ~alike;
	}
}

static const struct packet_info *info_for(const struct pass *pass, const struct packet *packet, int candidate)
{
	return packet->tunnelled && pass->candidates.inner & 1 << candidate ? &packet->inner : &packet->outer;
}

/* Most candidates agree on most packets, and each group that does is judged once. */
static void judge_for_candidates(struct pass *pass, const struct packet *packet)
{
	struct exact_set *conversations = &pass->repeats.conversations;
	struct sighting sightings[MAX_CANDIDATES];
	__u64 handles[MAX_CANDIDATES];
	unsigned int left = packet->keyed;
	struct history asked, other;
	__u32 repeat_in = 0;

	exact_to(&pass->histories, pass->longest->now);
	exact_to(conversations, pass->longest->now);
	for_each_map(i, left) {
		sightings[i] = (struct sighting){ 0, info_for(pass, packet, i), packet->time_ns };
		sightings[i].conversation = exact_find(conversations, i, sightings[i].info->addresses);
		handles[i] = exact_find(&pass->histories, i, packet->keys[i]);
	}
	load_history(pass, left & 1 ? handles[0] : 0, &asked);
	if (left & 1)
		repeat_in = run_trials(pass, packet, &asked, handles[0]);

	while (left) {
		int first = __builtin_ctz(left);
		struct arrivals *arrivals = first ? &other.arrivals : &asked.arrivals;
		struct sighting *sighting = &sightings[first];

		for_each_map(i, left)
			if (handles[i] == handles[first] && sightings[i].info == sighting->info &&
			    sightings[i].conversation == sighting->conversation)
				sighting->candidates |= 1 << i;
		sighting->repeat_in = repeat_in;
		if (first)
			load_history(pass, handles[first], &other);
		if (looks_for_copies(pass->study))
			judge_packet(&pass->repeats, arrivals, sighting);
		else
			*arrivals = (struct arrivals){ packet->time_ns, .sent_time = packet->time_ns };
		store_history(pass, packet, sighting->candidates, arrivals, asked.began);
		left &= ~sighting->candidates;
	}
}

static void study_packet(struct pass *pass, const struct packet *packet)
{
	struct study *study = pass->study;
	struct findings *bin;
	int i;

	count_packet(pass, packet->time_ns);
	bin = study->series.bins[study->series.count - 1].windows;
	for (i = 0; i < study->request->window_count; i++) {
		if (packet->time_ns != NO_TIME)
			trial_to(&pass->trials[i], packet->time_ns);
		bin[i].peak_keys = MAX(bin[i].peak_keys, pass->trials[i].live.keys);
	}
	if (packet->keyed)
		judge_for_candidates(pass, packet);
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

/* Until the first tunnel, a key with --inner is the same as one without. */
static void start_on_tunnels(struct pass *pass)
{
	study_batch(pass);
	exact_copy_maps(&pass->histories, pass->study->candidates);
	copy_repeats(&pass->repeats, pass->study->candidates);
	add_inner_candidates(&pass->candidates, &pass->longest->spec);
}

static void take_packet(struct pass *pass, const struct capture *capture)
{
	const struct record *record = &capture->packet->record;
	struct kbloom_frame frame = frame_of(capture);
	struct study *study = pass->study;
	__u64 tunnelled = study->tunnels.whole;
	struct packet packet = { .time_ns = record->timed ? record->time_ns : NO_TIME };
	enum kbloom_unkeyed unkeyed;
	int i;

	dissect(&frame, capture->packet->source, &packet.outer, &packet.inner, &study->tunnels);
	packet.tunnelled = study->tunnels.whole > tunnelled;
	if (packet.tunnelled && !pass->candidates.inner && looks_for_copies(study))
		start_on_tunnels(pass);
	if (key_traits(&study->request->spec.key)->from_address)
		frame.flags = BLOOM_PACKET_F_SRC;
	unkeyed = hash_frame(pass->longest->filter, frame_for_key(&frame, &study->evidence[0].key), &packet.hash);
	study->unkeyed[unkeyed] += !!unkeyed;
	for (i = 0; i < study->request->window_count; i++)
		kbloom_prefetch_hash(pass->trials[i].replay.filter, packet.hash);
	for (i = 0; i < study->candidates; i++) {
		const struct kbloom_frame *keyed = frame_for_key(&frame, &study->evidence[i].key);

		packet.keyed |= !hash_frame(pass->candidates.hashers[i], keyed, &packet.keys[i]) << i;
		exact_prefetch(&pass->histories, packet.keys[i]);
	}
	exact_prefetch(&pass->repeats.conversations, packet.outer.addresses);
	pass->batch[pass->batched++] = packet;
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

	pass->histories.value_bytes = sizeof(struct arrivals) + study->request->window_count * sizeof(__u64);
	pass->histories.memory_ns = horizon(pass->longest);
	start_repeats(&pass->repeats, study, horizon(pass->longest));
	start_candidates(&pass->candidates, study, &pass->longest->spec);
	while ((capture = next_packet(captures)))
		take_packet(pass, capture);
	study_batch(pass);
	exact_forget_all(&pass->histories);
	finish_repeats(&pass->repeats);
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
	static struct pass pass = { &study, .first_time = NO_TIME };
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
