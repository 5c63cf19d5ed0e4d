// SPDX-License-Identifier: GPL-2.0
/*
 * Windows on the real clock. Times are taken on the safe side of each call, so a
 * slow machine makes these tests weaker and never makes them fail.
 */
#include <linux/perf_event.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "saved.h"

#define WINDOW (50 * MS)

/* Add a key, and offer it by @request until it is forgotten. */
static void expect_bounded_life(struct __test_metadata *_metadata, int fd, unsigned long request)
{
	static __u64 key;
	struct bloom_spec spec = info_of(fd).spec;
	__u64 before = now(), after, asked, last_seen;

	ASSERT_EQ(0, add(fd, ++key, 1));
	after = now();
	last_seen = after;
	while (asked = now(), numbers(fd, request, key, 1)) {
		last_seen = asked;
		usleep(spec.window_ns / 50000);
	}
	ASSERT_GE(now() - before, spec.window_ns);
	ASSERT_TRUE(EVENTUALLY(last_seen - after <= spec.window_ns + leeway(spec) + info_of(fd).lag_ns));
}

TEST(a_key_lives_one_to_two_windows)
{
	int fd = create(EXACT(100, .window_ns = WINDOW));

	for (int i = 0; i < 8; i++) {
		usleep(i * WINDOW / 8000);
		expect_bounded_life(_metadata, fd, i & 1 ? BLOOM_IOC_TEST : BLOOM_IOC_TEST_AND_ADD);
	}
	EXPECT_EQ(0, info_of(fd).early_rotations);
}

TEST(also_after_an_idle_spell)
{
	int fd = create(EXACT(100, .window_ns = WINDOW));

	add(fd, 1000, 50);
	/* With no call in between, which could be what rotates. */
	usleep(20 * WINDOW / 1000);
	ASSERT_TRUE(EVENTUALLY(info_of(fd).rotations == 2));
	ASSERT_EQ(0, test(fd, 1000, 50));
	expect_bounded_life(_metadata, fd, BLOOM_IOC_TEST);
}

/* How long a new key is seen for, by our own clock. */
static __u64 life_of_a_key(int fd)
{
	static __u64 key = 1ULL << 32;
	__u64 added, asked, last_seen;

	add(fd, ++key, 1);
	added = now();
	for (last_seen = added; asked = now(), test(fd, key, 1); usleep(1000))
		last_seen = asked;
	return last_seen - added;
}

/*
 * The tests above allow whatever lag the filter owns up to. This allows only the
 * leeway again, to most keys. A slow machine gets longer windows, which help no timer that is set late.
 */
static bool is_punctual(struct bloom_spec spec, int idle_windows)
{
	int fd = create(spec), late = 0;

	for (int i = 0; i < 7 && late < 3; i++) {
		usleep((idle_windows + i / 7.0) * spec.window_ns / 1000);
		late += life_of_a_key(fd) > spec.window_ns + 2 * leeway(spec);
	}
	close(fd);
	return late < 3;
}

TEST(the_timer_is_not_late)
{
	for (int i = 0; i < 4; i++) {
		struct bloom_spec spec = i & 2 ? SLOTS(100) : EXACT(100);

		for (spec.window_ns = WINDOW; !is_punctual(spec, i % 2 * 3); spec.window_ns *= 2) {
			ASSERT_LT(spec.window_ns, 8 * WINDOW)
				TH_LOG("keys outlive their window by too much");
		}
	}
}

#define KPROBE_TYPE	"/sys/bus/event_source/devices/kprobe/type"
/* A key this long takes the path of a packet, and not that of a batch. */
#define LONG_KEY_BYTES	29000

/* Returns a descriptor from which to read how often this thread has called the function. */
static int count_calls_of(const char *function)
{
	struct perf_event_attr probe = {
		.type = read_number(KPROBE_TYPE),
		.size = sizeof(probe),
		.kprobe_func = address(function),
	};

	return syscall(SYS_perf_event_open, &probe, 0, -1, -1, 0);
}

static bool has_trusted_tsc(void)
{
	return !system("grep -q 'constant_tsc.*nonstop_tsc' /proc/cpuinfo") &&
	       !system("grep -qw tsc /sys/devices/system/clocksource/*/available_clocksource");
}

/* Ticks here are shorter than the longest lease, so one that outlasts its tick shows. */
TEST(slots_expire_on_time_and_lease_their_ticks_if_the_tsc_allows)
{
	const __u64 window = MS;
	int fd = create(SLOTS(1000, .window_ns = window));
	int probe = access(KPROBE_TYPE, F_OK) ? 0 : count_calls_of("bloom_renew_lease");
	__u64 *key = before_hole(LONG_KEY_BYTES), calls = 0, clock_reads;

	for (*key = 0; *key < 500; ++*key) {
		__u64 before, after, asked;

		usleep(*key % 125);
		before = now();
		ASSERT_EQ(0, one_key(fd, BLOOM_IOC_TEST_AND_ADD, key, LONG_KEY_BYTES));
		after = now();
		for (calls += 2; asked = now(), one_key(fd, BLOOM_IOC_TEST_AND_ADD, key, LONG_KEY_BYTES); calls++)
			ASSERT_LE(asked - after, window + window / 8);
		ASSERT_GE(now() - before, window);
	}
	/* The debug kernels have no kprobes. */
	if (!probe)
		return;
	ASSERT_EQ(sizeof(clock_reads), read(probe, &clock_reads, sizeof(clock_reads)));
	TH_LOG("%llu of %llu calls read the clock", clock_reads, calls);
	ASSERT_GT(clock_reads, 0);
	EXPECT_EQ(has_trusted_tsc(), clock_reads < calls);
}

TEST(add_and_refresh_keep_a_key_alive)
{
	for (int refresh = 0; refresh < 2; refresh++) {
		struct bloom_spec spec = SPEC(100, .window_ns = WINDOW,
					      .flags = refresh ? BLOOM_SPEC_F_REFRESH : 0);
		int fd = create(spec);
		__u64 last = 0;

		while (info_of(fd).rotations < 8) {
			__u64 asked = now();

			if (!(refresh ? test_and_add(fd, 0, 1) : add(fd, 0, 1)))
				ASSERT_GE(now() - last, WINDOW);
			last = asked;
			usleep(2000);
		}
		ASSERT_TRUE(EVENTUALLY(!test(fd, 0, 1)));
	}
}

#define CAPACITY 2000

/* A window in which this machine has time to offer @keys. */
static __u64 window_for(int keys)
{
	int fd = create(SPEC(keys, BLOOM_RATE_ONE / 100, .window_ns = BLOOM_MAX_WINDOW_NS));
	__u64 began = now(), took;

	test_and_add(fd, 0, keys);
	took = now() - began;
	close(fd);
	return took > WINDOW ? took : WINDOW;
}

/* Offer distinct keys, and expect at most 1% of them to be taken for seen. */
static struct bloom_info expect_rate(struct __test_metadata *_metadata, int keys_per_window)
{
	int fd = create(SPEC(CAPACITY, BLOOM_RATE_ONE / 100, .window_ns = window_for(keys_per_window),
			     .flags = BLOOM_SPEC_F_SEED));
	__u64 offered = 0, dropped = 0;

	for (int round = 0; round < 20; round++, offered += keys_per_window) {
		__u64 rotations;

		dropped += test_and_add(fd, offered, keys_per_window);
		rotations = info_of(fd).rotations;
		ASSERT_TRUE(EVENTUALLY(info_of(fd).rotations > rotations || !info_of(fd).set_bits));
	}
	TH_LOG("%llu of %llu taken for seen", dropped, offered);
	EXPECT_LE(dropped, offered / 100);
	EXPECT_EQ(offered - dropped, info_of(fd).new_keys);
	return info_of(fd);
}

TEST(the_rate_holds_at_capacity)
{
	struct bloom_info info = expect_rate(_metadata, CAPACITY);

	EXPECT_GE(info.rotations, 20);
	EXPECT_EQ(3 * info.spec.bits / 8, info.bytes);
}

TEST(the_rate_holds_at_ten_times_capacity)
{
	EXPECT_GT(expect_rate(_metadata, 10 * CAPACITY).early_rotations, 0);
}

TEST(overload_is_counted_and_clear_makes_room)
{
	int fd = create(EXACT(100, .window_ns = BLOOM_MAX_WINDOW_NS));
	__u64 key = 100;

	ASSERT_EQ(0, test_and_add(fd, 0, 100));
	ASSERT_EQ(0, info_of(fd).early_rotations + info_of(fd).overloads);
	ASSERT_TRUE(EVENTUALLY(!test_and_add(fd, key += 1000, 1000) && info_of(fd).overloads));
	ASSERT_EQ(0, clear(fd));
	ASSERT_EQ(0, test_and_add(fd, 0, 100));
	ASSERT_EQ(100, test_and_add(fd, 0, 100));
}

#define RCU_NORMAL "/sys/kernel/rcu_normal"

FIXTURE(late) {
};

/* As on PREEMPT_RT, where no grace period is expedited. */
FIXTURE_SETUP(late)
{
	write_number(RCU_NORMAL, 1);
}

FIXTURE_TEARDOWN(late)
{
	write_number(RCU_NORMAL, 0);
}

/* Offer @half keys, so that no window has more than twice that. Returns how many were missed. */
static int offer_half_a_window(int fd, int half, __u64 window)
{
	static __u64 key;
	__u64 before = now();
	int found;

	test_and_add(fd, key += half, half);
	found = test(fd, key, half);
	if (now() - before >= window)
		found = half;
	usleep(window * 6 / 10000);
	return half - found;
}

TEST_F(late, bits_need_a_capacity_that_covers_the_lag)
{
	const __u64 window = BLOOM_MIN_WINDOW_NS;
	int tight = create(EXACT(100, .window_ns = window));
	int roomy = create(EXACT(100000, .window_ns = window)), missed = 0;

	for (int i = 0; i < 3000 && !info_of(tight).overloads; i++)
		missed += offer_half_a_window(tight, 50, window);
	EXPECT_LE(missed, info_of(tight).overloads);
	EXPECT_GT(info_of(tight).full_late, 0);
	EXPECT_EQ(0, info_of(tight).full_early);
	EXPECT_TRUE(EVENTUALLY(info_of(tight).lag_ns > 0));

	for (int i = 0; i < 100; i++)
		ASSERT_EQ(0, offer_half_a_window(roomy, 50, window));
}

TEST(a_capacity_that_is_too_small_is_not_blamed_on_lag)
{
	int fd = create(EXACT(100, .window_ns = BLOOM_MAX_WINDOW_NS));

	test_and_add(fd, 0, 1000);
	EXPECT_GT(info_of(fd).full_early, 0);
	EXPECT_EQ(0, info_of(fd).full_late);
}

static void expect_slots_to_hold(struct __test_metadata *_metadata, __u64 window)
{
	int fd = create(SLOTS(100, .window_ns = window)), missed = 0;

	for (int i = 0; i < 8; i++)
		expect_bounded_life(_metadata, fd, i & 1 ? BLOOM_IOC_TEST : BLOOM_IOC_TEST_AND_ADD);
	for (int i = 0; i < 40; i++)
		missed += offer_half_a_window(fd, 50, window);
	EXPECT_EQ(0, missed);
	EXPECT_EQ(0, info_of(fd).lag_ns);
	close(fd);
}

TEST_F(late, slots_need_no_grace_period)
{
	expect_slots_to_hold(_metadata, BLOOM_SLOTS_MIN_WINDOW_NS);
	expect_slots_to_hold(_metadata, MS);
	expect_slots_to_hold(_metadata, 10 * MS);
}

TEST_F(late, slots_hold_beside_many_busy_windows)
{
	int count = atoi(getenv("BLOOM_WINDOWS") ?: "1000"), others[count];
	pid_t feeder;

	ASSERT_TRUE(EVENTUALLY(!used_bytes()));
	for (int i = 0; i < count; i++) {
		others[i] = create(i & 1 ? SLOTS(10, .window_ns = MS) : SPEC(10, .window_ns = 10 * MS));
		ASSERT_GT(others[i], 0);
	}
	feeder = fork();
	if (!feeder)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (__u64 key = 0; !feeder; key++)
		add(others[key % count], key, 1);
	expect_slots_to_hold(_metadata, MS);
	expect_slots_to_hold(_metadata, 10 * MS);
	kill(feeder, SIGKILL);
	waitpid(feeder, NULL, 0);
}

/* Not with grep: on a busy debug kernel, a key expires sooner than a program starts. */
static bool a_timer_of_ours_is_set(void)
{
	FILE *timers = fopen("/proc/timer_list", "r");
	bool found = false;
	char line[512];

	while (!found && fgets(line, sizeof(line), timers))
		found = strstr(line, "[bloom]");
	fclose(timers);
	return found;
}

TEST(only_bits_with_keys_set_a_timer)
{
	int slots, bits;

	ASSERT_TRUE(EVENTUALLY(!used_bytes()));
	slots = create(SLOTS(100, .window_ns = BLOOM_MAX_WINDOW_NS));
	bits = create(EXACT(100, .window_ns = 10 * WINDOW));
	ASSERT_EQ(0, add(slots, 0, 100));
	slots = reloaded(slots, 0);
	for (int i = 0; i < 10; i++) {
		ASSERT_EQ(100, add(slots, 0, 100));
		usleep(10000);
		ASSERT_FALSE(a_timer_of_ours_is_set());
	}
	ASSERT_TRUE(EVENTUALLY(add(bits, 0, 1) >= 0 && a_timer_of_ours_is_set()));
	ASSERT_TRUE(EVENTUALLY(!test(bits, 0, 1) && !a_timer_of_ours_is_set()));
}

/* Nothing wipes the slots meanwhile, so this holds only if their ticks do not come round. */
TEST(idle_slots_bring_no_key_back)
{
	int fd = create(SLOTS(100, .window_ns = BLOOM_SLOTS_MIN_WINDOW_NS));

	ASSERT_EQ(0, add(fd, 0, 100));
	usleep(1000);
	for (int i = 0; i < 500; i++)
		ASSERT_EQ(0, test(fd, 0, 100));
	EXPECT_EQ(0, info_of(fd).estimated_keys);
}

TEST_HARNESS_MAIN
