// SPDX-License-Identifier: GPL-2.0
/* Counting a packet on each source, to keep as many as the source that saw most. */
#include <stdlib.h>

#include "../common/message.h"
#include "tallies.h"

#define FIRST_SIZE	256
#define PLACES_TRIED	16
#define MAX_SOURCES	12

/* It lasts until a window after the last packet that it let through. */
struct tally {
	__u64 hash, time;
	__u64 kept;		/* 0 if the place has never been used */
	struct {
		__u32 id, seen;
	} sources[MAX_SOURCES];
};

static bool is_live(const struct tallies *tallies, const struct tally *tally, __u64 now)
{
	return tally->kept && (!tallies->window_ns || now - tally->time <= tallies->window_ns);
}

/* The place that has @hash, or else the best one for it: unused, or the oldest. */
static struct tally *place_of(const struct tallies *tallies, __u64 hash)
{
	struct tally *oldest = NULL;
	size_t i;

	for (i = 0; i < PLACES_TRIED; i++) {
		struct tally *tally = &tallies->table[(hash + i) & (tallies->size - 1)];

		if (!tally->kept || tally->hash == hash)
			return tally;
		if (!oldest || tally->time < oldest->time)
			oldest = tally;
	}
	return oldest;
}

static void grow(struct tallies *tallies, __u64 now)
{
	struct tally *old = tallies->table, *place;
	size_t old_size = tallies->size, i;

	tallies->size = old_size ? 2 * old_size : FIRST_SIZE;
	tallies->table = allocate(tallies->size, sizeof(*old));
	for (i = 0; i < old_size; i++) {
		if (!is_live(tallies, &old[i], now))
			continue;
		place = place_of(tallies, old[i].hash);
		tallies->overflowed |= place->kept;
		*place = old[i];
	}
	free(old);
}

static struct tally *find_tally(struct tallies *tallies, __u64 hash, __u64 now)
{
	struct tally *tally;

	if (!tallies->size)
		grow(tallies, now);
	while (is_live(tallies, tally = place_of(tallies, hash), now)) {
		if (tally->hash == hash)
			return tally;
		if (tallies->size >= tallies->capacity) {
			tallies->overflowed = true;
			break;
		}
		grow(tallies, now);
	}
	*tally = (struct tally){ .hash = hash };
	return tally;
}

bool tally_is_copy(struct tallies *tallies, __u64 hash, __u32 source, __u64 now)
{
	struct tally *tally = find_tally(tallies, hash, now);
	bool is_copy;
	int i;

	for (i = 0; tally->sources[i].seen && tally->sources[i].id != source; i++) {
		if (i == MAX_SOURCES - 1) {
			tallies->overflowed = true;
			return false;
		}
	}
	tally->sources[i].id = source;
	is_copy = ++tally->sources[i].seen <= tally->kept;
	tally->kept += !is_copy;
	if (!is_copy || tallies->refresh)
		tally->time = now;
	return is_copy;
}
