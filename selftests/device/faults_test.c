// SPDX-License-Identifier: GPL-2.0
/*
 * Every allocation and user copy of an operation fails in turn, on the debug
 * kernel. kmemleak, at the end of the suite, finds what the counts here cannot.
 */
#include <linux/bloom_map.h>

#include "saved.h"

#define KEYS		200
#define DEBUGFS		"/sys/kernel/debug/"

static int existing, twin, nth_file;
static __u64 bits[3 * PAGE / 8];

static const struct bloom_spec existing_spec = {
	.bits = 8 * sizeof(bits), .hashes = 30, .flags = BLOOM_SPEC_F_SEED,
};

/* Only ioctls run while a fault is armed: the operations keep off malloc and stdio. */
static int closing(int fd)
{
	return fd < 0 ? fd : close(fd);
}

static int create_small(void)
{
	return closing(create(SPEC(10)));
}

static int create_vmalloced(void)
{
	return closing(create(SPEC(20000)));
}

static int create_huge_pages(void)
{
	return closing(create(SPEC(10000000)));
}

static int create_named_window(void)
{
	return closing(create_named("new", SPEC(10, .window_ns = BLOOM_MIN_WINDOW_NS)));
}

static int create_slots(void)
{
	return closing(create(SLOTS(10000, .window_ns = MS)));
}

static int grow(void)
{
	struct bloom_batch batch = batch_of(bits, sizeof(*bits), KEYS, NULL);
	struct bloom_info info = { sizeof(info) };
	int fd = create(GROWING(10)), err;

	if (fd < 0)
		return fd;
	err = call(fd, BLOOM_IOC_ADD, &batch) ?: call(fd, BLOOM_IOC_INFO, &info);
	close(fd);
	return err ?: closing(create(info.spec));
}

static int open_and_list(void)
{
	struct bloom_list entry = { sizeof(entry) };
	struct bloom_info info = { sizeof(info) };

	return closing(open_named("existing")) ?: call(device(), BLOOM_IOC_LIST, &entry) ?:
	       call(existing, BLOOM_IOC_INFO, &info);
}

static int lend(void)
{
	return closing(restricted(existing, BLOOM_ALLOW_TEST));
}

/* The kernel reads the first word for us, so that a failed page fault is an error and no signal. */
static int map_array(void)
{
	void *mapped = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, existing, BLOOM_MAP_OFFSET(1));
	int result = mapped == MAP_FAILED ? -errno : one_key(existing, BLOOM_IOC_TEST, mapped, 8);

	while (mapped != MAP_FAILED && munmap(mapped, PAGE))
		;
	return result < 0 ? result : 0;
}

static int run_batch(void)
{
	static __u32 lengths[KEYS] = { [70] = 3000, 8, 8 };
	static __u8 results[KEYS];
	struct bloom_batch batch = batch_of(bits, 0, KEYS, results);

	batch.lengths = address(lengths);
	return call(twin, BLOOM_IOC_TEST_AND_ADD, &batch);
}

static int save(void)
{
	return transfer(existing, BLOOM_IOC_EXPORT, 0, 0, sizeof(bits), bits);
}

/* As bloomctl does it: stage the bits in an anonymous filter, and use that last. */
static int staged(unsigned long last_step)
{
	int fd = create(existing_spec), err;

	if (fd < 0)
		return fd;
	err = transfer(fd, BLOOM_IOC_IMPORT, 0, 0, sizeof(bits), bits) ?:
	      last_step == BLOOM_IOC_PUBLISH ? publish(fd, "new") : with_other(twin, last_step, fd);
	close(fd);
	return err;
}

static int load(void)
{
	return staged(BLOOM_IOC_PUBLISH);
}

static int load_and_merge(void)
{
	return staged(BLOOM_IOC_MERGE);
}

static int load_and_replace(void)
{
	return staged(BLOOM_IOC_SWAP);
}

static int copy_window(struct bloom_spec spec)
{
	static __u64 words[3 * PAGE / 8];
	struct bloom_batch batch = batch_of(bits, sizeof(*bits), KEYS, NULL);
	struct bloom_info info = { sizeof(info) };
	struct saved saved = { .words = words };
	int fd = create(spec), copy, err;

	if (fd < 0)
		return fd;
	copy = create(spec);
	err = copy < 0 ? copy : call(fd, BLOOM_IOC_ADD, &batch) ?: call(fd, BLOOM_IOC_INFO, &info);
	saved.bytes = info.spec.bits / 8 + info.extra_bytes;
	if (saved.bytes > sizeof(words))
		abort();
	err = err ?: transfer_part(fd, BLOOM_IOC_EXPORT, saved, 0, saved.bytes) ?: import_all(copy, saved);
	if (!err && spec.kind == BLOOM_KIND_SLOTS)
		err = merge(copy, fd);
	closing(copy);
	close(fd);
	return err;
}

static int copy_window_of_bits(void)
{
	return copy_window(EXACT(KEYS, .window_ns = BLOOM_MAX_WINDOW_NS));
}

static int copy_window_of_slots(void)
{
	return copy_window(SLOTS(KEYS, .window_ns = BLOOM_MAX_WINDOW_NS));
}

FIXTURE(faults) {
};

FIXTURE_VARIANT(faults) {
	int (*run)(void);
	bool changes_twin_in_part;
};

FIXTURE_VARIANT_ADD(faults, create_small) { create_small };
FIXTURE_VARIANT_ADD(faults, create_vmalloced) { create_vmalloced };
FIXTURE_VARIANT_ADD(faults, create_huge_pages) { create_huge_pages };
FIXTURE_VARIANT_ADD(faults, create_named_window) { create_named_window };
FIXTURE_VARIANT_ADD(faults, create_slots) { create_slots };
FIXTURE_VARIANT_ADD(faults, grow) { grow };
FIXTURE_VARIANT_ADD(faults, open_and_list) { open_and_list };
FIXTURE_VARIANT_ADD(faults, lend) { lend };
FIXTURE_VARIANT_ADD(faults, map_array) { map_array };
FIXTURE_VARIANT_ADD(faults, batch) { run_batch, true };
FIXTURE_VARIANT_ADD(faults, save) { save };
FIXTURE_VARIANT_ADD(faults, load) { load };
FIXTURE_VARIANT_ADD(faults, merge) { load_and_merge };
FIXTURE_VARIANT_ADD(faults, replace) { load_and_replace };
FIXTURE_VARIANT_ADD(faults, copy_window_of_bits) { copy_window_of_bits };
FIXTURE_VARIANT_ADD(faults, copy_window_of_slots) { copy_window_of_slots };

FIXTURE_SETUP(faults)
{
	write_number(DEBUGFS "failslab/ignore-gfp-wait", 0);
	write_number(DEBUGFS "failslab/verbose", 0);
	write_number(DEBUGFS "fail_page_alloc/ignore-gfp-wait", 0);
	write_number(DEBUGFS "fail_page_alloc/ignore-gfp-highmem", 0);
	write_number(DEBUGFS "fail_page_alloc/min-order", 0);
	write_number(DEBUGFS "fail_page_alloc/verbose", 0);
	write_number(DEBUGFS "fail_usercopy/verbose", 0);

	ASSERT_TRUE(EVENTUALLY(!used_bytes()));
	private_names();
	existing = create_named("existing", existing_spec);
	twin = create(existing_spec);
	ASSERT_EQ(0, add(existing, 0, KEYS));
	ASSERT_EQ(0, save());
}

FIXTURE_TEARDOWN(faults) {}

/* Returns whether the operation got as far as the fault. */
static bool run_with_fault(int (*run)(void), int nth, int *result)
{
	char text[16];
	int len = sprintf(text, "%d", nth), got;

	if (pwrite(nth_file, text, len, 0) != len)
		abort();
	*result = run();
	/* If it is still armed, it may hit these two. */
	got = pread(nth_file, text, sizeof(text), 0);
	while (pwrite(nth_file, "0", 1, 0) != 1)
		;
	return got > 0 && text[0] == '0';
}

TEST_F(faults, each_in_turn)
{
	__u64 idle = used_bytes(), set_bits = info_of(existing).set_bits;
	int nth = 1, failures = 0, result;

	nth_file = open("/proc/thread-self/fail-nth", O_RDWR);
	ASSERT_GT(nth_file, 0);
	for (; run_with_fault(variant->run, nth, &result); nth++) {
		if (result) {
			failures++;
			ASSERT_TRUE(result == -ENOMEM || result == -EFAULT)
				TH_LOG("fault %d gave %d", nth, result);
			ASSERT_EQ(-ENOENT, open_named("new"));
			ASSERT_TRUE(variant->changes_twin_in_part || !info_of(twin).set_bits);
		}
		ASSERT_EQ(set_bits, info_of(existing).set_bits);
		destroy("new");
		clear(twin);
		ASSERT_TRUE(EVENTUALLY(used_bytes() == idle));
	}
	TH_LOG("%d faults, of which %d failed the operation", nth - 1, failures);
	EXPECT_EQ(0, result);
	EXPECT_GT(failures, 2);
	EXPECT_EQ(KEYS, test(existing, 0, 2 * KEYS));
}

TEST_HARNESS_MAIN
