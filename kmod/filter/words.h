/* SPDX-License-Identifier: GPL-2.0 */
/* Passes over a whole array, which may be gigabytes. */
#ifndef BLOOM_WORDS_H
#define BLOOM_WORDS_H

#include <linux/atomic.h>
#include <linux/minmax.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <uapi/linux/bloom.h>

#define BLOOM_WORDS_PER_BREAK	SZ_16K

/* Call this for each word of a pass. Now and then it reschedules, and looks for SIGKILL. */
static __always_inline bool bloom_killed_at(size_t word)
{
	if (word % BLOOM_WORDS_PER_BREAK != BLOOM_WORDS_PER_BREAK - 1)
		return false;
	cond_resched();
	return fatal_signal_pending(current);
}

/* Keys spread evenly, so any part of an array is a fair sample. */
static inline u32 bloom_words_to_examine(u32 all, const struct bloom_info *info)
{
	return info->flags & BLOOM_INFO_F_SAMPLE ? min_t(u32, all, SZ_1M / sizeof(u64)) : all;
}

/* Reading first spares a locked write when there is nothing to set. */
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

/* These return -EINTR if the task is killed. */
int bloom_words_clear(atomic64_t *words, size_t count);
int bloom_words_merge(atomic64_t *words, const atomic64_t *other, size_t count);
s64 bloom_words_weight(const atomic64_t *words, size_t count);

#endif
