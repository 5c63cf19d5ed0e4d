// SPDX-License-Identifier: GPL-2.0
/* One window's filter, checked against an exact set. */
#include <stdlib.h>
#include <sys/param.h>

#include "memory.h"
#include "trial.h"

/* Estimating the error rate is slow, so it is done only this often as a filter fills. */
#define ESTIMATES_PER_CAPACITY	128
/* The error rate of a slots filter is tiny and grows linearly, so it needs fewer estimates. */
#define FEWER_FOR_SLOTS		4

#define SPARE_BUCKETS		1024

void trial_to(struct trial *trial, __s64 time_ns)
{
	const struct replay *replay = &trial->replay;
	struct live_keys *live = &trial->live;

	replay_to(&trial->replay, time_ns);
	while (live->first < live->end &&
	       replay->elapsed - live->buckets[live->first].began > replay->window_ns)
		live->keys -= live->buckets[live->first++].keys;
}

/* Refreshed keys leave empty buckets behind. Dropping those keeps memory in step with the keys. */
static void make_room(struct live_keys *live)
{
	size_t kept = 0, at;

	for (at = live->first; at < live->end; at++)
		if (live->buckets[at].keys)
			live->buckets[kept++] = live->buckets[at];
	live->first = 0;
	live->end = kept;
	live->size = kept + kept / 2 + SPARE_BUCKETS;
	live->buckets = resize_table(live->buckets, live->size, sizeof(*live->buckets));
}

static int by_beginning(const void *time, const void *bucket)
{
	__s64 later = *(const __u64 *)time - ((const struct bucket *)bucket)->began;

	return (later > 0) - (later < 0);
}

static void remove_key(struct live_keys *live, __u64 began)
{
	struct bucket *bucket = bsearch(&began, live->buckets + live->first,
					live->end - live->first, sizeof(*bucket), by_beginning);

	bucket->keys--;
	live->keys--;
}

static void add_key(struct live_keys *live, __u64 now)
{
	if (live->first == live->end || live->buckets[live->end - 1].began != now) {
		if (live->end == live->size)
			make_room(live);
		live->buckets[live->end++] = (struct bucket){ now };
	}
	live->buckets[live->end - 1].keys++;
	live->keys++;
}

/* The chance that the filter wrongly drops the unique key that comes next. */
static double predict_error(struct trial *trial)
{
	if (trial->unique++ == trial->next_estimate) {
		const struct bloom_spec *spec = &trial->replay.spec;
		__u64 step = MAX(spec->capacity / ESTIMATES_PER_CAPACITY, 64);

		trial->error_rate = replay_error_rate(&trial->replay);
		/* At first the steps are shorter, or a small capture would see only an empty filter. */
		trial->next_estimate += MIN(step, trial->unique / 16 + 1) *
					(spec->kind == BLOOM_KIND_SLOTS ? FEWER_FOR_SLOTS : 1);
	}
	return trial->error_rate;
}

struct findings try_key(struct trial *trial, __u64 hash, __u64 *began, bool known)
{
	struct replay *replay = &trial->replay;
	__u64 age = replay->elapsed - *began;
	bool is_repeat = known && age <= replay->window_ns;
	bool may_be_held = known && age <= replay->window_ns + replay_leeway(replay);
	bool refresh = replay->spec.flags & BLOOM_SPEC_F_REFRESH, seen;

	if (!may_be_held)
		trial->predicted += predict_error(trial);
	seen = replay_has_seen(replay, hash);
	if (!seen || refresh || !may_be_held) {
		if (is_repeat)
			remove_key(&trial->live, *began);
		add_key(&trial->live, replay->elapsed);
		*began = replay->elapsed;
	}

	return (struct findings){
		.found = is_repeat && seen,
		.passed = is_repeat && !seen,
		.late = !is_repeat && may_be_held && seen,
		.wrongly_dropped = !may_be_held && seen,
		.peak_keys = trial->live.keys,
	};
}
