// SPDX-License-Identifier: GPL-2.0
/* Packet keys, as docs/packets.md defines them. */
#include <kselftest_harness.h>

#include "selftests/random.h"
#include "keying.h"

/* The key must leave out the IP header's mutable fields, and @len bytes at @from besides. */
static void expect_ignored(struct __test_metadata *_metadata, struct recipe recipe, u32 from, u32 len)
{
	static const u8 ipv4[12] = { [1] = 255, [8] = 255, [10] = 255, 255 };
	static const u8 ipv6[12] = { 0x0f, 0xf0, [7] = 255 };
	struct frame frame = make_frame(recipe);
	u8 expected[MAX_FRAME] = {};

	memcpy(expected, recipe.ipv6 ? ipv6 : ipv4, sizeof(ipv4));
	memset(expected + from, 255, len);
	ASSERT_NE(UNKEYED, key_of(&frame, packet));
	for (u32 at = 0; at < frame.len - frame.network; at++) {
		ASSERT_EQ(expected[at], ignored_bits(&frame, frame.network + at, packet))
			TH_LOG("byte %u", at);
	}
}

#define SWAP(a, b) ({ __auto_type _t = (a); (a) = (b); (b) = _t; })

TEST(a_packet_key_is_all_but_what_a_hop_changes)
{
	expect_ignored(_metadata, (struct recipe){ false, IPPROTO_UDP, 300 }, 26, 2);
	expect_ignored(_metadata, (struct recipe){ false, IPPROTO_TCP, 5 }, 36, 2);
	expect_ignored(_metadata, (struct recipe){ false, IPPROTO_ICMP, 5 }, 0, 0);
	expect_ignored(_metadata, (struct recipe){ true, IPPROTO_UDP, 5 }, 46, 2);
	expect_ignored(_metadata, (struct recipe){ true, IPPROTO_TCP, 300 }, 56, 2);
}

TEST(only_options_that_routers_write_are_left_out)
{
	struct recipe record_route = { false, IPPROTO_GRE, 5, .extension_len = 12,
				       .extension = { 148, 4, 0, 0, 1, 7, 7, 4 } };
	struct recipe hop_by_hop = { true, IPPROTO_GRE, 5, .extension_len = 8,
				     .extension = { [2] = 0x31, 1, 9, 5, 1, 9 } };

	expect_ignored(_metadata, record_route, 27, 5);
	expect_ignored(_metadata, hop_by_hop, 44, 1);
}

TEST(tags_and_padding_count_only_on_request)
{
	struct bloom_key_spec apart = { BLOOM_KEY_PACKET, BLOOM_KEY_F_VLAN };
	struct recipe plain = { false, IPPROTO_UDP, 2 }, one = plain, two = plain, five = plain;
	struct frame padded = make_frame(plain);

	one.vlans[0] = 10;
	memcpy(two.vlans, (u16[]){ 20, 10 }, 4);
	memcpy(five.vlans, (u16[]){ 1, 2, 3, 4, 5 }, 10);
	memset(padded.bytes + padded.len, 0xaa, 60 - padded.len);
	padded.len = 60;

	ASSERT_EQ(key_for(plain, packet), key_of(&padded, packet));
	ASSERT_EQ(key_for(plain, payload), key_of(&padded, payload));
	ASSERT_EQ(key_for(plain, packet), key_for(one, packet));
	ASSERT_EQ(key_for(plain, packet), key_for(two, packet));
	ASSERT_EQ(UNKEYED, key_for(five, flow));
	ASSERT_NE(key_for(plain, apart), key_for(one, apart));
	ASSERT_NE(key_for(one, apart), key_for(two, apart));
	two = one;
	two.vlans[0] |= 0xe000;
	ASSERT_EQ(key_for(one, apart), key_for(two, apart));
}

TEST(ip_is_found_behind_an_hsr_tag)
{
	for (int variant = 0; variant < 8; variant++) {
		struct frame plain = make_frame((struct recipe){ variant & 1, IPPROTO_UDP, 30, { variant & 2 } });
		struct frame tagged = plain;
		u32 at = plain.network - ETH_TLEN;

		memcpy(tagged.bytes + at, (u8[]){ 0, 0, 0x10, 64, 0, 9 }, 6);
		put_be16(tagged.bytes + at, variant & 4 ? 0x88fb : 0x892f);
		memcpy(tagged.bytes + at + 6, plain.bytes + at, plain.len - at);
		tagged.len += 6;
		ASSERT_EQ(key_of(&plain, packet), key_of(&tagged, packet));
		ASSERT_EQ(key_of(&plain, flow), key_of(&tagged, flow));
		ASSERT_EQ(key_of(&plain, ip), key_of(&tagged, ip));
	}
}

TEST(flows_have_the_bytes_of_the_header_file)
{
	struct bloom_flow_key key = { { [10] = 255, 255, 192, 0, 2, 1 }, { [10] = 255, 255, 192, 0, 2, 2 },
				      htobe16(1000), htobe16(53), IPPROTO_TCP };
	struct recipe options = { false, IPPROTO_TCP, .extension_len = 4, .extension = { 1, 1, 1 } };

	ASSERT_EQ(bloom_hash(&hasher, &key, sizeof(key)), key_for(options, flow));
	ASSERT_EQ(bloom_hash(&hasher, &key, sizeof(key)), key_for(options, biflow));
	ASSERT_EQ(bloom_hash(&hasher, key.saddr, 16), key_for(options, ip));

	key.sport = 0;
	key.dport = 0;
	key.protocol = IPPROTO_GRE;
	ASSERT_EQ(bloom_hash(&hasher, &key, sizeof(key)),
		  key_for((struct recipe){ false, IPPROTO_GRE }, flow));
}

TEST(a_biflow_has_no_direction)
{
	for (int same_env = 0; same_env < 2; same_env++) {
		struct frame out = make_frame((struct recipe){ true, IPPROTO_UDP }), back;

		out.bytes[out.network + 39] = 2 - same_env;
		back = out;
		SWAP(back.bytes[back.network + 23], back.bytes[back.network + 39]);
		put_be16(back.bytes + back.transport, 53);
		put_be16(back.bytes + back.transport + 2, 1000);
		ASSERT_EQ(key_of(&out, biflow), key_of(&back, biflow));
		ASSERT_NE(key_of(&out, flow), key_of(&back, flow));
	}
}

TEST(extension_headers_are_skipped_within_a_limit)
{
	static const u8 types[] = { IPPROTO_HOPOPTS, IPPROTO_ROUTING, IPPROTO_DSTOPTS };
	struct recipe plain = { true, IPPROTO_UDP, 9 }, extended = plain;

	for (u32 i = 0; i < ARRAY_SIZE(types); i++) {
		extended.extension_type = types[i];
		extended.extension_len = 208;
		ASSERT_EQ(key_for(plain, flow), key_for(extended, flow));
		ASSERT_EQ(key_for(plain, payload), key_for(extended, payload));
		extended.extension_len = 224;
		ASSERT_EQ(UNKEYED, key_for(extended, flow));
		ASSERT_EQ(UNKEYED, key_for(extended, packet));
		ASSERT_EQ(key_for(plain, ip), key_for(extended, ip));
	}
}

TEST(fragments)
{
	for (int ipv6 = 0; ipv6 < 2; ipv6++) {
		struct recipe recipe = { ipv6, IPPROTO_UDP, 40, {}, IPPROTO_FRAGMENT, ipv6 * 8 };
		struct frame whole = make_frame(recipe), first = whole, later = whole;
		u32 field = whole.network + (ipv6 ? 42 : 6);

		put_be16(first.bytes + field, ipv6 ? 1 : 0x2000);
		put_be16(later.bytes + field, ipv6 ? 8 : 1);
		ASSERT_NE(UNKEYED, key_of(&whole, payload));
		ASSERT_EQ(UNKEYED, key_of(&first, payload));
		ASSERT_EQ(UNKEYED, key_of(&later, payload));
		ASSERT_EQ(key_of(&whole, flow), key_of(&first, flow));
		ASSERT_EQ(UNKEYED, key_of(&later, flow));
		ASSERT_EQ(key_of(&whole, ip), key_of(&later, ip));
		ASSERT_NE(key_of(&first, packet), key_of(&later, packet));
		ASSERT_EQ(255, ignored_bits(&first, first.transport + 6, packet));
		ASSERT_EQ(0, ignored_bits(&later, later.transport + 6, packet));
	}
}

TEST(a_payload_key_is_the_bytes_asked_for)
{
	struct frame frame = make_frame((struct recipe){ false, IPPROTO_UDP, 600 });
	const u8 *bytes = frame.bytes + frame.payload;
	struct bloom_key_spec part = { BLOOM_KEY_PAYLOAD, 0, 590, 10 };

	ASSERT_EQ(bloom_hash(&hasher, bytes, 600), key_of(&frame, payload));
	ASSERT_EQ(bloom_hash(&hasher, bytes + 590, 10), key_of(&frame, part));
	part.length++;
	ASSERT_EQ(UNKEYED, key_of(&frame, part));
	ASSERT_EQ(UNKEYED, key_for((struct recipe){ false, IPPROTO_UDP, 0 }, payload));
	ASSERT_EQ(UNKEYED, key_for((struct recipe){ false, IPPROTO_TCP, 600 }, payload));
}

/* key_of() compares the frame in one piece, which is hashed where it lies, with split ones. */
TEST(plain_packets_get_the_key_of_the_general_path)
{
	static const u8 protocols[] = { IPPROTO_TCP, IPPROTO_UDP, IPPROTO_ICMP, IPPROTO_ICMPV6 };
	u32 keyed = 0;
	u64 random = 1;

	for (u32 round = 0; round < 12000; round++) {
		struct recipe recipe = { round & 1, protocols[round / 2 % 4],
					 random_below(&random, round % 5 ? 80 : 5000) };
		struct frame frame;
		u32 length_field;

		for (u32 tags = random_below(&random, 4); tags; tags--)
			recipe.vlans[tags - 1] = 1 + random_below(&random, 0xffff);
		frame = make_frame(recipe);
		length_field = frame.network + (recipe.ipv6 ? 4 : 2);
		bloom_hasher_init(&hasher, round % 3, frame.bytes + frame.network);
		random_fill(&random, frame.bytes + frame.transport, frame.len - frame.transport);
		random_fill(&random, frame.bytes + frame.network + random_below(&random, 12), 1);
		if (round % 7 == 0)
			put_be16(frame.bytes + length_field, random_below(&random, 50));
		if (round % 11 == 0)
			frame.len -= random_below(&random, 10);
		keyed += key_of(&frame, packet) != UNKEYED;
	}
	ASSERT_GT(keyed, 6000);
}

TEST(merged_packets)
{
	struct frame frame = make_frame((struct recipe){ false, IPPROTO_UDP, 9000 });
	u64 connection = key_of(&frame, flow);

	put_be16(frame.bytes + frame.network + 2, 0);
	gso = true;
	ASSERT_EQ(0, ignored_bits(&frame, frame.len - 1, packet));
	ASSERT_EQ(connection, key_of(&frame, flow));
	ASSERT_EQ(UNKEYED, key_of(&frame, payload));
}

TEST(a_packet_that_awaits_segmenting_may_give_no_length)
{
	for (int ipv6 = 0; ipv6 < 2; ipv6++) {
		for (u16 len = 100; len < 9000; len *= 30) {
			struct frame frame = make_frame((struct recipe){ ipv6, IPPROTO_TCP, len });
			u64 connection = key_of(&frame, flow);

			put_be16(frame.bytes + frame.network + (ipv6 ? 4 : 2), 0);
			ASSERT_EQ(connection, key_of(&frame, flow));
			ASSERT_EQ(0, ignored_bits(&frame, frame.len - 1, packet));
			ASSERT_EQ(255, ignored_bits(&frame, frame.transport + 16, packet));

			/* No offload segments ESP. In IPv6 this is an empty packet with a trailer. */
			frame.bytes[frame.network + (ipv6 ? 6 : 9)] = IPPROTO_ESP;
			ASSERT_EQ(255, ignored_bits(&frame, frame.len - 1, packet));
		}
	}
}

static int unreadable(const struct bloom_frame *frame, u32 offset, void *to, u32 len)
{
	return -1;
}

TEST(an_unreadable_payload_hides_no_address)
{
	struct frame frame = make_frame((struct recipe){ false, IPPROTO_TCP, 1000 });
	struct bloom_frame split = { frame.bytes + ETH_HLEN, 40, 1040, ETH_P_IP, .copy = unreadable };
	u64 hash;

	ASSERT_EQ(BLOOM_KEYED, bloom_frame_hash(&split, &ip, BLOOM_PACKET_F_SRC, &hasher, &hash));
	ASSERT_EQ(key_of(&frame, ip), hash);
	ASSERT_EQ(BLOOM_KEYED, bloom_frame_hash(&split, &flow, 0, &hasher, &hash));
	ASSERT_EQ(key_of(&frame, flow), hash);
	ASSERT_EQ(BLOOM_UNREADABLE, bloom_frame_hash(&split, &packet, 0, &hasher, &hash));
}

TEST(a_frame_that_is_not_ip_has_only_a_packet_key)
{
	struct frame arp = make_frame((struct recipe){ false, IPPROTO_TCP, 4, { 7 } });

	put_be16(arp.bytes + arp.network - 2, ETH_P_ARP);
	for (u8 type = BLOOM_KEY_IP; type <= BLOOM_KEY_INNER_BIFLOW; type++)
		ASSERT_EQ(type != BLOOM_KEY_PACKET, key_of(&arp, KEY(type)) == UNKEYED);
	for (u8 type = BLOOM_KEY_INNER_PACKET; type <= BLOOM_KEY_INNER_NAT_PACKET; type++)
		ASSERT_EQ(key_of(&arp, packet), key_of(&arp, KEY(type)));
}

TEST(a_truncated_packet_is_keyed_on_what_it_has)
{
	for (int ipv6 = 0; ipv6 < 2; ipv6++) {
		struct frame frame = make_frame((struct recipe){ ipv6, IPPROTO_TCP, 4, { 7 } });
		u64 connection = key_of(&frame, flow);

		while (--frame.len >= ETH_HLEN) {
			u32 last = frame.len - 1, in_transport = last - frame.transport;

			ASSERT_EQ(frame.len < frame.transport, key_of(&frame, ip) == UNKEYED);
			ASSERT_EQ(frame.len >= frame.network && frame.len < frame.transport,
				  key_of(&frame, packet) == UNKEYED);
			ASSERT_EQ(frame.len < frame.transport + 4 ? UNKEYED : connection, key_of(&frame, flow));
			if (frame.len > frame.transport)
				ASSERT_EQ(in_transport / 2 == 8 ? 255 : 0, ignored_bits(&frame, last, packet));
		}
	}
}

TEST(a_truncated_payload_has_a_key_if_the_bytes_asked_for_are_there)
{
	struct frame frame = make_frame((struct recipe){ false, IPPROTO_UDP, 600 });
	struct bloom_key_spec part = { BLOOM_KEY_PAYLOAD, 0, 2, 8 };

	frame.len = frame.payload + 10;
	ASSERT_EQ(bloom_hash(&hasher, frame.bytes + frame.payload + 2, 8), key_of(&frame, part));
	frame.len--;
	ASSERT_EQ(UNKEYED, key_of(&frame, part));
}

TEST_HARNESS_MAIN
