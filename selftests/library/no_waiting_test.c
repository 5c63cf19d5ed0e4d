// SPDX-License-Identifier: GPL-2.0
/*
 * Opening a filter in the kernel, testing a key and sampled info do not wait for long work on it.
 *
 * One thread does the long work while another repeats the quick calls. The worker's CPU time
 * stands for its progress. A quick call that waited would end only after the work, and so would
 * see nearly all of that progress pass. The test asks that none sees half of it.
 */
#include <sched.h>
#include <time.h>

#include "calls.h"

#define BYTES	(128ULL << 20)
#define LARGE	SEEDED(.bits = 8 * BYTES, .hashes = 8, .layout = BLOOM_LAYOUT_BLOCKED)

/* A busy host can stop the quick thread for long. Waiting would spoil every try. */
#define TRIES	5

struct work {
	int (*run)(struct work *work);
	struct kbloom *filter, *other;
	pthread_barrier_t measured;
	bool done;
	int err;
};

static int count_every_bit(struct work *work)
{
	return kbloom_info(work->filter, &(struct bloom_info){ .size = sizeof(struct bloom_info) });
}

static int clear(struct work *work)
{
	return kbloom_clear(work->filter);
}

static int merge(struct work *work)
{
	return kbloom_merge(work->filter, work->other);
}

static void *do_work(void *context)
{
	struct work *work = context;

	pthread_barrier_wait(&work->measured);
	work->err = work->run(work);
	__atomic_store_n(&work->done, true, __ATOMIC_RELEASE);
	/* A thread's clock cannot be read once it has ended. */
	pthread_barrier_wait(&work->measured);
	return NULL;
}

static uint64_t read_clock(clockid_t clock)
{
	struct timespec time;

	if (clock_gettime(clock, &time))
		abort();
	return time.tv_sec * 1000 * MS + time.tv_nsec;
}

static void make_quick_calls(struct __test_metadata *_metadata)
{
	struct bloom_info info = { .size = sizeof(info), .flags = BLOOM_INFO_F_SAMPLE };
	struct kbloom *filter;

	ASSERT_EQ(0, kbloom_open("large", &filter));
	ASSERT_LE(0, apply(filter, BLOOM_OP_TEST, 0, 1));
	ASSERT_EQ(0, kbloom_info(filter, &info));
	ASSERT_EQ(BYTES, info.bytes);
	kbloom_close(filter);
}

/* The most of the work, in percent, that was done during one round of quick calls. */
static int longest_wait(struct __test_metadata *_metadata, struct work *work)
{
	uint64_t first, last, longest = 0;
	pthread_t worker;
	clockid_t clock;

	work->done = false;
	ASSERT_EQ(0, pthread_create(&worker, NULL, do_work, work));
	ASSERT_EQ(0, pthread_getcpuclockid(worker, &clock));
	first = last = read_clock(clock);
	pthread_barrier_wait(&work->measured);
	do {
		uint64_t before = last;

		make_quick_calls(_metadata);
		last = read_clock(clock);
		if (longest < last - before)
			longest = last - before;
	} while (!__atomic_load_n(&work->done, __ATOMIC_ACQUIRE));
	last = read_clock(clock);
	pthread_barrier_wait(&work->measured);
	pthread_join(worker, NULL);
	ASSERT_EQ(0, work->err);
	return 100 * longest / (last - first);
}

static void expect_no_waiting(struct __test_metadata *_metadata, int (*run)(struct work *work))
{
	struct work work = { run };
	int percent = 100;

	/* The filter's name goes with the process. */
	ASSERT_EQ(0, unshare(CLONE_NEWNET));
	work.filter = create(LARGE, KBLOOM_KERNEL);
	work.other = create(LARGE, KBLOOM_KERNEL);
	ASSERT_EQ(0, kbloom_publish(work.filter, "large"));
	ASSERT_EQ(0, apply(work.other, BLOOM_OP_ADD, 0, 1000));
	pthread_barrier_init(&work.measured, NULL, 2);
	make_quick_calls(_metadata);
	for (int i = 0; i < TRIES && percent >= 50; i++)
		percent = longest_wait(_metadata, &work);
	TH_LOG("the slowest quick calls spanned %d%% of the work", percent);
	EXPECT_LT(percent, 50);
	EXPECT_EQ(0, kbloom_destroy("large"));
	kbloom_close(work.filter);
	kbloom_close(work.other);
}

TEST(quick_calls_pass_a_full_info)
{
	expect_no_waiting(_metadata, count_every_bit);
}

TEST(quick_calls_pass_a_clear)
{
	expect_no_waiting(_metadata, clear);
}

TEST(quick_calls_pass_a_merge)
{
	expect_no_waiting(_metadata, merge);
}

TEST_HARNESS_MAIN
