// SPDX-License-Identifier: GPL-2.0
/* The memory cap, and the number of names. */
#include <linux/bloom_map.h>

#include "calls.h"

FIXTURE(limits) {
	__u64 max_bytes;
};

FIXTURE_SETUP(limits)
{
	ASSERT_TRUE(EVENTUALLY(!used_bytes()));
	self->max_bytes = read_number(PARAMETERS "max_bytes");
}

FIXTURE_TEARDOWN(limits)
{
	write_number(PARAMETERS "max_bytes", self->max_bytes);
}

TEST_F(limits, the_cap_counts_what_is_allocated)
{
	struct bloom_info plan = { sizeof(plan), 0, SPEC(1000000000) };
	int fd;

	write_number(PARAMETERS "max_bytes", 19 * MIB);
	EXPECT_EQ(0, call(device(), BLOOM_IOC_PLAN, &plan));
	EXPECT_EQ(0, used_bytes());
	EXPECT_EQ(-EDQUOT, create(plan.spec));

	/* Each time, the memory of the one before is still on its way back. */
	for (int i = 0; i < 3; i++) {
		fd = create(OF_BYTES(16 * MIB + 8));
		ASSERT_GT(fd, 0);
		EXPECT_GE(used_bytes(), 18 * MIB);
		EXPECT_EQ(-EDQUOT, create(OF_BYTES(MIB)));
		close(fd);
	}
}

TEST_F(limits, idle_readers_do_not_block_an_update)
{
	int list = create(OF_BYTES(4 * MIB));

	write_number(PARAMETERS "max_bytes", 9 * MIB);
	for (int i = 0; i < 7; i++) {
		char *idle = mmap(NULL, 4 * MIB, PROT_READ, MAP_SHARED, list, BLOOM_MAP_OFFSET(1));
		int next = create(OF_BYTES(4 * MIB));

		ASSERT_NE(MAP_FAILED, idle);
		ASSERT_EQ(0, *idle);
		ASSERT_GT(next, 0);
		ASSERT_EQ(0, swap(list, next));
		close(next);
	}
}

TEST_F(limits, tiny_filters_count_too)
{
	int count = 0;

	write_number(PARAMETERS "max_bytes", MIB / 4);
	while (create(OF_BYTES(8)) > 0)
		count++;
	EXPECT_EQ(EDQUOT, errno);
	EXPECT_TRUE(count > 10 && count < 200);
}

TEST_F(limits, growth_stops_at_the_cap_and_tells_where)
{
	static __u64 keys[100000];
	struct bloom_batch batch = batch_of(keys, sizeof(*keys), ARRAY_SIZE(keys), NULL);
	int fd = create(GROWING(1000));

	for (int i = 0; i < ARRAY_SIZE(keys); i++)
		keys[i] = i;
	write_number(PARAMETERS "max_bytes", MIB / 4);
	ASSERT_EQ(-EDQUOT, call(fd, BLOOM_IOC_ADD, &batch));
	ASSERT_TRUE(batch.done >= 21000 && batch.done < 21500);
	EXPECT_EQ(batch.done, test(fd, 0, ARRAY_SIZE(keys)));
	EXPECT_EQ(1, info_of(fd).overloads);
	EXPECT_EQ(100, test_and_add(fd, 0, 100));
	write_number(PARAMETERS "max_bytes", 10 * MIB);
	EXPECT_EQ(batch.done, add(fd, 0, ARRAY_SIZE(keys)));
}

TEST_F(limits, only_windows_of_bits_are_counted)
{
	struct bloom_spec spec = { 1, .window_ns = BLOOM_MIN_WINDOW_NS };
	__u64 max_windows = read_number(PARAMETERS "max_windows");
	int fd;

	write_number(PARAMETERS "max_windows", 1);
	fd = create(spec);
	EXPECT_EQ(-EUSERS, create(spec));
	EXPECT_GT(create(SPEC(1)), 0);
	EXPECT_GT(create(SLOTS(1, .window_ns = MS)), 0);
	EXPECT_EQ(0, close(fd));
	EXPECT_GT(create(spec), 0);
	write_number(PARAMETERS "max_windows", max_windows);
}

TEST_F(limits, a_merge_of_windows_needs_room_to_work)
{
	int fd = create(SLOTS(1000, .window_ns = BLOOM_MAX_WINDOW_NS)), other = create(info_of(fd).spec);

	add(other, 0, 100);
	write_number(PARAMETERS "max_bytes", used_bytes());
	EXPECT_EQ(-EDQUOT, merge(fd, other));
	EXPECT_EQ(0, test(fd, 0, 100));
}

TEST_F(limits, more_than_the_machine_has)
{
	write_number(PARAMETERS "max_bytes", 100000 * MIB);
	EXPECT_EQ(-ENOMEM, create(SPEC(.bits = BLOOM_MAX_BITS, .hashes = 1,
				       .window_ns = BLOOM_MAX_WINDOW_NS)));
	EXPECT_EQ(0, used_bytes());
}

TEST_F(limits, names_in_a_namespace)
{
	char name[BLOOM_NAME_SIZE];

	private_names();
	for (int i = 0; i < BLOOM_MAX_NAMES; i++) {
		sprintf(name, "%d", i);
		ASSERT_EQ(0, close(create_named(name, OF_BYTES(8))));
	}
	EXPECT_EQ(-ENOSPC, create_named("more", OF_BYTES(8)));
	ASSERT_EQ(0, destroy("7"));
	EXPECT_GT(create_named("more", OF_BYTES(8)), 0);
}

TEST_HARNESS_MAIN
