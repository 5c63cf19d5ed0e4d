// SPDX-License-Identifier: GPL-2.0
/* Filters are charged to a cgroup, and never take the memory that its processes need. */
#include <limits.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "calls.h"

#define ROOT	"/sys/fs/cgroup"
#define OUTER	ROOT "/bloom-test"
#define INNER	OUTER "/inner"
#define LIMIT	(64 * MIB)
#define FILES	"/mnt"

static void enable_memory(const char *control)
{
	int fd = open(control, O_WRONLY);

	if (write(fd, "+memory", 7) != 7 || close(fd))
		abort();
}

FIXTURE(cgroup) {
};

/* The limit is on the outer cgroup, and the test runs in the inner one. */
FIXTURE_SETUP(cgroup)
{
	ASSERT_TRUE(EVENTUALLY(!used_bytes()));
	enable_memory(ROOT "/cgroup.subtree_control");
	ASSERT_EQ(0, mkdir(OUTER, 0700));
	enable_memory(OUTER "/cgroup.subtree_control");
	ASSERT_EQ(0, mkdir(INNER, 0700));
	write_number(OUTER "/memory.max", LIMIT);
	write_number(INNER "/cgroup.procs", 0);
}

FIXTURE_TEARDOWN(cgroup)
{
	write_number(ROOT "/cgroup.procs", 0);
	EXPECT_TRUE(EVENTUALLY(!rmdir(INNER) || errno == ENOENT));
	EXPECT_TRUE(EVENTUALLY(!rmdir(OUTER)));
}

/* How often the cgroup has reached memory.high, which throttles, or memory.max, which kills. */
static __u64 times_at_the_limit(void)
{
	FILE *events = fopen(OUTER "/memory.events", "r");
	__u64 high, max;

	if (fscanf(events, "low %*u high %llu max %llu", &high, &max) != 2)
		abort();
	fclose(events);
	return high + max;
}

static pid_t start_neighbour(void)
{
	pid_t pid = fork();

	while (!pid)
		munmap(mmap(NULL, 4 * MIB, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0), 4 * MIB);
	return pid;
}

static bool survived(pid_t neighbour)
{
	int status;

	kill(neighbour, SIGTERM);
	return waitpid(neighbour, &status, 0) == neighbour && WTERMSIG(status) == SIGTERM;
}

TEST_F(cgroup, a_filter_that_is_too_big_takes_nothing)
{
	pid_t neighbour = start_neighbour();

	for (int i = 0; i < 12; i++)
		EXPECT_EQ(-ENOMEM, create(SPEC(50000000)));
	EXPECT_TRUE(survived(neighbour));
	EXPECT_EQ(0, times_at_the_limit());
}

TEST_F(cgroup, many_filters_leave_a_margin)
{
	pid_t neighbour = start_neighbour();
	__u64 total = 0;

	for (__u64 bytes = 16 * MIB; bytes >= 64 * 1024; bytes /= 4) {
		while (total < LIMIT && create(OF_BYTES(bytes)) > 0)
			total += bytes;
		EXPECT_EQ(ENOMEM, errno);
	}
	EXPECT_TRUE(total > 36 * MIB && total <= 48 * MIB);
	EXPECT_TRUE(survived(neighbour));
	EXPECT_EQ(0, times_at_the_limit());
}

TEST_F(cgroup, of_two_that_fit_only_alone_one_is_refused)
{
	unsigned int *arrivals = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int made = 0, status;

	for (int i = 0; i < 2; i++) {
		if (fork())
			continue;
		pin_to_cpu(i);
		meet(arrivals, 2);
		status = create(OF_BYTES(36 * MIB)) > 0;
		meet(arrivals, 2);
		_exit(status);
	}
	while (wait(&status) > 0)
		made += status == 1 << 8;
	EXPECT_EQ(1, made);
	EXPECT_EQ(0, times_at_the_limit());
}

/* Returns the first error, if there is one. */
static int add_a_million(int fd)
{
	int result = 0;

	for (__u64 first = 0; first < 1000000 && result >= 0; first += 50000)
		result = add(fd, first, 50000);
	return result < 0 ? result : 0;
}

static void expect_growth_to_stop(struct __test_metadata *_metadata)
{
	int fd = create(GROWING(100000));
	__u64 before;

	ASSERT_GT(create(OF_BYTES(36 * MIB)), 0);
	write_number(ROOT "/cgroup.procs", 0);
	before = read_number(OUTER "/memory.current");
	EXPECT_EQ(-ENOMEM, add_a_million(fd));
	EXPECT_GT(read_number(OUTER "/memory.current"), before + 2 * MIB);
	EXPECT_EQ(0, times_at_the_limit());
}

TEST_F(cgroup, growth_stops_short_of_the_creators_limit)
{
	expect_growth_to_stop(_metadata);
}

TEST_F(cgroup, growth_stops_short_of_memory_high)
{
	write_number(OUTER "/memory.max", 16 * LIMIT);
	write_number(OUTER "/memory.high", LIMIT);
	expect_growth_to_stop(_metadata);
}

TEST_F(cgroup, page_cache_is_no_reason_to_refuse_unless_memory_min_protects_it)
{
	int growing = create(GROWING(10000));
	int file = open("build/device/uncached", O_RDONLY);
	char *mapped;

	/* Pages that are cached already stay charged to their first reader. */
	ASSERT_EQ(0, posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED));
	mapped = mmap(NULL, 56 * MIB, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0);
	ASSERT_NE(MAP_FAILED, mapped);
	munmap(mapped, 56 * MIB);
	ASSERT_GT(read_number(OUTER "/memory.current"), 50 * MIB);

	write_number(INNER "/memory.min", LIMIT);
	EXPECT_EQ(-ENOMEM, create(OF_BYTES(32 * MIB)));
	EXPECT_EQ(-ENOMEM, add_a_million(growing));
	EXPECT_EQ(0, times_at_the_limit());
	write_number(INNER "/memory.min", 0);
	EXPECT_GT(create(OF_BYTES(32 * MIB)), 0);
	EXPECT_GE(add(growing, 0, 50000), 0);
}

TEST_F(cgroup, a_refusal_that_other_filters_cause_costs_no_page_cache)
{
	int file = open("build/device/uncached", O_RDONLY);
	__u64 before;

	ASSERT_GT(create(OF_BYTES(36 * MIB)), 0);
	ASSERT_EQ(0, posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED));
	munmap(mmap(NULL, 8 * MIB, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0), 8 * MIB);
	before = read_number(OUTER "/memory.current");
	ASSERT_GT(before, 43 * MIB);

	EXPECT_EQ(-ENOMEM, create(OF_BYTES(24 * MIB)));
	EXPECT_GT(read_number(OUTER "/memory.current"), before - MIB);
}

TEST_F(cgroup, a_removed_cgroup_leaves_only_its_parents_limit)
{
	int fd = create(GROWING(100000));

	write_number(INNER "/memory.max", 4 * MIB);
	write_number(ROOT "/cgroup.procs", 0);
	ASSERT_EQ(-ENOMEM, add_a_million(fd));
	ASSERT_EQ(0, rmdir(INNER));

	write_number(OUTER "/memory.max", 4 * MIB);
	EXPECT_EQ(-ENOMEM, add_a_million(fd));
	write_number(OUTER "/memory.max", LIMIT);
	EXPECT_EQ(0, add_a_million(fd));
	EXPECT_GT(read_number(OUTER "/memory.current"), 5 * MIB);
}

/*
 * Fill the cgroup with dentries, which the kernel counts as reclaimable slab. It can free those
 * of names that were not found, but not those of links on a tmpfs.
 */
static void fill_with_dentries(struct __test_metadata *_metadata, bool as_links)
{
	char name[NAME_MAX];
	int dir;

	if (as_links) {
		ASSERT_EQ(0, unshare(CLONE_NEWNS));
		ASSERT_EQ(0, mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
		ASSERT_EQ(0, mount("tmpfs", FILES, "tmpfs", 0, "nr_inodes=0"));
		ASSERT_EQ(0, mknod(FILES "/file", S_IFREG, 0));
	}
	dir = open(as_links ? FILES : "/sys/kernel", O_PATH);
	for (int i = 0; i % 100 || read_number(OUTER "/memory.current") < 14 * MIB; i++) {
		sprintf(name, "%0250d", i);
		ASSERT_EQ(as_links ? 0 : -1, as_links ? linkat(dir, "file", dir, name, 0) :
						       faccessat(dir, name, F_OK, 0));
		ASSERT_LT(i, 100000);
	}
}

TEST_F(cgroup, dentries_make_way_for_a_filter)
{
	fill_with_dentries(_metadata, false);
	write_number(OUTER "/memory.max", 16 * MIB);
	EXPECT_GT(create(OF_BYTES(832)), 0);
	EXPECT_GT(create(OF_BYTES(8 * MIB)), 0);
	EXPECT_EQ(-ENOMEM, create(OF_BYTES(5 * MIB)));
	EXPECT_EQ(0, times_at_the_limit());
}

TEST_F(cgroup, dentries_make_way_for_growth_below_memory_high)
{
	int fd = create(GROWING(10000));

	fill_with_dentries(_metadata, false);
	write_number(OUTER "/memory.high", 16 * MIB);
	EXPECT_GE(add(fd, 0, 100000), 0);
	EXPECT_EQ(0, times_at_the_limit());
}

TEST_F(cgroup, dentries_that_cannot_be_freed_count_as_used)
{
	pid_t neighbour;

	fill_with_dentries(_metadata, true);
	write_number(OUTER "/memory.max", 24 * MIB);
	neighbour = start_neighbour();
	for (int i = 0; i < 4; i++)
		EXPECT_EQ(-ENOMEM, create(OF_BYTES(8 * MIB)));
	EXPECT_TRUE(survived(neighbour));
	EXPECT_EQ(0, times_at_the_limit());
}

TEST_HARNESS_MAIN
