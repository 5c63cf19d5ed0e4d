// SPDX-License-Identifier: GPL-2.0
/* mmap() of a filter's descriptor: what it shows, what it refuses, and what it keeps alive. */
#include <linux/bloom_map.h>
#include <linux/sched.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "calls.h"

static void *map_with(int fd, __u64 offset, size_t bytes, int protection, int flags)
{
	void *memory = mmap(NULL, bytes, protection, flags, fd, offset);

	return memory == MAP_FAILED ? NULL : memory;
}

#define map(fd, array, bytes)	map_with(fd, BLOOM_MAP_OFFSET(array), bytes, PROT_READ, MAP_SHARED)
#define map_page(fd)		((struct bloom_map_page *)map(fd, 0, PAGE))
#define sequence_of(page)	__atomic_load_n(&(page)->sequence, __ATOMIC_ACQUIRE)
#define error_of(memory)	((memory) ? 0 : errno)

static bool is_zero(const char *bytes, size_t from, size_t to)
{
	while (from < to && !bytes[from])
		from++;
	return from == to;
}

/* Leave ones in memory that the kernel is about to hand out again. */
static void soil_free_memory(size_t bytes)
{
	char *ones = memset(malloc(bytes), 0xff, bytes);

	for (int i = 0; i < 4; i++) {
		int fd = create(OF_BYTES(bytes));

		transfer(fd, BLOOM_IOC_IMPORT, 0, 0, bytes, ones);
		close(fd);
	}
	free(ones);
	if (!EVENTUALLY(!used_bytes()))
		abort();
}

TEST(a_mapping_shows_the_filter_and_nothing_else)
{
	const size_t sizes[] = { 8, PAGE - 8, PAGE + 8, 16 * MIB + 8 };

	for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
		size_t bytes = sizes[i], whole = (bytes + PAGE - 1) / PAGE * PAGE;
		char *exported = malloc(bytes), *mapped, *page;
		int fd;

		soil_free_memory(bytes < MIB ? whole : PAGE);
		fd = create(OF_BYTES(bytes));
		page = map(fd, 0, PAGE);
		mapped = map(fd, 1, whole);
		ASSERT_TRUE(page && mapped);
		ASSERT_LE(0, add(fd, 0, 1000));
		ASSERT_EQ(0, transfer(fd, BLOOM_IOC_EXPORT, 0, 0, bytes, exported));
		EXPECT_FALSE(is_zero(exported, 0, bytes));
		EXPECT_EQ(0, memcmp(exported, mapped, bytes));
		EXPECT_TRUE(is_zero(mapped, bytes, whole));
		EXPECT_TRUE(is_zero(page, sizeof(struct bloom_map_page), PAGE));

		EXPECT_EQ(ENXIO, error_of(map(fd, 1, whole + PAGE)));
		EXPECT_EQ(ENXIO, error_of(map_with(fd, BLOOM_MAP_OFFSET(1) + whole, PAGE, PROT_READ, MAP_SHARED)));
		EXPECT_EQ(ENXIO, error_of(map(fd, 0, 2 * PAGE)));
		EXPECT_EQ(ENXIO, error_of(map(fd, 2, PAGE)));
		EXPECT_EQ(MAP_FAILED, mremap(mapped, whole, whole + PAGE, MREMAP_MAYMOVE));
		munmap(mapped, whole);
		munmap(page, PAGE);
		close(fd);
	}
}

TEST(no_mapping_can_write)
{
	int fd = create(OF_BYTES(PAGE)), memory = open("/proc/self/mem", O_RDWR), ends[2];

	ASSERT_EQ(0, pipe(ends));
	for (int flags = MAP_SHARED; flags <= MAP_PRIVATE; flags++) {
		char *mapped = map_with(fd, BLOOM_MAP_OFFSET(1), PAGE, PROT_READ, flags);

		ASSERT_NE(NULL, mapped);
		EXPECT_EQ(EACCES, error_of(map_with(fd, 0, PAGE, PROT_READ | PROT_WRITE, flags)));
		EXPECT_EQ(-1, mprotect(mapped, PAGE, PROT_READ | PROT_WRITE));
		EXPECT_EQ(-1, mprotect(mapped, PAGE, PROT_READ | PROT_EXEC));
		EXPECT_EQ(-1, pwrite(memory, "x", 1, address(mapped)));
		EXPECT_EQ(0, *mapped);
		/* A pipe would keep the page where the cap cannot count it. */
		EXPECT_EQ(-1, vmsplice(ends[1], &(struct iovec){ mapped, PAGE }, 1, 0));
	}
	EXPECT_EQ(0, info_of(fd).set_bits);
}

TEST(a_restricted_descriptor_cannot_be_mapped)
{
	int fd = create(OF_BYTES(PAGE));

	EXPECT_EQ(ENODEV, error_of(map_page(restricted(fd, BLOOM_ALLOW_TEST))));
	EXPECT_EQ(ENODEV, error_of(map_page(restricted(fd, BLOOM_ALLOW_TEST | BLOOM_ALLOW_ADD))));
	EXPECT_EQ(ENODEV, error_of(map_page(device())));
}

TEST(the_page_tells_of_growth_clear_and_swap)
{
	int fd = create(GROWING(1000)), other = create(GROWING(1000));
	struct bloom_map_page *page = map_page(fd), *others = map_page(other);
	__u64 before = sequence_of(page), others_before = sequence_of(others);

	EXPECT_EQ(BLOOM_MAP_VERSION, page->version);
	EXPECT_EQ(1000, page->spec.capacity);
	EXPECT_NE(page->id, others->id);
	add(fd, 0, 100);
	EXPECT_EQ(before, sequence_of(page));

	add(fd, 100, 2000);
	EXPECT_EQ(before + 2, sequence_of(page));
	EXPECT_EQ(info_of(fd).bytes, 8 * page->words);
	EXPECT_NE(NULL, map(fd, 2, PAGE));
	ASSERT_EQ(0, clear(fd));
	EXPECT_EQ(before + 4, sequence_of(page));
	EXPECT_EQ(ENXIO, error_of(map(fd, 2, PAGE)));

	ASSERT_EQ(0, swap(fd, other));
	EXPECT_EQ(before + 6, sequence_of(page));
	EXPECT_EQ(others_before + 2, sequence_of(others));
	EXPECT_EQ(others->id, map_page(fd)->id);
}

TEST(a_merge_does_not_disturb_readers)
{
	int fd = create(SLOTS(1000)), other = create(SLOTS(1000));
	struct bloom_map_page *page = map_page(fd);
	__u64 before = sequence_of(page);

	add(other, 0, 100);
	ASSERT_EQ(0, merge(fd, other));
	EXPECT_EQ(before, sequence_of(page));
}

/* Give a filter of @bytes all ones, so that its memory differs from what replaces it. */
static int create_full(size_t bytes)
{
	char *ones = memset(malloc(bytes), 0xff, bytes);
	int fd = create(OF_BYTES(bytes));

	if (transfer(fd, BLOOM_IOC_IMPORT, 0, 0, bytes, ones))
		abort();
	free(ones);
	return fd;
}

TEST(a_mapping_keeps_its_filter_alive)
{
	int fd = create_full(MIB);
	char *mapped = map(fd, 1, MIB);

	ASSERT_NE(NULL, mapped);
	close(fd);
	/* This one is freed after the first would have been. */
	close(create(OF_BYTES(4 * MIB)));
	ASSERT_TRUE(EVENTUALLY(used_bytes() < 2 * MIB));
	EXPECT_EQ(NULL, memchr(mapped, 0, MIB));
	ASSERT_EQ(0, munmap(mapped, MIB));
	EXPECT_TRUE(EVENTUALLY(!used_bytes()));
}

TEST(a_replaced_array_is_taken_from_every_mapping)
{
	int fd = create_full(4 * MIB), other, status;
	char *mapped = map(fd, 1, 4 * MIB), *others, *moved, *private;
	struct bloom_map_page *page = map_page(fd);
	__u64 before = sequence_of(page);
	pid_t child;

	private = map_with(fd, BLOOM_MAP_OFFSET(1) + MIB, MIB, PROT_READ, MAP_PRIVATE);
	ASSERT_TRUE(mapped && private);
	ASSERT_FALSE(memchr(mapped, 0, 4 * MIB) || memchr(private, 0, MIB));
	moved = mremap(mapped + MIB, MIB, MIB, MREMAP_MAYMOVE | MREMAP_FIXED, before_hole(MIB));
	ASSERT_NE(MAP_FAILED, moved);
	child = fork();
	if (!child) {
		raise(SIGSTOP);
		_exit(!is_zero(mapped, 2 * MIB, 4 * MIB));
	}
	ASSERT_EQ(child, waitpid(child, &status, WUNTRACED));

	/* The other filter has the array now, and only its end frees it. */
	other = create_full(PAGE);
	ASSERT_EQ(0, swap(fd, other));
	EXPECT_EQ(NULL, memchr(moved, 0, MIB));
	others = map(fd, 1, PAGE);
	close(other);
	EXPECT_TRUE(EVENTUALLY(used_bytes() < MIB));

	EXPECT_GT(sequence_of(page), before);
	EXPECT_TRUE(is_zero(mapped, 0, MIB) && is_zero(moved, 0, MIB) && is_zero(private, 0, MIB));
	EXPECT_EQ(NULL, memchr(others, 0, PAGE));
	kill(child, SIGCONT);
	ASSERT_EQ(child, waitpid(child, &status, 0));
	EXPECT_EQ(0, status);
}

TEST(a_clear_takes_the_later_levels_from_a_mapping)
{
	__u64 empty;
	char *level;
	int fd;

	ASSERT_TRUE(EVENTUALLY(!used_bytes()));
	fd = create(GROWING(1000));
	empty = used_bytes();
	ASSERT_LE(0, add(fd, 0, 3000));
	level = map(fd, 2, PAGE);
	ASSERT_TRUE(level && !is_zero(level, 0, PAGE));
	ASSERT_EQ(0, clear(fd));
	EXPECT_EQ(empty, used_bytes());
	EXPECT_TRUE(is_zero(level, 0, PAGE));
}

/*
 * Follow the steps of <linux/bloom_map.h>, but put off the last until a word reads as zero, and
 * return whether it then fails. The mapping keeps moving, to race with the array's end.
 */
static bool zeroes_fail_the_check(int fd, size_t bytes, unsigned int *rounds)
{
	struct bloom_map_page *page = map_page(fd), *latest;
	__u64 sequence = sequence_of(page);
	char *mapped = map(fd, 1, bytes);
	bool is_right = true;

	latest = map_page(fd);
	if (!(sequence & 1) && latest->id == page->id && sequence_of(latest) == sequence) {
		__sync_fetch_and_add(rounds, 1);
		for (size_t at = 0; mapped[at]; at = (at + 64 * PAGE) % bytes)
			mapped = mremap(mapped, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED,
					mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
		is_right = sequence_of(page) != sequence;
	}
	munmap(mapped, bytes);
	munmap(latest, PAGE);
	munmap(page, PAGE);
	return is_right;
}

TEST(a_reader_that_follows_the_steps_is_never_misled)
{
	unsigned int *rounds = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	const size_t bytes = 4 * MIB;
	int fd = create_full(bytes), status;
	pid_t reader = fork();

	if (!reader) {
		while (zeroes_fail_the_check(fd, bytes, rounds))
			;
		_exit(1);
	}
	for (int i = 0; i < 12; i++) {
		int next = create_full(bytes);

		while (__atomic_load_n(rounds, __ATOMIC_RELAXED) <= i) {
			ASSERT_EQ(0, waitpid(reader, &status, WNOHANG));
			usleep(1000);
		}
		EXPECT_EQ(0, swap(fd, next));
		close(next);
	}
	kill(reader, SIGTERM);
	ASSERT_EQ(reader, waitpid(reader, &status, 0));
	EXPECT_EQ(SIGTERM, status);
}

TEST(a_window_is_not_mapped_under_a_shifted_clock)
{
	int window = create(SLOTS(100, .window_ns = 1000 * MS)), plain = create(SLOTS(100)), status;
	FILE *offsets;

	EXPECT_NE(NULL, map_page(window));
	ASSERT_EQ(0, unshare(CLONE_NEWTIME));
	offsets = fopen("/proc/self/timens_offsets", "w");
	ASSERT_TRUE(offsets && fputs("monotonic 100 0", offsets) >= 0 && !fclose(offsets));
	if (!fork())
		_exit(error_of(map_page(window)) != EOPNOTSUPP || !map_page(plain));
	wait(&status);
	EXPECT_EQ(0, status);
}

TEST_HARNESS_MAIN
