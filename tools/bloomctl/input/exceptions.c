// SPDX-License-Identifier: GPL-2.0
/* The addresses that --except keeps out of a list. */
#include <stdlib.h>

#include "exceptions.h"

static int compare(const __u8 *a, const __u8 *b)
{
	return memcmp(a, b, BLOOM_ADDRESS_BYTES);
}

bool exceptions_add(struct exceptions *exceptions, const struct address_range *range)
{
	struct range_set *set = holds_ipv4(range) ? &exceptions->ipv4 : &exceptions->ipv6;

	if (set->count == set->room) {
		size_t room = 2 * set->room ?: 64;
		struct address_range *ranges = reallocarray(set->ranges, room, sizeof(*ranges));

		if (!ranges)
			return false;
		set->ranges = ranges;
		set->room = room;
	}
	set->ranges[set->count++] = *range;
	return true;
}

static int by_first(const void *a, const void *b)
{
	const struct address_range *left = a, *right = b;

	return compare(left->first, right->first);
}

/* Ranges that overlap become one, so that their ends are in order too. */
static void sort_set(struct range_set *set)
{
	struct address_range *kept = set->ranges;
	size_t i;

	if (!set->count)
		return;
	qsort(set->ranges, set->count, sizeof(*set->ranges), by_first);
	for (i = 1; i < set->count; i++) {
		if (compare(set->ranges[i].first, kept->last) > 0)
			*++kept = set->ranges[i];
		else if (compare(set->ranges[i].last, kept->last) > 0)
			memcpy(kept->last, set->ranges[i].last, BLOOM_ADDRESS_BYTES);
	}
	set->count = kept - set->ranges + 1;
}

void exceptions_sort(struct exceptions *exceptions)
{
	sort_set(&exceptions->ipv4);
	sort_set(&exceptions->ipv6);
}

/* The index of the first range that ends at or after @address. */
static size_t first_to_reach(const struct range_set *set, const __u8 *address)
{
	size_t low = 0, high = set->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare(set->ranges[middle].last, address) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The caller knows that there is such an address. */
static void address_before(__u8 *to, const __u8 *address)
{
	int i = BLOOM_ADDRESS_BYTES;

	memcpy(to, address, BLOOM_ADDRESS_BYTES);
	while (!to[--i]--)
		;
}

static void address_after(__u8 *to, const __u8 *address)
{
	int i = BLOOM_ADDRESS_BYTES;

	memcpy(to, address, BLOOM_ADDRESS_BYTES);
	while (!++to[--i])
		;
}

bool exceptions_subtract(const struct exceptions *exceptions, struct address_range range,
			 void (*take)(const struct address_range *part, void *context),
			 void *context)
{
	const struct range_set *set = holds_ipv4(&range) ? &exceptions->ipv4 : &exceptions->ipv6;
	size_t first = first_to_reach(set, range.first), i;

	for (i = first; i < set->count && compare(set->ranges[i].first, range.last) <= 0; i++) {
		const struct address_range *hole = &set->ranges[i];
		struct address_range part = range;

		if (compare(hole->first, range.first) > 0) {
			address_before(part.last, hole->first);
			take(&part, context);
		}
		if (compare(hole->last, range.last) >= 0)
			return true;
		address_after(range.first, hole->last);
	}
	take(&range, context);
	return i > first;
}
