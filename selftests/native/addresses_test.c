// SPDX-License-Identifier: GPL-2.0
/* bloomctl's ranges become prefixes that cover exactly their addresses. */
#include <arpa/inet.h>
#include <kselftest_harness.h>

#include "tools/bloomctl/input/exceptions.h"
#include "selftests/random.h"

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

	for (int round = 0; round < 10000; round++) {
		u32 first = edgy_address(&random), last = edgy_address(&random);
		struct address_range range;
		struct bloom_net_key prefix;
		bool more = true;
		char text[40];
		u64 next;

		if (first > last)
			continue;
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

static bool is_too_wide(const char *text)
{
	struct address_range range;

	return !parse_range(span_of(text), &range) && check_width(&range);
}

TEST(the_limits_of_width_are_exact)
{
	EXPECT_TRUE(is_too_wide("0.0.0.1-64.0.0.0"));
	EXPECT_FALSE(is_too_wide("0.0.0.1-63.255.255.255"));
	EXPECT_TRUE(is_too_wide("::ffff:64.0.0.0/98"));
	EXPECT_FALSE(is_too_wide("::ffff:0:0/96"));
	EXPECT_TRUE(is_too_wide("2000::/3"));
	EXPECT_FALSE(is_too_wide("2000::/4"));
	EXPECT_FALSE(is_too_wide("8000::/1"));
	EXPECT_TRUE(is_too_wide("10.0.0.1/7"));
	EXPECT_FALSE(is_too_wide("10.0.0.0/7"));
	EXPECT_FALSE(is_too_wide("10.0.0.1/8"));
	EXPECT_EQ(0, count_prefixes("::1-::ffff:200.0.0.0"));
}

/* The addresses from 10.0.0.224 to 10.0.1.31, across a carry, are the bits of a word. */
#define FIRST_ADDRESS 0x0a0000e0

static u64 bits_of(const struct address_range *range)
{
	u32 first = get_unaligned_be32(range->first + IPV4_OFFSET) - FIRST_ADDRESS;
	u32 last = get_unaligned_be32(range->last + IPV4_OFFSET) - FIRST_ADDRESS;

	return ~0ULL << first & ~0ULL >> (63 - last);
}

static struct address_range random_range(u64 *random, u32 longest)
{
	u32 first = random_below(random, 64), last = first + random_below(random, longest);
	struct address_range range = ipv4_block;

	memcpy(range.first + IPV4_OFFSET, &(u32){ htonl(FIRST_ADDRESS + first) }, 4);
	memcpy(range.last + IPV4_OFFSET, &(u32){ htonl(FIRST_ADDRESS + (last < 63 ? last : 63)) }, 4);
	return range;
}

/* An address that is given twice turns off again. */
static void toggle(const struct address_range *part, void *bits)
{
	*(u64 *)bits ^= bits_of(part);
}

TEST(exceptions_leave_exactly_the_rest)
{
	u64 random = 1;

	for (int round = 0; round < 20000; round++) {
		struct address_range range = random_range(&random, 64);
		struct exceptions exceptions = {};
		u64 holes = 0, left = 0;
		bool touched;

		for (int i = random_below(&random, 10); i; i--) {
			struct address_range hole = random_range(&random, 12);

			ASSERT_TRUE(exceptions_add(&exceptions, &hole));
			holes |= bits_of(&hole);
		}
		exceptions_sort(&exceptions);
		touched = exceptions_subtract(&exceptions, range, toggle, &left);
		ASSERT_EQ(bits_of(&range) & ~holes, left);
		ASSERT_EQ(!!(bits_of(&range) & holes), touched);
		free(exceptions.ipv4.ranges);
	}
}

TEST_HARNESS_MAIN
