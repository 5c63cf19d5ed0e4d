/* SPDX-License-Identifier: GPL-2.0 */
/* The keys of test frames. */
#ifndef BLOOM_NATIVE_KEYING_H
#define BLOOM_NATIVE_KEYING_H

#include "selftests/frames.h"
#include "split_frame.h"

#define UNKEYED 0
#define KEY(...) ((struct bloom_key_spec){ __VA_ARGS__ })

static const struct bloom_key_spec packet = { BLOOM_KEY_PACKET }, flow = { BLOOM_KEY_FLOW };
static const struct bloom_key_spec biflow = { BLOOM_KEY_BIFLOW }, ip = { BLOOM_KEY_IP };
static const struct bloom_key_spec payload = { BLOOM_KEY_PAYLOAD };
static struct bloom_hasher hasher = { .jhash = { 1, 2, 3 } };

static bool gso, captured, cut;

/* Whichever way the frame is split, the key must be the same. */
static inline u64 key_of(const struct frame *frame, struct bloom_key_spec key)
{
	struct bloom_frame whole = { frame->bytes + ETH_HLEN, 0, frame->len - ETH_HLEN,
				     get_unaligned_be16(frame->bytes + 2 * ETH_ALEN), .gso = gso,
				     .captured = captured, .cut = cut };
	u32 flags = key.type == BLOOM_KEY_IP ? BLOOM_PACKET_F_SRC : 0;
	u64 hash;

	bloom_set_ethernet_link(&whole);
	hash = split_hash(whole, whole.len, &key, flags, &hasher);
	for (u32 head = 0; head < whole.len; head += 1 + head / 2)
		if (split_hash(whole, head, &key, flags, &hasher) != hash)
			abort();
	return hash;
}

static inline u64 key_for(struct recipe recipe, struct bloom_key_spec key)
{
	struct frame frame = make_frame(recipe);

	return key_of(&frame, key);
}

/* The bits of a byte that can flip, each alone, with no change to the key. */
static inline u8 ignored_bits(struct frame *frame, u32 at, struct bloom_key_spec key)
{
	u64 before = key_of(frame, key);
	u8 ignored = 0;

	for (int bit = 0; bit < 8; bit++) {
		frame->bytes[at] ^= 1 << bit;
		ignored |= (key_of(frame, key) == before) << bit;
		frame->bytes[at] ^= 1 << bit;
	}
	return ignored;
}

#endif
