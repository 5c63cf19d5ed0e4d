// SPDX-License-Identifier: GPL-2.0
/*
 * A repeat is the sender's own only if it is a TCP segment with no payload and no IPv4 id, and
 * comes from the same place: the same port, with the same TTL, VLAN and tunnel. Such a segment
 * is let through as often as the place that had it most. Two sorts of derived keys do the
 * counting, in the filter itself:
 *
 *   a local key   (hash, number, place)  this place has had a repeat with this number
 *   a global key  (hash, number)         some place has let that repeat through
 *
 * A packet takes a number by adding a local key, and is new if it then adds that number's global
 * key. Both steps are a test-and-add, so packets that race in one place get different numbers,
 * and of those that race in different places with one number, only one is new.
 *
 * A local key must last as long as its global key. Otherwise the place would take the number
 * again, find the old global key, and lose a packet.
 */
#include "core/base/key_types.h"
#include "core/packet/packet.h"
#include "core/slots/slots.h"
#include "sources.h"

#define ANY_PLACE	0
/* A try fails only if another CPU has just taken the number for the same place. */
#define MAX_TRIES	16
/* An IPv4 id plus this is above the number of every repeat. */
#define FIRST_ID	(2 * BLOOM_MAX_REPEATS)

static u64 derive(const struct bloom_repeat *repeat, u32 number, u32 place)
{
	__le64 key[2] = { cpu_to_le64(repeat->hash), cpu_to_le64((u64)place << 32 | number) };

	return bloom_hash(&repeat->storage->hasher, key, sizeof(key));
}

static u64 local_key(const struct bloom_repeat *repeat, u32 number)
{
	return derive(repeat, number, repeat->place);
}

/* Each step makes its own room, because a packet that started again would find its local key. */
static noinline int apply(const struct bloom_repeat *repeat, enum bloom_op op, u64 hash)
{
	for (;;) {
		int ret = bloom_storage_apply(repeat->storage, op, hash);

		if (likely(ret != -ENOSPC) || !repeat->grows)
			return ret;
		ret = bloom_filter_make_room(repeat->grows);
		if (ret)
			return ret;
	}
}

/* This avoids a refresh, which would make a global key outlast the other places' local keys. */
static int add_if_absent(const struct bloom_repeat *repeat, u64 hash)
{
	if (repeat->storage->spec.flags & BLOOM_SPEC_F_REFRESH &&
	    apply(repeat, BLOOM_OP_TEST, hash) == 1)
		return 1;
	return apply(repeat, BLOOM_OP_TEST_AND_ADD, hash);
}

static bool is_taken(const struct bloom_repeat *repeat, u32 number)
{
	return apply(repeat, BLOOM_OP_TEST, local_key(repeat, number)) == 1;
}

/*
 * The number after the last that is taken, given that 1 is, or 0 if there is none. Doubling and
 * then halving keeps a flood of one segment to 32 lookups a packet. Once local keys expire,
 * this finds one of the gaps that they leave, which serves as well.
 */
static u32 find_free_number(const struct bloom_repeat *repeat)
{
	u32 taken = 1, free = 2;

	while (is_taken(repeat, free)) {
		if (free == BLOOM_MAX_REPEATS)
			return 0;
		taken = free;
		free *= 2;
	}
	while (free - taken > 1) {
		u32 middle = (taken + free) / 2;

		if (is_taken(repeat, middle))
			taken = middle;
		else
			free = middle;
	}
	return free;
}

/* Returns whether some place has had this number, or -EEXIST if this place has. */
static int take_number(const struct bloom_repeat *repeat, u32 number)
{
	/* The first global key is the packet's own, so callers that give no source agree. */
	u64 global = number == 1 ? repeat->hash : derive(repeat, number, ANY_PLACE);
	u64 local = local_key(repeat, number);
	int ret;

	/* Slots can give both keys one tick, which saves renewing the local key. */
	if (bloom_is_window_of_slots(repeat->storage))
		return bloom_slots_add_pair(repeat->storage, local, global);
	ret = add_if_absent(repeat, local);
	if (ret)
		return ret < 0 ? ret : -EEXIST;
	ret = add_if_absent(repeat, global);
	/* The window may have moved on since we added the local key, so renew that. */
	apply(repeat, BLOOM_OP_ADD, local);
	return ret;
}

int bloom_count_repeat(const struct bloom_repeat *repeat)
{
	/* Most segments come once in each place, so try the first number without a search. */
	u32 number = 1, tries;

	for (tries = 0; number && tries < MAX_TRIES; tries++) {
		int ret = take_number(repeat, number);

		if (ret != -EEXIST)
			return ret;
		number = find_free_number(repeat);
	}
	/* No number is free. Let the packet pass, since a copy harms less than a loss. */
	return 0;
}

static int apply_segment(const struct bloom_filter *filter, struct bloom_repeat *repeat,
			 const struct bloom_origin *origin, u32 source)
{
	repeat->place = (u32)bloom_extend_place(origin->place, source) ?: 1;
	if (bloom_sender_may_repeat(origin))
		return bloom_count_repeat(repeat);
	if (!(bloom_ignored_fields(filter->key_traits, &filter->key) & BLOOM_IGNORE_IP_ID))
		return apply(repeat, BLOOM_OP_TEST_AND_ADD, repeat->hash);
	/* Duplicate ACKs share a key that leaves the id out, so count those with a new id. */
	return add_if_absent(repeat, local_key(repeat, FIRST_ID + origin->id)) ?:
	       bloom_count_repeat(repeat);
}

int bloom_filter_apply_from_source(struct bloom_filter *filter,
				   const struct bloom_storage *storage,
				   const struct bloom_frame *frame, u32 source, bool makes_room)
{
	struct bloom_repeat repeat = { storage, makes_room ? filter : NULL };
	struct bloom_origin origin;
	int ret;

	if (bloom_frame_hash_and_origin(frame, &filter->key, &storage->hasher, &repeat.hash,
					&origin))
		return -ENOKEY;
	if (source && origin.bare)
		ret = apply_segment(filter, &repeat, &origin, source);
	else
		ret = apply(&repeat, BLOOM_OP_TEST_AND_ADD, repeat.hash);
	if (likely(ret >= 0))
		bloom_filter_count(filter, BLOOM_OP_TEST_AND_ADD, 1, ret);
	else
		bloom_note_no_room(filter, storage, false);
	return ret;
}
