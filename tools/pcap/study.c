// SPDX-License-Identifier: GPL-2.0
/* study: run a filter for each window beside an exact set, in one pass. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "../common/message.h"
#include "commands.h"
#include "exact.h"
#include "plot.h"
#include "replay.h"
#include "report.h"

#define FIRST_STEP_NS		1000

/* Estimating the error rate is slow, so it is done only this often as a filter fills. */
#define ESTIMATES_PER_CAPACITY	128

#define RESTARTED		(~0ULL)

/* When each key of the present window entered the filter, oldest first. */
struct lives {
	__u64 *times;		/* a ring; RESTARTED if the key has a later entry */
	__u64 size, first, end;	/* @first and @end only grow; index by them modulo @size */
	__u64 keys;
};

struct trial {
	struct replay replay;
	struct lives lives;
	double error_rate;
	__u64 unique;		/* keys that the filter should not have held */
	__u64 next_estimate;	/* when @unique reaches this, @error_rate is renewed */
};

/* What the exact set keeps for a key. */
struct history {
	__s64 last_time;
	struct life {
		__u64 began;	/* when the filter last took it for new, or refreshed it */
		__u64 number;	/* of its entry in the lives */
	} lives[];
};

static void end_old_lives(struct lives *lives, const struct replay *replay)
{
	for (; lives->first < lives->end; lives->first++) {
		__u64 began = lives->times[lives->first % lives->size];

		if (began != RESTARTED && replay->now - began <= replay->window_ns)
			break;
		lives->keys -= began != RESTARTED;
	}
}

static void begin_life(struct trial *trial, struct life *life, bool is_alive)
{
	struct lives *lives = &trial->lives;
	__u64 at;

	lives->keys += !is_alive;
	life->began = trial->replay.now;
	if (!trial->replay.window_ns)
		return;
	if (is_alive)
		lives->times[life->number % lives->size] = RESTARTED;
	if (lives->end - lives->first == lives->size) {
		__u64 size = 2 * lives->size + 1024, *times = allocate(size, sizeof(*times));

		for (at = lives->first; at < lives->end; at++)
			times[at % size] = lives->times[at % lives->size];
		free(lives->times);
		lives->times = times;
		lives->size = size;
	}
	life->number = lives->end++;
	lives->times[life->number % lives->size] = life->began;
}

/* The chance that the filter wrongly drops the unique key that comes next. */
static double predict_error(struct trial *trial)
{
	if (trial->unique++ == trial->next_estimate) {
		__u64 step = MAX(trial->replay.spec.capacity / ESTIMATES_PER_CAPACITY, 64);

		trial->error_rate = replay_error_rate(&trial->replay);
		/* At first the steps are shorter, or a small capture would see only an empty filter. */
		trial->next_estimate += MIN(step, trial->unique / 16 + 1);
	}
	return trial->error_rate;
}

/* Offer the key to one filter, and say how it did. @known: the key has come before. */
static struct findings judge(struct trial *trial, __u64 hash, struct life *life, bool known,
			     double *predicted)
{
	struct replay *replay = &trial->replay;
	__u64 age = replay->now - life->began;
	bool is_copy = known && age <= replay->window_ns;
	bool may_be_held = known && age <= replay->window_ns + replay_leeway(replay);
	bool refresh = replay->spec.flags & BLOOM_SPEC_F_REFRESH, seen;

	end_old_lives(&trial->lives, replay);
	if (!may_be_held)
		*predicted += predict_error(trial);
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

static void study_key(struct study *study, struct trial *trials, struct exact_set *set,
		      struct exact_key key, __s64 time_ns)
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

/* A filter that only hashes, with another seed: the exact set knows a key by two hashes. */
static struct kbloom *second_hasher(const struct bloom_spec *first)
{
	struct kbloom_definition definition = {
		.capacity = 1,
		.kind = KBLOOM_BITS,
		.hash = KBLOOM_NH,
		.flags = BLOOM_SPEC_F_SEED,
		.key = first->key,
	};
	int i;

	for (i = 0; i < BLOOM_SEED_SIZE; i++)
		definition.seed[i] = ~first->seed[i];
	return create_filter(&definition);
}

static void study_captures(struct study *study, struct captures *captures, struct trial *trials)
{
	const struct request *request = study->request;
	const struct replay *longest = &trials[request->window_count - 1].replay;
	struct exact_set set = {
		.words = (sizeof(struct history) + request->window_count * sizeof(struct life)) / sizeof(__u64),
		.memory_ns = longest->window_ns + replay_leeway(longest),
	};
	const struct capture *capture;
	struct kbloom *second = second_hasher(&longest->spec);
	int i;

	while ((capture = next_packet(captures))) {
		struct kbloom_frame frame = frame_of(capture);
		struct exact_key key;
		enum kbloom_unkeyed unkeyed;

		count_packet(study, capture->time_ns);
		for (i = 0; i < request->window_count; i++)
			replay_to(&trials[i].replay, capture->time_ns);
		study->tunnelled += kbloom_frame_is_tunnelled(&frame);
		unkeyed = hash_frame(longest->filter, &frame, &key.hashes[0]) ?:
			  hash_frame(second, &frame, &key.hashes[1]);
		if (unkeyed)
			study->unkeyed[unkeyed]++;
		else
			study_key(study, trials, &set, key, capture->time_ns);
		if (study->packets % 65536 == 0)
			progress("%llu packets", study->packets);
	}
	progress_end();
	kbloom_close(second);
}

int run_study(struct request *request)
{
	static struct study study = { .series.step_ns = FIRST_STEP_NS };
	struct trial trials[MAX_WINDOWS] = {};
	FILE *gnuplot = NULL;
	int i;

	for (i = 0; i < request->window_count; i++)
		trials[i].replay = start_replay(request->definition, request->windows[i]);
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

	/* A filter that goes wrong is a finding of the study, so it does not change the status. */
	for (i = 0; i < request->window_count; i++)
		replay_warn(&trials[i].replay);
	warn_of_partial_packets(&request->captures, &request->spec.key);
	warn_of_tunnels(study.tunnelled, study.packets, &request->spec.key);
	if (gnuplot)
		finish_plot(gnuplot, &study);
	return request->captures.damaged ? EXIT_TROUBLE : 0;
}
