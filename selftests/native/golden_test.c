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

static void add_keys(struct local_filter *filter)
{
	FILE *keys = fopen(GOLDEN "keys", "r");
	char line[512];

	while (fgets(line, sizeof(line), keys))
		native_apply(filter, BLOOM_OP_ADD, line, strcspn(line, "\n"));
	fclose(keys);
}

static void check_file(struct __test_metadata *_metadata, const char *path)
{
	struct snapshot_header header, again;
	FILE *file = fopen(path, "r");
	struct local_filter *filter;
	struct bloom_spec spec;
	__le32 trailer;
	__le64 word;
	u32 crc;

	ASSERT_EQ(NULL, snapshot_decode(&header, fread(&header, 1, sizeof(header), file), &spec));
	snapshot_encode(&spec, &again);
	ASSERT_EQ(0, memcmp(&header, &again, sizeof(header)));

	filter = native_create(spec, 0);
	bloom_hasher_init(&filter->hasher, spec.hash, spec.seed);
	add_keys(filter);
	crc = le32toh(header.crc);
	for (u32 i = 0; i < spec.bits / 64; i++) {
		ASSERT_EQ(1, fread(&word, sizeof(word), 1, file));
		ASSERT_EQ(le64toh(word), filter->words[i].counter)
			TH_LOG("%s, word %u", path, i);
		crc = snapshot_crc(crc, &word, sizeof(word));
	}
	ASSERT_EQ(1, fread(&trailer, sizeof(trailer), 1, file));
	ASSERT_EQ(le32toh(trailer), crc);
	ASSERT_EQ(EOF, fgetc(file));
	local_free(filter);
	fclose(file);
}

TEST(the_golden_files_are_made_again)
{
	glob_t files;

	ASSERT_EQ(0, glob(GOLDEN "*.bloom", 0, NULL, &files));
	ASSERT_EQ(7, files.gl_pathc);
	for (size_t i = 0; i < files.gl_pathc; i++)
		check_file(_metadata, files.gl_pathv[i]);
}

TEST(the_checksum_is_the_usual_crc_32)
{
	ASSERT_EQ(0xcbf43926, snapshot_crc(0, "123456789", 9));
	ASSERT_EQ(0xcbf43926, snapshot_crc(snapshot_crc(0, "123", 3), "456789", 6));
}

TEST_HARNESS_MAIN
