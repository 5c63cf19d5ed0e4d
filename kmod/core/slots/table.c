// SPDX-License-Identifier: GPL-2.0
/* Testing, adding and removing fingerprints, with no lock. */
#include "table.h"

#define BUCKET_MASK	(BIT(BLOOM_BUCKET_SLOTS) - 1)

/**
 * struct view - a key's buckets, as they were read
 * @words: the left bucket's and then the right one's, in the order in which they are read
 * @now: the tick, once read_time() has been called
 * @timed: a constant, so that each case compiles to code of its own. That holds only
 *	while no view is passed to a function that is not inline.
 *
 * Slots are numbered from 0 to 15 in the same order. Sets of them are masks.
 */
struct view {
	u64 words[BLOOM_KEY_SLOTS];
	u32 now;
	bool timed;
};

static __always_inline u32 word_number(const struct view *view, u32 slot)
{
	return view->timed ? slot : slot / 2;
}

static __always_inline u32 shift_of(const struct view *view, u32 slot)
{
	return view->timed ? 0 : slot % 2 * 32;
}

static __always_inline u64 value_of(const struct view *view, u32 slot)
{
	u64 word = view->words[word_number(view, slot)];

	return view->timed ? word : (u32)(word >> shift_of(view, slot));
}

static __always_inline atomic64_t *word_at(const struct bloom_slots *slots,
					   const struct bloom_place *place, u32 number, bool timed)
{
	u32 words = bloom_bucket_words(timed);

	return slots->words + (size_t)place->bucket[number / words] * words + number % words;
}

static __always_inline void read_slots(const struct bloom_slots *slots,
				       const struct bloom_place *place, struct view *view)
{
	const atomic64_t *left = word_at(slots, place, 0, view->timed);
	u32 words = bloom_bucket_words(view->timed), i;
	const atomic64_t *right = word_at(slots, place, words, view->timed);

	/*
	 * These pair with the cmpxchg in replace(), and keep the reads in order. Of two slots
	 * with one key the earlier is emptied, so a reader that misses it finds the later.
	 */
#pragma GCC unroll 16
	for (i = 0; i < 2 * words; i++)
		view->words[i] = atomic64_read_acquire(i < words ? left + i : right + (i - words));
}

static __always_inline void read_time(const struct bloom_slots *slots, struct view *view)
{
	view->now = view->timed ? bloom_tick_at(slots, bloom_slots_time(slots)) : 0;
}

static __always_inline int age_of(const struct view *view, u32 slot)
{
	return bloom_ticks_since(bloom_tick_of(value_of(view, slot)), view->now);
}

/*
 * Get a tick by which to judge the slots in @found. @recent is NULL, or a tick that was read before
 * the slots. It serves if the key has one slot, and that is no younger.
 */
static __always_inline void choose_time(const struct bloom_slots *slots, struct view *view,
					u32 found, const u32 *recent)
{
	if (recent && found && !(found & (found - 1))) {
		view->now = *recent;
		if (age_of(view, __ffs(found)) >= 0)
			return;
	}
	read_time(slots, view);
}

/* The slots that have the fingerprint, whether they are live or stale. */
static __always_inline u32 slots_with(const struct view *view, u64 fingerprint)
{
	u32 set = 0, rest, i;

	/* Comparing 32 bits is cheaper, and nearly always enough. */
#pragma GCC unroll 16
	for (i = 0; i < BLOOM_KEY_SLOTS; i++)
		set = 2 * set + ((u32)value_of(view, BLOOM_KEY_SLOTS - 1 - i) == (u32)fingerprint);
	for (rest = view->timed ? set : 0; rest; rest &= rest - 1)
		if (bloom_fingerprint_of(value_of(view, __ffs(rest)), true) != fingerprint)
			set &= ~BIT(__ffs(rest));
	return set;
}

static __always_inline u32 live_among(const struct view *view, u32 set)
{
	u32 rest;

	for (rest = view->timed ? set : 0; rest; rest &= rest - 1)
		if (!bloom_slot_is_live(value_of(view, __ffs(rest)), view->now, true))
			set &= ~BIT(__ffs(rest));
	return set;
}

static __always_inline u64 stamped(u64 fingerprint, u32 tick, bool timed)
{
	return timed ? (u64)tick << bloom_fingerprint_bits(true) | fingerprint : fingerprint;
}

struct interval {
	u64 least;
	u64 span;
};

/*
 * Live values form an interval, so one comparison tells whether a slot is live. But just as the
 * ticks wrap round, that interval takes in the value of an empty slot.
 */
static __always_inline struct interval live_values(u32 now, bool timed)
{
	if (!timed)
		return (struct interval){ 1, BIT_ULL(32) };
	return (struct interval){ stamped(0, now - BLOOM_TICKS_PER_WINDOW, true),
				  stamped(0, BLOOM_TICKS_PER_WINDOW + 2, true) };
}

static __always_inline bool is_in(struct interval interval, u64 value)
{
	return value - interval.least < interval.span;
}

static __always_inline u32 free_slots(const struct view *view)
{
	struct interval interval = live_values(view->now, view->timed);
	u32 live = 0, i;

#pragma GCC unroll 16
	for (i = 0; i < BLOOM_KEY_SLOTS; i++)
		live = 2 * live + is_in(interval, value_of(view, BLOOM_KEY_SLOTS - 1 - i));
	if (view->timed && unlikely(is_in(interval, 0)))
		live = live_among(view, live);
	return live ^ (BIT(BLOOM_KEY_SLOTS) - 1);
}

/*
 * Write the slot. This fails if its word has changed since the view was read, and is otherwise
 * fully ordered. The view is left as it was.
 */
static __always_inline bool replace(struct bloom_slots *slots, const struct bloom_place *place,
				    const struct view *view, u32 slot, u64 value)
{
	u32 number = word_number(view, slot);
	u64 before = view->words[number];
	u64 after = before ^ (value_of(view, slot) ^ value) << shift_of(view, slot);
	atomic64_t *word = word_at(slots, place, number, view->timed);

	return atomic64_cmpxchg(word, before, after) == before;
}

/* Ties go by the fingerprint, so that under overload no one slot takes all the evictions. */
static __always_inline u32 oldest_slot(const struct view *view, u32 fingerprint)
{
	u32 oldest = fingerprint % BLOOM_KEY_SLOTS, i;

	for (i = 1; i < BLOOM_KEY_SLOTS; i++) {
		u32 slot = (fingerprint + i) % BLOOM_KEY_SLOTS;

		if (age_of(view, slot) > age_of(view, oldest))
			oldest = slot;
	}
	return oldest;
}

/* This depends on the buckets alone, so that racing copies of a key mostly choose the same. */
static __always_inline u32 first_in_emptier_bucket(u32 free, bool timed)
{
	u32 right = hweight32(free >> BLOOM_BUCKET_SLOTS) > hweight32(free & BUCKET_MASK);

	/* A branch here would go wrong half the time. */
	free &= BUCKET_MASK << right * BLOOM_BUCKET_SLOTS;
	/* Even slots are the low halves of words, which docs/format.md has filled first. */
	return __ffs(timed ? free : free & 0x5555 ?: free);
}

/*
 * We have written the key, and a racing copy may have written it to another slot. Each copy that
 * wrote a slot either reports the key new, or empties one and starts again. That goes on until
 * one slot is left, so exactly one copy reports it new. Returns whether we emptied one.
 */
static noinline bool empty_a_twin(struct bloom_slots *slots, const struct bloom_place *place)
{
	struct view view = { .timed = slots->timed };

	for (;;) {
		u32 found, live, first, last;

		read_slots(slots, place, &view);
		found = slots_with(&view, place->fingerprint);
		if (!(found & (found - 1)))
			return false;
		read_time(slots, &view);
		live = live_among(&view, found);
		/*
		 * An expired slot was written by none of the racing copies, so emptying it does
		 * not count. If it stayed, a stalled refresh could make it live again.
		 */
		if (live != found) {
			replace(slots, place, &view, __ffs(found & ~live), 0);
			continue;
		}
		first = __ffs(live);
		last = __fls(live);
		/* The slot that stays must last as long as the one that goes. */
		if (view.timed && age_of(&view, first) < age_of(&view, last) &&
		    !replace(slots, place, &view, last, value_of(&view, first)))
			continue;
		if (replace(slots, place, &view, first, 0))
			return true;
	}
}

/*
 * @recent is as for choose_time(). @tick is that of a key from another table, or NULL for the
 * present one.
 */
static __always_inline u32 add(struct bloom_slots *slots, const struct bloom_place *place,
			       struct view *view, bool restart_life, const u32 *recent,
			       const u32 *tick)
{
	u32 evicted = 0;

	for (;; recent = NULL) {
		u32 found, live, free, slot;
		int age = 0;
		u64 value;

		read_slots(slots, place, view);
		found = slots_with(view, place->fingerprint);
		choose_time(slots, view, found, recent);
		if (tick)
			age = max(bloom_ticks_since(*tick, view->now), 0);
		value = stamped(place->fingerprint, view->now - age, view->timed);
		live = live_among(view, found);
		if (live) {
			slot = __ffs(live);
			if (!view->timed || !restart_life || age_of(view, slot) <= age ||
			    replace(slots, place, view, slot, value))
				return evicted | BLOOM_SLOT_PRESENT;
			continue;
		}

		/* The key takes its own stale slot, so that a slow refresh of that one fails. */
		free = found ?: free_slots(view);
		if (unlikely(!free) && !view->timed)
			return BLOOM_SLOT_NO_ROOM;
		slot = likely(free) ? first_in_emptier_bucket(free, view->timed) :
				      oldest_slot(view, place->fingerprint);
		if (unlikely(!replace(slots, place, view, slot, value)))
			continue;
		evicted |= free ? 0 : BLOOM_SLOT_EVICTED;

		/*
		 * If a neighbour came or went, a racing copy may have chosen another slot. Both
		 * cmpxchgs are fully ordered, so at least one of us now sees the other.
		 */
		read_slots(slots, place, view);
		found = slots_with(view, place->fingerprint);
		if (likely(!(found & (found - 1))) || !empty_a_twin(slots, place))
			return evicted;
	}
}

/* The general way, to which bloom_slots_add_at() leaves every unusual case. */
static noinline u32 add_in_any_case(struct bloom_slots *slots, const struct bloom_place *place,
				    u32 recent, bool restart_life)
{
	struct view view __uninitialized;

	view.timed = true;
	return add(slots, place, &view, restart_life, &recent, NULL) | BLOOM_SLOT_LATER;
}

/**
 * struct scan - what one pass over a key's timed slots has found
 * @match: the last slot that has the low half of the fingerprint, if any has
 * @sum: of all the slots
 */
struct scan {
	u64 match;
	u64 sum;
};

/* Returns the bucket's free slots, with the first slot as the highest bit. */
static __always_inline u32 scan_bucket(const atomic64_t *bucket, u32 fingerprint,
				       struct interval live, struct scan *scan)
{
	u32 taken = 0, i;

#pragma GCC unroll 8
	for (i = 0; i < BLOOM_BUCKET_SLOTS; i++) {
		/* Ordered as in read_slots(). */
		u64 value = atomic64_read_acquire(bucket + i);

		scan->match = (u32)value == fingerprint ? value : scan->match;
		scan->sum += value;
		taken *= 2;
		/* Without these, GCC puts the work off, spills the slots and adds no carry. */
		OPTIMIZER_HIDE_VAR(taken);
		OPTIMIZER_HIDE_VAR(scan->sum);
		taken += is_in(live, value);
	}
	return taken ^ BUCKET_MASK;
}

static __always_inline u64 sum_of(const atomic64_t *bucket)
{
	u64 sum = 0;
	u32 i;

#pragma GCC unroll 8
	for (i = 0; i < BLOOM_BUCKET_SLOTS; i++)
		sum += atomic64_read_acquire(bucket + i); /* Ordered as in read_slots(). */
	return sum;
}

/* Change the last slot that holds @old to @value. Returns false if there is none any more. */
static noinline bool refresh(atomic64_t *left, atomic64_t *right, u64 old, u64 value)
{
	atomic64_t *word = left;
	u32 i;

#pragma GCC unroll 16
	for (i = 0; i < BLOOM_KEY_SLOTS; i++) {
		atomic64_t *each = (i < BLOOM_BUCKET_SLOTS ? left : right) + i % BLOOM_BUCKET_SLOTS;

		/* Ordered as in read_slots(). */
		word = atomic64_read_acquire(each) == old ? each : word;
	}
	return atomic64_cmpxchg(word, old, value) == old;
}

/* A slot from a later tick than @now is neither. This has no branch, since both are common. */
static __always_inline bool is_empty_or_expired(u64 value, u32 now)
{
	int is_old = bloom_ticks_since(bloom_tick_of(value), now) > BLOOM_TICKS_PER_WINDOW;

	return !(value & ((u64)is_old - 1));
}

u32 bloom_slots_add_at(struct bloom_slots *slots, const struct bloom_place *place, u32 now,
		       bool restart_life)
{
	atomic64_t *left = word_at(slots, place, 0, true), *word;
	atomic64_t *right = word_at(slots, place, BLOOM_BUCKET_SLOTS, true);
	u64 fingerprint = place->fingerprint, value = stamped(fingerprint, now, true), old;
	struct interval live = live_values(now, true);
	struct scan scan = { ~fingerprint };
	u32 free, free_on_right;
	unsigned long side;

	OPTIMIZER_HIDE_VAR(live.span);
	free = scan_bucket(left, fingerprint, live, &scan);
	free_on_right = scan_bucket(right, fingerprint, live, &scan);
	if ((u32)scan.match == (u32)fingerprint) {
		u32 age = (now - bloom_tick_of(scan.match)) & BLOOM_TICK_MASK;

		if (bloom_fingerprint_of(scan.match, true) == fingerprint &&
		    age <= BLOOM_TICKS_PER_WINDOW &&
		    (!restart_life || !age || refresh(left, right, scan.match, value)))
			return BLOOM_SLOT_PRESENT;
		return add_in_any_case(slots, place, now, restart_life);
	}

	/* As first_in_emptier_bucket(). */
	side = -(unsigned long)(hweight32(free_on_right) > hweight32(free));
	free ^= (free ^ free_on_right) & side;
	if (unlikely(!free || is_in(live, 0)))
		return add_in_any_case(slots, place, now, restart_life);
	word = left + ((right - left) & side) + (BLOOM_BUCKET_SLOTS - 1 - __fls(free));

	/* The slot may have been taken since the scan, or at a later tick than @now. */
	old = atomic64_read_acquire(word);
	if (unlikely(!is_empty_or_expired(old, now) || atomic64_cmpxchg(word, old, value) != old))
		return add_in_any_case(slots, place, now, restart_life);

	/* If no other slot has changed, the key has no twin. */
	scan.sum += value - old - sum_of(left);
	if (likely(scan.sum == sum_of(right)) || !empty_a_twin(slots, place))
		return 0;
	return add_in_any_case(slots, place, now, restart_life);
}

/* The slots that hold the key now. Most keys that are absent need no clock to tell. */
static __always_inline u32 find(const struct bloom_slots *slots, const struct bloom_place *place,
				struct view *view, const u32 *recent)
{
	u64 stale = 0;

	for (;;) {
		u32 found, live;

		read_slots(slots, place, view);
		found = slots_with(view, place->fingerprint);
		if (!found)
			return 0;
		choose_time(slots, view, found, recent);
		live = live_among(view, found);
		if (live || value_of(view, __ffs(found)) == stale)
			return live;
		/* If we stalled before reading the time, the key may have been refreshed since. */
		stale = value_of(view, __ffs(found));
	}
}

/*
 * One removal empties one slot. If the key has another, a copy is still adding it, and that
 * copy then counts as having come after the removal.
 */
static noinline u32 remove_key(struct bloom_slots *slots, const struct bloom_place *place)
{
	struct view view = { .timed = slots->timed };
	u32 live;

	while ((live = find(slots, place, &view, NULL)))
		if (replace(slots, place, &view, __ffs(live), 0))
			return BLOOM_SLOT_PRESENT;
	return 0;
}

u32 bloom_slots_test_at(const struct bloom_slots *slots, const struct bloom_place *place, u32 now)
{
	struct view view __uninitialized;

	view.timed = true;
	return find(slots, place, &view, &now) ? BLOOM_SLOT_PRESENT : 0;
}

static __always_inline u32 apply(struct bloom_slots *slots, enum bloom_op op,
				 const struct bloom_place *place, bool timed)
{
	struct view view __uninitialized;

	view.timed = timed;
	switch (op) {
	case BLOOM_OP_TEST:
		return find(slots, place, &view, NULL) ? BLOOM_SLOT_PRESENT : 0;
	case BLOOM_OP_ADD:
	case BLOOM_OP_TEST_AND_ADD:
		if (timed)
			return bloom_slots_add_at(slots, place, bloom_recent_tick(slots),
						  bloom_restarts_life(slots, op));
		return add(slots, place, &view, false, NULL, NULL);
	case BLOOM_OP_REMOVE:
		return remove_key(slots, place);
	}
	return 0;
}

u32 bloom_slots_apply(struct bloom_slots *slots, enum bloom_op op, const struct bloom_place *place)
{
	return slots->timed ? apply(slots, op, place, true) : apply(slots, op, place, false);
}

u32 bloom_renew_lease(struct bloom_slots *slots, u64 cycles)
{
	/* The counter was read before the clock, so a stall in between only shortens the lease. */
	u64 time = bloom_slots_time(slots);
	u64 ns_left = slots->tick_ns - bloom_time_in_tick(slots, time);
	u64 length = bloom_env_cycles_in(min_t(u64, ns_left, NSEC_PER_MSEC));
	u32 tick = bloom_tick_at(slots, time);

	if (length) {
		u64 end = cycles + min_t(u64, length, BLOOM_MAX_LEASE_CYCLES);

		atomic64_set(&slots->lease.tick, end << BLOOM_TICK_BITS | tick);
		atomic64_set(&slots->lease.end, end);
	} else if (unlikely(atomic64_read(&slots->lease.end))) {
		/* A counter that is no longer trusted may have gone back, and come here again. */
		atomic64_set(&slots->lease.end, 0);
	}
	return tick;
}

void bloom_slots_init(struct bloom_slots *slots, const struct bloom_spec *spec, atomic64_t *words,
		      const struct bloom_env *env)
{
	*slots = (struct bloom_slots){
		.words = words,
		.timed = spec->window_ns,
		.refresh = spec->flags & BLOOM_SPEC_F_REFRESH,
		.tick_ns = (spec->window_ns + BLOOM_TICKS_PER_WINDOW - 1) / BLOOM_TICKS_PER_WINDOW,
		.env = env,
	};
	slots->buckets = div_u64(spec->bits, BLOOM_KEY_SLOTS * bloom_slot_bits(slots->timed));
}

struct bloom_slot_key bloom_slot_key_of(const struct bloom_slots *slots, u64 index, u64 value)
{
	u64 fingerprint = bloom_fingerprint_of(value, slots->timed) ?: 1;
	u32 left = index / BLOOM_BUCKET_SLOTS, slot = index % BLOOM_BUCKET_SLOTS;

	if (left >= slots->buckets) {
		left = (left - bloom_bucket_distance(slots, fingerprint)) % slots->buckets;
		slot += BLOOM_BUCKET_SLOTS;
	}
	return (struct bloom_slot_key){
		bloom_place_from(slots, left, fingerprint), bloom_tick_of(value), slot
	};
}

u32 bloom_slots_import_key(struct bloom_slots *slots, const struct bloom_slot_key *key,
			   bool in_place)
{
	const struct bloom_place *place = &key->place;
	struct view view = { .timed = slots->timed };

	if (in_place && !find(slots, place, &view, NULL) && !value_of(&view, key->slot) &&
	    replace(slots, place, &view, key->slot,
		    stamped(place->fingerprint, key->tick, view.timed)) &&
	    !empty_a_twin(slots, place))
		return 0;
	return add(slots, place, &view, true, NULL, &key->tick);
}

int bloom_slots_dry_run(const struct bloom_slots *slots, const struct bloom_place *place,
			u8 *taken)
{
	struct view view = { .timed = slots->timed };
	int left, right;
	u32 free;

	if (find(slots, place, &view, NULL))
		return 0;
	read_time(slots, &view);
	free = free_slots(&view);
	left = (int)hweight32(free & BUCKET_MASK) - taken[place->bucket[0]];
	right = (int)hweight32(free >> BLOOM_BUCKET_SLOTS) - taken[place->bucket[1]];
	if (left <= 0 && right <= 0)
		return -ENOSPC;
	taken[place->bucket[right > left]]++;
	return 1;
}
