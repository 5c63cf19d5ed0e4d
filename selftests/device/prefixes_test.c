// SPDX-License-Identifier: GPL-2.0
/* A net filter's short prefixes, which are exact. */
#include "calls.h"

#define SHORT_PREFIXES	(2 * (256 + 65536))
/* So small that its bits alone find nearly every key. */
#define SLOPPY(...)	SPEC(.bits = 64, .hashes = 1, .flags = BLOOM_SPEC_F_SEED, \
			     .key.type = BLOOM_KEY_NET, __VA_ARGS__)
#define TABLE_BYTES	(SHORT_PREFIXES / 8)

/* In the order of the table in docs/format.md. */
static struct bloom_net_key short_prefix(__u32 number)
{
	bool wide = number < 512, ipv4 = wide ? number >= 256 : number >= 512 + 65536;
	__u32 value = wide ? number % 256 << 8 : (number - 512) % 65536;
	struct bloom_net_key key = { .bytes = (ipv4 ? 12 : 0) + (wide ? 1 : 2) };

	if (ipv4)
		memset(key.address + 10, 0xff, 2);
	key.address[ipv4 ? 12 : 0] = value >> 8;
	key.address[ipv4 ? 13 : 1] = value;
	return key;
}

static int apply_every(int fd, unsigned long request, __u32 step)
{
	static struct bloom_net_key keys[SHORT_PREFIXES];
	struct bloom_batch batch = batch_of(keys, sizeof(*keys), 0, NULL);

	for (__u32 i = 0; i < SHORT_PREFIXES; i += step)
		keys[batch.count++] = short_prefix(i);
	return call(fd, request, &batch) ?: (int)batch.present;
}

#define found(fd)	apply_every(fd, BLOOM_IOC_TEST, 1)
#define ADDED		((SHORT_PREFIXES + 96) / 97)

static int filled(struct bloom_spec spec)
{
	int fd = create(spec);

	apply_every(fd, BLOOM_IOC_ADD, 97);
	return fd;
}

TEST(only_those_that_were_added_are_found)
{
	struct bloom_spec specs[] = {
		SLOPPY(), SLOPPY(.capacity = 9999, .window_ns = BLOOM_MAX_WINDOW_NS),
		SPEC(10, BLOOM_MAX_RATE, .kind = BLOOM_KIND_GROWING, .key.type = BLOOM_KEY_NET),
	};

	for (int i = 0; i < ARRAY_SIZE(specs); i++) {
		int fd = filled(specs[i]);

		EXPECT_EQ(ADDED, apply_every(fd, BLOOM_IOC_TEST, 97));
		EXPECT_EQ(ADDED, found(fd));
		ASSERT_EQ(0, clear(fd));
		ASSERT_GE(add(fd, 0, 5000), 0);
		EXPECT_EQ(0, found(fd));
	}
}

TEST(a_merge_takes_them_along)
{
	int fd = create(SLOPPY());

	ASSERT_EQ(0, merge(fd, filled(SLOPPY())));
	EXPECT_EQ(ADDED, found(fd));
}

TEST(a_copy_with_the_table_stays_exact)
{
	static __u8 data[TABLE_BYTES + 8];
	struct bloom_range range = { sizeof(range), BLOOM_RANGE_F_EXTRA, 0, 0, sizeof(data), address(data) };
	int fd = filled(SLOPPY()), copy = create(SLOPPY());

	ASSERT_EQ(TABLE_BYTES, info_of(fd).extra_bytes);
	ASSERT_EQ(0, call(fd, BLOOM_IOC_EXPORT, &range));
	for (__u32 i = 0; i < SHORT_PREFIXES; i++)
		ASSERT_EQ(i % 97 == 0, data[i / 8] >> i % 8 & 1);
	ASSERT_EQ(0, call(copy, BLOOM_IOC_IMPORT, &range));
	EXPECT_EQ(ADDED, found(copy));
	range.offset = 8;
	EXPECT_EQ(-ERANGE, call(fd, BLOOM_IOC_EXPORT, &range));
}

/* That is how a snapshot of format 1 or 2 loads. */
TEST(a_copy_of_the_bits_alone_loses_none)
{
	struct bloom_spec spec = EXACT(2000, .key.type = BLOOM_KEY_NET);
	int fd = filled(spec), copy = create(spec);
	__u64 bytes = info_of(fd).bytes;
	void *data = malloc(bytes);

	ASSERT_EQ(0, transfer(fd, BLOOM_IOC_EXPORT, 0, 0, bytes, data));
	ASSERT_EQ(0, transfer(copy, BLOOM_IOC_IMPORT, 0, 0, bytes, data));
	EXPECT_EQ(ADDED, apply_every(copy, BLOOM_IOC_TEST, 97));
}

TEST_HARNESS_MAIN
