// SPDX-License-Identifier: GPL-2.0
/* An exact set of recent keys: two hash tables, of which the older is dropped now and then. */
#include <stdlib.h>
#include <string.h>

#include "cli/message.h"
#include "exact.h"

#define FIRST_SLOTS	16
#define MOST_SLOTS	(1ULL << 31)

struct entry {
	struct exact_key key;	/* zero once it has moved to the recent table */
	__u64 value[];
};

static size_t entry_bytes(const struct exact_set *set)
{
	return sizeof(struct entry) + set->value_bytes;
}

static struct entry *entry_at(const struct exact_set *set, const struct exact_table *table,
			      size_t number)
{
	return (struct entry *)(table->entries + (number - 1) * entry_bytes(set));
}

static __u32 tag_of(struct exact_key key)
{
	return key.hashes[1] >> 32;
}

/* The key's slot, or the empty one where it would go. */
static struct exact_slot *probe(const struct exact_set *set, const struct exact_table *table,
				struct exact_key key)
{
	size_t at;

	for (at = tag_of(key);; at++) {
		struct exact_slot *slot = &table->index[at & (table->slots - 1)];

		if (!slot->number || (slot->tag == tag_of(key) &&
				      !memcmp(entry_at(set, table, slot->number), &key, sizeof(key))))
			return slot;
	}
}

static void grow(const struct exact_set *set, struct exact_table *table)
{
	size_t slots = table->slots * 2 ?: FIRST_SLOTS, i, at;
	struct exact_slot *index;

	if (table->slots == MOST_SLOTS)
		fail("over %llu keys in one window; give shorter --windows", MOST_SLOTS / 2);
	index = allocate(slots, sizeof(*index));
	for (i = 0; i < table->slots; i++) {
		if (!table->index[i].number)
			continue;
		for (at = table->index[i].tag; index[at & (slots - 1)].number; at++)
			;
		index[at & (slots - 1)] = table->index[i];
	}
	free(table->index);
	table->index = index;
	table->slots = slots;
	table->entries = reallocarray(table->entries, slots / 2, entry_bytes(set));
	if (!table->entries)
		fail("out of memory for the keys of the longest window; give shorter --windows");
}

static void forget_old(struct exact_set *set)
{
	size_t number;

	for (number = 1; set->forget && number <= set->old.used; number++)
		if (entry_at(set, &set->old, number)->key.hashes[0])
			set->forget(entry_at(set, &set->old, number)->value, set->context);
	free(set->old.index);
	free(set->old.entries);
	set->old = set->recent;
	set->recent = (struct exact_table){};
}

void *exact_find(struct exact_set *set, struct exact_key key, __u64 now, bool *known)
{
	struct exact_slot *slot;
	struct entry *entry;
	size_t old;

	if (set->memory_ns && now - set->began > set->memory_ns) {
		forget_old(set);
		set->began = now;
	}
	if (set->recent.used == set->recent.slots / 2)
		grow(set, &set->recent);

	/* No key may look like an entry that has moved. */
	key.hashes[0] |= 1;
	slot = probe(set, &set->recent, key);
	*known = slot->number;
	if (*known)
		return entry_at(set, &set->recent, slot->number)->value;

	*slot = (struct exact_slot){ tag_of(key), ++set->recent.used };
	entry = entry_at(set, &set->recent, slot->number);
	entry->key = key;
	old = set->old.slots ? probe(set, &set->old, key)->number : 0;
	*known = old;
	if (!old)
		return memset(entry->value, 0, set->value_bytes);
	entry_at(set, &set->old, old)->key = (struct exact_key){};
	return memcpy(entry->value, entry_at(set, &set->old, old)->value, set->value_bytes);
}

void exact_prefetch(const struct exact_set *set, struct exact_key key)
{
	if (set->recent.slots)
		__builtin_prefetch(&set->recent.index[tag_of(key) & (set->recent.slots - 1)]);
	if (set->old.slots)
		__builtin_prefetch(&set->old.index[tag_of(key) & (set->old.slots - 1)]);
}

static struct exact_table copy_table(const struct exact_set *set, struct exact_table table)
{
	if (table.slots) {
		table.index = memcpy(allocate(table.slots, sizeof(*table.index)), table.index,
				     table.slots * sizeof(*table.index));
		table.entries = memcpy(allocate(table.slots / 2, entry_bytes(set)), table.entries,
				       table.used * entry_bytes(set));
	}
	return table;
}

struct exact_set exact_copy(const struct exact_set *set)
{
	struct exact_set copy = *set;

	copy.recent = copy_table(set, set->recent);
	copy.old = copy_table(set, set->old);
	return copy;
}

void exact_forget_all(struct exact_set *set)
{
	forget_old(set);
	forget_old(set);
}
