/* SPDX-License-Identifier: GPL-2.0 */
/* The interface of a kind. Each kind has a folder, and a row in definition.c. */
#ifndef BLOOM_KIND_KIND_H
#define BLOOM_KIND_KIND_H

#include "core/base/key_types.h"
#include "chunk.h"
#include "words.h"

/**
 * struct bloom_geometry - where a key's bits lie
 * @bits: size of the array
 * @lines: the size in cache lines, if the layout is blocked
 * @layout: an &enum bloom_layout
 * @path: an &enum bloom_path
 * @visits: per key, lines of a blocked array or bits of a classic one
 * @bits_per_word: blocked: bits in each of a visit's two words: 1, 2 or 4
 */
struct bloom_geometry {
	u64 bits;
	u32 lines;
	u8 layout;
	u8 path;
	u8 visits;
	u8 bits_per_word;
};

/**
 * struct bloom_plan - all that follows from a definition
 * @geometry: the shape of one array; of the first, if there are several sizes
 * @words: how many 64-bit words the storage starts with
 * @count_words: how many counts of keys an export has after the @words
 * @bytes: the size of all arrays together
 * @capacity_now: the capacity of all arrays together
 * @predicted_rate: the error rate at that capacity
 * @flaw: why the definition was refused, as for bloom_refuse()
 */
struct bloom_plan {
	struct bloom_geometry geometry;
	u64 words;
	u32 count_words;
	u64 bytes;
	u64 capacity_now;
	u64 predicted_rate;
	const char *flaw;
};

/**
 * struct bloom_clock - where a window stands, as a snapshot records it
 * @number: the present tick, or the array that is the current generation
 * @age_ns: how long ago that tick or generation began
 */
struct bloom_clock {
	u64 number;
	u64 age_ns;
};

/* How many fields of a &struct bloom_info are counters that the kind keeps. */
#define BLOOM_KIND_COUNTERS 6

/**
 * struct bloom_storage - what a filter holds, and a swap exchanges
 * @kind: its operations
 * @words: the memory that holds the keys
 * @claims: BLOOM_CLAIMS words, as in bits/claims.h; or NULL if the kind has none, or if @one_thread
 * @short_prefixes: a net filter's exact table of short prefixes, or NULL
 * @state: private to the kind
 * @mapped_state: the state that a process needs to test keys in mapped @words
 * @env: private to the environment
 * @plan: the geometry, and how many @words there are
 * @spec: the complete definition
 * @one_thread: no two calls on it ever overlap
 * @clock_is_set: a window's clock has been imported, so its keys may be; under the filter's lock
 * @refs: one for its filter, and one for each caller that is describing it
 * @zero: what the kind's counters were when they were last zeroed
 * @hasher: made from the seed
 *
 * All is constant but @clock_is_set, @refs, @zero and what the pointers lead to.
 */
struct bloom_storage {
	const struct bloom_kind_ops *kind;
	atomic64_t *words;
	atomic64_t *claims;
	atomic64_t *short_prefixes;
	void *state;
	atomic64_t *mapped_state;
	struct bloom_env *env;
	struct bloom_plan plan;
	struct bloom_spec spec;
	bool one_thread;
	bool clock_is_set;
	refcount_t refs;
	u64 zero[BLOOM_KIND_COUNTERS];
	struct bloom_hasher hasher;
};

/**
 * struct bloom_kind_ops - what a kind can do
 * @has_sole_owner: it is faster for a chunk that is marked as sole
 * @has_claims: its test-and-add uses the storage's claims
 * @can_remove: it takes BLOOM_OP_REMOVE; the others never get it
 * @sized_by_rate: its capacity and rate give its geometry, and its bits vary
 * @plan: check the kind's own rules, complete @spec and fill in @plan. It may leave the
 *	plan's bytes and capacity zero for the obvious values. Fails as BLOOM_IOC_PLAN does.
 * @start: optional; set up storage->state, once the words are zeroed
 * @stop: optional; undo @start. Nobody else can reach the storage any more.
 * @apply: test, add or remove one hash, under RCU, in any context. Returns as bloom_apply().
 * @prefetch_hash: optional; start to fetch what @apply will read for this hash
 * @apply_chunk: do so for each key of a chunk, in order. Returns the first error, or 0.
 * @test_mapped: test a hash in a process that has mapped the kernel's words and mapped state
 *	read-only. NULL if @apply can do that.
 * @lacks_reserve: optional; under RCU, whether callers that cannot sleep will soon find no room
 * @maintain: optional; do the work that is due, while other operations go on. The environment
 *	calls it after bloom_env_kick(), and at the time that it last returned, unless that is 0.
 * @describe: fill in the state in @info, while other operations go on
 * @keep_reserve: with @lacks_reserve; make that room, if there is the memory
 * @make_room: optional; as bloom_make_room()
 * @clear: forget every key
 * @merge: optional; add the keys of a storage that has the same geometry and seed
 * @words_in_use: optional; how many words there are to export, if not the plan's
 * @export: copy out up to @count words from @first on, and return how many were copied
 * @import: add the keys in exported words, and return how many words were used
 * @export_levels: optional; fill in the levels in use
 * @import_levels: with @export_levels; take these levels into use. Fails as BLOOM_IOC_IMPORT does.
 * @read_clock: for a window; return the clock that an export starts with
 * @set_clock: for a window; resume from a clock that was read @elapsed nanoseconds ago. Fails
 *	with -EBUSY if the filter has keys.
 *
 * @maintain and the operations after it may sleep. @keep_reserve and those after it run with the
 * filter locked.
 */
struct bloom_kind_ops {
	bool has_sole_owner;
	bool has_claims;
	bool can_remove;
	bool sized_by_rate;
	int (*plan)(struct bloom_spec *spec, struct bloom_plan *plan);
	int (*start)(struct bloom_storage *storage);
	void (*stop)(struct bloom_storage *storage);
	int (*apply)(const struct bloom_storage *storage, enum bloom_op op, u64 hash);
	void (*prefetch_hash)(const struct bloom_storage *storage, u64 hash);
	int (*apply_chunk)(const struct bloom_storage *storage, struct bloom_chunk *chunk);
	bool (*test_mapped)(const struct bloom_storage *storage, u64 hash);
	bool (*lacks_reserve)(const struct bloom_storage *storage);
	u64 (*maintain)(struct bloom_storage *storage);
	int (*describe)(struct bloom_storage *storage, struct bloom_info *info);
	void (*keep_reserve)(struct bloom_storage *storage);
	int (*make_room)(struct bloom_storage *storage);
	int (*clear)(struct bloom_storage *storage);
	int (*merge)(struct bloom_storage *storage, const struct bloom_storage *other);
	u64 (*words_in_use)(const struct bloom_storage *storage);
	ssize_t (*export)(struct bloom_storage *storage, u64 first, __le64 *words, size_t count);
	ssize_t (*import)(struct bloom_storage *storage, u64 first, const __le64 *words,
			  size_t count);
	void (*export_levels)(const struct bloom_storage *storage, struct bloom_level_table *table);
	int (*import_levels)(struct bloom_storage *storage, const struct bloom_level_table *table);
	struct bloom_clock (*read_clock)(const struct bloom_storage *storage);
	int (*set_clock)(struct bloom_storage *storage, struct bloom_clock clock, u64 elapsed);
};

extern const struct bloom_kind_ops bloom_bits_ops, bloom_window_ops, bloom_slots_ops;
extern const struct bloom_kind_ops bloom_growing_ops;

/* These are named so that the commonest calls need not be indirect. */
int bloom_slots_apply_hash(const struct bloom_storage *storage, enum bloom_op op, u64 hash);
int bloom_growing_apply_hash(const struct bloom_storage *storage, enum bloom_op op, u64 hash);

#endif
