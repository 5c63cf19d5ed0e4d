// SPDX-License-Identifier: GPL-2.0
/* Packet keying. Six bytes choose the key and the framing, and the rest is the packet. */
#include <assert.h>
#include <linux/if_ether.h>

#include "../native/split_frame.h"

#define CHOICES 6

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const u16 ethertypes[] = { ETH_P_IP, ETH_P_IPV6, ETH_P_8021Q, ETH_P_ARP,
					  ETH_P_MPLS_UC, ETH_P_PPP_SES, 0x8926, ETH_P_TEB };
	static struct bloom_hasher hashers[3];
	struct bloom_hasher *hasher;
	struct bloom_key_spec key;
	struct bloom_frame frame;
	u32 flags;

	if (size < CHOICES)
		return 0;
	key = (struct bloom_key_spec){ BLOOM_KEY_IP + data[0] % 10, data[1] & 1, data[2], data[3] };
	flags = data[1] & 2 ? BLOOM_PACKET_F_SRC : BLOOM_PACKET_F_DST;
	hasher = &hashers[(data[1] >> 2) % 3];
	if (!hasher->siphash.key[0])
		bloom_hasher_init(hasher, hasher - hashers, (const u8 *)"any sixteen bytes");
	frame = (struct bloom_frame){ data + CHOICES, 0, size - CHOICES, ethertypes[data[4] & 7],
				      data[4] & 8, data[4] & 16, data[4] & 32, data[4] & 64 };

	assert(split_hash(frame, frame.len, &key, flags, hasher) ==
	       split_hash(frame, data[5] * 2, &key, flags, hasher));
	frame.head_len = frame.len;
	bloom_frame_is_tunnelled(&frame);
	return 0;
}
