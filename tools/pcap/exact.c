// SPDX-License-Identifier: GPL-2.0
/* An exact set of recent keys: two hash tables, of which the older is dropped now and then. */
#include <stdlib.h>
#include <string.h>

#include "../common/message.h"
#include "exact.h"

#define KEY_WORDS	2
#define FIRST_SIZE	16

static size_t entry_bytes(const struct exact_set *set)
{
	return (KEY_WORDS + set->words) * sizeof(__u64);
}

/* The key's entry, or the empty one where it would go. */
static __u64 *probe(const struct exact_set *set, const struct exact_table *table, const __u64 *key)
{
	size_t at;

	for (at = key[1];; at++) {
		__u64 *entry = table->entries + (at & (table->size - 1)) * (KEY_WORDS + set->words);

		if (!entry[0] || (entry[0] == key[0] && entry[1] == key[1]))
			return entry;
	}
}

static void grow(const struct exact_set *set, struct exact_table *table)
{
	struct exact_table larger = { .size = table->size * 2 ?: FIRST_SIZE, .used = table->used };
	size_t i;

	larger.entries = allocate(larger.size, entry_bytes(set));
	for (i = 0; i < table->size; i++) {
		const __u64 *entry = table->entries + i * (KEY_WORDS + set->words);

		if (entry[0])
			memcpy(probe(set, &larger, entry), entry, entry_bytes(set));
	}
	free(table->entries);
	*table = larger;
}

__u64 *exact_find(struct exact_set *set, struct exact_key key, __u64 now, bool *known)
{
	__u64 *entry, *old;

	if (set->memory_ns && now - set->began > set->memory_ns) {
		free(set->old.entries);
		set->old = set->recent;
		set->recent = (struct exact_table){};
		set->began = now;
	}
	if (set->recent.used >= set->recent.size / 4 * 3)
		grow(set, &set->recent);

	/* 0 marks an empty entry. */
	key.hashes[0] |= 1;
	entry = probe(set, &set->recent, key.hashes);
	*known = entry[0];
	if (!*known) {
		old = set->old.size ? probe(set, &set->old, key.hashes) : NULL;
		*known = old && old[0];
		memcpy(entry, *known ? old : key.hashes, *known ? entry_bytes(set) : sizeof(key));
		set->recent.used++;
	}
	return entry + KEY_WORDS;
}
