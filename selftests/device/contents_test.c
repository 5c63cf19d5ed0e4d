// SPDX-License-Identifier: GPL-2.0
/* Export, import, merge and swap. */
#include "saved.h"

#define WINDOWED SPEC(100, .window_ns = BLOOM_MAX_WINDOW_NS)

TEST(bits_move_out_and_in)
{
	int fd = create(EXACT(5000)), copy = create(EXACT(5000));
	__u64 bytes = info_of(fd).bytes;
	__u8 *data = before_hole(bytes);

	add(fd, 0, 3000);
	add(copy, 3000, 1000);
	ASSERT_EQ(0, transfer(fd, BLOOM_IOC_EXPORT, 0, 0, 8, data));
	ASSERT_EQ(0, transfer(fd, BLOOM_IOC_EXPORT, 0, 8, bytes - 8, data + 8));
	ASSERT_EQ(0, transfer(copy, BLOOM_IOC_IMPORT, 0, 0, bytes, data));
	EXPECT_EQ(4000, test(copy, 0, 5000));
}

TEST(bad_ranges)
{
	for (unsigned long request = BLOOM_IOC_EXPORT; request <= BLOOM_IOC_IMPORT; request++) {
		int fd = create(SPEC(.bits = 1024, .hashes = 1));
		__u8 *data = before_hole(PAGE);

		EXPECT_EQ(0, transfer(fd, request, 0, 128, 0, data));
		EXPECT_EQ(-ERANGE, transfer(fd, request, 0, 128, 8, data));
		EXPECT_EQ(-ERANGE, transfer(fd, request, 0, 0, 136, data));
		EXPECT_EQ(-ERANGE, transfer(fd, request, 0, -8ULL, 16, data));
		EXPECT_EQ(-ERANGE, transfer(fd, request, 0, 16, -8ULL, data));
		EXPECT_EQ(-EINVAL, transfer(fd, request, 0, 4, 8, data));
		EXPECT_EQ(-EINVAL, transfer(fd, request, 0, 0, 4, data));
		EXPECT_EQ(-EFAULT, transfer(fd, request, 0, 0, 128, data + PAGE - 64));
		EXPECT_EQ(-EOPNOTSUPP, transfer(create(WINDOWED), request, 0, 0, 8, data));

		clear(fd);
		EXPECT_EQ(-ESTALE, transfer(fd, request, 0, 0, 8, data));
		EXPECT_EQ(0, transfer(fd, request, info_of(fd).stamp, 0, 8, data));
		swap(create(SPEC(1)), fd);
		EXPECT_EQ(-ESTALE, transfer(fd, request, 1, 0, 8, data));
	}
}

TEST(merging)
{
	int fd = create(EXACT(1000)), other = create(info_of(fd).spec);

	add(fd, 0, 300);
	add(other, 200, 300);
	ASSERT_EQ(0, merge(fd, other));
	ASSERT_EQ(0, merge(fd, fd));
	EXPECT_EQ(500, test(fd, 0, 1000));
	EXPECT_EQ(300, test(other, 0, 1000));
}

TEST(any_difference_refuses_a_merge)
{
	int fd = create(EXACT(1000));
	struct bloom_spec spec = info_of(fd).spec, others[] = { spec, spec, spec, spec, spec, spec };

	others[0].bits += 512;
	others[1].hashes += 8;
	others[2].layout = BLOOM_LAYOUT_CLASSIC;
	others[3].hash = BLOOM_HASH_SIPHASH;
	others[4].seed[15] ^= 1;
	others[5].key.type = BLOOM_KEY_HEX;
	for (int i = 0; i < ARRAY_SIZE(others); i++)
		EXPECT_EQ(-EXDEV, merge(fd, create(others[i])));
	EXPECT_EQ(-EOPNOTSUPP, merge(fd, create(WINDOWED)));
	EXPECT_EQ(-EOPNOTSUPP, merge(create(WINDOWED), fd));
}

TEST(swapping_keeps_the_names)
{
	int fd, other = create(EXACT(5000, .window_ns = BLOOM_MAX_WINDOW_NS));

	private_names();
	fd = create_named("a", EXACT(100));
	add(fd, 0, 10);
	add(other, 100, 1000);
	ASSERT_EQ(0, swap(fd, other));
	ASSERT_EQ(0, swap(fd, fd));
	EXPECT_EQ(1000, test(open_named("a"), 0, 2000));
	EXPECT_EQ(10, test(other, 0, 2000));
	EXPECT_EQ(5000, info_of(fd).spec.capacity);
	EXPECT_EQ(-EXDEV, swap(fd, create(SPEC(1, .key.type = BLOOM_KEY_IP))));
}

TEST(the_other_must_be_a_filter)
{
	struct bloom_other dirty = { sizeof(dirty), 0, create(SPEC(1)), 1 };

	for (unsigned long request = BLOOM_IOC_MERGE; request <= BLOOM_IOC_SWAP; request++) {
		EXPECT_EQ(-EBADF, with_other(dirty.fd, request, -1));
		EXPECT_EQ(-EBADF, with_other(dirty.fd, request, device()));
		EXPECT_EQ(-EINVAL, call(dirty.fd, request, &dirty));
	}
}

#define DAY	BLOOM_MAX_WINDOW_NS
#define BATCH	100

/* The window is a day and time passes only on disk, so the machine's speed does not matter. */
FIXTURE(window) {
	struct bloom_spec spec;
	int fd;
};

FIXTURE_VARIANT(window) {
	enum bloom_kind kind;
};

FIXTURE_VARIANT_ADD(window, of_slots) { BLOOM_KIND_SLOTS };
FIXTURE_VARIANT_ADD(window, of_bits) { BLOOM_KIND_BITS };

FIXTURE_SETUP(window)
{
	self->spec = EXACT(20 * BATCH, .window_ns = DAY, .kind = variant->kind);
	self->fd = create(self->spec);
	ASSERT_EQ(0, add(self->fd, 0, BATCH));
}

FIXTURE_TEARDOWN(window) {}

TEST_F(window, keys_keep_their_ages_through_many_saves)
{
	const __u64 step = DAY / 100 * 23;

	for (int round = 1; round < 25; round++) {
		self->fd = reloaded(self->fd, step);
		ASSERT_EQ(0, test_and_add(self->fd, round * BATCH, BATCH));
		for (int batch = 0; batch <= round; batch++) {
			int found = test(self->fd, batch * BATCH, BATCH);
			__u64 age = (round - batch) * step;

			if (age < DAY)
				ASSERT_EQ(BATCH, found);
			if (age > DAY + leeway(self->spec))
				ASSERT_EQ(0, found);
		}
	}
}

TEST_F(window, a_loaded_key_expires_by_the_real_clock)
{
	int fd = reloaded(self->fd, DAY - DAY / 50);

	ASSERT_EQ(BATCH, test(fd, 0, BATCH));
	fd = reloaded(fd, DAY / 50 + leeway(self->spec) - 500 * MS);
	EXPECT_TRUE(EVENTUALLY(!test(fd, 0, BATCH)));
}

TEST_F(window, a_clock_that_went_back_counts_as_no_time)
{
	int fd = reloaded(reloaded(self->fd, -10 * DAY), DAY - DAY / 50);

	ASSERT_EQ(BATCH, test(fd, 0, BATCH));
	EXPECT_EQ(0, test(reloaded(fd, DAY / 50 + leeway(self->spec)), 0, BATCH));
}

/* This is just when the 30-bit ticks of slots have come round. */
TEST_F(window, no_key_comes_back_after_2_to_the_27_windows)
{
	int fd;

	self->spec.window_ns = 1000 * MS;
	fd = create(self->spec);
	add(fd, 0, BATCH);
	EXPECT_EQ(0, test(reloaded(fd, self->spec.window_ns << 27), 0, BATCH));
}

TEST_F(window, the_clock_tells_the_wall_time)
{
	__u64 before = time(NULL), wall = le64toh(save_whole(self->fd).words[CLOCK_WALL_TIME]);

	EXPECT_GE(wall / (1000 * MS), before);
	EXPECT_LE(wall / (1000 * MS), time(NULL) + 1);
}

TEST_F(window, the_clock_goes_first_and_whole)
{
	struct saved saved = save_whole(self->fd);
	int fd = create(saved.spec);

	for (unsigned long request = BLOOM_IOC_EXPORT; request <= BLOOM_IOC_IMPORT; request++) {
		EXPECT_EQ(-EINVAL, transfer_part(fd, request, saved, 0, CLOCK_BYTES - 8));
		EXPECT_EQ(-EINVAL, transfer_part(fd, request, saved, 8, saved.bytes));
		EXPECT_EQ(-ERANGE, transfer_part(fd, request, saved, 0, saved.bytes + 8));
		EXPECT_EQ(-EOPNOTSUPP, transfer(fd, request, 0, 0, CLOCK_BYTES, saved.words));
	}
	EXPECT_EQ(-EINVAL, transfer_part(fd, BLOOM_IOC_IMPORT, saved, CLOCK_BYTES, saved.bytes));
	EXPECT_EQ(0, info_of(fd).set_bits);

	ASSERT_EQ(0, transfer_part(fd, BLOOM_IOC_IMPORT, saved, 0, CLOCK_BYTES));
	for (__u64 at = CLOCK_BYTES; at < saved.bytes; at += 8)
		ASSERT_EQ(0, transfer_part(fd, BLOOM_IOC_IMPORT, saved, at, at + 8));
	EXPECT_EQ(BATCH, test(fd, 0, 2 * BATCH));
	clear(fd);
	EXPECT_EQ(-ESTALE, import_all(fd, saved));
}

TEST_F(window, keys_keep_the_clock_from_being_set)
{
	struct saved saved = save_whole(self->fd);
	int added = create(saved.spec), loaded = create(saved.spec);

	add(added, BATCH, 1);
	EXPECT_EQ(-EBUSY, import_all(added, saved));
	EXPECT_EQ(1, test(added, 0, 2 * BATCH));
	ASSERT_EQ(0, test(loaded, 0, BATCH) ?: import_all(loaded, saved));
	EXPECT_EQ(-EBUSY, import_all(loaded, saved));
	EXPECT_EQ(BATCH, test(loaded, 0, 2 * BATCH));
}

TEST(a_window_of_bits_has_three_generations)
{
	struct saved saved = save_whole(create(WINDOWED));

	saved.words[CLOCK_NUMBER] = htole64(3);
	EXPECT_EQ(-EINVAL, import_all(create(saved.spec), saved));
}

#define DAY_OF_SLOTS SLOTS(10 * BATCH, .window_ns = DAY)

TEST(merged_keys_keep_their_younger_age)
{
	for (int into_old = 0; into_old < 2; into_old++) {
		int old = create(DAY_OF_SLOTS), young = create(DAY_OF_SLOTS), fd;

		add(old, 0, 2 * BATCH);
		old = reloaded(old, DAY / 100 * 60);
		add(young, BATCH, 2 * BATCH);
		fd = into_old ? old : young;
		ASSERT_EQ(0, merge(fd, into_old ? young : old));
		EXPECT_EQ(3 * BATCH, info_of(fd).estimated_keys);

		fd = reloaded(fd, DAY / 100 * 38);
		EXPECT_EQ(3 * BATCH, test(fd, 0, 4 * BATCH));
		fd = reloaded(fd, DAY / 100 * 60);
		EXPECT_EQ(0, test(fd, 0, BATCH));
		EXPECT_EQ(2 * BATCH, test(fd, BATCH, 2 * BATCH));
		EXPECT_EQ(0, test(reloaded(fd, DAY / 100 * 28), 0, 4 * BATCH));
	}
}

TEST(windows_that_cannot_merge)
{
	int fd = create(DAY_OF_SLOTS), full = create(DAY_OF_SLOTS);
	struct bloom_spec shorter = info_of(fd).spec;

	shorter.window_ns--;
	EXPECT_EQ(-EXDEV, merge(fd, create(shorter)));
	EXPECT_EQ(-EOPNOTSUPP, merge(create(WINDOWED), create(WINDOWED)));

	add(fd, 0, 10 * BATCH);
	add(full, 10 * BATCH, 30 * BATCH);
	EXPECT_EQ(-ENOSPC, merge(fd, full));
	EXPECT_EQ(10 * BATCH, test(fd, 0, 10 * BATCH));
	EXPECT_EQ(0, test(fd, 10 * BATCH, 30 * BATCH));
}

TEST(slots_with_no_window_refuse_an_import_that_does_not_fit)
{
	int fd = create(DENSE_SLOTS(1000)), other = create(DENSE_SLOTS(1000));

	ASSERT_EQ(0, add(fd, 0, 1000) ?: add(other, 1000, 1100));
	EXPECT_EQ(-ENOSPC, import_all(fd, save_whole(other)));
	EXPECT_EQ(1000, test(fd, 0, 1000));
}

TEST_HARNESS_MAIN
