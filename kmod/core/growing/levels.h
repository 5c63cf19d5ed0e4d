/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The levels of a growing filter: arrays with one hash, each larger and stricter than
 * the one before. Keys go into the last level, and are looked for in all.
 * docs/design.md has the protocol.
 */
#ifndef BLOOM_GROWING_LEVELS_H
#define BLOOM_GROWING_LEVELS_H

#include "core/bits/claims.h"
#include "core/kind/key_count.h"

/* The levels in use, and those that have memory, share a word so as to change together. */
#define BLOOM_LEVELS_STATE(used, ready)	((ready) << 8 | (used))
#define BLOOM_LEVELS_USED(state)	((state) & 255)
#define BLOOM_LEVELS_READY(state)	((state) >> 8)

/* What bloom_levels_apply() found and did. */
#define BLOOM_LEVEL_PRESENT		BIT(0)
#define BLOOM_LEVEL_NO_ROOM		BIT(1)	/* the key was left out */
#define BLOOM_LEVEL_INSERTED		BIT(2)	/* the caller counts it */

struct bloom_level {
	struct bloom_geometry geometry;
	atomic64_t *words;
	u64 capacity;
	u64 rate;	/* its share of the error rate of one try */
};

/**
 * struct bloom_level_file - the words of &struct bloom_levels that processes share through a file
 * @state: the file's. Any process can write it, so it counts only once @follow has checked it.
 * @keys: the file's
 * @precharged: the file's
 * @follow: map the file's new levels, copy its state to that of the levels, and return that
 * @grow: add a level to the file, unless another process has made room
 */
struct bloom_level_file {
	atomic_t *state;
	atomic64_t *keys;
	atomic64_t *precharged;
	int (*follow)(struct bloom_level_file *file);
	int (*grow)(struct bloom_level_file *file);
};

/**
 * struct bloom_levels - the levels
 * @state: see BLOOM_LEVELS_STATE(). Anyone may take a ready level into use. Only one
 *	at a time may append a level, or cut them back.
 * @sealed: if this equals the levels in use, only the last of them can get a claimed key
 * @file: NULL unless the library has mapped the levels from a file
 * @level: each is constant while it is ready
 * @keys: distinct keys in each level, within bloom_count_slack()
 * @precharged: room that is set aside for chunks in progress. It counts against every level,
 *	because a chunk that stalls puts its keys into each level that was added meanwhile.
 */
struct bloom_levels {
	atomic_t state;
	atomic_t sealed;
	struct bloom_level_file *file;
	struct bloom_level level[BLOOM_MAX_LEVELS];

	atomic64_t keys[BLOOM_MAX_LEVELS] ____cacheline_aligned;
	atomic64_t precharged;
};

/**
 * struct bloom_levels_caller - who adds a key
 * @claims: the storage's claims
 * @sole: nobody else can add keys meanwhile
 * @prefetched: it has already called bloom_levels_prefetch()
 * @level: with BLOOM_LEVEL_INSERTED, this is set to the level that got the key
 * @room: and this to the room that the level had
 */
struct bloom_levels_caller {
	atomic64_t *claims;
	bool sole;
	bool prefetched;
	u32 level;
	u64 room;
};

struct bloom_levels_claimant {
	struct bloom_claimant claimant;
	struct bloom_levels *levels;
};

static __always_inline struct bloom_level_file *bloom_file_of(const struct bloom_levels *levels)
{
#ifdef __KERNEL__
	return NULL;
#else
	return levels->file;
#endif
}

static __always_inline atomic_t *bloom_state_word(const struct bloom_levels *levels)
{
	const struct bloom_level_file *file = bloom_file_of(levels);

	return file ? file->state : (atomic_t *)&levels->state;
}

static __always_inline atomic64_t *bloom_level_keys(const struct bloom_levels *levels, u32 index)
{
	const struct bloom_level_file *file = bloom_file_of(levels);

	return (file ? file->keys : (atomic64_t *)levels->keys) + index;
}

static __always_inline atomic64_t *bloom_precharged(const struct bloom_levels *levels)
{
	const struct bloom_level_file *file = bloom_file_of(levels);

	return file ? file->precharged : (atomic64_t *)&levels->precharged;
}

static __always_inline int bloom_levels_state(const struct bloom_levels *levels)
{
	struct bloom_level_file *file = bloom_file_of(levels);
	/* Pairs with bloom_levels_append(): a level that is ready is seen whole and zeroed. */
	int state = atomic_read_acquire(&levels->state);

	/* Pairs with the cmpxchg by which another process publishes a level. */
	if (file && unlikely(atomic_read_acquire(file->state) != state))
		return file->follow(file);
	return state;
}

/* If not, only the first level has keys. This makes no call, so a lookup saves no registers. */
static __always_inline bool bloom_may_have_grown(const struct bloom_levels *levels)
{
	return unlikely(bloom_file_of(levels)) ||
	       unlikely(BLOOM_LEVELS_USED(atomic_read(&levels->state)) != 1);
}

static __always_inline s64 bloom_level_most_keys(const struct bloom_level *level)
{
	return level->capacity + bloom_count_slack(level->capacity) + 1;
}

static __always_inline u64 bloom_level_room(const struct bloom_levels *levels, u32 index)
{
	/* Pairs with commit_precharge(): we see a chunk's keys in one count, or in both. */
	s64 precharged = atomic64_read_acquire(bloom_precharged(levels));
	s64 room = bloom_level_most_keys(&levels->level[index]) - precharged -
		   atomic64_read(bloom_level_keys(levels, index));

	return room > 0 ? room : 0;
}

/* Prefetch the lines of the first @used levels that adding the key is likely to need. */
static __always_inline void bloom_levels_prefetch(const struct bloom_levels *levels, u32 used,
						  u64 hash)
{
	const struct bloom_level *level = &levels->level[--used];

	bloom_array_prefetch(&level->geometry, level->words, hash);
	/* The first line rules out nearly every key that a level lacks. */
	while (used--) {
		level = &levels->level[used];
		bloom_prefetch(&level->words[bloom_line(&level->geometry, hash)]);
	}
}

/* Whether the key is present. */
bool bloom_levels_test(const struct bloom_levels *levels, u64 hash);

/* Returns BLOOM_LEVEL_*. */
u32 bloom_levels_apply(struct bloom_levels *levels, struct bloom_levels_caller *caller,
		       enum bloom_op op, u64 hash);

/*
 * Prepare to claim keys for the last level that is in use in @state. Look for them in the earlier
 * levels only after this, and there is no need to look there again.
 */
void bloom_levels_begin_claims(struct bloom_levels_claimant *caller, struct bloom_levels *levels,
			       int state, atomic64_t *claims);

/* How many more keys the levels that are ready will take. */
u64 bloom_levels_room(const struct bloom_levels *levels);

/* Make @level ready, with its words zeroed; and if @use, take it into use at once. */
void bloom_levels_append(struct bloom_levels *levels, const struct bloom_level *level, bool use);

/* growing.c: make a level ready whose words the caller has mapped. The storage takes them over. */
int bloom_growing_append(struct bloom_storage *storage, const struct bloom_level *level);

/* Have at least this many levels in use. They must be ready. */
void bloom_levels_use(struct bloom_levels *levels, u32 used);

/*
 * Leave only the first level, and return how many were ready. The others' memory
 * must stay, and nothing be appended, until all earlier callers have returned.
 */
u32 bloom_levels_cut_back(struct bloom_levels *levels);

/*
 * levels_batch.c: as bloom_levels_apply() on each key of the chunk, counting what is
 * inserted. Returns 0, or -ENOSPC with chunk->results left at the key that found no room.
 */
int bloom_levels_batch(struct bloom_levels *levels, atomic64_t *claims, struct bloom_chunk *chunk);

#endif
