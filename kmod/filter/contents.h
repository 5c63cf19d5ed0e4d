/* SPDX-License-Identifier: GPL-2.0 */
/* What a filter holds, and a swap exchanges: definition, seed and keys. */
#ifndef BLOOM_CONTENTS_H
#define BLOOM_CONTENTS_H

#include <linux/errno.h>
#include <linux/indirect_call_wrapper.h>

#include "../core/plan.h"
#include "kind.h"

#define BLOOM_KIND_COUNTERS 6

/**
 * struct bloom_contents - constant, but for @zero and what @words and @state point to
 * @kind: its operations
 * @words: the memory that holds the keys
 * @short_prefixes: a net filter's exact table of them; else NULL
 * @state: the kind's own
 * @plan: the geometry, and how many @words there are
 * @spec: the complete definition
 * @zero: what the kind's counters were when they were last zeroed; under the filter's lock
 * @hasher: made from the seed
 */
struct bloom_contents {
	const struct bloom_kind_ops *kind;
	atomic64_t *words;
	atomic64_t *short_prefixes;
	void *state;
	struct bloom_plan plan;
	struct bloom_spec spec;
	u64 zero[BLOOM_KIND_COUNTERS];
	struct bloom_hasher hasher;
};

struct bloom_contents *bloom_contents_create(const struct bloom_spec *spec);
void bloom_contents_free(struct bloom_contents *contents);

static inline void bloom_contents_keep_reserve(struct bloom_contents *contents)
{
	if (contents->kind->keep_reserve)
		contents->kind->keep_reserve(contents);
}

static inline bool bloom_contents_take(const struct bloom_contents *contents, enum bloom_op op)
{
	return likely(op != BLOOM_OP_REMOVE) || contents->kind->can_remove;
}

/* Runs under rcu_read_lock(). Plain bits are inline, as a call would cost a tenth of a lookup. */
static __always_inline int bloom_contents_apply(const struct bloom_contents *contents,
						enum bloom_op op, u64 hash)
{
	if (!bloom_contents_take(contents, op))
		return -EOPNOTSUPP;
	if (likely(contents->kind == &bloom_bits_ops))
		return bloom_array_apply(&contents->plan.geometry, contents->words, op, hash);
	return INDIRECT_CALL_2(contents->kind->apply, bloom_table_apply, bloom_window_apply,
			       contents, op, hash);
}

int __bloom_check_prefix(const struct bloom_contents *contents, enum bloom_op op,
			 const struct bloom_net_key *key, int answer);

/* Call this with the kind's @answer for every key. It returns the answer to give. */
static __always_inline int bloom_check_prefix(const struct bloom_contents *contents,
					      enum bloom_op op, const void *key, size_t len,
					      int answer)
{
	if (likely(len != sizeof(struct bloom_net_key) || !contents->short_prefixes))
		return answer;
	return __bloom_check_prefix(contents, op, key, answer);
}

/* The bytes that an export with BLOOM_RANGE_F_EXTRA starts with. */
u64 bloom_extra_bytes(const struct bloom_spec *spec);

#endif
