// SPDX-License-Identifier: GPL-2.0
/* Files on a network. A local file stands in, with NFS's magic number and its meaning of flock(). */
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/vfs.h>

#include "files.h"

int fstatfs64(int fd, struct statfs64 *system)
{
	*system = (struct statfs64){ .f_type = NFS_SUPER_MAGIC };
	return 0;
}

int flock(int fd, int operation)
{
	return fcntl(fd, F_OFD_SETLKW, &(struct flock){ .l_type = operation == LOCK_UN ? F_UNLCK : F_WRLCK });
}

/* Whether another host, or a program that uses flock(), would have to wait. */
static bool is_locked(void)
{
	struct flock range = { .l_type = F_WRLCK };
	int fd = open("f", O_RDWR);

	fcntl(fd, F_OFD_GETLK, &range);
	close(fd);
	return range.l_type != F_UNLCK;
}

TEST_F(files, the_handles_of_a_process_share_the_file)
{
	struct kbloom *first, *second;

	make_file(kbloom_save_file, "f", &kinds[1], 0);
	first = open_file("f", 0);
	second = open_file("f", 0);
	ASSERT_EQ(0, apply(first, BLOOM_OP_ADD, 0, 100));
	ASSERT_EQ(100, apply(second, BLOOM_OP_ADD, 0, 200));
	kbloom_close(first);
	ASSERT_TRUE(is_locked());
	kbloom_close(second);
	ASSERT_FALSE(is_locked());
}

TEST_F(files, a_writer_can_replace_its_own_file)
{
	struct kbloom *with = create(&kinds[0], 0), *filter;
	int lock;

	make_file(kbloom_create_file, "f", &kinds[1], 100);
	filter = open_file("f", 0);
	ASSERT_EQ(0, kbloom_save_file(filter, "f", NULL));
	ASSERT_EQ(0, kbloom_save_file(with, "f", NULL));
	ASSERT_EQ(0, apply(filter, BLOOM_OP_ADD, 0, 100));
	lock = kbloom_lock_file("f", NULL);
	ASSERT_EQ(0, kbloom_update_file(with, "f", &lock, NULL));
	ASSERT_EQ(0, apply(filter, BLOOM_OP_TEST, 0, 100));
	kbloom_close(filter);
	ASSERT_TRUE(is_locked());
	kbloom_close(open_file("f", 0));
}

TEST_F(files, a_second_process_waits_for_the_first)
{
	int told[2], status;
	struct kbloom *filter;
	pid_t child;

	make_file(kbloom_create_file, "f", &kinds[1], 0);
	ASSERT_EQ(0, pipe(told));
	child = fork();
	if (!child) {
		signal(SIGALRM, SIG_DFL);
		(void)!read(told[0], &status, 1);
		alarm(1);
		_exit(kbloom_open_file("f", 0, &filter, NULL));
	}
	filter = open_file("f", 0);
	ASSERT_EQ(1, write(told[1], "", 1));
	ASSERT_EQ(child, waitpid(child, &status, 0));
	ASSERT_EQ(SIGALRM, status);
}

TEST_HARNESS_MAIN
