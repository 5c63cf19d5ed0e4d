// SPDX-License-Identifier: GPL-2.0
/*
 * A handle on a snapshot trusts its last look at the name for a moment. Here the clock moves only
 * while somebody sleeps, so that moment ends only if whoever changes the file waits for it.
 */
#include <time.h>

#include "files.h"

static uint64_t now_ns = 1000000000;
/* When this counts down to 0, "g" takes the name "f". */
static int readings_until_rename;

int clock_gettime(clockid_t clock, struct timespec *now)
{
	if (readings_until_rename && !--readings_until_rename)
		rename("g", "f");
	*now = (struct timespec){ now_ns / 1000000000, now_ns % 1000000000 };
	return 0;
}

int nanosleep(const struct timespec *duration, struct timespec *rest)
{
	now_ns += duration->tv_nsec;
	return 0;
}

static struct kbloom *trusting_reader(struct __test_metadata *_metadata)
{
	struct kbloom *reader;

	make_file(kbloom_save_file, "f", &kinds[0], 10);
	reader = open_file("f", KBLOOM_READ_ONLY);
	ASSERT_EQ(10, apply(reader, BLOOM_OP_TEST, 0, 20));
	return reader;
}

TEST_F(files, a_reader_sees_a_save_at_once)
{
	struct kbloom *reader = trusting_reader(_metadata);

	make_file(kbloom_save_file, "f", &kinds[0], 20);
	ASSERT_EQ(20, apply(reader, BLOOM_OP_TEST, 0, 20));
}

TEST_F(files, a_reader_sees_a_new_file_at_once)
{
	struct kbloom *reader = trusting_reader(_metadata);

	make_file(kbloom_create_file, "f", &kinds[0], 20);
	ASSERT_EQ(20, apply(reader, BLOOM_OP_TEST, 0, 20));
}

/* The rename stands for a replacer that has not waited yet, or that was killed. */
TEST_F(files, a_reader_sees_the_keys_of_a_writer_that_did_not_replace_the_file)
{
	struct kbloom *reader;

	make_file(kbloom_create_file, "g", &kinds[0], 10);
	reader = trusting_reader(_metadata);
	ASSERT_EQ(0, rename("g", "f"));
	ASSERT_EQ(0, apply(open_file("f", 0), BLOOM_OP_ADD, 10, 20));
	ASSERT_EQ(20, apply(reader, BLOOM_OP_TEST, 0, 20));
}

TEST_F(files, a_save_onto_itself_does_not_bring_back_the_old_snapshot)
{
	struct kbloom *reader;

	make_file(kbloom_create_file, "g", &kinds[0], 20);
	reader = trusting_reader(_metadata);
	ASSERT_EQ(0, rename("g", "f"));
	ASSERT_EQ(0, kbloom_save_file(reader, "f", NULL));
	ASSERT_EQ(20, apply(load_file("f"), BLOOM_OP_TEST, 0, 20));
}

/* A copy would lack the keys that are added meanwhile, so the new file must stay. */
TEST_F(files, two_handles_are_of_one_file_whenever_that_is_replaced)
{
	for (int readings = 1; !readings_until_rename; readings++) {
		struct kbloom *reader = trusting_reader(_metadata), *writer = open_file("f", 0);
		struct stat placed, named;

		make_file(kbloom_create_file, "g", &kinds[0], 20);
		ASSERT_EQ(0, stat("g", &placed));
		ASSERT_EQ(10, apply(writer, BLOOM_OP_TEST, 0, 20));
		readings_until_rename = readings;
		ASSERT_EQ(0, kbloom_replace(writer, reader, NULL));
		ASSERT_EQ(0, stat(readings_until_rename ? "g" : "f", &named));
		ASSERT_EQ(placed.st_ino, named.st_ino);
	}
}

TEST_HARNESS_MAIN
