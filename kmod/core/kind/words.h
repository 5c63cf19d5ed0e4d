/* SPDX-License-Identifier: GPL-2.0 */
/* Passes over a whole array, which may be gigabytes. */
#ifndef BLOOM_KIND_WORDS_H
#define BLOOM_KIND_WORDS_H

#include "core/base/env.h"

#define BLOOM_WORDS_PER_BREAK	SZ_16K

/* Call this for each word of a pass. Now and then it lets others run, and may say to stop. */
static __always_inline bool bloom_interrupted_at(size_t word)
{
	return word % BLOOM_WORDS_PER_BREAK == BLOOM_WORDS_PER_BREAK - 1 &&
	       bloom_env_interrupted();
}

/* Keys spread evenly, so any part of an array is a fair sample. */
static inline u32 bloom_words_to_examine(u32 all, const struct bloom_info *info)
{
	return info->flags & BLOOM_INFO_F_SAMPLE ? min_t(u32, all, SZ_1M / sizeof(u64)) : all;
}

/* Reading first saves an atomic write when there is nothing to set. */
static inline void bloom_word_or(atomic64_t *word, u64 bits)
{
	if (bits & ~atomic64_read(word))
		atomic64_or(bits, word);
}

static inline void bloom_words_export(const atomic64_t *words, __le64 *to, size_t count)
{
	while (count--)
		*to++ = cpu_to_le64(atomic64_read(words++));
}

/* Returns how many bits are set in @from. */
static inline u64 bloom_words_import(atomic64_t *words, const __le64 *from, size_t count)
{
	u64 weight = 0;

	for (; count--; from++) {
		bloom_word_or(words++, le64_to_cpu(*from));
		weight += hweight64(le64_to_cpu(*from));
	}
	return weight;
}

/* These return -EINTR if they are told to stop. */
int bloom_words_clear(atomic64_t *words, size_t count);
int bloom_words_merge(atomic64_t *words, const atomic64_t *other, size_t count);
s64 bloom_words_weight(const atomic64_t *words, size_t count);

#endif
