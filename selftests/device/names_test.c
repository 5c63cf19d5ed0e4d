// SPDX-License-Identifier: GPL-2.0
/* Names, namespaces and permissions. */
#include <sys/resource.h>
#include <sys/stat.h>

#include "calls.h"

#define NOBODY 65534

static int count_names(void)
{
	struct bloom_list entry = { sizeof(entry) };
	int count = 0, err;

	while (!(err = call(device(), BLOOM_IOC_LIST, &entry)))
		count++;
	return err == -ENOENT ? count : err;
}

TEST(a_name_outlives_descriptors_and_they_outlive_it)
{
	int fd;

	private_names();
	fd = create_named("a", EXACT(100));
	add(fd, 0, 50);
	close(fd);
	ASSERT_EQ(-EEXIST, create_named("a", SPEC(1)));
	fd = open_named("a");
	EXPECT_STREQ("a", info_of(fd).name);
	ASSERT_EQ(0, destroy("a"));
	EXPECT_EQ(-ENOENT, destroy("a"));
	EXPECT_EQ(-ENOENT, open_named("a"));
	EXPECT_EQ(50, test(fd, 0, 100));
	EXPECT_EQ(0, info_of(fd).id);
}

TEST(publishing_and_listing)
{
	int fd = create(SPEC(1)), other = create(SPEC(1));
	struct bloom_list last = { sizeof(last), .id = ~0ULL };
	__u64 id;

	private_names();
	EXPECT_EQ(0, count_names());
	ASSERT_EQ(0, publish(fd, "a"));
	EXPECT_EQ(-EALREADY, publish(fd, "b"));
	EXPECT_EQ(-EEXIST, publish(other, "a"));
	ASSERT_EQ(0, publish(other, "b"));
	EXPECT_EQ(2, count_names());
	EXPECT_EQ(-ENOENT, call(device(), BLOOM_IOC_LIST, &last));

	id = info_of(other).id;
	ASSERT_EQ(0, destroy("b"));
	EXPECT_GT(info_of(create_named("b", SPEC(1))).id, id);
}

TEST(bad_names)
{
	static const char * const bad[] = { "a b", "a/b", "a\n", ".a", "-a", "\"", "\xc3\xa9",
					    "12345678901234567890123456789012" };
	int fd = create(SPEC(1));

	private_names();
	for (int i = 0; i < ARRAY_SIZE(bad); i++) {
		EXPECT_EQ(-EINVAL, create_named(bad[i], SPEC(1)));
		EXPECT_EQ(-EINVAL, open_named(bad[i]));
		EXPECT_EQ(-EINVAL, destroy(bad[i]));
		EXPECT_EQ(-EINVAL, publish(fd, bad[i]));
	}
	EXPECT_EQ(-EINVAL, publish(fd, ""));
	EXPECT_EQ(0, publish(fd, "Az09_.-890123456789012345678901"));
}

TEST(a_filter_with_no_descriptor_gets_no_name)
{
	struct rlimit limit;

	private_names();
	ASSERT_GT(device(), 0);
	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = 0;
	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &limit));
	EXPECT_EQ(-EMFILE, create_named("a", SPEC(1)));
	EXPECT_EQ(0, count_names());
}

static void expect_no_access(struct __test_metadata *_metadata, int error)
{
	EXPECT_EQ(error, open_named("mine"));
	EXPECT_EQ(error, destroy("mine"));
	EXPECT_EQ(error == -ENOENT ? 0 : error, count_names());
}

TEST(names_need_the_capability)
{
	struct stat node;

	private_names();
	close(create_named("mine", SPEC(1)));
	ASSERT_EQ(0, stat(BLOOM_DEVICE, &node));
	EXPECT_EQ(S_IFCHR | 0600, node.st_mode);

	ASSERT_EQ(0, setuid(NOBODY));
	EXPECT_EQ(-1, open(BLOOM_DEVICE, O_RDWR));
	expect_no_access(_metadata, -EPERM);
	EXPECT_EQ(-EPERM, create_named("mine", SPEC(1)));
	EXPECT_EQ(-EPERM, publish(create(SPEC(1)), "other"));
	EXPECT_EQ(0, add(create(SPEC(1)), 0, 1));
}

TEST(a_container_has_names_of_its_own)
{
	private_names();
	close(create_named("mine", SPEC(1)));
	ASSERT_EQ(0, unshare(CLONE_NEWUSER));
	expect_no_access(_metadata, -EPERM);
	ASSERT_EQ(0, unshare(CLONE_NEWNET));
	expect_no_access(_metadata, -ENOENT);
	EXPECT_GT(create_named("mine", SPEC(1)), 0);
}

TEST(a_namespace_takes_only_its_names_along)
{
	int fd;

	private_names();
	fd = create_named("a", EXACT(10));
	add(fd, 0, 5);
	private_names();
	ASSERT_TRUE(EVENTUALLY(!info_of(fd).id));
	EXPECT_EQ(5, test(fd, 0, 10));
	close(fd);
	EXPECT_TRUE(EVENTUALLY(!used_bytes()));
}

TEST(a_filter_pins_the_module)
{
	int control = device(), fd, before;

	ASSERT_TRUE(EVENTUALLY(!used_bytes()));
	private_names();
	before = read_number("/sys/module/bloom/refcnt");
	fd = create_named("a", SPEC(1));
	close(fd);
	close(control);
	/* One less for the device, and one more for the filter. */
	EXPECT_EQ(before, read_number("/sys/module/bloom/refcnt"));
}

TEST_HARNESS_MAIN
