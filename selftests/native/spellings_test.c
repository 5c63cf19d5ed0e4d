// SPDX-License-Identifier: GPL-2.0
/* The parsers of addresses, numbers and hex agree with libc's, on good text and on damaged text. */
#include <arpa/inet.h>
#include <ctype.h>
#include <kselftest_harness.h>

#include "tools/lib/keys/addresses.h"
#include "tools/lib/keys/digits.h"
#include "selftests/random.h"

#define ROUNDS	300000
#define ROOM	160

/* Insert, change or delete a few bytes, mostly with ones that are valid or next to valid ones. */
static void damage(u64 *random, char *text)
{
	static const char likely[] = "00001256699afAF::::....xX/@`gG +-";
	int edits;

	for (edits = random_below(random, 4); edits; edits--) {
		char *at = text + random_below(random, strlen(text) + 1);
		char byte = random_below(random, 8) ? likely[random_below(random, sizeof(likely) - 1)] :
						      1 + random_below(random, 255);

		if (*at && random_below(random, 3))
			memmove(at, at + 1, strlen(at));
		if (random_below(random, 3)) {
			memmove(at + 1, at, strlen(at) + 1);
			*at = byte;
		}
	}
}

/* Digits follow the copy, so a parser that reads past its end gets another result. */
static struct span unterminated(const char *text)
{
	static char copy[2 * ROOM];

	memset(copy, '1', sizeof(copy));
	return (struct span){ memcpy(copy, text, strlen(text)), strlen(text) };
}

static void spell_address(u64 *random, char *text)
{
	int groups = random_below(random, 3) ? random_below(random, 10) : 0, i;
	int gap = groups ? random_below(random, groups + 3) : -1;

	for (i = 0; i < groups; i++)
		text += sprintf(text, "%s%x", i == gap ? "::" : i ? ":" : "",
				random_below(random, 65536) >> random_below(random, 16));
	text += sprintf(text, "%s", gap == groups ? "::" : "");
	for (i = groups && random_below(random, 3) ? 4 : 0; i < 4; i++)
		text += sprintf(text, "%s%u", i ? "." : groups && gap != groups ? ":" : "",
				random_below(random, 260) >> random_below(random, 2) * 4);
}

TEST(addresses_are_read_as_by_inet_pton)
{
	u32 valid = 0, i;
	u64 random = 1;

	for (i = 0; i < ROUNDS; i++) {
		u8 ours[16], theirs[16] = { [10] = 0xff, 0xff };
		char text[ROOM];
		bool is_valid;

		spell_address(&random, text);
		damage(&random, text);
		is_valid = inet_pton(AF_INET, text, theirs + 12) || inet_pton(AF_INET6, text, theirs);
		ASSERT_EQ(is_valid, !parse_address(unterminated(text), ours))
			TH_LOG("'%s'", text);
		ASSERT_TRUE(!is_valid || !memcmp(ours, theirs, 16))
			TH_LOG("'%s'", text);
		valid += is_valid;
	}
	EXPECT_GT(valid, ROUNDS / 5);
	EXPECT_LT(valid, ROUNDS / 5 * 4);
}

TEST(numbers_are_read_as_by_strtoull)
{
	static const char * const formats[] = { "%0*llu", "%0*llu", "0x%0*llx", "0X%0*llX" };
	u32 valid = 0, i;
	u64 random = 2;

	for (i = 0; i < ROUNDS; i++) {
		u64 most = U64_MAX >> 16 * random_below(&random, 4), ours, theirs;
		u64 number = i % 4 ? random_next(&random) >> random_below(&random, 64) : most - i % 3;
		char text[ROOM], *end;
		bool is_valid;

		sprintf(text, formats[random_below(&random, 4)], i % 7 ? 1 : random_below(&random, 70), number);
		damage(&random, text);
		errno = 0;
		theirs = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
		is_valid = isdigit((u8)*text) && !*end && !errno && theirs <= most && strlen(text) < 64;
		ASSERT_EQ(is_valid, parse_number(unterminated(text), most, &ours))
			TH_LOG("'%s'", text);
		ASSERT_TRUE(!is_valid || ours == theirs)
			TH_LOG("'%s'", text);
		valid += is_valid;
	}
	EXPECT_GT(valid, ROUNDS / 5);
	EXPECT_LT(valid, ROUNDS / 5 * 4);
}

TEST(hex_is_read_as_by_strtoul)
{
	u64 random = 3;
	u32 i, j;

	for (i = 0; i < ROUNDS / 4; i++) {
		char text[ROOM] = {};
		u8 ours[ROOM];
		size_t count;

		for (j = random_below(&random, 130); j--;)
			text[j] = "0123456789abcdefABCDEF"[random_below(&random, 22)];
		damage(&random, text);
		count = read_hex_pairs(unterminated(text), ours);
		ASSERT_EQ(strspn(text, "0123456789abcdefABCDEF") / 2, count)
			TH_LOG("'%s'", text);
		for (j = 0; j < count; j++)
			ASSERT_EQ(strtoul((char[]){ text[2 * j], text[2 * j + 1], 0 }, NULL, 16), ours[j]);
	}
}

TEST_HARNESS_MAIN
