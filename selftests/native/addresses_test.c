// SPDX-License-Identifier: GPL-2.0
/* bloomctl's ranges become prefixes that cover exactly their addresses. */
#include <arpa/inet.h>
#include <kselftest_harness.h>

#include "../../tools/bloomctl/addresses.h"
#include "../random.h"

static u32 count_prefixes(const char *text)
{
	struct address_range range;
	struct bloom_net_key prefix;
	u32 count = 1;

	if (parse_range(span_of(text), &range))
		return 0;
	while (take_prefix(&range, bloom_shortest_prefix(range.ipv6), &prefix))
		count++;
	return count;
}

TEST(prefixes_are_as_few_as_whole_bytes_allow)
{
	EXPECT_EQ(1, count_prefixes("10.0.0.0/8"));
	EXPECT_EQ(16, count_prefixes("10.1.16.9/20"));
	EXPECT_EQ(128, count_prefixes("10.1.1.128/25"));
	EXPECT_EQ(256, count_prefixes("0.0.0.0/0"));
	EXPECT_EQ(256, count_prefixes("::/0"));
	EXPECT_EQ(1, count_prefixes("::ffff:0:0/96"));
	EXPECT_EQ(3, count_prefixes("10.0.0.255 - 10.0.2.0"));
	EXPECT_EQ(254 + 2 * 15 * 255, count_prefixes("::1-ffff:ffff:ffff:ffff:ffff:ffff:ffff:fffe"));
	EXPECT_EQ(0, count_prefixes("10.0.0.2-10.0.0.1"));
	EXPECT_EQ(0, count_prefixes("10.0.0.2-9"));
	EXPECT_EQ(0, count_prefixes("::1-10.0.0.1"));
}

/* Bytes of 0 and 255 are where the prefixes change width. */
static u32 edgy_address(u64 *random)
{
	u32 address = 0;

	for (int i = 0; i < 4; i++)
		address = address << 8 | ((u8[]){ 0, 255, 1, random_next(random) })[random_below(random, 4)];
	return address;
}

TEST(prefixes_tile_their_range)
{
	u64 random = 1;

	for (int round = 0; round < 5000; round++) {
		u32 first = edgy_address(&random), last = edgy_address(&random);
		struct address_range range;
		struct bloom_net_key prefix;
		bool more = true;
		char text[40];
		u64 next;

		if (first > last)
			swap(first, last);
		inet_ntop(AF_INET, &(u32){ htonl(first) }, text, 16);
		strcat(text, "-");
		inet_ntop(AF_INET, &(u32){ htonl(last) }, text + strlen(text), 16);
		ASSERT_EQ(NULL, parse_range(span_of(text), &range));
		ASSERT_EQ(last - first >= 65536, range_exceeds(&range, 65536));
		ASSERT_EQ(last != first, range_exceeds(&range, 1));
		for (next = first; more; next += 1ULL << 8 * (16 - prefix.bytes)) {
			more = take_prefix(&range, 13, &prefix);
			ASSERT_EQ(next, get_unaligned_be32(prefix.address + 12));
		}
		ASSERT_EQ(last + 1ULL, next);
	}
}

TEST_HARNESS_MAIN
