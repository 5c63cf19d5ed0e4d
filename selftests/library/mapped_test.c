// SPDX-License-Identifier: GPL-2.0
/* Single tests of a kernel filter make no system call, and follow all that happens to it. */
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "calls.h"

#define KEYS	1000

static long ioctls;

/* The library is linked statically, so its ioctls come here. */
int ioctl(int fd, unsigned long request, ...)
{
	va_list args;
	void *arg;

	va_start(args, request);
	arg = va_arg(args, void *);
	va_end(args);
	ioctls++;
	return syscall(SYS_ioctl, fd, request, arg);
}

/* How many of the keys are present, or -1 if that took an ioctl. */
static long count_in_place(struct kbloom *filter, uint64_t first, uint64_t end)
{
	long before = ioctls, present = apply(filter, BLOOM_OP_TEST, first, end);

	return ioctls == before ? present : -1;
}

static int test_by_ioctl(struct kbloom *filter, const void *key, size_t len)
{
	struct kbloom_keys keys = { .data = key, .width = len, .count = 1 };

	return kbloom_batch(filter, BLOOM_OP_TEST, &keys) ?: (int)keys.present;
}

/* No sizing code would choose this file's levels. */
TEST(a_view_has_the_levels_of_the_module)
{
	int fd = open("selftests/golden/format-4/growing.bloom", O_RDONLY);
	struct kbloom *filter;

	ASSERT_EQ(0, kbloom_load(fd, KBLOOM_KERNEL, &filter, NULL));
	ASSERT_EQ(0, apply(filter, BLOOM_OP_ADD, 0, KEYS));
	EXPECT_EQ(KEYS, count_in_place(filter, 0, 2 * KEYS));
	kbloom_close(filter);
}

FIXTURE(mapped) {
	struct kbloom *filter;
};

FIXTURE_VARIANT(mapped) {
	struct kbloom_definition definition;
};

FIXTURE_VARIANT_ADD(mapped, bits) { { KEYS, .kind = KBLOOM_BITS } };
FIXTURE_VARIANT_ADD(mapped, classic) { { KEYS, .layout = BLOOM_LAYOUT_CLASSIC, .hash = KBLOOM_SIPHASH } };
FIXTURE_VARIANT_ADD(mapped, growing) { { KEYS, .kind = KBLOOM_GROWING } };
FIXTURE_VARIANT_ADD(mapped, slots) { { KEYS, .kind = KBLOOM_SLOTS } };
FIXTURE_VARIANT_ADD(mapped, window_of_bits) { { KEYS, .kind = KBLOOM_BITS, .window_ns = HOUR } };
FIXTURE_VARIANT_ADD(mapped, window_of_slots) { { KEYS, .kind = KBLOOM_SLOTS, .window_ns = HOUR } };

FIXTURE_SETUP(mapped)
{
	struct kbloom_definition seeded = variant->definition;

	seeded.flags = BLOOM_SPEC_F_SEED;
	self->filter = create(&seeded, KBLOOM_KERNEL);
	ASSERT_EQ(0, count_in_place(self->filter, 0, KEYS));
	ASSERT_EQ(0, apply(self->filter, BLOOM_OP_ADD, 0, KEYS / 2));
}

FIXTURE_TEARDOWN(mapped)
{
	kbloom_close(self->filter);
}

TEST_F(mapped, follows_adds_clear_and_swap)
{
	struct kbloom *other = create(SEEDED(.capacity = 7, .seed = { 1 }), KBLOOM_KERNEL);

	EXPECT_EQ(KEYS / 2, count_in_place(self->filter, 0, KEYS / 2));
	EXPECT_EQ(0, count_in_place(self->filter, KEYS / 2, 10 * KEYS));

	ASSERT_EQ(0, apply(other, BLOOM_OP_ADD, KEYS, 2 * KEYS));
	ASSERT_EQ(KEYS, count_in_place(other, KEYS, 2 * KEYS));
	ASSERT_EQ(0, kbloom_swap(self->filter, other));
	EXPECT_EQ(0, count_in_place(self->filter, 0, KEYS));
	EXPECT_EQ(KEYS, count_in_place(self->filter, KEYS, 2 * KEYS));
	EXPECT_EQ(KEYS / 2, count_in_place(other, 0, 2 * KEYS));

	ASSERT_EQ(0, kbloom_clear(other) ?: kbloom_clear(self->filter));
	EXPECT_EQ(0, count_in_place(other, 0, 2 * KEYS));
	EXPECT_EQ(0, count_in_place(self->filter, 0, 2 * KEYS));
	kbloom_close(other);
}

/* A window that is copied takes over the clock of the original. */
TEST_F(mapped, finds_the_keys_of_a_copy)
{
	struct kbloom *private = create(&variant->definition, 0), *copy;

	ASSERT_EQ(0, kbloom_set_time(private, 0));
	ASSERT_EQ(0, apply(private, BLOOM_OP_ADD, 0, 100));
	ASSERT_EQ(0, kbloom_copy(private, KBLOOM_KERNEL, &copy));
	EXPECT_EQ(100, count_in_place(copy, 0, KEYS));
}

TEST_F(mapped, a_child_maps_for_itself)
{
	int status;

	ASSERT_EQ(KEYS / 2, count_in_place(self->filter, 0, KEYS));
	if (!fork())
		_exit(count_in_place(self->filter, 0, KEYS) != KEYS / 2);
	wait(&status);
	EXPECT_EQ(0, status);
}

TEST_F(mapped, a_lent_filter_answers_by_ioctl)
{
	struct kbloom *lent;

	ASSERT_EQ(0, kbloom_open_fd(kbloom_lend(self->filter, BLOOM_ALLOW_TEST), &lent));
	EXPECT_EQ(-1, count_in_place(lent, 0, 1));
	EXPECT_EQ(KEYS / 2, apply(lent, BLOOM_OP_TEST, 0, KEYS));
}

TEST(each_key_is_found_as_the_filter_grows)
{
	struct kbloom *filter = create(SEEDED(.capacity = 1), KBLOOM_KERNEL);

	for (uint64_t key = 0; key < 3000; key++) {
		ASSERT_EQ(0, apply(filter, BLOOM_OP_ADD, key, key + 1));
		ASSERT_EQ(1, count_in_place(filter, key, key + 2));
	}
	EXPECT_EQ(3000, count_in_place(filter, 0, 10000));
}

TEST(a_removed_key_is_gone)
{
	struct kbloom *filter = create(SEEDED(.capacity = KEYS, .kind = KBLOOM_SLOTS), KBLOOM_KERNEL);

	apply(filter, BLOOM_OP_ADD, 0, KEYS);
	ASSERT_EQ(KEYS, count_in_place(filter, 0, KEYS));
	apply(filter, BLOOM_OP_REMOVE, 0, 300);
	EXPECT_EQ(KEYS - 300, count_in_place(filter, 0, KEYS));
}

/* Keys only ever expire, so one that an ioctl still finds afterwards was there to be found. */
TEST(keys_expire_but_not_early)
{
	for (uint32_t kind = KBLOOM_BITS; kind <= KBLOOM_SLOTS; kind++) {
		struct kbloom *filter = create(SEEDED(.capacity = KEYS, .window_ns = 50 * MS, .kind = kind), KBLOOM_KERNEL);

		for (uint64_t key = 0; key < 7; key++) {
			long present;

			ASSERT_EQ(0, apply(filter, BLOOM_OP_ADD, key, key + 1));
			while ((present = count_in_place(filter, key, key + 1)) == 1)
				usleep(1000);
			ASSERT_EQ(0, present);
			ASSERT_EQ(0, test_by_ioctl(filter, &key, sizeof(key)));
		}
	}
}

/* At this rate the bits alone would find many of the /16s. */
TEST(short_prefixes_are_exact)
{
	struct kbloom *filter = create(SEEDED(.capacity = 100, .rate = 0.5, .key.type = BLOOM_KEY_NET), KBLOOM_KERNEL);
	struct bloom_net_key key = { .bytes = 2 };
	long present = 0, before;

	for (int i = 0; i < 3000; i++) {
		memcpy(key.address, &(uint16_t){ i }, 2);
		ASSERT_LE(0, kbloom_apply(filter, BLOOM_OP_ADD, &key, sizeof(key)));
	}
	before = ioctls;
	for (int i = 0; i < 65536; i++) {
		memcpy(key.address, &(uint16_t){ i }, 2);
		present += kbloom_apply(filter, BLOOM_OP_TEST, &key, sizeof(key));
	}
	EXPECT_EQ(3000, present);
	EXPECT_EQ(before, ioctls);
}

static long kernel_memory(void)
{
	FILE *file = fopen("/sys/module/bloom/parameters/used_bytes", "r");
	long bytes;

	if (!file || fscanf(file, "%ld", &bytes) != 1)
		abort();
	fclose(file);
	return bytes;
}

static int count_mappings(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[512];
	int count = 0;

	while (fgets(line, sizeof(line), maps))
		count += !!strstr(line, "[bloom]");
	fclose(maps);
	return count;
}

static struct kbloom *stalled_filter;
static uint64_t *unreadable_key;
static pthread_barrier_t stall;

static void stall_reader(int signal)
{
	pthread_barrier_wait(&stall);
	pthread_barrier_wait(&stall);
	mprotect(unreadable_key, sizeof(*unreadable_key), PROT_READ);
}

static void *read_and_stall(void *unused)
{
	apply(stalled_filter, BLOOM_OP_TEST, 0, 1);
	return (void *)(long)kbloom_apply(stalled_filter, BLOOM_OP_TEST, unreadable_key, sizeof(*unreadable_key));
}

/* A thread faults on its key in the middle of a test, and waits there while the filter is swapped. */
TEST(a_stalled_reader_keeps_its_arrays_and_gets_the_new_answer)
{
	struct kbloom *next = create(SEEDED(.capacity = KEYS), KBLOOM_KERNEL);
	pthread_t thread;
	void *present;

	stalled_filter = create(SEEDED(.capacity = KEYS), KBLOOM_KERNEL);
	unreadable_key = mmap(NULL, sizeof(*unreadable_key), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	ASSERT_EQ(0, apply(next, BLOOM_OP_ADD, 0, 1) ?: apply(stalled_filter, BLOOM_OP_ADD, 0, 1));
	pthread_barrier_init(&stall, NULL, 2);
	signal(SIGSEGV, stall_reader);
	ASSERT_EQ(0, pthread_create(&thread, NULL, read_and_stall, NULL));

	pthread_barrier_wait(&stall);
	ASSERT_EQ(0, kbloom_swap(stalled_filter, next) ?: kbloom_clear(next));
	EXPECT_EQ(1, count_in_place(stalled_filter, 0, 2));
	EXPECT_EQ(4, count_mappings());
	pthread_barrier_wait(&stall);
	pthread_join(thread, &present);
	EXPECT_EQ(1, (long)present);
	EXPECT_EQ(2, count_mappings());
}

/* The reader goes on in arrays that the kernel has taken back, where it finds no key. */
TEST_F(mapped, an_idle_handle_keeps_no_memory_and_gets_the_new_answer)
{
	struct kbloom *big = create(SEEDED(.capacity = 1000 * KEYS, .kind = variant->definition.kind,
					   .window_ns = variant->definition.window_ns), KBLOOM_KERNEL);
	struct kbloom *next = create(SEEDED(.capacity = KEYS), KBLOOM_KERNEL);

	ASSERT_EQ(0, apply(big, BLOOM_OP_ADD, 0, 1) ?: apply(next, BLOOM_OP_ADD, 0, 2));
	ASSERT_EQ(1, count_in_place(big, 0, 2));
	ASSERT_GT(kernel_memory(), 1 << 20);
	ASSERT_EQ(0, kbloom_swap(big, next));
	kbloom_close(next);
	for (int tries = 0; kernel_memory() > 1 << 20; tries++) {
		ASSERT_LT(tries, 6000);
		usleep(10000);
	}
	EXPECT_EQ(2, count_in_place(big, 0, 3));
	kbloom_close(big);
}

TEST(old_arrays_are_given_back)
{
	struct kbloom *filter = create(SEEDED(.capacity = KEYS), KBLOOM_KERNEL);

	for (int i = 0; i < 5; i++) {
		struct kbloom *next = create(SEEDED(.capacity = KEYS), KBLOOM_KERNEL);

		ASSERT_EQ(0, kbloom_swap(filter, next));
		kbloom_close(next);
		ASSERT_EQ(0, count_in_place(filter, 0, 1));
		ASSERT_EQ(2, count_mappings());
	}
	kbloom_close(filter);
	EXPECT_EQ(0, count_mappings());
}

TEST_HARNESS_MAIN
