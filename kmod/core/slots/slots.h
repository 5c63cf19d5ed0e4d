/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The slots kind, a d-left counting Bloom filter: a key is a short fingerprint in the
 * emptier of two buckets, and never moves. docs/design.md states the protocol, and
 * docs/format.md the layout, on which snapshots depend.
 */
#ifndef BLOOM_CORE_SLOTS_H
#define BLOOM_CORE_SLOTS_H

#include "../bits/array.h"
#include "clock.h"

#define BLOOM_SLOT_BITS		32
#define BLOOM_BUCKET_WORDS	4
/* In a key's two buckets together. */
#define BLOOM_KEY_SLOTS		16

/* What bloom_slots_apply() found and did. */
#define BLOOM_SLOT_PRESENT	BIT(0)
#define BLOOM_SLOT_NO_ROOM	BIT(1)	/* the key was left out */
#define BLOOM_SLOT_EVICTED	BIT(2)	/* another key went before its time */
#define BLOOM_SLOT_WAKE		BIT(3)	/* the caller sets up the next sweep */

/**
 * struct bloom_slots - the table
 * @words: the left buckets, and then the right ones. A word is two slots.
 * @buckets: on each side
 * @windowed: a slot holds a tick above its fingerprint
 * @refresh: test-and-add restarts the life of a key that is present
 * @clock: if @windowed
 */
struct bloom_slots {
	atomic64_t *words;
	u32 buckets;
	bool windowed;
	bool refresh;
	struct bloom_clock clock;
};

/**
 * struct bloom_place - a key, as far as the table can tell
 * @bucket: the left and the right one, counted from the table's start
 * @fingerprint: never 0, which is an empty slot
 */
struct bloom_place {
	u32 bucket[2];
	u32 fingerprint;
};

static __always_inline u32 bloom_fingerprint_bits(bool windowed)
{
	return windowed ? BLOOM_SLOT_BITS - BLOOM_TICK_BITS : BLOOM_SLOT_BITS;
}

/* From a key's left bucket to its right one. The fingerprint alone tells, so tables can merge. */
static __always_inline u32 bloom_bucket_distance(const struct bloom_slots *slots, u32 fingerprint)
{
	return (u64)fingerprint * slots->buckets >> bloom_fingerprint_bits(slots->windowed);
}

static __always_inline struct bloom_place bloom_place_from(const struct bloom_slots *slots,
							   u32 left, u32 fingerprint)
{
	u32 right = left + bloom_bucket_distance(slots, fingerprint);

	/* Wrap round within the right side, which starts at slots->buckets. */
	right += right < slots->buckets ? slots->buckets : 0;
	return (struct bloom_place){ { left, right }, fingerprint };
}

static __always_inline struct bloom_place bloom_place_of(const struct bloom_slots *slots, u64 hash)
{
	u32 fingerprint = (u32)hash >> (BLOOM_SLOT_BITS - bloom_fingerprint_bits(slots->windowed));

	return bloom_place_from(slots, (hash >> 32) * slots->buckets >> 32, fingerprint ?: 1);
}

static __always_inline atomic64_t *bloom_bucket(const struct bloom_slots *slots, u32 bucket)
{
	return slots->words + (size_t)bucket * BLOOM_BUCKET_WORDS;
}

static __always_inline void bloom_slots_prefetch(const struct bloom_slots *slots,
						 const struct bloom_place *place)
{
	bloom_prefetch(bloom_bucket(slots, place->bucket[0]));
	bloom_prefetch(bloom_bucket(slots, place->bucket[1]));
}

void bloom_slots_init(struct bloom_slots *slots, const struct bloom_spec *spec, atomic64_t *words,
		      u64 now_ns);

/* Returns BLOOM_SLOT_*. With a window, advance the clock first. */
u32 bloom_slots_apply(struct bloom_slots *slots, enum bloom_op op, const struct bloom_place *place);

/*
 * With no window: add the keys in @value, which was word @index of a table like this
 * one. With @in_place each keeps its slot if it can. Returns 0 or -ENOSPC.
 */
int bloom_slots_import(struct bloom_slots *slots, size_t index, u64 value, bool in_place);

/*
 * Work out what such an import, not in place, would do. @taken has a byte for each bucket,
 * which counts the slots that earlier calls would fill. Returns the new keys, or -ENOSPC.
 */
int bloom_slots_rehearse(const struct bloom_slots *slots, size_t index, u64 value, u8 *taken);

/* Free the stale slots of these words. Returns whether any slot is left in use. */
bool bloom_slots_sweep(struct bloom_slots *slots, atomic64_t *words, size_t count);

/* How many keys the word holds now. */
u32 bloom_slots_count(const struct bloom_slots *slots, const atomic64_t *word);

#endif
