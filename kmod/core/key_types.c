// SPDX-License-Identifier: GPL-2.0
/* What each key type is like. */
#include "key_types.h"

#define FLOW_BYTES sizeof(struct bloom_flow_key)

static const struct bloom_key_traits key_types[] = {
	[BLOOM_KEY_TEXT] = { "text" },
	[BLOOM_KEY_HEX] = { "hex" },
	[BLOOM_KEY_U32] = { "u32", sizeof(__u32) },
	[BLOOM_KEY_U64] = { "u64", sizeof(__u64) },
	[BLOOM_KEY_IP] = { "ip", 16, BLOOM_FROM_ONE_ADDRESS },
	[BLOOM_KEY_FLOW] = { "flow", FLOW_BYTES, BLOOM_FROM_WHOLE_PACKET },
	[BLOOM_KEY_BIFLOW] = { "biflow", FLOW_BYTES, BLOOM_FROM_WHOLE_PACKET },
	[BLOOM_KEY_PACKET] = { "packet", 0, BLOOM_FROM_WHOLE_PACKET, BLOOM_KEY_F_VLAN },
	[BLOOM_KEY_PAYLOAD] = { "payload", 0, BLOOM_FROM_WHOLE_PACKET, BLOOM_KEY_F_VLAN, true },
};

const struct bloom_key_traits *bloom_key_traits(__u8 type)
{
	return type < ARRAY_SIZE(key_types) ? &key_types[type] : NULL;
}

bool bloom_key_spec_is_valid(const struct bloom_key_spec *key)
{
	const struct bloom_key_traits *traits = bloom_key_traits(key->type);

	return traits && !(key->flags & ~traits->known_flags) && !key->reserved &&
	       (traits->takes_range || (!key->offset && !key->length));
}
