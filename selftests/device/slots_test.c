// SPDX-License-Identifier: GPL-2.0
/* The slots kind through the ioctls. window_test.c has its windows. */
#include "calls.h"

TEST(remove_forgets_and_is_counted)
{
	int fd = create(SLOTS(2000));
	struct bloom_info info;

	ASSERT_EQ(0, add(fd, 0, 1500));
	ASSERT_EQ(500, forget(fd, 1000, 1000));
	ASSERT_EQ(1000, test(fd, 0, 3000));
	ASSERT_EQ(100, test_and_add(fd, 900, 200));
	info = info_of(fd);
	EXPECT_EQ(500, info.removed_keys);
	EXPECT_EQ(1100, info.estimated_keys);
	EXPECT_EQ(100, info.new_keys);
	EXPECT_LT(info.estimated_fp_rate, info.predicted_fp_rate);
	EXPECT_LE(info.predicted_fp_rate, 1000000000);
	ASSERT_EQ(0, clear(fd));
	ASSERT_EQ(0, test(fd, 0, 3000));
}

TEST(a_long_key_can_be_removed)
{
	int fd = create(SLOTS(10));
	void *key = before_hole(BLOOM_MAX_KEY_BYTES);

	ASSERT_EQ(0, one_key(fd, BLOOM_IOC_ADD, key, BLOOM_MAX_KEY_BYTES));
	ASSERT_EQ(1, one_key(fd, BLOOM_IOC_REMOVE, key, BLOOM_MAX_KEY_BYTES));
	ASSERT_EQ(0, one_key(fd, BLOOM_IOC_TEST, key, BLOOM_MAX_KEY_BYTES));
}

TEST(bits_refuse_to_remove_and_add_nothing)
{
	for (int windowed = 0; windowed < 2; windowed++) {
		int fd = create(EXACT(100, .window_ns = windowed * BLOOM_MAX_WINDOW_NS));

		ASSERT_EQ(-EOPNOTSUPP, forget(fd, 0, 100));
		ASSERT_EQ(-EOPNOTSUPP, one_key(fd, BLOOM_IOC_REMOVE, before_hole(60000), 60000));
		ASSERT_EQ(0, info_of(fd).set_bits);
	}
}

TEST(a_batch_tells_where_room_ran_out)
{
	static __u64 keys[3000];
	static __u8 results[3000];
	struct bloom_batch batch = batch_of(keys, sizeof(*keys), ARRAY_SIZE(keys), results);
	int fd = create(DENSE_SLOTS(1000));

	for (int i = 0; i < ARRAY_SIZE(keys); i++)
		keys[i] = i;
	add(fd, 0, 10);
	ASSERT_EQ(-ENOSPC, call(fd, BLOOM_IOC_TEST_AND_ADD, &batch));
	ASSERT_TRUE(batch.done > 1000 && batch.done < 2000);
	EXPECT_EQ(10, batch.present);
	EXPECT_TRUE(results[9] && !results[10]);
	EXPECT_EQ(batch.done, test(fd, 0, batch.done));
	EXPECT_EQ(0, test(fd, batch.done, 1000));
	EXPECT_EQ(1, info_of(fd).overloads);
	EXPECT_EQ(batch.done - 10, info_of(fd).new_keys);
}

TEST(a_window_counts_the_keys_that_it_gives_up)
{
	int fd = create(SLOTS(100, .window_ns = BLOOM_SLOTS_MAX_WINDOW_NS));

	ASSERT_EQ(0, test_and_add(fd, 0, 10000));
	EXPECT_EQ(10000 - test(fd, 0, 10000), info_of(fd).evictions);
	EXPECT_EQ(info_of(fd).spec.bits, info_of(fd).set_bits);
	EXPECT_LE(info_of(fd).estimated_fp_rate, BLOOM_SLOTS_WINDOW_RATE);
}

TEST(a_window_takes_132_bits_a_key_and_errs_under_1e_9)
{
	struct bloom_info info = info_of(create(SLOTS(200000, .window_ns = 50000)));

	EXPECT_LE(8 * info.bytes, 132 * 200000);
	EXPECT_LE(info.predicted_fp_rate, 1000000000);
}

TEST(a_sample_estimates_the_keys)
{
	int fd = create(SLOTS(400000));
	struct bloom_info info = { sizeof(info), BLOOM_INFO_F_SAMPLE };

	add(fd, 0, 50000);
	ASSERT_EQ(0, call(fd, BLOOM_IOC_INFO, &info));
	EXPECT_TRUE(info.estimated_keys > 48500 && info.estimated_keys < 51500);
}

/* The first has too few slots for both, and the second would err too often. */
TEST(a_merge_that_does_not_fit_changes_nothing)
{
	struct bloom_spec specs[] = { DENSE_SLOTS(1000), SLOTS(1000) };

	for (int i = 0; i < ARRAY_SIZE(specs); i++) {
		int fd = create(specs[i]), twin = create(specs[i]);

		ASSERT_EQ(0, add(fd, 0, 1000) ?: add(twin, 1000, 1100));
		ASSERT_EQ(-ENOSPC, merge(fd, twin));
		EXPECT_EQ(1000, test(fd, 0, 1000));
		EXPECT_EQ(0, test(fd, 1000, 1100));
	}
}

TEST(merge_and_swap)
{
	int fd = create(SLOTS(1000)), twin = create(info_of(fd).spec), bits = create(EXACT(1000));
	int windowed = create(SLOTS(1000, .window_ns = MS));

	add(fd, 0, 600);
	add(twin, 400, 600);
	ASSERT_EQ(0, merge(fd, twin));
	ASSERT_EQ(1000, test(fd, 0, 2000));
	ASSERT_EQ(1000, info_of(fd).estimated_keys);

	EXPECT_EQ(-EXDEV, merge(fd, bits));
	EXPECT_EQ(-EXDEV, merge(bits, fd));
	EXPECT_EQ(-EXDEV, merge(windowed, fd));
	EXPECT_EQ(-EOPNOTSUPP, transfer(windowed, BLOOM_IOC_EXPORT, 0, 0, 8, &(__u64){ 0 }));
	ASSERT_EQ(0, swap(bits, fd));
	EXPECT_EQ(1000, forget(bits, 0, 1000));
	EXPECT_EQ(-EOPNOTSUPP, forget(fd, 0, 1));
}

TEST_HARNESS_MAIN
