// SPDX-License-Identifier: GPL-2.0
/* The packet keys of frames that are not IP. */
#include <kselftest_harness.h>

#include "keying.h"

/* Each of these says that it has 28 bytes. */
static const struct storage {
	u16 type;
	u8 start[6];
} sized[] = {
	{ ETH_P_ARP, { 0, 1, 8, 0, 6, 4 } },
	{ ETH_P_RARP, { 0, 1, 8, 0, 6, 4 } },
	{ 28, { 0x42, 0x42, 3 } },
	{ ETH_P_PAE, { 2, 0, 0, 24 } },
	{ ETH_P_PPP_DISC, { 0x11, 9, 0, 0, 0, 22 } },
}, lldp = { ETH_P_LLDP };

static struct frame frame_of(struct storage storage, u32 len, u16 vlan)
{
	struct frame frame = make_frame((struct recipe){ .vlans = { vlan } });

	memset(frame.bytes + frame.network, 0, len);
	put_be16(frame.bytes + frame.network - ETH_TLEN, storage.type);
	memcpy(frame.bytes + frame.network, storage.start, sizeof(storage.start));
	frame.len = frame.network + len;
	return frame;
}

TEST(every_bit_counts)
{
	for (u32 len = 0; len < 700; len = 3 * len + 1) {
		struct frame frame = frame_of(lldp, len, 0), longer = frame_of(lldp, len + 1, 0);

		for (u32 at = 0; at < frame.len; at++)
			ASSERT_EQ(0, ignored_bits(&frame, at, packet));
		ASSERT_NE(key_of(&frame, packet), key_of(&longer, packet));
	}
}

TEST(only_certain_padding_is_left_out)
{
	for (u32 i = 0; i < ARRAY_SIZE(sized); i++) {
		struct frame bare = frame_of(sized[i], 28, 0), padded = frame_of(sized[i], 46, 7);
		struct frame trailed = frame_of(sized[i], 51, 0);

		memset(padded.bytes + padded.network + 28, sized[i].type == 28 ? 0 : 0xaa, 18);
		ASSERT_EQ(key_of(&bare, packet), key_of(&padded, packet));
		for (u32 at = padded.network; at < padded.network + 28; at++)
			ASSERT_EQ(0, ignored_bits(&padded, at, packet));
		ASSERT_EQ(0, ignored_bits(&trailed, trailed.len - 1, packet));
	}
}

TEST(a_switch_tag_is_not_taken_for_a_length)
{
	struct frame frame = frame_of((struct storage){ 8, { 0, 1, 8, 6 } }, 46, 0);

	for (u32 at = frame.network + 8; at < frame.len; at++)
		ASSERT_EQ(0, ignored_bits(&frame, at, packet));
}

TEST(tags_count_only_on_request)
{
	struct frame none = frame_of(lldp, 46, 0), one = frame_of(lldp, 46, 1), two = frame_of(lldp, 46, 2);
	struct bloom_key_spec apart = { BLOOM_KEY_PACKET, BLOOM_KEY_F_VLAN };

	ASSERT_EQ(key_of(&none, packet), key_of(&one, packet));
	ASSERT_NE(key_of(&none, apart), key_of(&one, apart));
	ASSERT_NE(key_of(&one, apart), key_of(&two, apart));
}

TEST(the_key_has_the_bytes_of_the_format)
{
	static const u8 key[] = { [0 ... 7] = 0xff, 7, [16] = 14, [20] = 1, 0, 0xcc, 0x88,
				  2, 0, 0, 0, 0, 2, 2, 0, 0, 0, 0, 1, 0, 0, 0 };
	struct frame frame = frame_of(lldp, 3, 7);

	ASSERT_EQ(bloom_hash(&hasher, key, sizeof(key)),
		  key_of(&frame, KEY(BLOOM_KEY_PACKET, BLOOM_KEY_F_VLAN)));
}

/* @len bytes, of which the first are an HSR tag that states @size, with sequence number 1. */
static struct frame hsr_frame(u16 type, u32 len, u16 size, u16 vlan)
{
	return frame_of((struct storage){ type, { size >> 8, size, 0, 1, 0x88, 0xb8 } }, len, vlan);
}

/* The same for a PRP trailer, which ends after @size bytes. */
static struct frame prp_frame(u16 type, u32 len, u16 size, u16 vlan)
{
	struct frame frame = frame_of((struct storage){ type }, len, vlan);

	memcpy(frame.bytes + frame.network + size - 6,
	       (u8[]){ 0, 1, 0xa0 | (size >> 8 & 15), size, 0x88, 0xfb }, 6);
	return frame;
}

TEST(of_hsr_and_prp_only_the_lane_and_a_checksum_are_left_out)
{
	for (u32 variant = 0; variant < 16; variant++) {
		u32 size = variant & 1 ? 300 : 52, fcs = variant & 2 ? 4 : 0, vlan = variant & 4;
		struct frame hsr = hsr_frame(variant & 8 ? 0x88fb : 0x892f, size + fcs, size, vlan);
		struct frame prp = prp_frame(variant & 8 ? 0x88fb : 0x88b8, size + fcs, size, vlan);

		for (u32 at = 0; at < size + fcs; at++) {
			ASSERT_EQ(at >= size ? 255 : at == 0 ? 0xf0 : 0,
				  ignored_bits(&hsr, hsr.network + at, packet));
			ASSERT_EQ(at >= size ? 255 : at == size - 4 ? 0x10 : 0,
				  ignored_bits(&prp, prp.network + at, packet));
		}
	}
}

TEST(data_that_only_resembles_a_prp_trailer_counts)
{
	/* Spoil in turn the lane, the size and the suffix. */
	for (u32 from_end = 4; from_end; from_end--) {
		struct frame frame = prp_frame(0x88b8, 60, 60, 0);

		frame.bytes[frame.len - from_end] ^= 0x40;
		for (u32 at = 0; at < frame.len; at++)
			ASSERT_EQ(0, ignored_bits(&frame, at, packet));
	}
}

TEST(an_hsr_frame_of_any_length_has_its_own_key)
{
	for (u32 len = 0; len < 12; len++) {
		struct frame frame = hsr_frame(0x892f, len, 52, 0), longer = hsr_frame(0x892f, len + 1, 52, 0);

		ASSERT_NE(UNKEYED, key_of(&frame, packet));
		ASSERT_NE(key_of(&frame, packet), key_of(&longer, packet));
	}
}

TEST(a_frame_that_is_not_all_there_has_no_key)
{
	struct frame frame = frame_of(lldp, 46, 0);
	struct bloom_frame no_addresses = { frame.bytes + ETH_HLEN, 46, 46, ETH_P_LLDP };
	u64 hash;

	ASSERT_EQ(BLOOM_NOT_IP, bloom_frame_hash(&no_addresses, &packet, 0, &hasher, &hash));
	cut = true;
	ASSERT_EQ(UNKEYED, key_of(&frame, packet));
}

TEST_HARNESS_MAIN
