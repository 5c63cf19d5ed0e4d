// SPDX-License-Identifier: GPL-2.0
/* Restricted descriptors. abi_test.c tries every ioctl on them. */
#include "calls.h"

#define TEST_AND_ADD	(BLOOM_ALLOW_TEST | BLOOM_ALLOW_ADD)

TEST(nobody_can_use_one_and_it_follows_swaps)
{
	int list, next = create(EXACT(100)), tester, adder;

	private_names();
	list = create_named("list", EXACT(100));
	tester = restricted(list, BLOOM_ALLOW_TEST);
	adder = restricted(list, TEST_AND_ADD);
	EXPECT_EQ(FD_CLOEXEC, fcntl(tester, F_GETFD));
	add(next, 50, 7);
	drop_privileges();

	EXPECT_EQ(0, add(adder, 0, 10));
	EXPECT_EQ(-EACCES, add(tester, 10, 10));
	EXPECT_EQ(10, test(tester, 0, 100));
	ASSERT_EQ(0, swap(list, next));
	close(list);
	EXPECT_EQ(7, test(tester, 0, 100));
}

TEST(rights_only_shrink)
{
	int whole = create(EXACT(100)), adder = restricted(whole, TEST_AND_ADD);
	int tester = restricted(adder, BLOOM_ALLOW_TEST);
	struct bloom_restrict reserved = { sizeof(reserved), 0, BLOOM_ALLOW_TEST, 1 };
	char path[32];

	EXPECT_EQ(-EACCES, restricted(tester, TEST_AND_ADD));
	EXPECT_EQ(-EINVAL, restricted(whole, 0));
	EXPECT_EQ(-EINVAL, restricted(whole, BLOOM_ALLOW_ADD));
	EXPECT_EQ(-EINVAL, restricted(whole, BLOOM_ALLOW_TEST | 4));
	EXPECT_EQ(-EINVAL, restricted(whole, ~0U));
	EXPECT_EQ(-EINVAL, call(whole, BLOOM_IOC_RESTRICT, &reserved));

	fcntl(tester, F_SETFL, O_RDWR);
	EXPECT_EQ(-EACCES, add(tester, 0, 1));
	sprintf(path, "/proc/self/fd/%d", tester);
	EXPECT_EQ(-1, open(path, O_RDWR));
	EXPECT_EQ(-EACCES, swap(create(EXACT(100)), adder));
	EXPECT_EQ(-EACCES, merge(create(EXACT(100)), adder));
}

TEST(the_seed_and_the_counters_stay_the_owners)
{
	int whole = create(SPEC(100, .flags = BLOOM_SPEC_F_SEED, .seed = "sixteen secrets"));
	int adder = restricted(whole, TEST_AND_ADD);
	struct bloom_info info = { sizeof(info), BLOOM_INFO_F_ZERO };

	test_and_add(adder, 0, 1);
	EXPECT_EQ(-EACCES, call(adder, BLOOM_IOC_INFO, &info));
	info = info_of(adder);
	EXPECT_EQ(0, memcmp(info.spec.seed, SPEC().seed, BLOOM_SEED_SIZE));
	EXPECT_EQ(0, info.spec.flags);
	EXPECT_EQ(BLOOM_INFO_F_SAMPLE, info.flags);
	EXPECT_EQ(100, info.spec.capacity);
	EXPECT_EQ(1, info.new_keys);
}

TEST(the_last_descriptor_frees_the_filter)
{
	int whole, tester;

	ASSERT_TRUE(EVENTUALLY(!used_bytes()));
	whole = create(EXACT(100));
	tester = restricted(whole, BLOOM_ALLOW_TEST);
	add(whole, 0, 3);
	close(whole);
	usleep(200000);
	EXPECT_EQ(3, test(tester, 0, 100));
	close(tester);
	EXPECT_TRUE(EVENTUALLY(!used_bytes()));
}

TEST_HARNESS_MAIN
