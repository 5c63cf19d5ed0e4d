// SPDX-License-Identifier: GPL-2.0
/* study: run a filter for each window beside an exact set, in one pass. */
#include <stdlib.h>

#include "../../kmod/core/key_types.h"
#include "../lib/message.h"
#include "exact.h"
#include "replay.h"
#include "study.h"

#define FIRST_STEP_NS		1000

/* Working out the error rate of bits takes microseconds, and one more key hardly moves it. */
#define KEYS_PER_PREDICTION	256

#define RESTARTED		(~0ULL)

/* When the keys of the present window began their lives, oldest first. */
struct lives {
	u64 *times;		/* a ring; RESTARTED if the key has a later entry */
	u64 size, first, end;	/* the last two never wrap */
	u64 keys;
};

struct trial {
	struct replay replay;
	struct lives lives;
	double error_rate;
	u64 unique;
};

/* What the exact set keeps for a key. */
struct history {
	s64 last_time;
	struct life {
		u64 began;	/* when the filter last took it for new, or refreshed it */
		u64 number;	/* of its entry in the lives */
	} lives[];
};

static void end_old_lives(struct lives *lives, const struct replay *replay)
{
	for (; lives->first < lives->end; lives->first++) {
		u64 began = lives->times[lives->first % lives->size];

		if (began != RESTARTED && replay->now - began <= replay->window_ns)
			break;
		lives->keys -= began != RESTARTED;
	}
}

static void begin_life(struct trial *trial, struct life *life, bool is_alive)
{
	struct lives *lives = &trial->lives;
	u64 at;

	lives->keys += !is_alive;
	life->began = trial->replay.now;
	if (!trial->replay.window_ns)
		return;
	if (is_alive)
		lives->times[life->number % lives->size] = RESTARTED;
	if (lives->end - lives->first == lives->size) {
		u64 size = 2 * lives->size + 1024, *times = allocate(size, sizeof(*times));

		for (at = lives->first; at < lives->end; at++)
			times[at % size] = lives->times[at % lives->size];
		free(lives->times);
		lives->times = times;
		lives->size = size;
	}
	life->number = lives->end++;
	lives->times[life->number % lives->size] = life->began;
}

/* Offer the key to one filter, and say how it did. @known: the key has come before. */
static struct findings judge(struct trial *trial, u64 hash, struct life *life, bool known,
			     double *predicted)
{
	struct replay *replay = &trial->replay;
	u64 age = replay->now - life->began;
	bool is_copy = known && age <= replay->window_ns;
	bool may_be_held = known && age <= replay->window_ns + replay_leeway(replay);
	bool refresh = replay->filter->spec.flags & BLOOM_SPEC_F_REFRESH, seen;

	end_old_lives(&trial->lives, replay);
	if (!may_be_held) {
		if (trial->unique < KEYS_PER_PREDICTION || trial->unique % KEYS_PER_PREDICTION == 0)
			trial->error_rate = replay_error_rate(replay, trial->lives.keys);
		trial->unique++;
		*predicted += trial->error_rate;
	}
	seen = replay_has_seen(replay, hash);
	if (!seen || refresh || !may_be_held)
		begin_life(trial, life, is_copy);

	return (struct findings){
		.found = is_copy && seen,
		.missed = is_copy && !seen,
		.late = !is_copy && may_be_held && seen,
		.wrongly_dropped = !may_be_held && seen,
		.peak_keys = trial->lives.keys,
	};
}

static void add_findings(struct findings *sum, const struct findings *part)
{
	sum->found += part->found;
	sum->missed += part->missed;
	sum->late += part->late;
	sum->wrongly_dropped += part->wrongly_dropped;
	if (sum->peak_keys < part->peak_keys)
		sum->peak_keys = part->peak_keys;
}

static void coarsen(struct series *series)
{
	u32 bin, window;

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
static void count_packet(struct study *study, s64 time_ns)
{
	struct series *series = &study->series;
	static s64 first_time;

	if (!study->packets++)
		first_time = time_ns;
	if (time_ns - first_time > (s64)study->duration_ns)
		study->duration_ns = time_ns - first_time;
	while (study->duration_ns / series->step_ns >= SERIES_BINS)
		coarsen(series);
	series->count = study->duration_ns / series->step_ns + 1;
	series->bins[series->count - 1].packets++;
}

/* Only as far as the longest window, since the set may have forgotten what came before. */
static void count_delay(struct study *study, u64 delay, u64 longest_window)
{
	u32 bin = 0;

	if (longest_window && delay > longest_window)
		return;
	while (bin < DELAY_BINS - 1 && delay > delay_bin_end(bin))
		bin++;
	study->delays[bin]++;
}

static void study_key(struct study *study, struct trial *trials, struct exact_set *set,
		      struct exact_key key, s64 time_ns)
{
	const struct replay *longest = &trials[study->request->window_count - 1].replay;
	struct series *series = &study->series;
	bool known;
	struct history *history = (struct history *)exact_find(set, key, longest->now, &known);
	int i;

	if (known)
		count_delay(study, llabs(time_ns - history->last_time), longest->window_ns);
	history->last_time = time_ns;
	for (i = 0; i < study->request->window_count; i++) {
		struct findings one = judge(&trials[i], key.hashes[0], &history->lives[i], known,
					    &study->predicted[i]);

		add_findings(&study->windows[i], &one);
		add_findings(&series->bins[series->count - 1].windows[i], &one);
	}
}

static void study_captures(struct study *study, struct captures *captures, struct trial *trials)
{
	const struct request *request = study->request;
	const struct bloom_key_spec *spec = &request->spec.key;
	const struct replay *longest = &trials[request->window_count - 1].replay;
	struct exact_set set = {
		.words = (sizeof(struct history) + request->window_count * sizeof(struct life)) / sizeof(u64),
		.memory_ns = longest->window_ns + replay_leeway(longest),
	};
	const struct capture *capture;
	struct bloom_hasher second;
	u8 seed[BLOOM_SEED_SIZE];
	int i;

	for (i = 0; i < BLOOM_SEED_SIZE; i++)
		seed[i] = ~request->spec.seed[i];
	bloom_hasher_init(&second, BLOOM_HASH_NH, seed);

	while ((capture = next_packet(captures))) {
		struct bloom_frame frame = frame_of(capture);
		struct exact_key key;
		enum bloom_unkeyed unkeyed;

		count_packet(study, capture->time_ns);
		for (i = 0; i < request->window_count; i++)
			replay_to(&trials[i].replay, capture->time_ns);
		study->tunnelled += bloom_frame_is_tunnelled(&frame);
		unkeyed = bloom_frame_hash(&frame, spec, 0, &longest->filter->hasher, &key.hashes[0]) ?:
			  bloom_frame_hash(&frame, spec, 0, &second, &key.hashes[1]);
		if (unkeyed)
			study->unkeyed[unkeyed]++;
		else
			study_key(study, trials, &set, key, capture->time_ns);
		if (study->packets % 65536 == 0)
			progress("%llu packets", study->packets);
	}
	progress_end();
}

int run_study(struct request *request)
{
	static struct study study = { .series.step_ns = FIRST_STEP_NS };
	struct trial trials[MAX_WINDOWS] = {};
	FILE *gnuplot = NULL;
	int i;

	for (i = 0; i < request->window_count; i++) {
		struct bloom_spec spec = request->spec;

		spec.window_ns = request->windows[i];
		if (!spec.window_ns)
			spec.flags &= ~BLOOM_SPEC_F_REFRESH;
		trials[i].replay = start_replay(spec);
	}
	if (request->plot) {
		refuse_to_overwrite(&request->captures, request->plot);
		gnuplot = start_plot(request->plot);
	}
	study.request = request;
	study_captures(&study, &request->captures, trials);

	if (request->json)
		print_study_json(&study);
	else if (request->csv)
		print_study_csv(&study);
	else
		print_study(&study);
	fail_on(flush_output());

	/* What these warn of is part of the findings, which are right all the same. */
	for (i = 0; i < request->window_count; i++)
		replay_warn(&trials[i].replay);
	warn_of_partial_packets(&request->captures, &request->spec.key);
	warn_of_tunnels(study.tunnelled, study.packets, &request->spec.key);
	if (gnuplot)
		finish_plot(gnuplot, &study);
	return request->captures.damaged ? EXIT_TROUBLE : 0;
}
