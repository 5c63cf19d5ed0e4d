// SPDX-License-Identifier: GPL-2.0
/* Packet keying. Some bytes choose the key and the framing, and the rest is the packet. */
#include <assert.h>
#include <linux/if_ether.h>

#include "kmod/core/packet/tunnels.h"
#include "selftests/native/split_frame.h"

/* These also serve as the link header. */
#define CHOICES ETH_HLEN

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static struct bloom_hasher hashers[3];
	struct bloom_hasher *hasher;
	struct bloom_key_spec key;
	struct bloom_packet packet;
	struct bloom_frame frame;
	u32 flags;

	if (size < CHOICES)
		return 0;
	key = (struct bloom_key_spec){ BLOOM_KEY_IP + data[0] % 10, data[1] & 1, data[2], data[3],
				       get_unaligned_be16(data + 6) };
	flags = data[1] & 2 ? BLOOM_PACKET_F_SRC : BLOOM_PACKET_F_DST;
	hasher = &hashers[(data[1] >> 2) % 3];
	if (!hasher->siphash.key[0])
		bloom_hasher_init(hasher, hasher - hashers, (const u8 *)"any sixteen bytes");
	frame = (struct bloom_frame){ data + CHOICES, 0, size - CHOICES, get_unaligned_be16(data + 12),
				      data[4] & 8, data[4] & 16, data[4] & 32, data[4] & 64,
				      .cut = data[4] & 128, .has_link = data[4] & 1, .link_type = data[8],
				      .link_len = data[9] % (CHOICES + 1) };

	assert(split_hash(frame, frame.len, &key, flags, hasher) ==
	       split_hash(frame, data[5] * 2, &key, flags, hasher));
	frame.head_len = frame.len;
	packet.frame = &frame;
	if (!bloom_find_ip(&packet, (struct bloom_extent){ 0, frame.len, frame.ethertype }) &&
	    bloom_parse_ip(&packet))
		bloom_is_fragmented_tunnel(&packet);
	return 0;
}
