/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Bits that grow: a chain of arrays with one hash, each larger and stricter than
 * the last. Keys go into the last of these levels, and are looked for in all.
 * docs/design.md has the protocol.
 */
#ifndef BLOOM_CORE_CHAIN_H
#define BLOOM_CORE_CHAIN_H

#include "generations.h"

struct bloom_plan;
struct bloom_slice;

/* As many as take a first capacity of 1 to the largest array. */
#define BLOOM_MAX_LEVELS	18

/* The levels in use, and those that have memory, share a word so as to change together. */
#define BLOOM_CHAIN_STATE(used, ready)	((ready) << 8 | (used))
#define BLOOM_LEVELS_USED(state)	((state) & 255)
#define BLOOM_LEVELS_READY(state)	((state) >> 8)

/* What bloom_chain_apply() found and did. */
#define BLOOM_CHAIN_PRESENT		BIT(0)
#define BLOOM_CHAIN_NO_ROOM		BIT(1)	/* the key was left out */
#define BLOOM_CHAIN_INSERTED(level)	BIT(2 + (level))	/* the caller counts it */

struct bloom_level {
	struct bloom_geometry geometry;
	atomic64_t *words;
	u64 capacity;
	u64 rate;	/* its share of the error rate of one try */
};

/**
 * struct bloom_chain - the levels
 * @state: see BLOOM_CHAIN_STATE(). Anyone may take a ready level into use. Only one
 *	at a time may append a level, or cut the chain back.
 * @levels: constant while they are ready
 * @keys: distinct keys in each level, within bloom_generation_slack()
 * @booked: room that slices under way may still use. It counts against every level,
 *	because a slice that stalls puts its keys into each level that came meanwhile.
 */
struct bloom_chain {
	atomic_t state;
	struct bloom_level levels[BLOOM_MAX_LEVELS];

	atomic64_t keys[BLOOM_MAX_LEVELS] ____cacheline_aligned;
	atomic64_t booked;
};

/**
 * struct bloom_chain_caller - what lasts from key to key within one RCU read lock
 * @sole: nobody else can add keys meanwhile
 * @ordered_levels: how many levels were in use at its last smp_mb(), so that it needs
 *	another only when that changes; 0 at first
 */
struct bloom_chain_caller {
	bool sole;
	u32 ordered_levels;
};

/* Each level is four times the last, so that a lookup has few to visit. */
static inline u64 bloom_level_capacity(const struct bloom_spec *spec, u32 index)
{
	return spec->capacity << 2 * index;
}

static __always_inline int bloom_chain_state(const struct bloom_chain *chain)
{
	/* Pairs with bloom_chain_append(): a level that is ready is seen whole and zeroed. */
	return atomic_read_acquire(&chain->state);
}

static __always_inline s64 bloom_level_most_keys(const struct bloom_level *level)
{
	return level->capacity + bloom_generation_slack(level->capacity) + 1;
}

static __always_inline u64 bloom_level_room(const struct bloom_chain *chain, u32 index)
{
	/* Pairs with end_booking(): a slice's keys are seen as booked, or as counted, or both. */
	s64 booked = atomic64_read_acquire(&chain->booked);
	s64 room = bloom_level_most_keys(&chain->levels[index]) - booked -
		   atomic64_read(&chain->keys[index]);

	return room > 0 ? room : 0;
}

/* Returns BLOOM_CHAIN_*. */
u32 bloom_chain_apply(struct bloom_chain *chain, struct bloom_chain_caller *caller,
		      enum bloom_op op, u64 hash);

/*
 * The last step of bloom_chain_apply(): test-and-add in level @index. A rival
 * that saw more levels may have missed the key, so a winner goes on until it has won the
 * last one too.
 */
u32 bloom_chain_win(struct bloom_chain *chain, u32 index, u64 hash);

/* How many more keys the levels that are ready will take. */
u64 bloom_chain_room(const struct bloom_chain *chain);

/* Make @level ready, with its words zeroed; and if @use, take it into use at once. */
void bloom_chain_append(struct bloom_chain *chain, const struct bloom_level *level, bool use);

/* Have at least this many levels in use. They must be ready. */
void bloom_chain_use(struct bloom_chain *chain, u32 levels);

/*
 * Leave only the first level, and return how many were ready. The others' memory
 * must stay, and nothing be appended, until all earlier callers have returned.
 */
u32 bloom_chain_cut_back(struct bloom_chain *chain);

/*
 * chain_batch.c: as bloom_chain_apply() on each key of the slice, counting what is
 * inserted. Returns 0, or -ENOSPC with slice->results left at the key that found no room.
 */
int bloom_chain_batch(struct bloom_chain *chain, struct bloom_slice *slice);

/* chain_sizing.c: all of a level but its words, from a complete @spec. Returns 0 or -EFBIG. */
int bloom_plan_level(const struct bloom_spec *spec, u32 index, struct bloom_level *level);
int bloom_plan_chain(struct bloom_spec *spec, struct bloom_plan *plan);
/* What a full level adds to the error rate of one try. */
u64 bloom_level_rate(const struct bloom_level *level);

#endif
