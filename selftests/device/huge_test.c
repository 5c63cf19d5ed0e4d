// SPDX-License-Identifier: GPL-2.0
/* A filter of 2 GiB, in a guest of 6: "make test-large". The runner sees any lockup. */
#include <sys/wait.h>

#include "calls.h"

#define BYTES	(2ULL << 30)
#define HUGE	SPEC(.bits = 8 * BYTES, .hashes = 8, .layout = BLOOM_LAYOUT_BLOCKED)

static int filter;

static int creating(void)
{
	return create(HUGE) < 0;
}

static int clearing(void)
{
	return clear(filter);
}

static int counting(void)
{
	return info_of(filter).bytes != BYTES;
}

static int exporting(void)
{
	struct bloom_info info = { sizeof(info), BLOOM_INFO_F_SAMPLE };

	return call(filter, BLOOM_IOC_INFO, &info) ?:
	       transfer(filter, BLOOM_IOC_EXPORT, info.stamp, 0, BYTES, before_hole(BYTES));
}

/* Returns how long the child lived. */
static __u64 run_child(struct __test_metadata *_metadata, int (*work)(void), __u64 kill_after)
{
	pid_t child = fork();
	__u64 began = now();
	int status;

	if (!child)
		_exit(work());
	if (kill_after) {
		usleep(kill_after / 1000);
		kill(child, SIGKILL);
	}
	waitpid(child, &status, 0);
	EXPECT_EQ(kill_after ? SIGKILL : 0, status);
	return now() - began;
}

/* Killed a tenth of the way in, the work must end well before it would have. */
static void expect_killable(struct __test_metadata *_metadata, const char *name, int (*work)(void))
{
	__u64 idle = used_bytes(), whole = ~0ULL, cut;

	/* The first run also makes the host back the guest's memory. */
	for (int i = 0; i < 2; i++) {
		cut = run_child(_metadata, work, 0);
		whole = cut < whole ? cut : whole;
		ASSERT_TRUE(EVENTUALLY(used_bytes() == idle));
	}
	cut = run_child(_metadata, work, whole / 10);
	TH_LOG("%s: %llu ms whole, %llu ms when killed", name, whole / MS, cut / MS);
	EXPECT_LT(cut, whole / 2);
}

TEST(works_and_stops_on_sigkill)
{
	write_number(PARAMETERS "max_bytes", 2 * BYTES);
	write_number("/proc/sys/kernel/watchdog_thresh", 2);
	expect_killable(_metadata, "create", creating);

	filter = create(HUGE);
	ASSERT_EQ(0, add(filter, 0, 100000));
	ASSERT_EQ(100000, test(filter, 0, 200000));
	ASSERT_EQ(100, (info_of(filter).estimated_keys + 500) / 1000);
	expect_killable(_metadata, "count", counting);
	expect_killable(_metadata, "save", exporting);
	expect_killable(_metadata, "clear", clearing);
	ASSERT_EQ(0, test(filter, 0, 100000));
}

TEST_HARNESS_MAIN
