/* SPDX-License-Identifier: GPL-2.0 */
/* Ethernet frames for tests. */
#ifndef BLOOM_TEST_FRAMES_H
#define BLOOM_TEST_FRAMES_H

#include <linux/if_ether.h>
#include <linux/in.h>
#include <linux/in6.h>
#include <stdbool.h>
#include <string.h>

#define MAX_FRAME 9200

/* From 192.0.2.1 or 2001:db8::1, port 1000, to the address that ends in 2, port 53. */
struct recipe {
	bool ipv6;
	__u8 protocol;
	__u16 payload;		/* bytes after a transport header of 20 (TCP) or 8 */
	__u16 vlans[5];		/* ids, outermost first, up to a 0 */
	__u8 extension_type;	/* IPv6 */
	__u8 extension_len;	/* of IPv4 options or an IPv6 extension header */
	__u8 extension[248];
};

struct frame {
	__u32 len;
	__u32 network, transport, payload;	/* offsets */
	__u8 bytes[MAX_FRAME];
};

static inline void put_be16(__u8 *to, __u16 value)
{
	to[0] = value >> 8;
	to[1] = value;
}

static inline void put_ip_header(const struct recipe *recipe, __u8 *ip, __u32 len)
{
	static const __u8 v4[] = { 0x45, [4] = 0x12, 0x34, [8] = 64, [12] = 192, 0, 2, 1, 192, 0, 2, 2 };
	static const __u8 v6[] = { 0x60, [7] = 64, 0x20, 1, 0xd, 0xb8, [23] = 1, 0x20, 1, 0xd, 0xb8,
				   [39] = 2 };

	if (!recipe->ipv6) {
		memcpy(ip, v4, sizeof(v4));
		memcpy(ip + sizeof(v4), recipe->extension, recipe->extension_len);
		ip[0] += recipe->extension_len / 4;
		put_be16(ip + 2, len);
		ip[9] = recipe->protocol;
		return;
	}
	memcpy(ip, v6, sizeof(v6));
	memcpy(ip + sizeof(v6), recipe->extension, recipe->extension_len);
	put_be16(ip + 4, len - sizeof(v6));
	ip[6] = recipe->extension_type;
	ip[recipe->extension_len ? sizeof(v6) : 6] = recipe->protocol;
	if (recipe->extension_len)
		ip[sizeof(v6) + 1] = recipe->extension_len / 8 - 1;
}

static inline struct frame make_frame(struct recipe recipe)
{
	struct frame frame = { .bytes = { 2, 0, 0, 0, 0, 2, 2, 0, 0, 0, 0, 1 } };
	__u32 at = 2 * ETH_ALEN;

	for (int i = 0; i < 5 && recipe.vlans[i]; i++, at += 4) {
		put_be16(frame.bytes + at, i < 4 && recipe.vlans[i + 1] ? ETH_P_8021AD : ETH_P_8021Q);
		put_be16(frame.bytes + at + 2, recipe.vlans[i]);
	}
	put_be16(frame.bytes + at, recipe.ipv6 ? ETH_P_IPV6 : ETH_P_IP);
	frame.network = at + 2;
	frame.transport = frame.network + (recipe.ipv6 ? 40 : 20) + recipe.extension_len;
	frame.payload = frame.transport + (recipe.protocol == IPPROTO_TCP ? 20 : 8);
	frame.len = frame.payload + recipe.payload;

	put_ip_header(&recipe, frame.bytes + frame.network, frame.len - frame.network);
	put_be16(frame.bytes + frame.transport, 1000);
	put_be16(frame.bytes + frame.transport + 2, 53);
	put_be16(frame.bytes + frame.transport + 4, 8 + recipe.payload);
	for (at = 0; at < recipe.payload; at++)
		frame.bytes[frame.payload + at] = at * 7 + at / 256;
	return frame;
}

#endif
