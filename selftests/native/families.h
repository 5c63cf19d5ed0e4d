/* SPDX-License-Identifier: GPL-2.0 */
/* Keys with the patterns that real ones have, and what chance allows of them. */
#ifndef BLOOM_NATIVE_FAMILIES_H
#define BLOOM_NATIVE_FAMILIES_H

#include <math.h>

#include "kmod/core/hash/pieces.h"
#include "filter.h"

enum family { COUNTERS, ADDRESSES, PORT_SWEEPS, URLS, LENGTHS, FAMILIES };

/* Gives the hashes of a family's keys, in order. */
struct key_source {
	const struct bloom_hasher *hasher;
	enum family family;
	u64 next;
	struct bloom_pieces prefix;
};

static inline struct key_source key_source(const struct bloom_storage *filter, enum family family)
{
	static const char url[] = "https://www.example.org/catalogue/2026/archive/items/view?page=1&id=";
	struct key_source source = { &filter->hasher, family };

	bloom_pieces_init(&source.prefix, source.hasher);
	if (family == URLS)
		bloom_pieces_update(&source.prefix, url, strlen(url));
	return source;
}

static inline u64 next_url(struct bloom_pieces digest, u64 number)
{
	char digits[20], *first = digits + sizeof(digits);

	do {
		*--first = '0' + number % 10;
		number /= 10;
	} while (number);
	bloom_pieces_update(&digest, first, digits + sizeof(digits) - first);
	return bloom_pieces_final(&digest);
}

static inline u64 next_hash(struct key_source *source)
{
	u64 number = source->next++, hash;
	__le64 counter = htole64(number);
	__be32 address[4] = { [2] = htobe32(0xffff), htobe32(0x0a000000 + number) };
	struct bloom_flow_key flow = { .dport = htobe16(number), .protocol = 6 };

	switch (source->family) {
	case COUNTERS:
		return bloom_hash(source->hasher, &counter, sizeof(counter));
	case ADDRESSES:
		return bloom_hash(source->hasher, address, sizeof(address));
	case PORT_SWEEPS:
		address[3] = htobe32(0x0a000000 + (number >> 16));
		memcpy(flow.daddr, address, sizeof(address));
		return bloom_hash(source->hasher, &flow, sizeof(flow));
	case URLS:
		return next_url(source->prefix, number);
	default:
		/* Runs of zeroes, each a byte longer. */
		hash = bloom_pieces_final(&source->prefix);
		bloom_pieces_update(&source->prefix, "", 1);
		return hash;
	}
}

/* Apply @op to the next @count keys, and return how many were present. */
static inline u64 apply_next(struct bloom_storage *filter, struct key_source *source,
			     enum bloom_op op, u64 count)
{
	u64 present = 0;

	while (count--)
		present += native_apply_hash(filter, op, next_hash(source));
	return present;
}

/* Four standard deviations of a count with this mean. */
static inline u64 chance_allows(double expected)
{
	return 4 * sqrt(expected) + 1;
}

#endif
