// SPDX-License-Identifier: GPL-2.0
/* Passes over a whole array. */
#include "words.h"

int bloom_words_clear(atomic64_t *words, size_t count)
{
	size_t i;

	for (i = 0; i < count; i++) {
		if (bloom_interrupted_at(i))
			return -EINTR;
		atomic64_set(&words[i], 0);
	}
	return 0;
}

int bloom_words_merge(atomic64_t *words, const atomic64_t *other, size_t count)
{
	size_t i;

	for (i = 0; i < count; i++) {
		if (bloom_interrupted_at(i))
			return -EINTR;
		bloom_word_or(&words[i], atomic64_read(&other[i]));
	}
	return 0;
}

s64 bloom_words_weight(const atomic64_t *words, size_t count)
{
	s64 weight = 0;
	size_t i;

	for (i = 0; i < count; i++) {
		if (bloom_interrupted_at(i))
			return -EINTR;
		weight += hweight64(atomic64_read(&words[i]));
	}
	return weight;
}
