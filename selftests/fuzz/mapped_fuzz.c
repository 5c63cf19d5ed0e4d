// SPDX-License-Identifier: GPL-2.0
/*
 * Damage to the header of a file in use, before it is opened and under open handles. The first byte
 * of the input picks a filter. Each later three are an offset and the byte to put there.
 */
#include <assert.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>
#include <zlib.h>

#include "tools/lib/snapshot.h"

#define SECOND		1000000000ULL
#define LARGEST_FILE	(1 << 20)

static const struct kbloom_definition definitions[] = {
	{ 100, .kind = KBLOOM_BITS },
	{ 8, .kind = KBLOOM_GROWING },
	{ 8, .kind = KBLOOM_GROWING, .key.type = BLOOM_KEY_NET },
	{ 100, .kind = KBLOOM_SLOTS },
	{ 100, 0, 60 * SECOND, .kind = KBLOOM_SLOTS },
	{ 100, 0, 60 * SECOND, .kind = KBLOOM_BITS },
};

static struct {
	u8 bytes[LARGEST_FILE];
	ssize_t size;
} files[ARRAY_SIZE(definitions)];

static char path[32];

static void apply_keys(struct kbloom *filter, enum bloom_op op, u64 first)
{
	u64 data[64];

	for (size_t i = 0; i < ARRAY_SIZE(data); i++)
		data[i] = first + i;
	kbloom_apply(filter, op, data, sizeof(*data));
	kbloom_batch(filter, op, &(struct kbloom_keys){ data, NULL, sizeof(*data), ARRAY_SIZE(data) });
}

static void remove_file(void)
{
	unlink(path);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	snprintf(path, sizeof(path), "/dev/shm/bloom-fuzz.XXXXXX");
	close(mkstemp(path));
	atexit(remove_file);
	/* Damaged counts may make a filter grow. */
	signal(SIGXFSZ, SIG_IGN);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 64 * LARGEST_FILE, 64 * LARGEST_FILE });
	for (size_t i = 0; i < ARRAY_SIZE(definitions); i++) {
		struct kbloom_definition definition = definitions[i];
		struct kbloom *filter;
		int fd;

		definition.flags = BLOOM_SPEC_F_SEED;
		assert(!kbloom_create(&definition, 0, &filter));
		apply_keys(filter, BLOOM_OP_ADD, 0);
		remove_file();
		assert(!kbloom_create_file(filter, path, NULL));
		kbloom_close(filter);
		fd = open(path, O_RDONLY);
		files[i].size = read(fd, files[i].bytes, LARGEST_FILE);
		close(fd);
	}
	return 0;
}

static void use(struct kbloom *filter)
{
	struct bloom_info info = { .size = sizeof(info) };
	struct kbloom *copy = NULL;

	apply_keys(filter, BLOOM_OP_TEST, 32);
	apply_keys(filter, BLOOM_OP_TEST_AND_ADD, 48);
	apply_keys(filter, BLOOM_OP_ADD, 150);
	apply_keys(filter, BLOOM_OP_REMOVE, 0);
	kbloom_info(filter, &info);
	if (!kbloom_copy(filter, 0, &copy))
		kbloom_merge(filter, copy);
	kbloom_close(copy);
	kbloom_close(filter);
}

/* Put right the checksums, which a fuzzer cannot guess. */
static void mend(struct kbloom_header_pages *pages)
{
	u32 crc = crc32(0, (u8 *)pages, offsetof(struct kbloom_header, crc));

	pages->header.crc = htole32(crc);
	pages->flags_crc = htole32(crc32(crc, (u8 *)&pages->file_flags, sizeof(pages->file_flags)));
	for (int i = 0; i < KBLOOM_FILE_LEVELS; i++)
		pages->level[i].crc = htole32(crc32(0, (u8 *)&pages->level[i],
						    offsetof(struct kbloom_file_level, crc)));
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	size_t choice = size ? data[0] % 128 % ARRAY_SIZE(files) : 0;
	int fd = open(path, O_RDWR | O_TRUNC);
	struct kbloom *reader, *writer, *filter;
	struct kbloom_header_pages pages;

	assert(write(fd, files[choice].bytes, files[choice].size) == files[choice].size);
	assert(!kbloom_open_file(path, KBLOOM_READ_ONLY, &reader, NULL));
	assert(!kbloom_open_file(path, 0, &writer, NULL));

	memcpy(&pages, files[choice].bytes, sizeof(pages));
	for (size_t at = 1; at + 3 <= size; at += 3)
		((u8 *)&pages)[get_unaligned_le16(data + at) % sizeof(pages)] = data[at + 2];
	if (size && data[0] & 128)
		mend(&pages);
	assert(pwrite(fd, &pages, sizeof(pages), 0) == sizeof(pages));

	lseek(fd, 0, SEEK_SET);
	if (!kbloom_load(fd, 0, &filter, NULL))
		use(filter);
	use(reader);
	if (!kbloom_open_file(path, 0, &filter, NULL))
		use(filter);
	use(writer);
	close(fd);
	return 0;
}
