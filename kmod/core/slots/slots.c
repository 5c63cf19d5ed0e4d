// SPDX-License-Identifier: GPL-2.0
/* Testing, adding and removing fingerprints, with no lock. */
#include "slots.h"

#define VIEW_WORDS	(2 * BLOOM_BUCKET_WORDS)
#define TICK_SHIFT	(BLOOM_SLOT_BITS - BLOOM_TICK_BITS)

/* Slots are examined several at once: the two halves of a word, or a byte for each of a bucket. */
#define BOTH_HALVES(value)	((u64)(value) * 0x100000001ULL)
#define ALL_BYTES(value)	((u64)(value) * 0x0101010101010101ULL)

/**
 * struct view - a key's buckets, as they were during one tick
 * @words: the left bucket's and the right one's
 * @reading: of the clock
 * @windowed: a constant, so that each case compiles to code of its own. That holds only
 *	while no view is passed to a function that is not inline.
 *
 * Slots are numbered from 0 to 15: bit 3 is the bucket, bit 2 the half of a word, and
 * the rest the word in the bucket.
 */
struct view {
	u64 words[VIEW_WORDS];
	u64 reading;
	bool windowed;
};

static __always_inline u32 word_number(u32 slot)
{
	return slot / 8 * BLOOM_BUCKET_WORDS + slot % BLOOM_BUCKET_WORDS;
}

static __always_inline u32 shift_of(u32 slot)
{
	return slot / 4 % 2 * BLOOM_SLOT_BITS;
}

static __always_inline u32 slot_value(const struct view *view, u32 slot)
{
	return view->words[word_number(slot)] >> shift_of(slot);
}

static __always_inline atomic64_t *word_at(const struct bloom_slots *slots,
					   const struct bloom_place *place, u32 number)
{
	return bloom_bucket(slots, place->bucket[number / BLOOM_BUCKET_WORDS]) +
	       number % BLOOM_BUCKET_WORDS;
}

static __always_inline u32 fingerprint_of(u32 value, bool windowed)
{
	return windowed ? value & ((1U << TICK_SHIFT) - 1) : value;
}

static __always_inline u32 age_of(u32 value, u64 reading)
{
	return bloom_ticks_between(value >> TICK_SHIFT, bloom_tick_of(reading));
}

/*
 * For each slot of the word, in the low byte of its half: 0 if it is empty, and
 * otherwise its tick, or 1 if there is no window.
 */
static __always_inline u64 marks_of(u64 word, bool windowed)
{
	if (windowed)
		return word >> TICK_SHIFT & BOTH_HALVES(BLOOM_TICK_MASK);
	/* Any bit that is set carries into the top one. */
	return (((word & BOTH_HALVES(0x7fffffff)) + BOTH_HALVES(0x7fffffff)) | word) >> 31 &
	       BOTH_HALVES(1);
}

/* The top bit of each byte of @marks that is at least @least, and rubbish below it. */
static __always_inline u64 marks_at_least(u64 marks, u32 least)
{
	return marks + ALL_BYTES(0x80 - least);
}

/* The top bit of each byte whose mark is that of a live slot. */
static __always_inline u64 live_marks(u64 marks, u64 reading, bool windowed)
{
	u32 tick = bloom_tick_of(reading);
	bool wraps = tick <= BLOOM_TICKS_PER_WINDOW;
	u32 oldest = tick - BLOOM_TICKS_PER_WINDOW + (wraps ? BLOOM_TICKS : 0);

	if (!windowed)
		return marks << 7;
	/* Live ticks run from the oldest to this one. If they wrap, they run from 1 too. */
	return (marks_at_least(marks, oldest) ^ marks_at_least(marks, tick + 1) ^
		marks_at_least(marks, wraps ? 1 : 0x80)) & ALL_BYTES(0x80);
}

/* The top bit of a byte for each free slot of the bucket. */
static __always_inline u64 free_slots(const struct view *view, u32 side)
{
	const u64 *words = view->words + side * BLOOM_BUCKET_WORDS;
	u64 marks = 0;
	u32 i;

#pragma GCC unroll 4
	for (i = 0; i < BLOOM_BUCKET_WORDS; i++)
		marks |= marks_of(words[i], view->windowed) << 8 * i;
	return live_marks(marks, view->reading, view->windowed) ^ ALL_BYTES(0x80);
}

static __always_inline u32 slots_with(const struct view *view, u32 fingerprint)
{
	u64 below_top = BOTH_HALVES(fingerprint_of(0x7fffffff, view->windowed)), borrows = 0;
	u32 set = 0, i;

	/* Mostly there is none. A half that equals the fingerprint always borrows here. */
#pragma GCC unroll 8
	for (i = 0; i < VIEW_WORDS; i++)
		borrows |= ((view->words[i] ^ BOTH_HALVES(fingerprint)) & below_top) -
			   BOTH_HALVES(1);
	if (likely(!(borrows & BOTH_HALVES(0x80000000))))
		return 0;

#pragma GCC unroll 16
	for (i = 0; i < BLOOM_KEY_SLOTS; i++)
		set |= (fingerprint_of(slot_value(view, i), view->windowed) == fingerprint) << i;
	return set;
}

/* A bit for each live slot that holds the fingerprint. */
static __always_inline u32 matches(const struct view *view, u32 fingerprint)
{
	u32 set = slots_with(view, fingerprint), rest;

	for (rest = view->windowed ? set : 0; rest; rest &= rest - 1)
		if (age_of(slot_value(view, __ffs(rest)), view->reading) > BLOOM_TICKS_PER_WINDOW)
			set &= ~BIT(__ffs(rest));
	return set;
}

/*
 * Ticks wrap. A stalled caller with an old reading would take a fresh slot for an
 * ancient one, and with a later reading an ancient one for fresh. So the clock must have
 * stood still meanwhile.
 */
static __always_inline void read_view(const struct bloom_slots *slots,
				      const struct bloom_place *place, struct view *view)
{
	u32 i;

	do {
		view->reading = view->windowed ? bloom_clock_read(&slots->clock) : 0;
#pragma GCC unroll 8
		for (i = 0; i < VIEW_WORDS; i++)
			view->words[i] = atomic64_read(word_at(slots, place, i));
		/* Pairs with the cmpxchg in replace(): the clock has reached each slot's tick. */
		smp_rmb();
	} while (view->windowed && unlikely(view->reading != atomic64_read(&slots->clock.reading)));
}

/*
 * Write the slot, in the table and in the view. This fails if the slot or the other in its
 * word has changed since the view was read, and is otherwise fully ordered.
 */
static __always_inline bool replace(struct bloom_slots *slots, const struct bloom_place *place,
				    struct view *view, u32 slot, u32 value)
{
	u64 before = view->words[word_number(slot)];
	u64 after = before ^ (u64)(slot_value(view, slot) ^ value) << shift_of(slot);

	view->words[word_number(slot)] = after;
	return atomic64_cmpxchg(word_at(slots, place, word_number(slot)), before, after) == before;
}

static __always_inline u32 stamped(const struct bloom_place *place, u64 reading)
{
	return place->fingerprint | (u32)reading << TICK_SHIFT;
}

/* Ties go by the fingerprint, so that under overload no one slot takes all the evictions. */
static __always_inline u32 oldest_slot(const struct view *view, u32 fingerprint)
{
	u32 oldest = fingerprint % BLOOM_KEY_SLOTS, i;

	for (i = 1; i < BLOOM_KEY_SLOTS; i++) {
		u32 slot = (fingerprint + i) % BLOOM_KEY_SLOTS;

		if (age_of(slot_value(view, slot), view->reading) >
		    age_of(slot_value(view, oldest), view->reading))
			oldest = slot;
	}
	return oldest;
}

/* This depends on the buckets alone, so that racing copies of a key choose the same slot. */
static __always_inline u32 first_in_emptier_bucket(u64 left, u64 right)
{
	u32 side = hweight64(right) > hweight64(left);
	/* A branch here would go wrong half the time. */
	u64 free = left ^ ((left ^ right) & -(u64)side);

	return 8 * side + __ffs64(free) / 8;
}

/* Whether the buckets and the clock are still as in the view. */
static __always_inline bool is_current(const struct bloom_slots *slots,
				       const struct bloom_place *place, const struct view *view)
{
	u64 changes = 0;
	u32 i;

#pragma GCC unroll 8
	for (i = 0; i < VIEW_WORDS; i++)
		changes |= view->words[i] ^ atomic64_read(word_at(slots, place, i));
	return !changes && (!view->windowed || view->reading == bloom_clock_read(&slots->clock));
}

/*
 * The clock moved while we wrote the slot, perhaps a long way. A sweep may have passed it
 * before our stale tick got there, so give it the present one.
 */
static void restamp(struct bloom_slots *slots, const struct bloom_place *place, struct view *view,
		    u32 slot, u32 written)
{
	while (slot_value(view, slot) == written && written != stamped(place, view->reading)) {
		if (replace(slots, place, view, slot, stamped(place, view->reading)))
			written = stamped(place, view->reading);
		read_view(slots, place, view);
	}
}

/* Something else changed while we wrote @slot. */
static noinline u32 look_again(struct bloom_slots *slots, const struct bloom_place *place,
			       u64 reading, u32 slot)
{
	struct view view = { .windowed = slots->windowed };
	u32 outcome;

	read_view(slots, place, &view);
	outcome = matches(&view, place->fingerprint) & ~BIT(slot) ? BLOOM_SLOT_PRESENT : 0;
	if (view.reading != reading)
		restamp(slots, place, &view, slot, stamped(place, reading));
	return outcome;
}

static __always_inline u32 add(struct bloom_slots *slots, const struct bloom_place *place,
			       struct view *view, bool restart_life)
{
	u32 outcome, slot;

	do {
		u64 left, right;
		u32 found;

		read_view(slots, place, view);
		found = matches(view, place->fingerprint);
		if (found) {
			outcome = BLOOM_SLOT_PRESENT;
			slot = __ffs(found);
			if (!restart_life ||
			    slot_value(view, slot) == stamped(place, view->reading))
				return outcome;
		} else {
			left = free_slots(view, 0);
			right = free_slots(view, 1);
			if (unlikely(!(left | right)) && !view->windowed)
				return BLOOM_SLOT_NO_ROOM;
			outcome = likely(left | right) ? 0 : BLOOM_SLOT_EVICTED;
			slot = likely(left | right) ? first_in_emptier_bucket(left, right) :
						      oldest_slot(view, place->fingerprint);
		}
	} while (unlikely(!replace(slots, place, view, slot, stamped(place, view->reading))));

	/*
	 * If a neighbour came or went, a racing copy may have chosen another slot. Both
	 * cmpxchgs are fully ordered, so at least one of us now sees the other.
	 */
	if (unlikely(!is_current(slots, place, view)))
		outcome |= look_again(slots, place, view->reading, slot);
	if (view->windowed && bloom_clock_wake_sweeper(&slots->clock))
		outcome |= BLOOM_SLOT_WAKE;
	return outcome;
}

/*
 * Clear the matches of one look at the buckets. Looking again could take a copy that was
 * told meanwhile that it is new, and then one removal would let two be new.
 */
static noinline u32 remove_key(struct bloom_slots *slots, const struct bloom_place *place)
{
	struct view view = { .windowed = slots->windowed };
	u32 outcome = 0, found;

	read_view(slots, place, &view);
	for (found = matches(&view, place->fingerprint); found;) {
		if (replace(slots, place, &view, __ffs(found), 0)) {
			outcome = BLOOM_SLOT_PRESENT;
			found &= found - 1;
		}
		if (found) {
			read_view(slots, place, &view);
			found &= matches(&view, place->fingerprint);
		}
	}
	return outcome;
}

static __always_inline u32 apply(struct bloom_slots *slots, enum bloom_op op,
				 const struct bloom_place *place, bool windowed)
{
	struct view view __uninitialized;

	view.windowed = windowed;
	switch (op) {
	case BLOOM_OP_TEST:
		read_view(slots, place, &view);
		return matches(&view, place->fingerprint) ? BLOOM_SLOT_PRESENT : 0;
	case BLOOM_OP_ADD:
	case BLOOM_OP_TEST_AND_ADD:
		return add(slots, place, &view, op == BLOOM_OP_ADD || slots->refresh);
	case BLOOM_OP_REMOVE:
		return remove_key(slots, place);
	}
	return 0;
}

u32 bloom_slots_apply(struct bloom_slots *slots, enum bloom_op op, const struct bloom_place *place)
{
	return slots->windowed ? apply(slots, op, place, true) : apply(slots, op, place, false);
}

void bloom_slots_init(struct bloom_slots *slots, const struct bloom_spec *spec, atomic64_t *words,
		      u64 now_ns)
{
	slots->words = words;
	slots->buckets = spec->bits / (BLOOM_KEY_SLOTS * BLOOM_SLOT_BITS);
	slots->windowed = spec->window_ns;
	slots->refresh = spec->flags & BLOOM_SPEC_F_REFRESH;
	bloom_clock_init(&slots->clock, spec->window_ns, now_ns);
}

/* The place of the key whose fingerprint lies in word @index. */
static struct bloom_place place_at(const struct bloom_slots *slots, size_t index, u32 fingerprint)
{
	u32 left = index / BLOOM_BUCKET_WORDS;

	if (left >= slots->buckets)
		left = (left - bloom_bucket_distance(slots, fingerprint)) % slots->buckets;
	return bloom_place_from(slots, left, fingerprint);
}

int bloom_slots_rehearse(const struct bloom_slots *slots, size_t index, u64 value, u8 *taken)
{
	int added = 0;

	for (; value; value >>= BLOOM_SLOT_BITS) {
		struct bloom_place place = place_at(slots, index, value);
		struct view view = { .windowed = false };
		int left, right;

		read_view(slots, &place, &view);
		if (!place.fingerprint || matches(&view, place.fingerprint))
			continue;
		left = hweight64(free_slots(&view, 0)) - taken[place.bucket[0]];
		right = hweight64(free_slots(&view, 1)) - taken[place.bucket[1]];
		if (left <= 0 && right <= 0)
			return -ENOSPC;
		taken[place.bucket[right > left]]++;
		added++;
	}
	return added;
}

static int import_slot(struct bloom_slots *slots, size_t index, u32 half, u32 fingerprint,
		       bool in_place)
{
	u32 side = index / BLOOM_BUCKET_WORDS >= slots->buckets;
	u32 slot = side * 8 + half * 4 + index % BLOOM_BUCKET_WORDS;
	struct bloom_place place = place_at(slots, index, fingerprint);
	struct view view = { .windowed = false };

	if (in_place) {
		read_view(slots, &place, &view);
		if (!slot_value(&view, slot) && !matches(&view, fingerprint) &&
		    replace(slots, &place, &view, slot, fingerprint))
			return 0;
	}
	return bloom_slots_apply(slots, BLOOM_OP_ADD, &place) & BLOOM_SLOT_NO_ROOM ? -ENOSPC : 0;
}

int bloom_slots_import(struct bloom_slots *slots, size_t index, u64 value, bool in_place)
{
	int err = 0;
	u32 half;

	for (half = 0; half < 2 && !err; half++, value >>= BLOOM_SLOT_BITS)
		if ((u32)value)
			err = import_slot(slots, index, half, value, in_place);
	return err;
}

/* The clock waits for the sweep, so no slot's age can wrap between these two reads. */
static __always_inline u64 sweep_word(struct bloom_slots *slots, atomic64_t *word)
{
	u64 before, live, after;

	do {
		/* Pairs with the cmpxchg in replace(): the clock has reached each slot's tick. */
		before = atomic64_read_acquire(word);
		live = live_marks(marks_of(before, true), atomic64_read(&slots->clock.reading),
				  true);
		after = before & (live >> 7) * 0xffffffff;
	} while (after != before && atomic64_cmpxchg(word, before, after) != before);
	return after;
}

bool bloom_slots_sweep(struct bloom_slots *slots, atomic64_t *words, size_t count)
{
	u64 left = 0;
	size_t i;

	for (i = 0; i < count; i++)
		left |= sweep_word(slots, &words[i]);
	return left;
}

u32 bloom_slots_count(const struct bloom_slots *slots, const atomic64_t *word)
{
	/* As in sweep_word(). */
	u64 marks = marks_of(atomic64_read_acquire(word), slots->windowed);

	return hweight64(live_marks(marks, atomic64_read(&slots->clock.reading), slots->windowed));
}
