// SPDX-License-Identifier: GPL-2.0
/* What each key type is like. */
#include "key_types.h"

#define LIKE(type, word) .name = word, .base = BLOOM_KEY_##type
#define LIKE_FLOW(type, word) \
	LIKE(type, word), .width = sizeof(struct bloom_flow_key), .source = BLOOM_FROM_WHOLE_PACKET
#define LIKE_PACKET(type, word) \
	LIKE(type, word), .source = BLOOM_FROM_WHOLE_PACKET, .known_flags = BLOOM_KEY_F_VLAN

static const struct bloom_key_traits key_types[] = {
	[BLOOM_KEY_TEXT] = { LIKE(TEXT, "text") },
	[BLOOM_KEY_HEX] = { LIKE(HEX, "hex") },
	[BLOOM_KEY_U32] = { LIKE(U32, "u32"), .width = sizeof(__u32) },
	[BLOOM_KEY_U64] = { LIKE(U64, "u64"), .width = sizeof(__u64) },
	[BLOOM_KEY_IP] = { LIKE(IP, "ip"), .width = 16, .source = BLOOM_FROM_ONE_ADDRESS },
	[BLOOM_KEY_FLOW] = { LIKE_FLOW(FLOW, "flow") },
	[BLOOM_KEY_BIFLOW] = { LIKE_FLOW(BIFLOW, "biflow") },
	[BLOOM_KEY_PACKET] = { LIKE_PACKET(PACKET, "packet") },
	[BLOOM_KEY_PAYLOAD] = { LIKE_PACKET(PAYLOAD, "payload"), .takes_range = true },
	[BLOOM_KEY_INNER_FLOW] = {
		LIKE_FLOW(FLOW, "flow"), .inner = true, .known_flags = BLOOM_KEY_F_VLAN,
	},
	[BLOOM_KEY_INNER_BIFLOW] = {
		LIKE_FLOW(BIFLOW, "biflow"), .inner = true, .known_flags = BLOOM_KEY_F_VLAN,
	},
	[BLOOM_KEY_INNER_PACKET] = { LIKE_PACKET(PACKET, "packet"), .inner = true },
	[BLOOM_KEY_NAT_PACKET] = { LIKE_PACKET(PACKET, "packet"), .across_nat = true },
	[BLOOM_KEY_INNER_NAT_PACKET] = {
		LIKE_PACKET(PACKET, "packet"), .inner = true, .across_nat = true,
	},
	[BLOOM_KEY_NET] = {
		LIKE(NET, "net"), .width = sizeof(struct bloom_net_key),
		.source = BLOOM_FROM_ONE_ADDRESS, .prefixes = true,
	},
};

const struct bloom_key_traits *bloom_key_traits(__u8 type)
{
	return type < ARRAY_SIZE(key_types) ? &key_types[type] : NULL;
}

void bloom_normalise_key(struct bloom_key_spec *key)
{
	const struct bloom_key_traits *traits = bloom_key_traits(key->type);

	if (~bloom_ignored_fields(traits, key) & BLOOM_IGNORE_NAT)
		return;
	key->type = traits->inner ? BLOOM_KEY_INNER_NAT_PACKET : BLOOM_KEY_NAT_PACKET;
	key->ignore &= ~BLOOM_IGNORE_NAT;
}
