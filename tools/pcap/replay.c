// SPDX-License-Identifier: GPL-2.0
/*
 * The module's filter, with a capture's timestamps for its clock. A sparse capture can
 * span millions of windows, so upkeep visits only what was written, not the whole filter.
 */
#include "../lib/definition.h"
#include "../lib/explain.h"
#include "../lib/message.h"
#include "../lib/units.h"
#include "replay.h"

/* After a gap of this many windows, a filter of either kind is empty. */
#define LONGEST_GAP	3
#define LAST_NS		(1ULL << 60)

/* Wiping a key's words costs about as much as wiping this many in a row. */
#define WORDS_PER_VISIT	32

static bool is_slots(const struct replay *replay)
{
	return replay->filter->spec.kind == BLOOM_KIND_SLOTS;
}

static void keep_track_of_writes(struct replay *replay)
{
	const struct bloom_plan *plan = &replay->filter->plan;
	size_t most = plan->words / BLOOM_BUCKET_WORDS;
	int i;

	if (is_slots(replay))
		replay->is_written = allocate(most / 64 + 1, sizeof(u64));
	else
		most = bloom_geometry_words(&plan->geometry) / WORDS_PER_VISIT / plan->geometry.visits;
	for (i = 0; i < (is_slots(replay) ? 1 : BLOOM_GENERATIONS); i++)
		replay->written[i] = (struct written){ allocate(most + 1, sizeof(u64)), 0, most };
}

struct replay start_replay(struct bloom_spec spec)
{
	struct replay replay = { .window_ns = spec.window_ns, .latest = -1 };
	int err;

	/* A filter's size does not depend on the length of its window. */
	spec.window_ns = spec.window_ns ? BLOOM_MIN_WINDOW_NS : 0;
	spec.flags |= BLOOM_SPEC_F_SEED;
	err = local_create(&spec, &replay.filter);
	if (err)
		fail_on(explain_plan(err));
	if (!replay.window_ns)
		return replay;
	if (is_slots(&replay))
		bloom_clock_init(&replay.filter->slots.clock, replay.window_ns, 0);
	keep_track_of_writes(&replay);
	return replay;
}

static void note_bucket(struct replay *replay, u32 bucket)
{
	if (replay->is_written[bucket / 64] >> bucket % 64 & 1)
		return;
	replay->is_written[bucket / 64] |= 1ULL << bucket % 64;
	replay->written[0].items[replay->written[0].count++] = bucket;
}

static void sweep(struct replay *replay)
{
	struct bloom_slots *slots = &replay->filter->slots;
	struct written *buckets = replay->written;
	u32 began = bloom_clock_begin_sweep(&slots->clock);
	size_t kept = 0, i;

	for (i = 0; i < buckets->count; i++) {
		u32 bucket = buckets->items[i];

		if (i + 16 < buckets->count)
			prefetch(bloom_bucket(slots, buckets->items[i + 16]));
		if (bloom_slots_sweep(slots, bloom_bucket(slots, bucket), BLOOM_BUCKET_WORDS))
			buckets->items[kept++] = bucket;
		else
			replay->is_written[bucket / 64] &= ~(1ULL << bucket % 64);
	}
	buckets->count = kept;
	replay->filter->sweeping = bloom_clock_end_sweep(&slots->clock, began, kept);
}

static void wipe_key(const struct bloom_geometry *geometry, atomic64_t *words, u64 hash)
{
	u32 visits;

	for (visits = geometry->visits; visits--; hash = bloom_remix(hash)) {
		if (bloom_is_blocked(geometry))
			memset(&words[bloom_line(geometry, hash)], 0, BLOOM_LINE_BITS / 8);
		else
			atomic64_set(&words[bloom_locate_classic(geometry, hash).word], 0);
	}
}

static u32 current_generation(const struct replay *replay)
{
	return BLOOM_GENERATION(atomic_read(&replay->filter->set.state));
}

static void settle(struct replay *replay)
{
	struct bloom_generations *set = &replay->filter->set;
	u32 spare = bloom_generation_after(current_generation(replay));
	struct written *hashes = &replay->written[spare];

	if (hashes->count > hashes->most) {
		local_settle(replay->filter);
	} else {
		bloom_generations_next_phase(set);
		while (hashes->count)
			wipe_key(&set->geometry, set->words[spare], hashes->items[--hashes->count]);
		atomic64_set(&set->keys[spare], 0);
		bloom_generations_next_phase(set);
	}
	hashes->count = 0;
}

static void keep_up(struct replay *replay)
{
	struct local_filter *filter = replay->filter;

	if (is_slots(replay)) {
		bloom_clock_advance(&filter->slots.clock, replay->now);
		if (filter->sweeping && !bloom_clock_ns_to_sweep(&filter->slots.clock))
			sweep(replay);
		return;
	}
	for (; replay->now - replay->rotated >= replay->window_ns; replay->rotated += replay->window_ns) {
		bloom_generations_rotate(&filter->set, atomic_read(&filter->set.state));
		settle(replay);
	}
}

/*
 * A timestamp a little before the latest is taken for disorder, and the time stands still.
 * One that is over a window before it is as far from the keys held as one that much after.
 */
void replay_to(struct replay *replay, s64 time_ns)
{
	s64 step = replay->latest < 0 ? 0 : time_ns - replay->latest;

	if (!replay->window_ns || (step < 0 && (u64)-step <= replay->window_ns))
		return;
	replay->steps_back += step < 0;
	replay->latest = time_ns;
	replay->now += min((u64)(step < 0 ? -step : step), LONGEST_GAP * replay->window_ns);
	if (replay->now > LAST_NS)
		fail("the timestamps leap back and forth by more than 36 years in all");
	keep_up(replay);
}

static void note_hash(struct written *hashes, u64 hash)
{
	/* Past the most, the count only says to wipe the whole array. */
	if (hashes->count <= hashes->most)
		hashes->items[hashes->count++] = hash;
}

static void note_in_generations(struct replay *replay, u32 before, u64 hash)
{
	note_hash(&replay->written[before], hash);
	if (current_generation(replay) == before)
		return;
	/* The generation was full, and the key went into the next as well. */
	note_hash(&replay->written[current_generation(replay)], hash);
	replay->rotated = replay->now;
	replay->filter->evictions++;
	settle(replay);
}

bool replay_has_seen(struct replay *replay, u64 hash)
{
	u32 generation = current_generation(replay);
	bool seen = local_apply(replay->filter, BLOOM_OP_TEST_AND_ADD, hash) == 1;

	replay->new_keys += !seen;
	if (replay->window_ns && !is_slots(replay)) {
		note_in_generations(replay, generation, hash);
	} else if (replay->window_ns && !seen) {
		struct bloom_place place = bloom_place_of(&replay->filter->slots, hash);

		note_bucket(replay, place.bucket[0]);
		note_bucket(replay, place.bucket[1]);
	}
	return seen;
}

u64 replay_leeway(const struct replay *replay)
{
	u64 tick_ns = replay->filter->slots.clock.tick_length * BLOOM_CLOCK_UNIT_NS;

	if (!replay->window_ns || !is_slots(replay))
		return replay->window_ns;
	return (BLOOM_TICKS_PER_WINDOW + 1) * tick_ns - replay->window_ns;
}

static u64 chain_rate(const struct bloom_chain *chain)
{
	u64 rate = 0;
	int i;

	for (i = 0; i < BLOOM_LEVELS_USED(bloom_chain_state(chain)); i++)
		rate += bloom_model_rate(&chain->levels[i].geometry, chain->keys[i].counter);
	return rate;
}

double replay_error_rate(const struct replay *replay, u64 keys)
{
	const struct local_filter *filter = replay->filter;
	const struct bloom_geometry *geometry = &filter->plan.geometry;
	u32 generation = current_generation(replay), old = bloom_generation_before(generation);
	u64 rate;

	/* On average a key outlasts its window by half a tick. */
	if (is_slots(replay))
		rate = bloom_slots_rate(&filter->spec, keys + (replay->window_ns ? keys / 16 : 0));
	else if (filter->spec.kind == BLOOM_KIND_GROWING)
		rate = chain_rate(&filter->chain);
	else if (!replay->window_ns)
		rate = bloom_model_rate(geometry, keys);
	else
		rate = bloom_model_rate(geometry, filter->set.keys[generation].counter) +
		       bloom_model_rate(geometry, filter->set.keys[old].counter);
	return (double)rate / BLOOM_RATE_ONE;
}

bool replay_warn(const struct replay *replay)
{
	const struct local_filter *filter = replay->filter;
	const char *window = replay->window_ns ? format_duration(replay->window_ns) : "none";
	bool loses_keys = fills_up_for_good(&filter->spec) &&
			  replay->new_keys > filter->spec.capacity;

	if (replay->steps_back)
		notice("warning: window %s: the time went back by more than the window, at %llu of the packets, and copies across such a step pass; sort the packets with reordercap",
		       window, replay->steps_back);
	if (filter->evictions || filter->overloads)
		notice("warning: window %s: over the capacity of %llu keys, so copies may pass; raise -n",
		       window, filter->spec.capacity);
	if (loses_keys)
		notice("over the capacity of %llu keys with no window, so unique packets were taken for copies above the error rate; raise -n",
		       filter->spec.capacity);
	return loses_keys;
}
