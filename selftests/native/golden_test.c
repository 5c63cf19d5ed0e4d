// SPDX-License-Identifier: GPL-2.0
/*
 * The files in golden/ are of released formats and never change. On any machine,
 * the core must set the same bits for golden/keys, and bloomctl write the same bytes.
 */
#include <glob.h>
#include <kselftest_harness.h>

#include "../../tools/bloomctl/snapshot.h"
#include "filter.h"

#define GOLDEN "selftests/golden/"

static void add_keys(struct bloom_contents *filter)
{
	FILE *keys = fopen(GOLDEN "keys", "r");
	char line[512];

	while (fgets(line, sizeof(line), keys))
		native_apply(filter, BLOOM_OP_ADD, line, strcspn(line, "\n"));
	fclose(keys);
}

static u64 word_of(const struct bloom_contents *filter, u32 index)
{
	const struct bloom_level *level = levels_of(filter)->level;

	if (filter->spec.kind != BLOOM_KIND_GROWING)
		return filter->words[index].counter;
	for (; level->words && index >= bloom_geometry_words(&level->geometry); level++)
		index -= bloom_geometry_words(&level->geometry);
	return level->words[index].counter;
}

static void check_file(struct __test_metadata *_metadata, const char *path)
{
	struct snapshot_header header, again;
	FILE *file = fopen(path, "r");
	struct bloom_contents *filter;
	struct bloom_spec spec, first;
	__le32 trailer;
	__le64 word;
	u32 crc;

	ASSERT_EQ(NULL, snapshot_decode(&header, fread(&header, 1, sizeof(header), file), &spec));
	snapshot_encode(&spec, 0, &again);
	ASSERT_EQ(0, memcmp(&header, &again, sizeof(header)));

	first = spec;
	if (spec.kind == BLOOM_KIND_GROWING) {
		first.bits = 0;
		first.hashes = 0;
	}
	filter = native_create(first, 0);
	bloom_hasher_init(&filter->hasher, spec.hash, spec.seed);
	add_keys(filter);
	crc = le32toh(header.crc);
	for (u32 i = 0; i < le64toh(header.body_bytes) / 8; i++) {
		ASSERT_EQ(1, fread(&word, sizeof(word), 1, file));
		ASSERT_EQ(le64toh(word), word_of(filter, i))
			TH_LOG("%s, word %u", path, i);
		crc = snapshot_crc(crc, &word, sizeof(word));
	}
	ASSERT_EQ(1, fread(&trailer, sizeof(trailer), 1, file));
	ASSERT_EQ(le32toh(trailer), crc);
	ASSERT_EQ(EOF, fgetc(file));
	bloom_contents_put(filter);
	fclose(file);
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

TEST(the_checksum_is_the_usual_crc_32)
{
	ASSERT_EQ(0xcbf43926, snapshot_crc(0, "123456789", 9));
	ASSERT_EQ(0xcbf43926, snapshot_crc(snapshot_crc(0, "123", 3), "456789", 6));
}

TEST_HARNESS_MAIN
