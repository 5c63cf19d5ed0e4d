// SPDX-License-Identifier: GPL-2.0
/* Filters in files, with one process at a time. */
#include <sys/resource.h>

#include "files.h"

static struct stat status_of(const char *path)
{
	struct stat status = {};

	stat(path, &status);
	return status;
}

TEST_F(files, handles_share_their_keys)
{
	for_each_kind(kind) {
		struct kbloom *writer, *reader, *copy;

		make_file(kbloom_create_file, "f", kind, 100);
		writer = open_file("f", 0);
		reader = open_file("f", KBLOOM_READ_ONLY);
		ASSERT_EQ(-EEXIST, kbloom_create_file(writer, "f", NULL));
		ASSERT_EQ(100, apply(writer, BLOOM_OP_TEST_AND_ADD, 0, KEYS));
		ASSERT_EQ(KEYS, apply(reader, BLOOM_OP_TEST, 0, 2 * KEYS));
		ASSERT_EQ(-EBADF, apply(reader, BLOOM_OP_ADD, 0, 1));
		ASSERT_EQ(-EBADF, kbloom_clear(reader));
		ASSERT_EQ(0, kbloom_sync(writer));
		ASSERT_GT(KEYS / 20, llabs((long long)info_of(reader).estimated_keys - KEYS));

		copy = load_file("f");
		ASSERT_EQ(KEYS, apply(copy, BLOOM_OP_TEST, 0, 2 * KEYS));
		kbloom_close(copy);
		ASSERT_EQ(0, kbloom_save_file(reader, "saved", NULL));
		copy = load_file("saved");
		ASSERT_EQ(KEYS, apply(copy, BLOOM_OP_TEST, 0, 2 * KEYS));
		ASSERT_EQ(kind->kind == KBLOOM_SLOTS ? 10 : -EOPNOTSUPP,
			  apply(writer, BLOOM_OP_REMOVE, 0, 10));
		ASSERT_EQ(kind->kind == KBLOOM_SLOTS ? 0 : 10, apply(reader, BLOOM_OP_TEST, 0, 10));
		kbloom_close(copy);
		kbloom_close(reader);
		kbloom_close(writer);
	}
}

TEST_F(files, only_a_new_key_converts_a_snapshot)
{
	for_each_kind(kind) {
		struct kbloom *writer, *reader;
		ino_t snapshot;

		make_file(kbloom_save_file, "f", kind, 1000);
		ASSERT_EQ(0, chmod("f", 0640));
		snapshot = status_of("f").st_ino;
		writer = open_file("f", 0);
		reader = open_file("f", KBLOOM_READ_ONLY);
		ASSERT_EQ(1000, apply(writer, BLOOM_OP_TEST_AND_ADD, 0, 1000));
		ASSERT_EQ(200, apply_batch(writer, BLOOM_OP_TEST_AND_ADD, 0, 200, NULL));
		ASSERT_EQ(snapshot, status_of("f").st_ino);
		ASSERT_EQ(100, apply_batch(writer, BLOOM_OP_TEST_AND_ADD, 900, 1100, NULL));
		ASSERT_NE(snapshot, status_of("f").st_ino);
		ASSERT_EQ(0640, status_of("f").st_mode & 0777);
		ASSERT_EQ(1100, apply(reader, BLOOM_OP_TEST, 0, 2000));
		kbloom_close(reader);
		kbloom_close(writer);
	}
}

TEST_F(files, short_prefixes_are_shared)
{
	const struct bloom_net_key first = { .bytes = 1, .address = { 0x20 } };
	const struct bloom_net_key second = { .bytes = 2, .address = { 0xfe, 0x80 } };
	struct kbloom *net = create(SEEDED(.key.type = BLOOM_KEY_NET), 0);

	ASSERT_EQ(0, kbloom_apply(net, BLOOM_OP_ADD, &first, sizeof(first)));
	ASSERT_EQ(0, kbloom_save_file(net, "f", NULL));
	ASSERT_EQ(0, kbloom_apply(open_file("f", 0), BLOOM_OP_ADD, &second, sizeof(second)));
	for (int i = 0; i < 2; i++) {
		net = i ? open_file("f", KBLOOM_READ_ONLY) : load_file("f");
		ASSERT_EQ(1, kbloom_apply(net, BLOOM_OP_TEST, &first, sizeof(first)));
		ASSERT_EQ(1, kbloom_apply(net, BLOOM_OP_TEST, &second, sizeof(second)));
	}
}

TEST_F(files, handles_move_to_a_replacement)
{
	struct kbloom *writer, *other, *reader, *with = create(&kinds[2], 0);
	uint64_t stamp;

	make_file(kbloom_create_file, "f", &kinds[1], 100);
	writer = open_file("f", 0);
	other = open_file("f", 0);
	reader = open_file("f", KBLOOM_READ_ONLY);
	stamp = info_of(reader).stamp;
	ASSERT_EQ(0, apply(with, BLOOM_OP_ADD, 100, 110));
	ASSERT_EQ(0, kbloom_replace(writer, with, NULL));
	ASSERT_EQ(0, apply(other, BLOOM_OP_ADD, 110, 120));
	ASSERT_EQ(20, apply(reader, BLOOM_OP_TEST, 0, 200));
	ASSERT_NE(stamp, info_of(reader).stamp);

	ASSERT_EQ(0, kbloom_clear(other));
	ASSERT_EQ(0, apply(reader, BLOOM_OP_TEST, 0, 200));
	ASSERT_EQ(0, kbloom_save_file(with, "f", NULL));
	ASSERT_EQ(10, apply(reader, BLOOM_OP_TEST, 0, 200));

	ASSERT_EQ(0, kbloom_replace(writer, create(SEEDED(.key.type = BLOOM_KEY_NET), 0), NULL));
	ASSERT_EQ(BLOOM_KEY_NET, info_of(writer).spec.key.type);
	ASSERT_EQ(-EPROTOTYPE, apply(reader, BLOOM_OP_TEST, 0, 1));
	ASSERT_EQ(-EPROTOTYPE, apply(other, BLOOM_OP_ADD, 0, 1));
}

TEST_F(files, a_name_that_was_taken_is_left_alone)
{
	struct kbloom *filter;
	ino_t theirs;
	int lock;

	make_file(kbloom_create_file, "f", &kinds[1], 0);
	filter = open_file("f", 0);
	lock = kbloom_lock_file("f", NULL);
	close(lock);
	ASSERT_EQ(0, apply(filter, BLOOM_OP_ADD, 0, 1));
	make_file(kbloom_save_file, "new", &kinds[0], 0);
	theirs = status_of("new").st_ino;
	ASSERT_EQ(0, rename("new", "f"));
	ASSERT_EQ(0, apply(filter, BLOOM_OP_ADD, 1, KEYS));
	ASSERT_EQ(-ESTALE, kbloom_sync(filter));
	ASSERT_EQ(-ESTALE, kbloom_clear(filter));
	ASSERT_EQ(theirs, status_of("f").st_ino);

	lock = kbloom_lock_file("f", NULL);
	make_file(kbloom_save_file, "new", &kinds[0], 0);
	ASSERT_EQ(0, rename("new", "f"));
	ASSERT_EQ(-ESTALE, kbloom_update_file(filter, "f", &lock, NULL));
}

TEST_F(files, a_link_is_followed_once)
{
	struct kbloom *filter;

	make_file(kbloom_save_file, "f", &kinds[0], 0);
	close(creat("text", 0600));
	ASSERT_EQ(0, symlink("f", "link"));
	filter = open_file("link", 0);
	ASSERT_EQ(0, unlink("link") ?: symlink("text", "link"));
	ASSERT_EQ(0, apply(filter, BLOOM_OP_ADD, 0, 10));
	ASSERT_EQ(0, status_of("text").st_size);
	ASSERT_EQ(10, apply(load_file("f"), BLOOM_OP_TEST, 0, 20));
}

TEST_F(files, a_merge_is_seen_by_other_handles)
{
	for_each_kind(kind) {
		struct kbloom *other = create(kind, 0), *writer, *reader;
		bool merges = !kind->window_ns || kind->kind == KBLOOM_SLOTS;

		make_file(kbloom_create_file, "f", kind, 0);
		writer = open_file("f", 0);
		reader = open_file("f", KBLOOM_READ_ONLY);
		ASSERT_EQ(0, apply(other, BLOOM_OP_ADD, 0, KEYS));
		ASSERT_EQ(merges ? 0 : -EOPNOTSUPP, kbloom_merge(writer, other));
		ASSERT_EQ(merges ? KEYS : 0, apply(reader, BLOOM_OP_TEST, 0, 2 * KEYS));
		ASSERT_EQ(0, apply(writer, BLOOM_OP_ADD, KEYS, KEYS + 100));
		ASSERT_EQ(-EXDEV, kbloom_swap(writer, reader));
	}
}

TEST_F(files, windows_forget_by_the_wall_clock)
{
	for (int kind = KBLOOM_BITS; kind <= KBLOOM_SLOTS; kind++) {
		struct kbloom *writer, *reader;
		struct timespec before, after;

		make_file(kbloom_create_file, "f", SEEDED(.capacity = 1000, .window_ns = 50 * MS,
							  .kind = kind), 0);
		writer = open_file("f", 0);
		reader = open_file("f", KBLOOM_READ_ONLY);
		/* The rounds use each generation again. */
		for (int round = 0; round < 4; round++) {
			clock_gettime(CLOCK_REALTIME, &before);
			ASSERT_EQ(0, apply(writer, BLOOM_OP_TEST_AND_ADD, 0, 100));
			while (apply(reader, BLOOM_OP_TEST, 0, 100) == 100)
				usleep(1000);
			clock_gettime(CLOCK_REALTIME, &after);
			ASSERT_LE(50 * MS, (after.tv_sec - before.tv_sec) * 1000 * MS +
					   after.tv_nsec - before.tv_nsec);
			while (apply(reader, BLOOM_OP_TEST, 0, 100))
				usleep(1000);
			ASSERT_EQ(0, apply(load_file("f"), BLOOM_OP_TEST, 0, 100));
		}
	}
}

TEST_F(files, a_size_limit_loses_nothing)
{
	struct rlimit limit, old;
	struct kbloom *filter;
	uint64_t added = 0;
	long result;

	make_file(kbloom_create_file, "f", &kinds[1], 0);
	make_file(kbloom_save_file, "snapshot", &kinds[0], 10);
	filter = open_file("f", 0);
	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &old);
	limit = (struct rlimit){ 65536, old.rlim_max };
	setrlimit(RLIMIT_FSIZE, &limit);
	while (!(result = apply(filter, BLOOM_OP_ADD, added, added + 1)))
		added++;
	result += apply(open_file("snapshot", 0), BLOOM_OP_ADD, 10, 11);
	setrlimit(RLIMIT_FSIZE, &old);
	ASSERT_EQ(2 * -EFBIG, result);
	ASSERT_EQ(10, apply(load_file("snapshot"), BLOOM_OP_TEST, 0, 20));
	ASSERT_EQ(added, apply(filter, BLOOM_OP_TEST_AND_ADD, 0, KEYS));
}

TEST_F(files, a_file_that_is_cut_short_is_refused)
{
	for_each_kind(kind) {
		struct kbloom_report report = {};
		struct kbloom *filter, *other;

		make_file(kbloom_create_file, "f", kind, 1000);
		filter = open_file("f", 0);
		ASSERT_EQ(0, truncate("f", status_of("f").st_size - 4096));
		ASSERT_EQ(-EBADMSG, kbloom_sync(filter));
		ASSERT_EQ(-EBADMSG, kbloom_open_file("f", KBLOOM_READ_ONLY, &other, &report));
		ASSERT_NE(NULL, strstr(report.flaw, "truncated"));
		ASSERT_EQ(-EBADMSG, kbloom_load(open("f", O_RDONLY), 0, NULL, NULL));
	}
}

/* Byte 100 has the levels in use, and byte 101 those in the file. */
TEST_F(files, levels_that_are_damaged_under_a_reader_give_an_error)
{
	static const char states[][2] = { { 0, 0 }, { 9, 9 }, { 1, 1 }, { 200, 2 }, { 2, 255 } };

	for (int i = 0; i < ARRAY_SIZE(states); i++) {
		struct kbloom *reader;

		make_file(kbloom_create_file, "f", &kinds[1], 1000);
		reader = open_file("f", KBLOOM_READ_ONLY);
		ASSERT_EQ(2, pwrite(open("f", O_WRONLY), states[i], 2, 100));
		ASSERT_EQ(-EBADMSG, apply(reader, BLOOM_OP_TEST, 0, 1));
	}
}

/* Byte 96 has the flags. */
TEST_F(files, a_damaged_snapshot_does_not_pass_for_a_file_in_use)
{
	struct kbloom *filter;

	make_file(kbloom_save_file, "f", SEEDED(.capacity = 500001), 510000);
	ASSERT_EQ(1, pwrite(open("f", O_WRONLY), "\2", 1, 96));
	ASSERT_EQ(-EPROTO, kbloom_open_file("f", KBLOOM_READ_ONLY, &filter, NULL));
}

TEST_HARNESS_MAIN
