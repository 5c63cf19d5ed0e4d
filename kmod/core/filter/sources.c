// SPDX-License-Identifier: GPL-2.0
/*
 * A key is let through as often as the source that had it most. Two sorts of derived keys do
 * the counting, in the filter itself:
 *
 *   a mark    (hash, number, source)  this source has had a repeat with this number
 *   a ticket  (hash, number)          some source has let that repeat through
 *
 * A packet takes a number by adding a mark, and is new if it then adds that number's ticket.
 * Both steps are a test-and-add, so packets that race on one source get different numbers, and
 * of those that race on different sources with one number, one gets the ticket.
 *
 * A mark must last as long as its ticket. Otherwise the source would take the number again,
 * find the old ticket, and lose a packet.
 */
#include "sources.h"

#define TICKET		0
/* A try fails only if another CPU has just taken the number for the same source. */
#define MAX_TRIES	16

static u64 derive(const struct bloom_contents *contents, u64 hash, u32 number, u32 source)
{
	__le64 key[2] = { cpu_to_le64(hash), cpu_to_le64((u64)source << 32 | number) };

	return bloom_hash_any(&contents->hasher, key, sizeof(key));
}

static noinline int apply(const struct bloom_contents *contents, enum bloom_op op, u64 hash)
{
	return bloom_contents_apply(contents, op, hash);
}

static bool is_taken(const struct bloom_contents *contents, u64 hash, u32 number, u32 source)
{
	return apply(contents, BLOOM_OP_TEST, derive(contents, hash, number, source)) == 1;
}

/*
 * The number after the last that is taken, or 0 if there is none. Doubling and then halving
 * keeps a flood of one segment to 32 lookups a packet. Once marks begin to expire, this finds
 * one of the gaps that they leave, which serves as well.
 */
static u32 find_free_number(const struct bloom_contents *contents, u64 hash, u32 source)
{
	u32 taken = 0, free = 1;

	while (is_taken(contents, hash, free, source)) {
		if (free == BLOOM_MAX_REPEATS)
			return 0;
		taken = free;
		free *= 2;
	}
	while (free - taken > 1) {
		u32 middle = (taken + free) / 2;

		if (is_taken(contents, hash, middle, source))
			taken = middle;
		else
			free = middle;
	}
	return free;
}

static int take_ticket(const struct bloom_contents *contents, u64 hash, u32 number)
{
	/* The first is the key itself, so that callers who give no source agree with us. */
	u64 ticket = number == 1 ? hash : derive(contents, hash, number, TICKET);

	/* A refresh would make the ticket outlast the marks of the other sources. */
	if (contents->spec.flags & BLOOM_SPEC_F_REFRESH &&
	    apply(contents, BLOOM_OP_TEST, ticket) == 1)
		return 1;
	return apply(contents, BLOOM_OP_TEST_AND_ADD, ticket);
}

int bloom_apply_from_source(const struct bloom_contents *contents, u64 hash, u32 source)
{
	u32 tries;

	for (tries = 0; tries < MAX_TRIES; tries++) {
		u32 number = find_free_number(contents, hash, source);
		u64 mark = derive(contents, hash, number, source);
		int ret;

		if (!number)
			break;
		ret = apply(contents, BLOOM_OP_TEST_AND_ADD, mark);
		if (ret < 0)
			return ret;
		if (ret)
			continue;
		ret = take_ticket(contents, hash, number);
		/* The window may have moved on since the mark, so restart the mark's life. */
		apply(contents, BLOOM_OP_ADD, mark);
		return ret;
	}
	/* With no number we cannot tell, and a copy that passes does less harm than a loss. */
	return 0;
}
