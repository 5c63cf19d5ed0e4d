// SPDX-License-Identifier: GPL-2.0
/* flock() on a filter's descriptor. */
#include <signal.h>
#include <sys/file.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "calls.h"

#define TEST_AND_ADD	(BLOOM_ALLOW_TEST | BLOOM_ALLOW_ADD)
#define LEASE		(5000 * MS)
#define TRY		(LOCK_EX | LOCK_NB)

static int lock(int fd, int operation)
{
	return flock(fd, operation) ? -errno : 0;
}

TEST(each_filter_has_its_own_and_no_call_waits_for_it)
{
	int first, second, other = create(EXACT(100));

	private_names();
	first = create_named("f", EXACT(100));
	second = open_named("f");
	EXPECT_EQ(-EINVAL, lock(first, LOCK_SH));
	ASSERT_EQ(0, lock(first, LOCK_EX));
	EXPECT_EQ(0, lock(first, TRY));
	EXPECT_EQ(-EWOULDBLOCK, lock(second, TRY));
	EXPECT_EQ(0, lock(other, TRY));
	EXPECT_EQ(0, add(second, 0, 10));
	EXPECT_EQ(0, swap(second, other));
	EXPECT_EQ(0, lock(second, LOCK_UN));
	EXPECT_EQ(-EWOULDBLOCK, lock(second, TRY));
	EXPECT_EQ(0, lock(first, LOCK_UN));
	EXPECT_EQ(0, lock(second, TRY));
}

TEST(the_last_close_unlocks)
{
	int whole = create(EXACT(100)), adder = restricted(whole, TEST_AND_ADD), copy = dup(whole);

	ASSERT_EQ(0, lock(whole, LOCK_EX));
	close(whole);
	EXPECT_EQ(-EWOULDBLOCK, lock(adder, TRY));
	close(copy);
	EXPECT_EQ(0, lock(adder, TRY));
}

static void ignore(int number)
{
}

TEST(full_rights_keep_it_and_a_signal_ends_the_wait)
{
	int whole = create(EXACT(100)), adder = restricted(whole, TEST_AND_ADD);

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore }, NULL);
	ASSERT_EQ(0, lock(whole, LOCK_EX));
	setitimer(ITIMER_REAL, &(struct itimerval){ { 1 }, { 6 } }, NULL);
	EXPECT_EQ(-EINTR, lock(adder, LOCK_EX));
	EXPECT_EQ(0, lock(whole, LOCK_UN));
	EXPECT_EQ(0, lock(adder, TRY));
}

TEST(a_restricted_descriptor_gets_only_a_lease)
{
	int whole = create(EXACT(100)), adder = restricted(whole, TEST_AND_ADD);
	__u64 began = now();
	pid_t child;

	EXPECT_EQ(-EACCES, lock(restricted(whole, BLOOM_ALLOW_TEST), TRY));
	ASSERT_EQ(0, lock(adder, LOCK_EX));
	child = fork();
	/* Asking again must not renew the lease. */
	while (!child && !lock(adder, TRY))
		usleep(10000);
	if (!child)
		_exit(0);
	EXPECT_EQ(0, lock(whole, LOCK_EX));
	EXPECT_GT(now() - began, LEASE - 100 * MS);
	EXPECT_EQ(child, wait(NULL));
	EXPECT_EQ(0, lock(adder, LOCK_UN));
	EXPECT_EQ(-EWOULDBLOCK, lock(adder, TRY));
}

TEST(holders_exclude_each_other)
{
	int *count = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int whole;

	private_names();
	whole = create_named("f", EXACT(100));
	for (int child = 0; child < 4; child++) {
		int fd = child % 2 ? open_named("f") : restricted(whole, TEST_AND_ADD);

		if (fork())
			continue;
		for (int i = 0; i < 500 && !lock(fd, LOCK_EX); i++) {
			int before = *count;

			sched_yield();
			*count = before + 1;
			lock(fd, LOCK_UN);
		}
		_exit(0);
	}
	while (wait(NULL) > 0)
		;
	EXPECT_EQ(2000, *count);
}

TEST_HARNESS_MAIN
