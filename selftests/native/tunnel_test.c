// SPDX-License-Identifier: GPL-2.0
/*
 * Packets behind link headers, in tunnels and across a NAT. The headers are written out
 * from their specifications; net/tunnels.sh has those that Linux makes.
 */
#include <kselftest_harness.h>

#include "keying.h"

#define BYTES(...)	{ { __VA_ARGS__ }, sizeof((u8[]){ __VA_ARGS__ }) }

#define ETHERNET	true
#define BARE_IP		false

struct bytes {
	u8 at[32];
	u32 len;
};

struct wrapping {
	const char *name;
	u8 protocol;		/* of the carrier */
	u16 port;		/* if that is UDP */
	bool ethernet;		/* what it carries, which is IPv4 */
	u32 id_at;		/* a byte of the tunnel's id, or 0 */
	struct bytes header;
};

static const struct wrapping tunnels[] = {
	{ "IP in IP", IPPROTO_IPIP, 0, BARE_IP },
	{ "VXLAN", IPPROTO_UDP, 4789, ETHERNET, 6, BYTES(8, 0, 0, 0, 0, 0, 1, 0) },
	{ "Linux's VXLAN", IPPROTO_UDP, 8472, ETHERNET, 4, BYTES(8, 0, 0, 0, 0, 0, 1, 0) },
	{ "GENEVE", IPPROTO_UDP, 6081, ETHERNET, 6, BYTES(0, 0, 0x65, 0x58, 0, 0, 1, 0) },
	{ "GENEVE with options", IPPROTO_UDP, 6081, BARE_IP, 5,
	  BYTES(2, 0, 8, 0, 0, 0, 1, 0, 1, 8, 3, 1, 9, 9, 9, 9) },
	{ "GTP-U", IPPROTO_UDP, 2152, BARE_IP, 7, BYTES(0x30, 255, 0, 0, 0, 0, 0, 1) },
	{ "GTP-U with a sequence", IPPROTO_UDP, 2152, BARE_IP, 4,
	  BYTES(0x32, 255, 0, 0, 0, 0, 0, 1, 0, 7, 0, 0x85) },
	{ "GTP-U with extensions", IPPROTO_UDP, 2152, BARE_IP, 7,
	  BYTES(0x34, 255, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0x85, 1, 0x10, 9, 0x40, 2, 1, 2, 3, 4, 5, 6, 0) },
	{ "GRE", IPPROTO_GRE, 0, BARE_IP, 0, BYTES(0, 0, 8, 0) },
	{ "GRE with everything", IPPROTO_GRE, 0, ETHERNET, 11,
	  BYTES(0xb0, 0, 0x65, 0x58, 1, 2, 0, 0, 0, 0, 0, 1, 0, 0, 0, 7) },
	{ "MPLS in GRE", IPPROTO_GRE, 0, BARE_IP, 0, BYTES(0, 0, 0x88, 0x47, 0, 1, 1, 64) },
	{ "ERSPAN I", IPPROTO_GRE, 0, ETHERNET, 0, BYTES(0, 0, 0x88, 0xbe) },
	{ "ERSPAN II", IPPROTO_GRE, 0, ETHERNET, 11,
	  BYTES(0x10, 0, 0x88, 0xbe, 0, 0, 0, 7, 0x10, 0, 0, 1, 0, 0, 0, 0) },
	{ "ERSPAN III", IPPROTO_GRE, 0, ETHERNET, 11,
	  BYTES(0x10, 0, 0x22, 0xeb, 0, 0, 0, 7, 0x20, 0, 0, 1, 1, 2, 3, 4, 0, 0, 0, 6) },
	{ "ERSPAN III with a subheader", IPPROTO_GRE, 0, BARE_IP, 11,
	  BYTES(0x10, 0, 0x22, 0xeb, 0, 0, 0, 7, 0x20, 0, 0, 1, 1, 2, 3, 4, 0, 0, 8, 1,
		1, 2, 3, 4, 5, 6, 7, 8) },
	{ "VXLAN-GPE", IPPROTO_UDP, 4790, BARE_IP, 6, BYTES(0x0c, 0, 0, 1, 0, 0, 1, 0) },
	{ "VXLAN-GPE of Ethernet", IPPROTO_UDP, 4790, ETHERNET, 4, BYTES(0x0c, 0, 0, 3, 0, 0, 1, 0) },
	{ "VXLAN-GPE with no protocol", IPPROTO_UDP, 4790, ETHERNET, 5, BYTES(8, 0, 0, 0, 0, 0, 1, 0) },
	{ "TZSP", IPPROTO_UDP, 37008, ETHERNET, 0, BYTES(1, 0, 0, 1, 1) },
	{ "TZSP with tags", IPPROTO_UDP, 37008, ETHERNET, 0, BYTES(1, 1, 0, 1, 0, 41, 2, 1, 1, 0, 10, 0, 1) },
	{ "MPLS in UDP", IPPROTO_UDP, 6635, BARE_IP, 0, BYTES(0, 2, 0, 64, 0, 1, 1, 64) },
	{ "GRE in UDP", IPPROTO_UDP, 4754, BARE_IP, 7, BYTES(0x20, 0, 8, 0, 0, 0, 0, 1) },
};

#define for_each_tunnel(t) for (const struct wrapping *t = tunnels; t < tunnels + ARRAY_SIZE(tunnels); t++)

/* Its payload offset is that of the tunnel's header. */
static struct frame wrap(const struct frame *inner, const struct wrapping *tunnel, bool ipv6)
{
	u32 skipped = tunnel->ethernet ? 0 : ETH_HLEN, len = tunnel->header.len + inner->len - skipped;
	bool udp = tunnel->protocol == IPPROTO_UDP;
	struct frame frame = make_frame((struct recipe){ ipv6, tunnel->protocol, udp ? len : len - 8 });

	frame.payload -= udp ? 0 : 8;
	put_be16(frame.bytes + frame.transport + 2, tunnel->port);
	memcpy(frame.bytes + frame.payload, tunnel->header.at, tunnel->header.len);
	memcpy(frame.bytes + frame.payload + tunnel->header.len, inner->bytes + skipped, inner->len - skipped);
	return frame;
}

static struct frame tcp(void)
{
	return make_frame((struct recipe){ false, IPPROTO_TCP, 300 });
}

TEST(an_inner_key_is_that_of_the_packet_inside)
{
	struct frame inner = tcp();

	for_each_tunnel(tunnel) {
		for (int ipv6 = 0; ipv6 < 2; ipv6++) {
			struct frame frame = wrap(&inner, tunnel, ipv6);

			ASSERT_EQ(key_of(&inner, packet), key_of(&frame, KEY(BLOOM_KEY_INNER_PACKET)))
				TH_LOG("%s", tunnel->name);
			ASSERT_EQ(key_of(&inner, flow), key_of(&frame, KEY(BLOOM_KEY_INNER_FLOW)));
			ASSERT_EQ(key_of(&inner, biflow), key_of(&frame, KEY(BLOOM_KEY_INNER_BIFLOW)));
			ASSERT_NE(key_of(&inner, packet), key_of(&frame, packet));
			ASSERT_NE(key_of(&inner, flow), key_of(&frame, flow));
		}
	}
	ASSERT_EQ(key_of(&inner, packet), key_of(&inner, KEY(BLOOM_KEY_INNER_PACKET)));
}

TEST(a_tunnel_s_id_counts_only_on_request)
{
	struct frame inner = tcp();

	for_each_tunnel(tunnel) {
		struct frame frame = wrap(&inner, tunnel, false);
		u32 at = frame.payload + tunnel->id_at;

		for (u8 type = BLOOM_KEY_INNER_FLOW; tunnel->id_at && type <= BLOOM_KEY_INNER_PACKET; type++) {
			ASSERT_EQ(255, ignored_bits(&frame, at, KEY(type)));
			ASSERT_EQ(0, ignored_bits(&frame, at, KEY(type, BLOOM_KEY_F_VLAN)))
				TH_LOG("%s", tunnel->name);
			/* The carrier's own id differs from copy to copy. */
			ASSERT_EQ(255, ignored_bits(&frame, frame.network + 4, KEY(type, BLOOM_KEY_F_VLAN)));
		}
	}
}

TEST(four_tunnels_are_taken_off)
{
	struct frame frames[6] = { tcp() };

	for (int depth = 1; depth < 6; depth++)
		frames[depth] = wrap(&frames[depth - 1], &tunnels[3 * depth - 2], false);
	ASSERT_EQ(key_of(&frames[0], packet), key_of(&frames[4], KEY(BLOOM_KEY_INNER_PACKET)));
	ASSERT_EQ(key_of(&frames[1], packet), key_of(&frames[5], KEY(BLOOM_KEY_INNER_PACKET)));
}

TEST(anything_else_is_keyed_as_it_is)
{
	struct frame inner = tcp(), arp = inner, frame;

	put_be16(arp.bytes + 2 * ETH_ALEN, ETH_P_ARP);
	arp.bytes[arp.network] = 0;
	for_each_tunnel(tunnel) {
		frame = wrap(&arp, tunnel, false);
		frame.bytes[frame.len - arp.len + arp.network] = 0x10;
		ASSERT_EQ(key_of(&frame, packet), key_of(&frame, KEY(BLOOM_KEY_INNER_PACKET)));

		/* A first fragment, and every cut before the inner header's end. */
		frame = wrap(&inner, tunnel, false);
		frame.bytes[frame.network + 6] = 0x20;
		ASSERT_EQ(key_of(&frame, packet), key_of(&frame, KEY(BLOOM_KEY_INNER_PACKET)));
		frame.bytes[frame.network + 6] = 0;
		for (frame.len -= inner.len - inner.transport + 1; frame.len >= ETH_HLEN; frame.len--)
			ASSERT_EQ(key_of(&frame, packet), key_of(&frame, KEY(BLOOM_KEY_INNER_PACKET)));
	}
	frame = wrap(&inner, &tunnels[1], false);
	frame.bytes[frame.payload] = 0;
	ASSERT_EQ(key_of(&frame, packet), key_of(&frame, KEY(BLOOM_KEY_INNER_PACKET)));
}

/* As from one UDP_SEGMENT call. Were it keyed as its first packet, the rest could be dropped. */
TEST(a_carrier_of_several_packets_is_keyed_whole)
{
	for (u32 more = 1; more < 400; more *= 19) {
		struct frame inner = tcp(), frame;

		inner.len += more;
		frame = wrap(&inner, &tunnels[5], false);
		gso = more < 100;
		ASSERT_EQ(0, ignored_bits(&frame, frame.len - 1, KEY(BLOOM_KEY_INNER_PACKET)));
	}
}

TEST(a_mirror_that_truncates_still_shows_copies)
{
	struct frame inner = tcp(), frame = wrap(&inner, &tunnels[1], false);

	frame.len -= 200;
	inner.len -= 200;
	ASSERT_NE(UNKEYED, key_of(&inner, packet));
	ASSERT_EQ(key_of(&inner, packet), key_of(&frame, KEY(BLOOM_KEY_INNER_PACKET)));
}

/* With @header in the place of its EtherType. */
static struct frame behind(struct frame frame, struct bytes header)
{
	u32 len = header.len;
	u8 *type = frame.bytes + 2 * ETH_ALEN;

	memmove(type + len, type + ETH_TLEN, frame.len - ETH_HLEN);
	memcpy(type, header.at, len);
	frame.len += len - ETH_TLEN;
	return frame;
}

TEST(link_headers_are_skipped)
{
	for (int ipv6 = 0; ipv6 < 2; ipv6++) {
		struct frame plain = make_frame((struct recipe){ ipv6, IPPROTO_UDP, 100 });
		u8 high = ipv6 ? 0x86 : 8, low = ipv6 ? 0xdd : 0, ppp = ipv6 ? 0x57 : 0x21;
		struct frame frames[] = {
			behind(plain, (struct bytes)BYTES(0x88, 0x47, 0, 1, 1, 64)),
			behind(plain, (struct bytes)BYTES(0x88, 0x48, 0, 2, 0, 9, 0, 3, 0, 8, 0, 1, 1, 63)),
			behind(plain, (struct bytes)BYTES(0x88, 0x47, 0, 1, 1, 64, 0, 0, 0, 5, [22] = high, low)),
			behind(plain, (struct bytes)BYTES(0x88, 0x64, 0x11, 0, 0, 1, 0, 130, 0, ppp)),
			behind(plain, (struct bytes)BYTES(0x81, 0, 0, 7, 0x88, 0x64, 0x11, 0, 0, 2, 0, 130, 0, ppp)),
			behind(plain, (struct bytes)BYTES(0x89, 0x26, 0x80, 1, 0, 2, high, low)),
			behind(plain, (struct bytes)BYTES(0x89, 0x26, 0x80, 1, 0, 2, 0x81, 0, 0, 7, high, low)),
			/* SNAP, PBB, FabricPath, Cisco's SGT, and Arista's two timestamps. */
			behind(plain, (struct bytes)BYTES(0, 156, 0xaa, 0xaa, 3, 0, 0, 0, high, low)),
			behind(plain, (struct bytes)BYTES(0x81, 0, 0, 7, 0, 156, 0xaa, 0xaa, 3, 0, 0, 0xf8, high, low)),
			behind(plain, (struct bytes)BYTES(0x88, 0xa8, 0, 7, 0x88, 0xe7, 0, 0, 0, 9, [22] = high, low)),
			behind(plain, (struct bytes)BYTES(0x89, 0x03, 0, 0x60, [16] = 0x81, 0, 0, 7, high, low)),
			behind(plain, (struct bytes)BYTES(0x89, 0x09, 1, 1, 0, 1, 0, 5, high, low)),
			behind(plain, (struct bytes)BYTES(0xd2, 0x8b, 0, 1, 1, 0x10, [14] = high, low)),
			behind(plain, (struct bytes)BYTES(0xd2, 0x8b, 0, 1, 0, 0x21, [12] = high, low)),
		};
		struct frame lcp = behind(plain, (struct bytes)BYTES(0x88, 0x64, 0x11, 0, 0, 1, 0, 130, 0xc0, 0x21));
		struct frame vendor = behind(plain, (struct bytes)BYTES(0, 156, 0xaa, 0xaa, 3, 0, 0, 0x0c, high, low));

		for (u32 i = 0; i < ARRAY_SIZE(frames); i++) {
			for (u8 type = BLOOM_KEY_IP; type <= BLOOM_KEY_PAYLOAD; type++) {
				ASSERT_EQ(key_of(&plain, KEY(type)), key_of(&frames[i], KEY(type)))
					TH_LOG("frame %u, key type %u", i, type);
			}
		}
		ASSERT_EQ(UNKEYED, key_of(&lcp, ip));
		ASSERT_EQ(UNKEYED, key_of(&vendor, ip));
	}
}

/* Ethernet over MPLS with no control word, to MAC addresses that start as IP headers do. */
TEST(what_only_looks_like_ip_is_keyed_by_its_bytes)
{
	static const u16 lengths[] = { 0, 0x1c, 0x9000 };

	for (u32 i = 0; i < 2 * ARRAY_SIZE(lengths); i++) {
		struct frame frame = make_frame((struct recipe){ i % 2, IPPROTO_GRE, 2000 });
		u64 live;

		put_be16(frame.bytes + frame.network + (i % 2 ? 4 : 2), lengths[i / 2]);
		frame = behind(frame, (struct bytes)BYTES(0x88, 0x47, 0, 1, 1, 64));
		captured = false;
		live = key_of(&frame, packet);
		captured = true;
		ASSERT_EQ(live, key_of(&frame, packet));
		ASSERT_EQ(UNKEYED, key_of(&frame, flow));
		for (u32 at = ETH_HLEN + 4 + 6; at < ETH_HLEN + 4 + 12; at++)
			ASSERT_EQ(0, ignored_bits(&frame, at, packet) & 0xc0);
	}
}

TEST(ip_behind_mpls_may_be_cut_by_the_snap_length)
{
	struct frame plain = tcp(), frame = behind(plain, (struct bytes)BYTES(0x88, 0x47, 0, 1, 1, 64));

	plain.len -= 100;
	frame.len -= 100;
	captured = true;
	cut = true;
	ASSERT_EQ(key_of(&plain, packet), key_of(&frame, packet));
}

/* The bytes that only a key across a NAT leaves out must be these, from the transport on. */
static void expect_nat_ignores(struct __test_metadata *_metadata, bool ipv6, u8 protocol, u8 type,
			       u32 transport_bytes)
{
	struct frame frame = make_frame((struct recipe){ ipv6, protocol, 10 });

	frame.bytes[frame.transport] = type;
	for (u32 at = frame.network + (ipv6 ? 8 : 10); at < frame.len; at++) {
		bool ignored = at < frame.transport || transport_bytes >> (at - frame.transport) & 1;

		ASSERT_EQ(ignored ? 255 : ignored_bits(&frame, at, packet),
			  ignored_bits(&frame, at, KEY(BLOOM_KEY_NAT_PACKET)))
			TH_LOG("protocol %u, byte %u", protocol, at - frame.network);
	}
}

TEST(across_a_nat)
{
	struct frame inner = tcp(), frame = wrap(&inner, &tunnels[1], true);

	for (int ipv6 = 0; ipv6 < 2; ipv6++) {
		u8 icmp = ipv6 ? IPPROTO_ICMPV6 : IPPROTO_ICMP;

		expect_nat_ignores(_metadata, ipv6, IPPROTO_TCP, 0, 0x0f);
		expect_nat_ignores(_metadata, ipv6, IPPROTO_UDP, 0, 0x0f);
		expect_nat_ignores(_metadata, ipv6, IPPROTO_DCCP, 0, 0xcf);
		expect_nat_ignores(_metadata, ipv6, icmp, ipv6 ? 128 : 8, 0x3c);
		expect_nat_ignores(_metadata, ipv6, icmp, 3, 0x0c);
		expect_nat_ignores(_metadata, ipv6, IPPROTO_ESP, 0, 0);
	}
	ASSERT_EQ(0, ignored_bits(&inner, inner.network + 5, KEY(BLOOM_KEY_NAT_PACKET)));
	ASSERT_EQ(key_of(&inner, KEY(BLOOM_KEY_NAT_PACKET)), key_of(&frame, KEY(BLOOM_KEY_INNER_NAT_PACKET)));
}

TEST_HARNESS_MAIN
