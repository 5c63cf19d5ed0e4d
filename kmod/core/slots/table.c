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

/* All the slots that are not live, by one comparison each: live values form a range. */
static __always_inline u32 free_slots(const struct view *view)
{
	u64 least = view->timed ? stamped(0, view->now - BLOOM_TICKS_PER_WINDOW, true) : 1;
	u64 span = view->timed ? stamped(0, BLOOM_TICKS_PER_WINDOW + 2, true) : BIT_ULL(32);
	u32 live = 0, i;

#pragma GCC unroll 16
	for (i = 0; i < BLOOM_KEY_SLOTS; i++)
		live = 2 * live + (value_of(view, BLOOM_KEY_SLOTS - 1 - i) - least < span);
	/* Just as the ticks wrap round, that range takes in the value of an empty slot. */
	if (view->timed && unlikely(-least < span))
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

static __always_inline int age_of(const struct view *view, u32 slot)
{
	return bloom_ticks_since(bloom_tick_of(value_of(view, slot)), view->now);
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

/* @tick is that of a key from another table, or NULL for the present one. */
static __always_inline u32 add(struct bloom_slots *slots, const struct bloom_place *place,
			       struct view *view, bool restart_life, const u32 *tick)
{
	u32 evicted = 0;

	for (;;) {
		u32 found, live, free, slot;
		int age = 0;
		u64 value;

		read_slots(slots, place, view);
		read_time(slots, view);
		if (tick)
			age = max(bloom_ticks_since(*tick, view->now), 0);
		value = stamped(place->fingerprint, view->now - age, view->timed);
		found = slots_with(view, place->fingerprint);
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

/* The slots that hold the key now. Most keys that are absent need no clock to tell. */
static __always_inline u32 find(const struct bloom_slots *slots, const struct bloom_place *place,
				struct view *view)
{
	u64 stale = 0;

	for (;;) {
		u32 found, live;

		read_slots(slots, place, view);
		found = slots_with(view, place->fingerprint);
		if (!found)
			return 0;
		read_time(slots, view);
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

	while ((live = find(slots, place, &view)))
		if (replace(slots, place, &view, __ffs(live), 0))
			return BLOOM_SLOT_PRESENT;
	return 0;
}

static __always_inline u32 apply(struct bloom_slots *slots, enum bloom_op op,
				 const struct bloom_place *place, bool timed)
{
	struct view view __uninitialized;

	view.timed = timed;
	switch (op) {
	case BLOOM_OP_TEST:
		return find(slots, place, &view) ? BLOOM_SLOT_PRESENT : 0;
	case BLOOM_OP_ADD:
	case BLOOM_OP_TEST_AND_ADD:
		return add(slots, place, &view, op == BLOOM_OP_ADD || slots->refresh, NULL);
	case BLOOM_OP_REMOVE:
		return remove_key(slots, place);
	}
	return 0;
}

u32 bloom_slots_apply(struct bloom_slots *slots, enum bloom_op op, const struct bloom_place *place)
{
	return slots->timed ? apply(slots, op, place, true) : apply(slots, op, place, false);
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

	if (in_place && !find(slots, place, &view) && !value_of(&view, key->slot) &&
	    replace(slots, place, &view, key->slot,
		    stamped(place->fingerprint, key->tick, view.timed)) &&
	    !empty_a_twin(slots, place))
		return 0;
	return add(slots, place, &view, true, &key->tick);
}

int bloom_slots_dry_run(const struct bloom_slots *slots, const struct bloom_place *place,
			u8 *taken)
{
	struct view view = { .timed = slots->timed };
	int left, right;
	u32 free;

	if (find(slots, place, &view))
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
