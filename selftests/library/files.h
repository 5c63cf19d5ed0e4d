/* SPDX-License-Identifier: GPL-2.0 */
/* What the tests of filters in files share. Each test runs in a directory of its own. */
#ifndef BLOOM_TEST_LIBRARY_FILES_H
#define BLOOM_TEST_LIBRARY_FILES_H

#include <fcntl.h>
#include <ftw.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "calls.h"

#define KEYS	20000

/* Every kind. The rate is low enough that no test meets a false positive. */
static const struct kbloom_definition kinds[] = {
	{ 2 * KEYS, .kind = KBLOOM_BITS, .flags = BLOOM_SPEC_F_SEED },
	{ 16, .kind = KBLOOM_GROWING, .flags = BLOOM_SPEC_F_SEED },
	{ 2 * KEYS, .kind = KBLOOM_SLOTS, .flags = BLOOM_SPEC_F_SEED },
	{ 2 * KEYS, 0, HOUR, .kind = KBLOOM_SLOTS, .flags = BLOOM_SPEC_F_SEED },
	{ 2 * KEYS, 0, HOUR, .kind = KBLOOM_BITS, .flags = BLOOM_SPEC_F_SEED },
};

#define for_each_kind(kind) \
	for (const struct kbloom_definition *kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++)

static inline int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return remove(path);
}

FIXTURE(files) {
	char directory[256];
};

FIXTURE_SETUP(files)
{
	snprintf(self->directory, sizeof(self->directory), "%s/bloom.XXXXXX", getenv("TMPDIR") ?: "/tmp");
	ASSERT_NE(NULL, mkdtemp(self->directory));
	ASSERT_EQ(0, chdir(self->directory));
}

FIXTURE_TEARDOWN(files)
{
	nftw(self->directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

#define open_file(path, flags) ({					\
	struct kbloom *_opened = NULL;					\
									\
	ASSERT_EQ(0, kbloom_open_file(path, flags, &_opened, NULL));	\
	_opened;							\
})

/* Make a file with the keys below @end. @how is kbloom_create_file or kbloom_save_file. */
#define make_file(how, path, definition, end) ({			\
	struct kbloom *_made = create(definition, 0);			\
									\
	unlink(path);							\
	ASSERT_EQ(0, apply(_made, BLOOM_OP_ADD, 0, end));		\
	ASSERT_EQ(0, how(_made, path, NULL));				\
	kbloom_close(_made);						\
})

#define load_file(path) ({						\
	struct kbloom *_loaded = NULL;					\
	int _fd = open(path, O_RDONLY);					\
									\
	ASSERT_EQ(0, kbloom_load(_fd, 0, &_loaded, NULL));		\
	close(_fd);							\
	_loaded;							\
})

/* Zeroed memory that children share. */
static inline void *shared_memory(size_t bytes)
{
	return mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

/* As apply(), in one batch of at most 256 keys. */
static inline long apply_batch(struct kbloom *filter, enum bloom_op op, uint64_t first, uint64_t end,
			       uint8_t *results)
{
	uint64_t data[256];
	struct kbloom_keys keys = { data, .width = sizeof(*data), .count = end - first, results };

	for (uint64_t key = first; key < end; key++)
		data[key - first] = key;
	return kbloom_batch(filter, op, &keys) ?: (long)keys.present;
}

#endif
