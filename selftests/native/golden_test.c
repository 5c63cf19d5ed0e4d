// SPDX-License-Identifier: GPL-2.0
/*
 * The files in golden/ are of released formats and never change. On any machine,
 * the library must find golden/keys in them, and write the same bytes from those keys.
 * Those of format 3 are also decoded as docs/format.md says, without the core. Those of format 4
 * were written from that page, with levels that the sizing code would not choose. Release 0.2.0
 * wrote the growing filters of formats 2 and 3.
 */
#include <fcntl.h>
#include <glob.h>
#include <kselftest_harness.h>
#include <sys/mman.h>
#include <time.h>
#include <zlib.h>

#include <kbloom.h>
#include "selftests/golden/decode.h"
#include "tools/lib/handle.h"
#include "filter.h"

#define GOLDEN "selftests/golden/"
#define KEYS 45

/* Returns how many of the keys were absent. */
static int apply_keys(struct kbloom *filter, enum bloom_op op)
{
	FILE *keys = fopen(GOLDEN "keys", "r");
	char line[512];
	int absent = 0;

	while (fgets(line, sizeof(line), keys))
		absent += kbloom_apply(filter, op, line, strcspn(line, "\n")) != 1;
	fclose(keys);
	return absent;
}

static bool saves_as(struct kbloom *filter, int golden)
{
	static char ours[1 << 16], theirs[sizeof(ours)];
	int fd = memfd_create("snapshot", 0);
	ssize_t len = kbloom_save(filter, fd, NULL) ?: pread(fd, ours, sizeof(ours), 0);

	close(fd);
	return len > 0 && len < sizeof(ours) && pread(golden, theirs, sizeof(theirs), 0) == len &&
	       !memcmp(ours, theirs, len);
}

static void check_file(struct __test_metadata *_metadata, const char *path)
{
	struct kbloom_report report = {};
	struct kbloom *loaded, *again;
	int fd = open(path, O_RDONLY);

	ASSERT_EQ(0, kbloom_load(fd, 0, &loaded, &report))
		TH_LOG("%s %s", path, report.flaw);
	ASSERT_EQ(0, apply_keys(loaded, BLOOM_OP_TEST));
	EXPECT_TRUE(saves_as(loaded, fd))
		TH_LOG("%s, as loaded", path);

	ASSERT_EQ(0, kbloom_create_like(&report.spec, 0, &again));
	apply_keys(again, BLOOM_OP_ADD);
	EXPECT_TRUE(saves_as(again, fd))
		TH_LOG("%s, made again", path);
	kbloom_close(loaded);
	kbloom_close(again);
	close(fd);
}

TEST(the_golden_files_are_made_again)
{
	glob_t files;

	ASSERT_EQ(0, glob(GOLDEN "*.bloom", 0, NULL, &files));
	ASSERT_EQ(13, files.gl_pathc);
	for (size_t i = 0; i < files.gl_pathc; i++)
		if (!strstr(files.gl_pathv[i], "window"))
			check_file(_metadata, files.gl_pathv[i]);
}

TEST(windows_of_formats_1_and_2_load_empty_with_their_capacity)
{
	static const char * const paths[] = {
		GOLDEN "bits-window-jhash.bloom", GOLDEN "slots-window-nh.bloom"
	};

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		struct bloom_info info = { .size = sizeof(info) };
		struct snapshot file = read_snapshot(paths[i]);
		struct kbloom *filter;

		ASSERT_EQ(0, kbloom_load(open(paths[i], O_RDONLY), 0, &filter, NULL));
		EXPECT_EQ(KEYS, apply_keys(filter, BLOOM_OP_TEST_AND_ADD));
		EXPECT_EQ(0, apply_keys(filter, BLOOM_OP_TEST));
		ASSERT_EQ(0, kbloom_info(filter, &info));
		EXPECT_EQ(number_at(&file, 16, 8), info.spec.capacity);
		EXPECT_EQ(number_at(&file, 40, 8), info.spec.window_ns);
		EXPECT_EQ(number_at(&file, 32, 8) * (i + 1), info.spec.bits);
	}
}

/* Each window has the first OLD_KEYS from some hours before it was saved, and the rest from then. */
#define OLD_KEYS	20
#define MINUTE_NS	60000000000ULL

/* @age gives a key's age in ticks or generations, or -1. */
static void check_ages(struct __test_metadata *_metadata, const char *path, int old_age,
		       int (*age)(const struct snapshot *, const void *, size_t))
{
	struct snapshot file = read_snapshot(path);
	FILE *keys = fopen(GOLDEN "keys", "r");
	char line[512];
	int i;

	ASSERT_EQ(3, number_at(&file, 8, 4));
	ASSERT_EQ(checksum_of(&file), number_at(&file, file.len - 4, 4));
	for (i = 0; fgets(line, sizeof(line), keys); i++)
		EXPECT_EQ(i < OLD_KEYS ? old_age : 0, age(&file, line, strcspn(line, "\n")));
	EXPECT_EQ(KEYS, i);
	EXPECT_EQ(-1, age(&file, "absent", 6));
	fclose(keys);
}

static void put_number(struct snapshot *file, size_t at, size_t bytes, u64 value)
{
	for (; bytes--; value >>= 8)
		file->bytes[at++] = value;
}

/* How many keys are gone if the file was saved so long ago. */
static int gone_after(const char *path, s64 minutes)
{
	struct snapshot file = read_snapshot(path);
	int fd = memfd_create("snapshot", 0), gone = -1;
	struct kbloom *filter;

	put_number(&file, BODY, 8, time(NULL) * 1000000000ULL - minutes * MINUTE_NS);
	put_number(&file, file.len - 4, 4, checksum_of(&file));
	if (pwrite(fd, file.bytes, file.len, 0) == file.len && !kbloom_load(fd, 0, &filter, NULL)) {
		gone = apply_keys(filter, BLOOM_OP_TEST);
		kbloom_close(filter);
	}
	close(fd);
	return gone;
}

/* The window is 8 hours. The save was half way through a tick, the fourth after the old keys. */
TEST(a_window_of_slots_is_as_specified)
{
	const char *path = GOLDEN "format-3/slots-window.bloom";

	check_ages(_metadata, path, 4, age_in_slots);
	EXPECT_EQ(0, gone_after(path, -100000));
	EXPECT_EQ(0, gone_after(path, 4 * 60 + 20));
	EXPECT_EQ(OLD_KEYS, gone_after(path, 4 * 60 + 31));
	EXPECT_EQ(OLD_KEYS, gone_after(path, 8 * 60 + 20));
	EXPECT_EQ(KEYS, gone_after(path, 8 * 60 + 31));
}

/* The window is 4 hours. The old keys began a generation, 5 hours before the save. */
TEST(a_window_of_bits_is_as_specified)
{
	const char *path = GOLDEN "format-3/bits-window.bloom";

	check_ages(_metadata, path, 1, age_in_bits);
	EXPECT_EQ(0, gone_after(path, -100000));
	EXPECT_EQ(0, gone_after(path, 2 * 60 + 50));
	EXPECT_EQ(OLD_KEYS, gone_after(path, 3 * 60 + 1));
	EXPECT_EQ(OLD_KEYS, gone_after(path, 6 * 60 + 50));
	EXPECT_EQ(KEYS, gone_after(path, 7 * 60 + 1));
}

/* It has 10.0.0.0/8, 172.16.0.0/16, 192.0.2.0/24, fd00::/8 and 2001::/16. */
TEST(a_net_filter_is_as_specified)
{
	const char *path = GOLDEN "format-3/net.bloom";
	const u32 bits[] = { 0xfd, 256 + 10, 512 + 0x2001, 512 + 65536 + 172 * 256 + 16 };
	const u8 prefix[17] = { [10] = 0xff, 0xff, 192, 0, 2, 0, 15 };
	struct snapshot file = read_snapshot(path);
	int fd = open(path, O_RDONLY);
	struct kbloom *filter;
	u32 found = 0;

	for (u32 bit = 0; bit < 8 * PREFIX_BYTES; bit++) {
		if (!bit_at(&file, BODY, bit))
			continue;
		ASSERT_LT(found, ARRAY_SIZE(bits));
		EXPECT_EQ(bits[found], bit);
		found++;
	}
	EXPECT_EQ(ARRAY_SIZE(bits), found);
	EXPECT_TRUE(is_in_array(&file, BODY + PREFIX_BYTES, prefix, sizeof(prefix)));
	ASSERT_EQ(0, kbloom_load(fd, 0, &filter, NULL));
	EXPECT_EQ(1, kbloom_apply(filter, BLOOM_OP_TEST, prefix, sizeof(prefix)));
	EXPECT_TRUE(saves_as(filter, fd));
}

static struct bloom_info info_of(struct kbloom *filter)
{
	struct bloom_info info = { .size = sizeof(info) };

	kbloom_info(filter, &info);
	return info;
}

static u64 apply_numbers(struct kbloom *filter, enum bloom_op op, u64 count)
{
	u64 present = 0;

	for (u64 key = 0; key < count; key++)
		present += kbloom_apply(filter, op, &key, sizeof(key)) == 1;
	return present;
}

TEST(format_4_has_the_levels_that_it_lists)
{
	int fd = open(GOLDEN "format-4/growing.bloom", O_RDONLY);
	struct kbloom *filter, *copy, *twin;
	struct kbloom_report report = {};

	ASSERT_EQ(0, kbloom_load(fd, 0, &filter, &report))
		TH_LOG("%s", report.flaw);
	EXPECT_EQ(1024 + 1536 + 33280, report.spec.bits);
	EXPECT_EQ(5 + 7 + 50, info_of(filter).capacity_now);
	EXPECT_EQ(0, apply_keys(filter, BLOOM_OP_TEST));
	EXPECT_EQ(0, apply_numbers(filter, BLOOM_OP_TEST, 100000));
	EXPECT_TRUE(saves_as(filter, fd));
	ASSERT_EQ(0, kbloom_copy(filter, 0, &copy));
	EXPECT_TRUE(saves_as(copy, fd));
	ASSERT_EQ(0, kbloom_create_like(&report.spec, 0, &twin) ?: kbloom_merge(twin, filter));
	EXPECT_TRUE(saves_as(twin, fd));

	/* With a second level of its own, the twin has no place for the file's. */
	ASSERT_EQ(0, kbloom_clear(twin));
	apply_keys(twin, BLOOM_OP_ADD);
	EXPECT_EQ(-ENOSPC, kbloom_merge(twin, filter));
	EXPECT_EQ(0, apply_keys(twin, BLOOM_OP_TEST));
}

/* These were made from snapshots, as docs/format.md says. */
TEST(files_in_use_hold_what_their_snapshots_do)
{
	static const char * const paths[][2] = {
		{ GOLDEN "in-use/bits.bloom", GOLDEN "blocked-16-nh.bloom" },
		{ GOLDEN "in-use/slots.bloom", GOLDEN "slots-nh.bloom" },
		{ GOLDEN "in-use/growing.bloom", GOLDEN "format-4/growing.bloom" },
	};

	for (size_t i = 0; i < 2 * ARRAY_SIZE(paths); i++) {
		const char *path = paths[i / 2][0];
		struct kbloom *filter;

		ASSERT_EQ(0, i % 2 ? kbloom_open_file(path, KBLOOM_READ_ONLY, &filter, NULL) :
				     kbloom_load(open(path, O_RDONLY), 0, &filter, NULL));
		EXPECT_EQ(0, apply_keys(filter, BLOOM_OP_TEST));
		EXPECT_TRUE(saves_as(filter, open(paths[i / 2][1], O_RDONLY)));
		kbloom_close(filter);
	}
}

/* Each has 10.0.0.0/8, and 192.0.N.0/24 for every even N up to 8. */
TEST(growing_net_filters_load_whole)
{
	static const char * const paths[] = {
		GOLDEN "format-3/growing-net.bloom", GOLDEN "format-4/net.bloom"
	};

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		const u8 wide[17] = { [10] = 0xff, 0xff, 10, [16] = 13 };
		u8 prefix[17] = { [10] = 0xff, 0xff, 192, [16] = 15 };
		int fd = open(paths[i], O_RDONLY);
		struct kbloom *filter;

		ASSERT_EQ(0, kbloom_load(fd, 0, &filter, NULL));
		EXPECT_EQ(1, kbloom_apply(filter, BLOOM_OP_TEST, wide, sizeof(wide)));
		for (prefix[14] = 0; prefix[14] <= 8; prefix[14] += 2)
			EXPECT_EQ(1, kbloom_apply(filter, BLOOM_OP_TEST, prefix, sizeof(prefix)));
		EXPECT_TRUE(saves_as(filter, fd));
	}
}

/* Its capacity goes 8, 40, 168 and so on to 699,048, and then doubles. */
TEST(a_filter_of_format_2_goes_on_growing_at_its_rate)
{
	int fd = memfd_create("snapshot", 0);
	struct kbloom *filter, *loaded;
	u8 version;

	ASSERT_EQ(0, kbloom_load(open(GOLDEN "growing-nh.bloom", O_RDONLY), 0, &filter, NULL));
	apply_numbers(filter, BLOOM_OP_ADD, 800000);
	ASSERT_EQ(0, kbloom_save(filter, fd, NULL));
	ASSERT_EQ(1, pread(fd, &version, 1, 8));
	EXPECT_EQ(4, version);
	ASSERT_EQ(0, lseek(fd, 0, SEEK_SET) ?: kbloom_load(fd, 0, &loaded, NULL));
	EXPECT_EQ(2 * 699048, info_of(loaded).capacity_now);
	EXPECT_LE(info_of(loaded).predicted_fp_rate, BLOOM_RATE_ONE / 1000000);
	EXPECT_EQ(0, apply_keys(loaded, BLOOM_OP_TEST));
	EXPECT_EQ(800000, apply_numbers(loaded, BLOOM_OP_TEST, 800000));
}

/* Release 0.2.0 saves any growing filter that the module has as its bits, with no levels. */
TEST(a_filter_that_has_doubled_loads_from_format_2)
{
	struct snapshot file = read_snapshot(GOLDEN "growing-nh.bloom");
	struct bloom_range body = { sizeof(body) };
	int fd = memfd_create("snapshot", 0);
	struct kbloom *filter, *loaded;
	u8 *bits;

	ASSERT_EQ(0, kbloom_load(open(GOLDEN "growing-nh.bloom", O_RDONLY), 0, &filter, NULL));
	apply_numbers(filter, BLOOM_OP_ADD, 800000);
	body.length = info_of(filter).spec.bits / 8;
	bits = malloc(body.length);
	body.data = (uintptr_t)bits;
	ASSERT_EQ(0, filter->back_end->transfer(filter, &body, false));
	put_number(&file, 32, 8, 8 * body.length);
	put_number(&file, 80, 8, body.length);
	put_number(&file, 92, 4, crc32(0, file.bytes, 92));
	put_number(&file, 96, 4, crc32(crc32(0, file.bytes, 92), bits, body.length));
	ASSERT_EQ(96, pwrite(fd, file.bytes, 96, 0));
	ASSERT_EQ(body.length, pwrite(fd, bits, body.length, 96));
	ASSERT_EQ(4, pwrite(fd, file.bytes + 96, 4, 96 + body.length));
	free(bits);

	ASSERT_EQ(0, kbloom_load(fd, 0, &loaded, NULL));
	EXPECT_EQ(2 * 699048, info_of(loaded).capacity_now);
	EXPECT_EQ(800000, apply_numbers(loaded, BLOOM_OP_TEST, 800000));
}

static int load_result(const struct snapshot *file)
{
	int fd = memfd_create("snapshot", 0), err = -EIO;

	if (pwrite(fd, file->bytes, file->len, 0) == file->len)
		err = kbloom_load(fd, 0, NULL, NULL);
	close(fd);
	return err;
}

TEST(any_damage_to_format_4_is_refused)
{
	struct snapshot file = read_snapshot(GOLDEN "format-4/growing.bloom");

	ASSERT_EQ(0, load_result(&file));
	for (size_t at = 0; at < file.len; at += at < 2200 ? 1 : 37) {
		file.bytes[at] ^= 1;
		ASSERT_NE(0, load_result(&file))
			TH_LOG("byte %zu", at);
		file.bytes[at] ^= 1;
	}
}

TEST(levels_are_checked_under_a_right_checksum)
{
	static const struct {
		size_t level, at, bytes;
		u64 value;
	} changes[] = {
		{ 0, 0, 8, 4 },			/* not the header's capacity */
		{ 0, 24, 4, 24 },		/* not the first level of this definition */
		{ 1, 0, 8, 700 },		/* too many keys for its bits */
		{ 1, 0, 8, -1 },
		{ 1, 8, 8, 700000000 },		/* the shares sum to more than the rate */
		{ 1, 8, 8, -1 },
		{ 1, 16, 8, 0 }, { 1, 16, 8, 1600 }, { 1, 16, 8, 1ULL << 37 },
		{ 1, 24, 4, 0 }, { 1, 24, 4, 39 }, { 1, 24, 4, 72 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(changes); i++) {
		struct snapshot file = read_snapshot(GOLDEN "format-4/growing.bloom");
		size_t entry = 2048 + 32 * changes[i].level;

		put_number(&file, entry + changes[i].at, changes[i].bytes, changes[i].value);
		put_number(&file, entry + 28, 4, crc32(0, file.bytes + entry, 28));
		put_number(&file, file.len - 4, 4, checksum_of(&file));
		EXPECT_EQ(-EPROTO, load_result(&file))
			TH_LOG("change %zu", i);
	}
}

/* Computed from docs/format.md with exact integers. The golden keys fit one chunk; these do not. */
TEST(nh_is_as_specified)
{
	static const struct {
		u32 len;
		u64 hash;
	} vectors[] = {
		{ 0, 0xf293131c8d8f6960 },
		{ 1, 0x10aa0fc327118a18 },
		{ 16, 0x3aa04bfce5e4a46c },
		{ 17, 0x8a2be86dab1fda82 },
		{ 1500, 0x3097df97b3138c83 },
		{ 2048, 0xb6ac88dd605e572c },
		{ 2049, 0x9170f567efb1af54 },
		{ 4096, 0x274d98296dd2e4d3 },
		{ 65536, 0xb367d54b79828ba5 },
	};
	static u8 key[65536];
	struct bloom_hasher hasher;

	for (u32 i = 0; i < sizeof(key); i++)
		key[i] = i % 251;
	bloom_hasher_init(&hasher, BLOOM_HASH_NH, key);
	for (u32 i = 0; i < ARRAY_SIZE(vectors); i++)
		EXPECT_EQ(vectors[i].hash, bloom_hash(&hasher, key, vectors[i].len));
}

TEST_HARNESS_MAIN
