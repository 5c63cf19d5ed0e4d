/* SPDX-License-Identifier: GPL-2.0 */
/* A kind turns hashes into answers. Each is one table of operations. */
#ifndef BLOOM_KIND_H
#define BLOOM_KIND_H

#include "../core/array.h"
#include "../core/slice.h"

struct bloom_contents;

/**
 * struct bloom_kind_ops - what a kind can do
 * @has_sole_owner: it is faster for a slice that is marked as sole
 * @can_remove: it takes BLOOM_OP_REMOVE; the others never get it
 * @start: optional; set up contents->state, once the words are zeroed
 * @stop: optional; undo that. No RCU reader can see the contents any more.
 * @apply: one hash, under RCU, in any context. Returns as bloom_apply().
 * @apply_slice: the same for the hashes of a slice, in order, up to the first error.
 *	Returns that or 0.
 * @make_room: optional; as bloom_make_room()
 * @lacks_reserve: optional; whether callers that cannot sleep would soon find no room. Under RCU.
 * @keep_reserve: with @lacks_reserve; make that room, if there is the memory
 * @clear: forget every key
 * @describe: fill in the state in @info, which is otherwise zero
 * @merge: optional; add the keys of contents that have the same definition
 * @words_in_use: optional; how many words there are to export, if not the plan's
 * @export: optional; copy out up to @count words from @first on, and return how many
 * @import: optional, with @export; add the keys in such words, and return likewise
 *
 * All but the two that apply, and @lacks_reserve, may sleep.
 * The others after them run with the filter locked,
 * and may return a negative errno.
 */
struct bloom_kind_ops {
	bool has_sole_owner;
	bool can_remove;
	int (*start)(struct bloom_contents *contents);
	void (*stop)(struct bloom_contents *contents);
	int (*apply)(const struct bloom_contents *contents, enum bloom_op op, u64 hash);
	int (*apply_slice)(const struct bloom_contents *contents, struct bloom_slice *slice);
	int (*make_room)(struct bloom_contents *contents);
	bool (*lacks_reserve)(const struct bloom_contents *contents);
	void (*keep_reserve)(struct bloom_contents *contents);
	int (*clear)(struct bloom_contents *contents);
	int (*describe)(struct bloom_contents *contents, struct bloom_info *info);
	int (*merge)(struct bloom_contents *contents, const struct bloom_contents *other);
	u64 (*words_in_use)(const struct bloom_contents *contents);
	ssize_t (*export)(struct bloom_contents *contents, u64 first, __le64 *words, size_t count);
	ssize_t (*import)(struct bloom_contents *contents, u64 first, const __le64 *words,
			  size_t count);
};

extern const struct bloom_kind_ops bloom_bits_ops, bloom_window_ops, bloom_growing_ops;
extern const struct bloom_kind_ops bloom_slots_ops, bloom_slots_window_ops;

/* The @apply of slots.c and of window.c, named so that a packet needs no indirect call. */
int bloom_table_apply(const struct bloom_contents *contents, enum bloom_op op, u64 hash);
int bloom_window_apply(const struct bloom_contents *contents, enum bloom_op op, u64 hash);

/* bits.c: add one bit array's fill to @info. */
int bloom_describe_array(const struct bloom_geometry *geometry, const atomic64_t *words,
			 struct bloom_info *info);

/* bits.c: the @export of a kind whose keys are all in the contents' words. */
ssize_t bloom_export_words(struct bloom_contents *contents, u64 first, __le64 *words, size_t count);

#endif
