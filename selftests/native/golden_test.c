// SPDX-License-Identifier: GPL-2.0
/*
 * The files in golden/ are of released formats and never change. On any machine,
 * the library must find golden/keys in them, and write the same bytes from those keys.
 */
#include <fcntl.h>
#include <glob.h>
#include <kselftest_harness.h>
#include <sys/mman.h>

#include "../../tools/lib/kbloom.h"
#include "filter.h"

#define GOLDEN "selftests/golden/"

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
	ASSERT_EQ(0, report.body_bytes ? apply_keys(loaded, BLOOM_OP_TEST) : 0);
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
	ASSERT_EQ(12, files.gl_pathc);
	for (size_t i = 0; i < files.gl_pathc; i++)
		check_file(_metadata, files.gl_pathv[i]);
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
