/* SPDX-License-Identifier: GPL-2.0 */
/* What a filter holds, and a swap exchanges: definition, seed and bits. */
#ifndef BLOOM_CONTENTS_H
#define BLOOM_CONTENTS_H

#include "core/batch.h"
#include "window.h"

/**
 * struct bloom_contents - all but the bits is constant
 * @geometry: of one bit array
 * @words: the bit array; with a window, all three
 * @window: or NULL
 * @hasher: made from the seed
 * @spec: the complete definition
 */
struct bloom_contents {
	struct bloom_geometry geometry;
	atomic64_t *words;
	struct bloom_window *window;
	struct bloom_hasher hasher;
	struct bloom_spec spec;
};

struct bloom_contents *bloom_contents_create(const struct bloom_spec *spec);
void bloom_contents_free(struct bloom_contents *contents);
int bloom_contents_clear(struct bloom_contents *contents);
int bloom_contents_describe(struct bloom_contents *contents, struct bloom_info *info);

/* Runs under rcu_read_lock(). */
static __always_inline bool bloom_contents_apply(const struct bloom_contents *contents,
						 enum bloom_op op, u64 hash)
{
	if (unlikely(contents->window))
		return bloom_window_apply(contents->window, op, hash);
	if (likely(op == BLOOM_OP_TEST))
		return bloom_array_test_fast(&contents->geometry, contents->words, hash);
	return bloom_array_add(&contents->geometry, contents->words, hash);
}

#endif
