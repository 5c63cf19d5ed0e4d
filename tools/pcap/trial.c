// SPDX-License-Identifier: GPL-2.0
/* One window's filter, judged against the truth. */
#include <stdlib.h>
#include <sys/param.h>

#include "cli/message.h"
#include "trial.h"

/* Estimating the error rate is slow, so it is done only this often as a filter fills. */
#define ESTIMATES_PER_CAPACITY	128
/* The rate of slots is tiny and grows only in step with their keys, so fewer serve. */
#define FEWER_FOR_SLOTS		4

#define SPARE_COHORTS		1024

__u64 trial_to(struct trial *trial, __s64 time_ns)
{
	const struct replay *replay = &trial->replay;
	struct lives *lives = &trial->lives;

	replay_to(&trial->replay, time_ns);
	while (lives->first < lives->end &&
	       replay->now - lives->cohorts[lives->first].began > replay->window_ns)
		lives->keys -= lives->cohorts[lives->first++].keys;
	return lives->keys;
}

/* Dropping the empty cohorts keeps the memory in step with the keys, however often they restart. */
static void make_room(struct lives *lives)
{
	size_t kept = 0, at;

	for (at = lives->first; at < lives->end; at++)
		if (lives->cohorts[at].keys)
			lives->cohorts[kept++] = lives->cohorts[at];
	lives->first = 0;
	lives->end = kept;
	lives->size = 2 * kept + SPARE_COHORTS;
	lives->cohorts = reallocarray(lives->cohorts, lives->size, sizeof(*lives->cohorts));
	if (!lives->cohorts)
		fail("out of memory for the keys of the longest window; give shorter --windows");
}

static int by_beginning(const void *time, const void *cohort)
{
	__u64 wanted = *(const __u64 *)time, began = ((const struct cohort *)cohort)->began;

	return (wanted > began) - (wanted < began);
}

static void end_life(struct lives *lives, __u64 began)
{
	struct cohort *cohort = bsearch(&began, lives->cohorts + lives->first,
					lives->end - lives->first, sizeof(*cohort), by_beginning);

	cohort->keys--;
	lives->keys--;
}

static void begin_life(struct lives *lives, __u64 now)
{
	if (lives->first == lives->end || lives->cohorts[lives->end - 1].began != now) {
		if (lives->end == lives->size)
			make_room(lives);
		lives->cohorts[lives->end++] = (struct cohort){ now };
	}
	lives->cohorts[lives->end - 1].keys++;
	lives->keys++;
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
	__u64 age = replay->now - *began;
	bool is_repeat = known && age <= replay->window_ns;
	bool may_be_held = known && age <= replay->window_ns + replay_leeway(replay);
	bool refresh = replay->spec.flags & BLOOM_SPEC_F_REFRESH, seen;

	if (!may_be_held)
		trial->predicted += predict_error(trial);
	seen = replay_has_seen(replay, hash);
	if (!seen || refresh || !may_be_held) {
		if (is_repeat)
			end_life(&trial->lives, *began);
		begin_life(&trial->lives, replay->now);
		*began = replay->now;
	}

	return (struct findings){
		.found = is_repeat && seen,
		.passed = is_repeat && !seen,
		.late = !is_repeat && may_be_held && seen,
		.wrongly_dropped = !may_be_held && seen,
		.peak_keys = trial->lives.keys,
	};
}
