// SPDX-License-Identifier: GPL-2.0
/* Leaving more fields out of a packet key. The offsets are those of the protocols' RFCs. */
#include <kselftest_harness.h>

#include "keying.h"

#define IGNORING(fields)	KEY(BLOOM_KEY_PACKET, .ignore = (fields))
#define BYTES(first, count)	(((1ULL << (count)) - 1) << (first))

/* The bytes of the IP header and of the transport's that a field takes, besides the usual. */
static const struct {
	u16 field;
	bool ipv6;
	u8 protocol, first_byte;
	u64 network, transport;
} cases[] = {
	{ BLOOM_IGNORE_IP_SRC, false, IPPROTO_TCP, 0, BYTES(12, 4) },
	{ BLOOM_IGNORE_IP_DST, false, IPPROTO_UDP, 0, BYTES(16, 4) },
	{ BLOOM_IGNORE_IP_SRC | BLOOM_IGNORE_IP_DST | BLOOM_IGNORE_IP_ID, true, IPPROTO_ICMPV6 },
	{ BLOOM_IGNORE_IPV6_SRC, true, IPPROTO_ICMPV6, 128, BYTES(8, 16), BYTES(2, 2) },
	{ BLOOM_IGNORE_IPV6_DST, true, IPPROTO_DCCP, 0, BYTES(24, 16), BYTES(6, 2) },
	{ BLOOM_IGNORE_IPV6_SRC | BLOOM_IGNORE_IPV6_FLOW, false, IPPROTO_TCP },
	{ BLOOM_IGNORE_IP_ID, false, IPPROTO_ICMP, 8, BYTES(4, 2) },
	{ BLOOM_IGNORE_IPV6_FLOW, true, IPPROTO_TCP, 0, BYTES(1, 3) },
	{ BLOOM_IGNORE_TCP_SRCPORT, true, IPPROTO_TCP, 0, 0, BYTES(0, 2) },
	{ BLOOM_IGNORE_TCP_DSTPORT, false, IPPROTO_TCP, 0, 0, BYTES(2, 2) },
	{ BLOOM_IGNORE_UDP_SRCPORT, false, IPPROTO_UDPLITE, 0, 0, BYTES(0, 2) },
	{ BLOOM_IGNORE_UDP_DSTPORT, true, IPPROTO_UDP, 0, 0, BYTES(2, 2) },
	{ BLOOM_IGNORE_OTHER_PORTS, false, IPPROTO_SCTP, 0, 0, BYTES(0, 4) },
	{ BLOOM_IGNORE_OTHER_PORTS, false, IPPROTO_DCCP, 0, 0, BYTES(0, 4) | BYTES(6, 2) },
	{ BLOOM_IGNORE_ICMP_IDENT, false, IPPROTO_ICMP, 8, 0, BYTES(2, 4) },
	{ BLOOM_IGNORE_ICMP_IDENT, false, IPPROTO_ICMP, 3 },
	{ BLOOM_IGNORE_TCP_SEQ, false, IPPROTO_TCP, 0, 0, BYTES(4, 4) },
	{ BLOOM_IGNORE_TCP_ACK, true, IPPROTO_TCP, 0, 0, BYTES(8, 4) },
	{ BLOOM_IGNORE_TCP_SRCPORT | BLOOM_IGNORE_TCP_SEQ | BLOOM_IGNORE_TCP_OPTIONS, false, IPPROTO_UDP },
};

TEST(each_field_takes_its_bytes_and_no_others)
{
	for (u32 i = 0; i < ARRAY_SIZE(cases); i++) {
		struct frame frame = make_frame((struct recipe){ cases[i].ipv6, cases[i].protocol, 20 });

		frame.bytes[frame.transport] = cases[i].first_byte;
		for (u32 at = frame.network + 1; at < frame.len; at++) {
			u64 taken;

			if (at < frame.transport)
				taken = cases[i].network >> (at - frame.network);
			else
				taken = cases[i].transport >> (at - frame.transport);
			ASSERT_EQ((taken & 1) ? 255 : ignored_bits(&frame, at, packet),
				  ignored_bits(&frame, at, IGNORING(cases[i].field)))
				TH_LOG("case %u, byte %u", i, at - frame.network);
		}
	}
}

TEST(a_fragment_keeps_its_id)
{
	struct frame frame = make_frame((struct recipe){ false, IPPROTO_UDP, 40 });

	put_be16(frame.bytes + frame.network + 6, 185);
	ASSERT_EQ(0, ignored_bits(&frame, frame.network + 5, IGNORING(BLOOM_IGNORE_IP_ID)));
}

static struct frame segment(struct recipe recipe, u32 options, u32 data)
{
	struct frame frame;

	recipe.protocol = IPPROTO_TCP;
	recipe.payload = options + data;
	frame = make_frame(recipe);
	put_be16(frame.bytes + frame.transport + 4, 0);
	frame.bytes[frame.transport + 12] = (20 + options) / 4 << 4;
	for (u32 at = 0; at < data; at++)
		frame.bytes[frame.payload + options + at] = at;
	return frame;
}

TEST(tcp_options_may_come_and_go)
{
	static const struct recipe recipes[] = {
		{ false }, { true }, { true, .extension_type = IPPROTO_DSTOPTS, .extension_len = 192 },
	};
	struct bloom_key_spec key = IGNORING(BLOOM_IGNORE_TCP_OPTIONS);

	for (u32 i = 0; i < ARRAY_SIZE(recipes); i++) {
		for (u32 data = 0; data < 1000; data = 20 * data + 1) {
			struct frame bare = segment(recipes[i], 0, data);

			for (u32 options = 0; options <= 40; options += 4) {
				struct frame frame = segment(recipes[i], options, data);

				ASSERT_EQ(key_of(&bare, packet), key_of(&frame, key));
			}
		}
	}
}

TEST(options_longer_than_their_segment_are_not_left_out)
{
	struct frame frame = segment((struct recipe){}, 8, 0);

	frame.bytes[frame.transport + 12] = 0xf0;
	ASSERT_EQ(key_of(&frame, packet), key_of(&frame, IGNORING(BLOOM_IGNORE_TCP_OPTIONS)));
}

TEST_HARNESS_MAIN
