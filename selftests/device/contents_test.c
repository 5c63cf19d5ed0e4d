// SPDX-License-Identifier: GPL-2.0
/* Export, import, merge and swap. */
#include "calls.h"

#define WINDOWED SPEC(100, .window_ns = BLOOM_MAX_WINDOW_NS)

TEST(bits_move_out_and_in)
{
	int fd = create(EXACT(5000)), copy = create(EXACT(5000));
	__u64 bytes = info_of(fd).bytes;
	__u8 *data = before_hole(bytes);

	add(fd, 0, 3000);
	add(copy, 3000, 1000);
	ASSERT_EQ(0, transfer(fd, BLOOM_IOC_EXPORT, 0, 0, 8, data));
	ASSERT_EQ(0, transfer(fd, BLOOM_IOC_EXPORT, 0, 8, bytes - 8, data + 8));
	ASSERT_EQ(0, transfer(copy, BLOOM_IOC_IMPORT, 0, 0, bytes, data));
	EXPECT_EQ(4000, test(copy, 0, 5000));
}

TEST(bad_ranges)
{
	for (unsigned long request = BLOOM_IOC_EXPORT; request <= BLOOM_IOC_IMPORT; request++) {
		int fd = create(SPEC(.bits = 1024, .hashes = 1));
		__u8 *data = before_hole(PAGE);

		EXPECT_EQ(0, transfer(fd, request, 0, 128, 0, data));
		EXPECT_EQ(-ERANGE, transfer(fd, request, 0, 128, 8, data));
		EXPECT_EQ(-ERANGE, transfer(fd, request, 0, 0, 136, data));
		EXPECT_EQ(-ERANGE, transfer(fd, request, 0, -8ULL, 16, data));
		EXPECT_EQ(-ERANGE, transfer(fd, request, 0, 16, -8ULL, data));
		EXPECT_EQ(-EINVAL, transfer(fd, request, 0, 4, 8, data));
		EXPECT_EQ(-EINVAL, transfer(fd, request, 0, 0, 4, data));
		EXPECT_EQ(-EFAULT, transfer(fd, request, 0, 0, 128, data + PAGE - 64));
		EXPECT_EQ(-EOPNOTSUPP, transfer(create(WINDOWED), request, 0, 0, 8, data));

		clear(fd);
		EXPECT_EQ(-ESTALE, transfer(fd, request, 0, 0, 8, data));
		EXPECT_EQ(0, transfer(fd, request, info_of(fd).stamp, 0, 8, data));
		swap(create(SPEC(1)), fd);
		EXPECT_EQ(-ESTALE, transfer(fd, request, 1, 0, 8, data));
	}
}

TEST(merging)
{
	int fd = create(EXACT(1000)), other = create(info_of(fd).spec);

	add(fd, 0, 300);
	add(other, 200, 300);
	ASSERT_EQ(0, merge(fd, other));
	ASSERT_EQ(0, merge(fd, fd));
	EXPECT_EQ(500, test(fd, 0, 1000));
	EXPECT_EQ(300, test(other, 0, 1000));
}

TEST(any_difference_refuses_a_merge)
{
	int fd = create(EXACT(1000));
	struct bloom_spec spec = info_of(fd).spec, others[] = { spec, spec, spec, spec, spec, spec };

	others[0].bits += 512;
	others[1].hashes += 8;
	others[2].layout = BLOOM_LAYOUT_CLASSIC;
	others[3].hash = BLOOM_HASH_SIPHASH;
	others[4].seed[15] ^= 1;
	others[5].key.type = BLOOM_KEY_HEX;
	for (int i = 0; i < ARRAY_SIZE(others); i++)
		EXPECT_EQ(-EXDEV, merge(fd, create(others[i])));
	EXPECT_EQ(-EOPNOTSUPP, merge(fd, create(WINDOWED)));
	EXPECT_EQ(-EOPNOTSUPP, merge(create(WINDOWED), fd));
}

TEST(swapping_keeps_the_names)
{
	int fd, other = create(EXACT(5000, .window_ns = BLOOM_MAX_WINDOW_NS));

	private_names();
	fd = create_named("a", EXACT(100));
	add(fd, 0, 10);
	add(other, 100, 1000);
	ASSERT_EQ(0, swap(fd, other));
	ASSERT_EQ(0, swap(fd, fd));
	EXPECT_EQ(1000, test(open_named("a"), 0, 2000));
	EXPECT_EQ(10, test(other, 0, 2000));
	EXPECT_EQ(5000, info_of(fd).spec.capacity);
	EXPECT_EQ(-EXDEV, swap(fd, create(SPEC(1, .key.type = BLOOM_KEY_IP))));
}

TEST(the_other_must_be_a_filter)
{
	struct bloom_other dirty = { sizeof(dirty), 0, create(SPEC(1)), 1 };

	for (unsigned long request = BLOOM_IOC_MERGE; request <= BLOOM_IOC_SWAP; request++) {
		EXPECT_EQ(-EBADF, with_other(dirty.fd, request, -1));
		EXPECT_EQ(-EBADF, with_other(dirty.fd, request, device()));
		EXPECT_EQ(-EINVAL, call(dirty.fd, request, &dirty));
	}
}

TEST_HARNESS_MAIN
