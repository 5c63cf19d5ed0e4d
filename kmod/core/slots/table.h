/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A table of fingerprints, or d-left counting Bloom filter: a key lies in the emptier of two
 * buckets, and never moves. docs/design.md states the protocol, and docs/format.md the
 * layout, on which snapshots depend.
 *
 * With no window a slot is a 32-bit fingerprint, and a word holds two. With a window it is a
 * whole word: the tick at which the key came, above its fingerprint. A slot that is too old
 * is simply free, so nothing has to be done as time passes.
 */
#ifndef BLOOM_SLOTS_TABLE_H
#define BLOOM_SLOTS_TABLE_H

#include "core/base/env.h"

#define BLOOM_BUCKET_SLOTS	8
/* In a key's two buckets together. */
#define BLOOM_KEY_SLOTS		(2 * BLOOM_BUCKET_SLOTS)

#define BLOOM_TICK_BITS		30
#define BLOOM_TICK_MASK		((1U << BLOOM_TICK_BITS) - 1)
/* A slot is live until it is more than this many ticks old. */
#define BLOOM_TICKS_PER_WINDOW	8

/* What bloom_slots_apply() found and did. */
#define BLOOM_SLOT_PRESENT	BIT(0)
#define BLOOM_SLOT_NO_ROOM	BIT(1)	/* the key was left out */
#define BLOOM_SLOT_EVICTED	BIT(2)	/* another key went before its time */
#define BLOOM_SLOT_LATER	BIT(3)	/* the key may have a later tick than the caller's */

/* Under a millisecond. This bounds the harm if the counter jumps back, as it may in a suspend. */
#define BLOOM_MAX_LEASE_CYCLES	BIT(20)

/**
 * struct bloom_lease - a tick that is sure to last for a while, so that adds can skip the clock
 * @end: the value of bloom_env_cycles() until which it lasts
 * @tick: the tick, below the low bits of @end. Callers write both words with no lock, and those
 *	bits show whether the two belong together.
 */
struct bloom_lease {
	atomic64_t end;
	atomic64_t tick;
};

/**
 * struct bloom_slots - the table
 * @words: the left buckets, and then the right ones
 * @buckets: on each side
 * @timed: it has a window
 * @refresh: test-and-add restarts the life of a key that is present
 * @first_tick: the tick that began at @epoch
 * @epoch: a time by bloom_env_now(). It and @first_tick change only while the table is empty.
 * @tick_ns: the length of a tick
 * @env: tells the time
 * @lease: the present tick, unless the lease has ended
 */
struct bloom_slots {
	atomic64_t *words;
	u32 buckets;
	bool timed;
	bool refresh;
	u32 first_tick;
	atomic64_t epoch;
	u64 tick_ns;
	const struct bloom_env *env;
	struct bloom_lease lease;
};

/**
 * struct bloom_place - a key, as far as the table can tell
 * @bucket: the left and the right one, counted from the table's start
 * @fingerprint: never 0, which is an empty slot
 */
struct bloom_place {
	u32 bucket[2];
	u64 fingerprint;
};

static __always_inline u32 bloom_slot_bits(bool timed)
{
	return timed ? 64 : 32;
}

static __always_inline u32 bloom_fingerprint_bits(bool timed)
{
	return timed ? 64 - BLOOM_TICK_BITS : 32;
}

static __always_inline u64 bloom_fingerprint_of(u64 value, bool timed)
{
	return value & (BIT_ULL(bloom_fingerprint_bits(timed)) - 1);
}

static __always_inline u32 bloom_bucket_words(bool timed)
{
	return BLOOM_BUCKET_SLOTS * bloom_slot_bits(timed) / BLOOM_WORD_BITS;
}

/*
 * The distance from a key's left bucket to its right one. It depends on the fingerprint alone, so
 * that a merge can work out both buckets from one slot.
 */
static __always_inline u32 bloom_bucket_distance(const struct bloom_slots *slots, u64 fingerprint)
{
	return fingerprint * slots->buckets >> bloom_fingerprint_bits(slots->timed);
}

static __always_inline struct bloom_place bloom_place_from(const struct bloom_slots *slots,
							   u32 left, u64 fingerprint)
{
	u32 right = left + bloom_bucket_distance(slots, fingerprint);

	/* Wrap round within the right side, which starts at slots->buckets. */
	right += right < slots->buckets ? slots->buckets : 0;
	return (struct bloom_place){ { left, right }, fingerprint };
}

/* The low bits of the hash are the fingerprint, and the others pick the left bucket. */
static __always_inline struct bloom_place bloom_place_of(const struct bloom_slots *slots, u64 hash)
{
	u64 fingerprint = bloom_fingerprint_of(hash, slots->timed);

	return bloom_place_from(slots, ((hash - fingerprint) >> 32) * slots->buckets >> 32,
				fingerprint ?: 1);
}

static __always_inline void bloom_slots_prefetch(const struct bloom_slots *slots,
						 const struct bloom_place *place)
{
	bloom_prefetch(slots->words + (size_t)place->bucket[0] * bloom_bucket_words(slots->timed));
	bloom_prefetch(slots->words + (size_t)place->bucket[1] * bloom_bucket_words(slots->timed));
}

/* The time since the epoch, which is read after any slot that was read before this call. */
static __always_inline u64 bloom_slots_time(const struct bloom_slots *slots)
{
	return bloom_env_now(slots->env) - atomic64_read(&slots->epoch);
}

static __always_inline u32 bloom_tick_at(const struct bloom_slots *slots, u64 time)
{
	return (READ_ONCE(slots->first_tick) + div64_u64(time, slots->tick_ns)) & BLOOM_TICK_MASK;
}

static __always_inline u64 bloom_time_in_tick(const struct bloom_slots *slots, u64 time)
{
	return time - div64_u64(time, slots->tick_ns) * slots->tick_ns;
}

/* Returns 0 if the table has no window. */
static __always_inline u32 bloom_tick_now(const struct bloom_slots *slots)
{
	return slots->timed ? bloom_tick_at(slots, bloom_slots_time(slots)) : 0;
}

/* Read the clock, and return the tick. The caller has just read @cycles. */
u32 bloom_renew_lease(struct bloom_slots *slots, u64 cycles);

/*
 * The tick, for a table with a window. The clock waits for all earlier reads, which would take
 * a third of a packet's time. This does not, so it may be older than slots that were read before.
 */
static __always_inline u32 bloom_recent_tick(struct bloom_slots *slots)
{
	u64 cycles = bloom_env_cycles(), end = atomic64_read(&slots->lease.end);
	u64 tick = atomic64_read(&slots->lease.tick) ^ end << BLOOM_TICK_BITS;

	if (likely(end - cycles - 1 < BLOOM_MAX_LEASE_CYCLES && tick <= BLOOM_TICK_MASK))
		return tick;
	return bloom_renew_lease(slots, cycles);
}

/* Ticks wrap, so this is negative for a tick that is to come, and for a very old one. */
static __always_inline int bloom_ticks_since(u32 tick, u32 now)
{
	return (int)((now - tick) << (32 - BLOOM_TICK_BITS)) >> (32 - BLOOM_TICK_BITS);
}

static __always_inline u32 bloom_tick_of(u64 value)
{
	return value >> bloom_fingerprint_bits(true);
}

/*
 * @now must be read after the slot, which should then be no younger. But the kernel's
 * fast clock can differ a little between CPUs, so the next tick counts as live too.
 */
static __always_inline bool bloom_slot_is_live(u64 value, u32 now, bool timed)
{
	if (!timed)
		return (u32)value;
	return value && ((now + 1 - bloom_tick_of(value)) & BLOOM_TICK_MASK) <=
			BLOOM_TICKS_PER_WINDOW + 1;
}

void bloom_slots_init(struct bloom_slots *slots, const struct bloom_spec *spec, atomic64_t *words,
		      const struct bloom_env *env);

/* Returns BLOOM_SLOT_*. */
u32 bloom_slots_apply(struct bloom_slots *slots, enum bloom_op op, const struct bloom_place *place);

static __always_inline bool bloom_restarts_life(const struct bloom_slots *slots, enum bloom_op op)
{
	return op == BLOOM_OP_ADD || slots->refresh;
}

/*
 * Test and add a key in a table with a window. @now is a tick that was read before this call,
 * however long before. The key's life counts from it, or from a later one. Returns BLOOM_SLOT_*.
 */
u32 bloom_slots_add_at(struct bloom_slots *slots, const struct bloom_place *place, u32 now,
		       bool restart_life);
/* The same for a test. */
u32 bloom_slots_test_at(const struct bloom_slots *slots, const struct bloom_place *place, u32 now);

/* A key of another table like this one, with its tick by our clock, and the slot that it had. */
struct bloom_slot_key {
	struct bloom_place place;
	u32 tick;
	u32 slot;
};

/* Returns the key that another table holds as @value in its slot number @index. */
struct bloom_slot_key bloom_slot_key_of(const struct bloom_slots *slots, u64 index, u64 value);

/*
 * Add the key, or give it this tick if that is younger than its own. With @in_place it keeps
 * its slot if it can, so that any table fits into an empty one. Returns BLOOM_SLOT_*.
 */
u32 bloom_slots_import_key(struct bloom_slots *slots, const struct bloom_slot_key *key,
			   bool in_place);

/*
 * Work out whether bloom_slots_import_key() would find a slot, without writing one. @taken has a
 * byte for each bucket, which counts the slots that earlier calls would have filled. Returns 1
 * for a new key, 0 for one that is present, or -ENOSPC.
 */
int bloom_slots_dry_run(const struct bloom_slots *slots, const struct bloom_place *place,
			u8 *taken);

#endif
