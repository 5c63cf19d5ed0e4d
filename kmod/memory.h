/* SPDX-License-Identifier: GPL-2.0 */
/* Bit arrays as memory: the cap, allocation, and passes over a whole array. */
#ifndef BLOOM_MEMORY_H
#define BLOOM_MEMORY_H

#include <linux/atomic.h>

void bloom_memory_init(void);
atomic64_t *bloom_words_alloc(u64 count);
void bloom_words_free(atomic64_t *words, u64 count);

/* These reschedule, and return -EINTR if the task is killed. */
int bloom_words_clear(atomic64_t *words, size_t count);
int bloom_words_merge(atomic64_t *words, const atomic64_t *other, size_t count);
s64 bloom_words_weight(const atomic64_t *words, size_t count);

/* Reading first spares a locked write when there is nothing to set. */
static inline void bloom_word_or(atomic64_t *word, u64 bits)
{
	if (bits & ~atomic64_read(word))
		atomic64_or(bits, word);
}

#endif
