// SPDX-License-Identifier: GPL-2.0
/*
 * Exact maps of recent keys, in two generations, of which the older is dropped now and then.
 *
 * The index is an ordered hash table: linear probing, with the keys in descending order. A search
 * for a missing key thus ends early even in a full table, and growing is one pass in order.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "cli/message.h"
#include "exact.h"
#include "memory.h"

#define FEWEST_HOMES	16
#define SPARE_SLOTS	16

/* A header counts the value's words in its low bits, and above them the slots that use it. */
#define ONE_USER	256U
#define IS_OLD		(1ULL << 32)

/* A key has one slot for each different value that the maps give it. An empty slot is all zero. */
struct exact_slot {
	__u64 key;
	__u32 value;	/* where its first word is */
	__u8 maps;
} __attribute__((packed));

/* Spread the caller's keys over the table, and keep them from looking like an empty slot. */
static __u64 spread(__u64 key)
{
	return key * 0x9e3779b97f4a7c15ULL ?: 1;
}

static unsigned int part_of(__u64 key)
{
	return (key >> 24) % EXACT_PARTS;
}

static struct exact_slot *home_of(const struct exact_index *index, __u64 key)
{
	return index->slots + ((~key >> 32) * index->homes >> 32);
}

/* The key's first slot, or the place for it. */
static struct exact_slot *seek(const struct exact_index *index, __u64 key)
{
	static struct exact_slot empty;
	struct exact_slot *slot;

	if (!index->slots)
		return &empty;
	for (slot = home_of(index, key); slot->key > key; slot++)
		;
	return slot;
}

#define for_each_slot(slot, index) \
	for (struct exact_slot *slot = (index)->slots; \
	     slot && slot < (index)->slots + (index)->homes + (index)->spare; slot++)

/* The last slot must stay empty. With more homes, at most one more key overflows than before. */
static void resize(struct exact_index *index, size_t homes)
{
	struct exact_index larger = { NULL, homes, index->spare + SPARE_SLOTS, index->used };
	struct exact_slot *next;

	larger.slots = allocate_table(homes + larger.spare, sizeof(*next));
	next = larger.slots;
	for_each_slot(slot, index) {
		if (!slot->key)
			continue;
		if (next < home_of(&larger, slot->key))
			next = home_of(&larger, slot->key);
		*next++ = *slot;
	}
	free(index->slots);
	*index = larger;
}

static void insert(struct exact_index *index, struct exact_slot *at, struct exact_slot slot)
{
	struct exact_slot *end = at;

	while (end->key)
		end++;
	memmove(at + 1, at, (end - at) * sizeof(slot));
	*at = slot;
	index->used++;
	if (index->slots[index->homes + index->spare - 1].key)
		resize(index, index->homes);
}

static __u32 value_words(const struct exact_generation *generation, __u32 value)
{
	return generation->words[value - 1] % ONE_USER;
}

/* Returns the place of a copy of @value, which is the latest one if that is equal. */
static __u32 hold_value(struct exact_generation *generation, const char *value, size_t bytes)
{
	__u32 at = generation->latest, count;

	while (bytes > 8 && !memcmp(value + bytes - 8, &(__u64){ 0 }, 8))
		bytes -= 8;
	bytes -= memcmp(value + bytes - 4, &(__u32){ 0 }, 4) ? 0 : 4;
	count = bytes / sizeof(__u32);
	if (at && value_words(generation, at) == count && generation->words[at - 1] < -ONE_USER &&
	    !memcmp(generation->words + at, value, bytes)) {
		generation->words[at - 1] += ONE_USER;
		return at;
	}
	at = generation->free[count];
	if (at) {
		generation->free[count] = generation->words[at];
	} else {
		if (generation->used >= UINT32_MAX - ONE_USER)
			fail("the keys of the longest window take over 16 GiB; give shorter --windows");
		at = generation->used + 1;
		generation->used += 1 + count;
		if (generation->used > generation->size) {
			generation->size = generation->used + generation->used / 4 + 1024;
			generation->words = resize_table(generation->words, generation->size, sizeof(__u32));
		}
	}
	generation->words[at - 1] = ONE_USER + count;
	memcpy(generation->words + at, value, bytes);
	generation->latest = at;
	return at;
}

static void release_value(struct exact_generation *generation, __u32 value)
{
	__u32 *list = &generation->free[value_words(generation, value)];

	generation->words[value - 1] -= ONE_USER;
	if (generation->words[value - 1] >= ONE_USER)
		return;
	generation->words[value] = *list;
	*list = value;
	if (generation->latest == value)
		generation->latest = 0;
}

static void forget_old(struct exact_set *set)
{
	__u64 value[EXACT_VALUE_BYTES / sizeof(__u64)];
	struct exact_index *index;

	for (index = set->old.parts; index < set->old.parts + EXACT_PARTS; index++) {
		for_each_slot(slot, index) {
			if (!set->forget)
				break;
			if (!slot->maps)
				continue;
			exact_load(set, IS_OLD | slot->value, value);
			set->forget(value, slot->maps, set->context);
		}
		free(index->slots);
	}
	free(set->old.words);
	set->old = set->recent;
	set->recent = (struct exact_generation){};
}

void exact_to(struct exact_set *set, __u64 now)
{
	if (set->memory_ns && now - set->began > set->memory_ns) {
		forget_old(set);
		set->began = now;
	}
}

void exact_prefetch(const struct exact_set *set, __u64 key)
{
	const struct exact_generation *generation;

	key = spread(key);
	for (int old = 0; old < 2; old++) {
		generation = old ? &set->old : &set->recent;
		if (generation->parts[part_of(key)].slots) {
			const char *home = (const char *)home_of(&generation->parts[part_of(key)], key);

			__builtin_prefetch(home);
			__builtin_prefetch(home + 64);
		}
	}
}

static __u32 find_in(const struct exact_generation *generation, unsigned int map, __u64 key)
{
	const struct exact_slot *slot;

	for (slot = seek(&generation->parts[part_of(key)], key); slot->key == key; slot++)
		if (slot->maps & 1 << map)
			return slot->value;
	return 0;
}

__u64 exact_find(const struct exact_set *set, unsigned int map, __u64 key)
{
	__u32 value = find_in(&set->recent, map, spread(key));

	if (value)
		return value;
	value = find_in(&set->old, map, spread(key));
	return value ? IS_OLD | value : 0;
}

void exact_load(const struct exact_set *set, __u64 handle, void *value)
{
	const struct exact_generation *generation = handle & IS_OLD ? &set->old : &set->recent;

	memset(value, 0, set->value_bytes);
	if (handle)
		memcpy(value, generation->words + (__u32)handle,
		       value_words(generation, handle) * sizeof(__u32));
}

void exact_store(struct exact_set *set, unsigned int maps, __u64 key, const void *value)
{
	struct exact_slot *slot, *equal = NULL, *vacant = NULL;
	struct exact_index *index, *old;
	__u32 held;

	key = spread(key);
	index = &set->recent.parts[part_of(key)];
	old = &set->old.parts[part_of(key)];
	for (slot = seek(old, key); slot->key == key; slot++)
		slot->maps &= ~maps;
	/* A generation starts with room for as many keys as the last one had. */
	if (index->used >= index->homes - index->homes / 6)
		resize(index, FEWEST_HOMES + (index->homes ? index->homes + index->homes / 4 :
						     old->used + old->used / 4));

	held = hold_value(&set->recent, value, set->value_bytes);
	for (slot = seek(index, key); slot->key == key; slot++) {
		if (slot->maps && !(slot->maps & ~maps))
			release_value(&set->recent, slot->value);
		slot->maps &= ~maps;
		if (!slot->maps)
			vacant = slot;
		else if (slot->value == held)
			equal = slot;
	}
	if (equal) {
		equal->maps |= maps;
		release_value(&set->recent, held);
	} else if (vacant) {
		*vacant = (struct exact_slot){ key, held, maps };
	} else {
		insert(index, slot, (struct exact_slot){ key, held, maps });
	}
}

void exact_copy_maps(struct exact_set *set, unsigned int count)
{
	for (int part = 0; part < EXACT_PARTS; part++) {
		for_each_slot(slot, &set->recent.parts[part])
			slot->maps |= slot->maps << count;
		for_each_slot(slot, &set->old.parts[part])
			slot->maps |= slot->maps << count;
	}
}

void exact_forget_all(struct exact_set *set)
{
	forget_old(set);
	forget_old(set);
}
