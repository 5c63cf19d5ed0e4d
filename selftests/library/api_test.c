// SPDX-License-Identifier: GPL-2.0
/* Private filters: defaults, errors, time and threads. This needs no module. */
#include <fcntl.h>
#include <math.h>
#include <sys/mman.h>

#include "calls.h"

#define THREADS		4
#define RACED_KEYS	200000
#define BATCH_KEYS	500

static const uint32_t kinds[] = { KBLOOM_BITS, KBLOOM_SLOTS, KBLOOM_GROWING };

TEST(a_zeroed_definition_grows_and_keeps_its_rate)
{
	struct kbloom *filter = create(DEFINITION(), 0);
	struct bloom_info empty = info_of(filter);

	EXPECT_EQ(BLOOM_KIND_GROWING, empty.spec.kind);
	EXPECT_EQ(BLOOM_HASH_NH, empty.spec.hash);
	EXPECT_EQ(1000000000, empty.spec.fp_rate);
	kbloom_close(filter);

	filter = create(SEEDED(), 0);
	EXPECT_EQ(0, apply(filter, BLOOM_OP_TEST_AND_ADD, 0, 500000));
	EXPECT_EQ(500000, apply(filter, BLOOM_OP_TEST, 0, 1000000));
	EXPECT_GT(info_of(filter).bytes, empty.bytes);
	EXPECT_EQ(500000, info_of(filter).new_keys);
	EXPECT_EQ(0, kbloom_clear(filter));
	EXPECT_EQ(0, apply(filter, BLOOM_OP_TEST, 0, 1000));
	kbloom_close(filter);
	kbloom_close(NULL);
}

TEST(the_kind_and_the_hash_follow_the_definition)
{
	const struct {
		struct kbloom_definition definition;
		int kind, hash;
	} cases[] = {
		{ { 1000, 1e-3 }, BLOOM_KIND_GROWING, BLOOM_HASH_NH },
		{ { 1000, 1e-3, HOUR }, BLOOM_KIND_SLOTS, BLOOM_HASH_NH },
		{ { 1000, 1e-3, HOUR, .key.type = BLOOM_KEY_NET }, BLOOM_KIND_BITS, BLOOM_HASH_JHASH },
		{ { 1000, .bits_per_key = 9.5 }, BLOOM_KIND_BITS, BLOOM_HASH_JHASH },
		{ { .bits = 4096, .hashes = 3 }, BLOOM_KIND_BITS, BLOOM_HASH_JHASH },
		{ { 1000, .layout = BLOOM_LAYOUT_CLASSIC }, BLOOM_KIND_BITS, BLOOM_HASH_JHASH },
		{ { 1000, .kind = KBLOOM_SLOTS, .hash = KBLOOM_SIPHASH }, BLOOM_KIND_SLOTS, BLOOM_HASH_SIPHASH },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct bloom_info plan = { .size = sizeof(plan) };
		struct kbloom *filter = create(&cases[i].definition, 0);

		EXPECT_EQ(NULL, kbloom_flaw(&cases[i].definition));
		EXPECT_EQ(0, kbloom_plan(&cases[i].definition, &plan));
		EXPECT_EQ(cases[i].kind, plan.spec.kind) TH_LOG("case %zu", i);
		EXPECT_EQ(cases[i].hash, plan.spec.hash) TH_LOG("case %zu", i);
		EXPECT_EQ(plan.spec.bits, info_of(filter).spec.bits);
		kbloom_close(filter);
	}
}

TEST(seeds_are_random_unless_given)
{
	struct kbloom *one = create(DEFINITION(), 0), *other = create(DEFINITION(), 0);
	struct bloom_spec ours = info_of(one).spec, theirs = info_of(other).spec;

	EXPECT_EQ(KBLOOM_DIFFERS_IN_SEED, kbloom_differences(&ours, &theirs));
	EXPECT_EQ(-EXDEV, kbloom_merge(one, other));
}

TEST(a_bad_definition_gets_an_errno_and_a_reason)
{
	const struct {
		struct kbloom_definition definition;
		int err;
	} cases[] = {
		{ { 1000, 0.6 }, -ERANGE },
		{ { 1000, 1e-10 }, -ERANGE },
		{ { 1000, 1e-30 }, -ERANGE },
		{ { 1000, -0.1 }, -ERANGE },
		{ { 1000, NAN }, -ERANGE },
		{ { 1000, INFINITY }, -ERANGE },
		{ { 1000, .bits_per_key = NAN }, -ERANGE },
		{ { 1000, .bits_per_key = -1 }, -ERANGE },
		{ { 1000, .window_ns = 1 }, -ERANGE },
		{ { 1000, .window_ns = BLOOM_MAX_WINDOW_NS + 1, .kind = KBLOOM_BITS }, -ERANGE },
		{ { BLOOM_MAX_CAPACITY, .kind = KBLOOM_BITS }, -EFBIG },
		{ { .kind = KBLOOM_BITS }, -EINVAL },
		{ { .bits = 4096 }, -EINVAL },
		{ { 1000, .window_ns = HOUR, .kind = KBLOOM_GROWING }, -EINVAL },
		{ { 1000, .flags = BLOOM_SPEC_F_REFRESH }, -EINVAL },
		{ { 1000, .flags = 1U << 31 }, -EINVAL },
		/* These would be valid if they were cut to a byte. */
		{ { 1000, .kind = 256 + KBLOOM_BITS }, -EINVAL },
		{ { 1000, .hash = 256 + KBLOOM_NH }, -EINVAL },
		{ { 1000, .layout = 256 + BLOOM_LAYOUT_BLOCKED }, -EINVAL },
		{ { 1000, .key.type = 200 }, -EINVAL },
		{ { 1000, .reserved[10] = 1 }, -EINVAL },
	};
	struct kbloom *filter;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct bloom_info plan = { .size = sizeof(plan) };

		EXPECT_EQ(cases[i].err, kbloom_create(&cases[i].definition, 0, &filter))
			TH_LOG("case %zu", i);
		EXPECT_EQ(cases[i].err, kbloom_plan(&cases[i].definition, &plan));
		EXPECT_NE(NULL, kbloom_flaw(&cases[i].definition)) TH_LOG("case %zu", i);
	}
	EXPECT_EQ(-EINVAL, kbloom_create(DEFINITION(), 1U << 31, &filter));
}

TEST(bad_calls_are_refused)
{
	static char long_key[BLOOM_MAX_KEY_BYTES];
	struct kbloom *filter = create(SEEDED(), 0), *other;
	struct bloom_info unsized = {};
	struct kbloom_key_traits traits;

	EXPECT_EQ(0, kbloom_apply(filter, BLOOM_OP_ADD, "", 0));
	EXPECT_EQ(1, kbloom_apply(filter, BLOOM_OP_TEST, "", 0));
	EXPECT_EQ(0, kbloom_apply(filter, BLOOM_OP_ADD, long_key, BLOOM_MAX_KEY_BYTES));
	EXPECT_EQ(-EMSGSIZE, kbloom_apply(filter, BLOOM_OP_ADD, long_key, KBLOOM_MAX_KEY_BYTES + 1));
	EXPECT_EQ(-EMSGSIZE, kbloom_apply(filter, BLOOM_OP_ADD, long_key, SIZE_MAX / 2 + 2));
	EXPECT_EQ(-EINVAL, kbloom_apply(filter, 4, "a", 1));
	EXPECT_EQ(-EINVAL, kbloom_batch(filter, 4, &(struct kbloom_keys){ "a", NULL, 1, 1 }));
	EXPECT_EQ(-EOPNOTSUPP, kbloom_apply(filter, BLOOM_OP_REMOVE, "a", 1));
	EXPECT_EQ(-EINVAL, kbloom_info(filter, &unsized));
	EXPECT_EQ(-EOPNOTSUPP, kbloom_publish(filter, "name"));
	EXPECT_EQ(-EOPNOTSUPP, kbloom_lend(filter, BLOOM_ALLOW_TEST));
	EXPECT_EQ(-EBADF, kbloom_open_fd(-1, &other));
	EXPECT_EQ(-EBADF, kbloom_open_fd(open("/dev/null", O_RDONLY), &other));
	EXPECT_EQ(-EINVAL, kbloom_key_traits(256, &traits));
	EXPECT_EQ(NULL, kbloom_kind_name(256));
}

TEST(long_keys_keep_their_place_in_a_batch)
{
	enum { LONG = BLOOM_MAX_KEY_BYTES + 1, KEYS = 200 };
	static const char zeros[4 * LONG];
	uint32_t lengths[KEYS];

	for (int key = 0; key < KEYS; key++)
		lengths[key] = key;
	lengths[70] = lengths[199] = LONG;
	lengths[71] = LONG + 1;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		struct kbloom *filter = create(SEEDED(.capacity = 1000, .kind = kinds[i]), 0);
		uint8_t results[KEYS];
		struct kbloom_keys keys = { zeros, lengths, 0, KEYS, results };

		EXPECT_EQ(0, kbloom_batch(filter, BLOOM_OP_TEST_AND_ADD, &keys));
		EXPECT_EQ(KEYS, keys.done);
		EXPECT_EQ(1, keys.present);
		EXPECT_EQ(results + 199, memchr(results, 1, KEYS));
		EXPECT_EQ(1, kbloom_apply(filter, BLOOM_OP_TEST, zeros, LONG + 1));
		EXPECT_EQ(0, kbloom_apply(filter, BLOOM_OP_TEST, zeros, LONG + 2));
		keys = (struct kbloom_keys){ zeros, NULL, LONG + 2, 3, results };
		EXPECT_EQ(0, kbloom_batch(filter, BLOOM_OP_TEST_AND_ADD, &keys));
		EXPECT_EQ(0, memcmp(results, "\0\1\1", 3));
	}
}

TEST(a_batch_tells_where_it_stopped)
{
	static char data[KBLOOM_MAX_KEY_BYTES + 8];
	const uint32_t lengths[] = { 1, 1, 1, KBLOOM_MAX_KEY_BYTES + 1, 1 };

	memcpy(data, "abaz", 4);
	data[KBLOOM_MAX_KEY_BYTES + 4] = 'c';
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		struct kbloom *filter = create(SEEDED(.capacity = 100, .kind = kinds[i]), 0);
		uint8_t results[5];
		struct kbloom_keys keys = { data, lengths, 0, 5, results };

		EXPECT_EQ(-EMSGSIZE, kbloom_batch(filter, BLOOM_OP_TEST_AND_ADD, &keys));
		EXPECT_EQ(3, keys.done);
		EXPECT_EQ(1, keys.present);
		EXPECT_EQ(0, memcmp(results, "\0\0\1", 3));
		EXPECT_EQ(0, kbloom_apply(filter, BLOOM_OP_TEST, "c", 1));
		keys.count = 0;
		EXPECT_EQ(0, kbloom_batch(filter, BLOOM_OP_TEST, &keys));
		EXPECT_EQ(0, keys.done);
	}
}

TEST(full_slots_refuse_a_key_and_lose_none)
{
	struct kbloom *filter = create(SEEDED(.capacity = 100, .kind = KBLOOM_SLOTS), 0);
	static uint64_t numbers[10000];
	struct kbloom_keys keys = { numbers, NULL, sizeof(*numbers), ARRAY_SIZE(numbers) };

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		numbers[i] = i;
	EXPECT_EQ(-ENOSPC, kbloom_batch(filter, BLOOM_OP_ADD, &keys));
	EXPECT_GE(keys.done, 100);
	EXPECT_EQ(keys.done, apply(filter, BLOOM_OP_TEST, 0, keys.done));
	EXPECT_EQ(0, apply(filter, BLOOM_OP_TEST, keys.done, keys.count));
	EXPECT_EQ(50, apply(filter, BLOOM_OP_REMOVE, 0, 50));
	EXPECT_EQ(50, apply(filter, BLOOM_OP_TEST, 0, 100));
}

TEST(copy_merge_and_swap)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		struct kbloom *filter = create(SEEDED(.capacity = 1000, .kind = kinds[i]), 0);
		struct kbloom *addresses = create(SEEDED(.key.type = BLOOM_KEY_IP), 0), *twin, *copy;
		struct bloom_spec spec = info_of(filter).spec;

		apply(filter, BLOOM_OP_ADD, 0, 300);
		ASSERT_EQ(0, kbloom_copy(filter, 0, &copy));
		ASSERT_EQ(0, kbloom_create_like(&spec, 0, &twin));
		EXPECT_EQ(0, apply(twin, BLOOM_OP_ADD, 200, 700));
		EXPECT_EQ(0, kbloom_merge(filter, twin));
		EXPECT_EQ(700, apply(filter, BLOOM_OP_TEST, 0, 1000));
		EXPECT_EQ(300, apply(copy, BLOOM_OP_TEST, 0, 1000));
		EXPECT_EQ(0, kbloom_swap(copy, twin));
		EXPECT_EQ(500, apply(copy, BLOOM_OP_TEST, 0, 1000));
		EXPECT_EQ(300, apply(twin, BLOOM_OP_TEST, 0, 1000));
		EXPECT_EQ(-EXDEV, kbloom_swap(filter, addresses));
	}
}

static int load(int file, struct kbloom **filter)
{
	lseek(file, 0, SEEK_SET);
	return kbloom_load(file, 0, filter, NULL);
}

TEST(a_snapshot_loads_whole_or_not_at_all)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		struct kbloom *filter = create(SEEDED(.capacity = 1000, .kind = kinds[i]), 0), *loaded;
		int file = memfd_create("snapshot", 0);
		off_t size;

		apply(filter, BLOOM_OP_ADD, 0, 1000);
		EXPECT_EQ(-ENOSPC, kbloom_save(filter, open("/dev/full", O_WRONLY), NULL));
		ASSERT_EQ(0, kbloom_save(filter, file, NULL));
		size = lseek(file, 0, SEEK_END);
		ASSERT_EQ(0, load(file, &loaded));
		EXPECT_EQ(1000, apply(loaded, BLOOM_OP_TEST, 0, 2000));

		ASSERT_EQ(0, ftruncate(file, size + 1));
		EXPECT_EQ(-EBADMSG, load(file, &loaded));
		ASSERT_EQ(0, ftruncate(file, size));
		ASSERT_EQ(8, pwrite(file, "damaged!", 8, size / 2));
		EXPECT_EQ(-EBADMSG, load(file, &loaded));
		EXPECT_EQ(-EBADMSG, load(file, NULL));
		ASSERT_EQ(0, ftruncate(file, size / 2));
		EXPECT_EQ(-EBADMSG, load(file, &loaded));
		ASSERT_EQ(8, pwrite(file, "not one\n", 8, 0));
		EXPECT_EQ(-EMEDIUMTYPE, load(file, &loaded));
	}
}

TEST(a_window_follows_the_time_that_it_is_given)
{
	const uint64_t window = 80 * MS, start = 1000000 * HOUR;

	for (uint32_t kind = KBLOOM_BITS; kind <= KBLOOM_SLOTS; kind++) {
		struct kbloom *filter = create(SEEDED(.capacity = 1000, .window_ns = window, .kind = kind), 0);
		uint64_t longest = kind == KBLOOM_BITS ? 2 * window : window + window / 8;

		EXPECT_EQ(0, kbloom_set_time(filter, start));
		EXPECT_EQ(0, apply(filter, BLOOM_OP_TEST_AND_ADD, 0, 100));
		/* Neither the real clock nor an earlier time moves it. */
		usleep(3 * window / 1000);
		EXPECT_EQ(0, kbloom_set_time(filter, 0));
		EXPECT_EQ(100, apply(filter, BLOOM_OP_TEST, 0, 100));
		EXPECT_EQ(0, kbloom_set_time(filter, start + window));
		EXPECT_EQ(100, apply(filter, BLOOM_OP_TEST_AND_ADD, 0, 200));
		EXPECT_EQ(0, kbloom_set_time(filter, start + longest + 1));
		EXPECT_EQ(0, apply(filter, BLOOM_OP_TEST, 0, 100)) TH_LOG("kind %u", kind);
		/* One long step forgets as many short ones would. */
		apply(filter, BLOOM_OP_ADD, 0, 200);
		EXPECT_EQ(0, kbloom_set_time(filter, start + 1000 * HOUR));
		EXPECT_EQ(0, apply(filter, BLOOM_OP_TEST, 0, 200)) TH_LOG("kind %u", kind);
	}
}

TEST(ticks_start_at_the_first_time_that_is_given)
{
	struct kbloom *filter = create(SEEDED(.capacity = 1000, .window_ns = 8 * MS), 0);

	/* Neither the real time that passes first nor a look at the filter may shift them. */
	usleep(1500);
	EXPECT_EQ(0, info_of(filter).estimated_keys);
	kbloom_set_time(filter, HOUR);
	apply(filter, BLOOM_OP_ADD, 0, 100);
	kbloom_set_time(filter, HOUR + 9 * MS - 1);
	EXPECT_EQ(100, apply(filter, BLOOM_OP_TEST, 0, 100));
	kbloom_set_time(filter, HOUR + 9 * MS);
	EXPECT_EQ(0, apply(filter, BLOOM_OP_TEST, 0, 100));
}

TEST(otherwise_a_window_follows_the_real_clock)
{
	for (uint32_t kind = KBLOOM_BITS; kind <= KBLOOM_SLOTS; kind++) {
		struct kbloom *filter = create(SEEDED(.capacity = 1000, .window_ns = 10 * MS, .kind = kind), 0);

		apply(filter, BLOOM_OP_ADD, 0, 100);
		usleep(50000);
		EXPECT_EQ(0, apply(filter, BLOOM_OP_TEST, 0, 100)) TH_LOG("kind %u", kind);
	}
}

struct race {
	struct kbloom *filter;
	pthread_barrier_t start;
	uint64_t first;
	unsigned int threads, errors;
	uint8_t times_new[RACED_KEYS];
};

/* All threads add the same keys: half of them one by one, and half in batches. */
static void *add_raced_keys(void *context)
{
	struct race *race = context;
	bool in_batches = __atomic_fetch_add(&race->threads, 1, __ATOMIC_RELAXED) % 2;
	uint64_t numbers[BATCH_KEYS];
	uint8_t seen[BATCH_KEYS];

	for (size_t done = 0; done < RACED_KEYS; done += BATCH_KEYS) {
		struct kbloom_keys keys = { numbers, NULL, sizeof(*numbers), BATCH_KEYS, seen };
		struct bloom_info info = { sizeof(info), BLOOM_INFO_F_SAMPLE };
		int errors = 0;

		for (size_t i = 0; i < BATCH_KEYS; i++)
			numbers[i] = race->first + done + i;
		/* Keep the threads together, or one would add every key before the others start. */
		pthread_barrier_wait(&race->start);
		if (in_batches)
			errors += !!kbloom_batch(race->filter, BLOOM_OP_TEST_AND_ADD, &keys);
		for (size_t i = 0; i < BATCH_KEYS; i++) {
			if (!in_batches)
				seen[i] = kbloom_apply(race->filter, BLOOM_OP_TEST_AND_ADD, &numbers[i], 8);
			errors += seen[i] > 1;
			__atomic_fetch_add(&race->times_new[done + i], !seen[i], __ATOMIC_RELAXED);
		}
		if (done % (50 * BATCH_KEYS) == 0)
			errors += !!kbloom_info(race->filter, &info);
		__atomic_fetch_add(&race->errors, errors, __ATOMIC_RELAXED);
	}
	return NULL;
}

/* Race on the keys from @first on. Each is new exactly once, and present afterwards. */
static void expect_clean_race(struct __test_metadata *_metadata, struct kbloom *filter, uint64_t first)
{
	struct race *race = calloc(1, sizeof(*race));
	size_t twice = 0, once = 0;
	pthread_t threads[THREADS];

	race->filter = filter;
	race->first = first;
	pthread_barrier_init(&race->start, NULL, THREADS);
	for (int i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, add_raced_keys, race));
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	for (size_t i = 0; i < RACED_KEYS; i++) {
		twice += race->times_new[i] > 1;
		once += race->times_new[i] == 1;
	}
	EXPECT_EQ(0, race->errors);
	EXPECT_EQ(0, twice);
	EXPECT_EQ(RACED_KEYS, once);
	EXPECT_EQ(RACED_KEYS, apply(filter, BLOOM_OP_TEST, first, first + RACED_KEYS));
	free(race);
}

TEST(threads_share_a_filter_of_a_fixed_size)
{
	expect_clean_race(_metadata, create(SEEDED(.capacity = RACED_KEYS, .kind = KBLOOM_BITS), 0), 0);
	expect_clean_race(_metadata, create(SEEDED(.capacity = RACED_KEYS, .kind = KBLOOM_SLOTS), 0), 0);
}

TEST(threads_share_a_filter_while_it_grows)
{
	struct kbloom *filter = create(SEEDED(.capacity = 10), 0);

	expect_clean_race(_metadata, filter, 0);
	EXPECT_GE(info_of(filter).capacity_now, RACED_KEYS);
	EXPECT_EQ(0, apply(filter, BLOOM_OP_TEST, RACED_KEYS, 2 * RACED_KEYS));
}

TEST(threads_share_a_window_as_it_moves_on)
{
	for (uint32_t kind = KBLOOM_BITS; kind <= KBLOOM_SLOTS; kind++) {
		struct kbloom *filter = create(SEEDED(.capacity = 2 * RACED_KEYS, .window_ns = HOUR,
						      .kind = kind), 0);

		for (uint64_t round = 0; round < 5; round++) {
			ASSERT_EQ(0, kbloom_set_time(filter, round * HOUR));
			expect_clean_race(_metadata, filter, round * RACED_KEYS);
		}
		EXPECT_EQ(0, apply(filter, BLOOM_OP_TEST, 0, 2 * RACED_KEYS));
	}
}

/* Add keys, and test each again at once. Returns non-NULL if one was lost within its window. */
static void *add_in_real_time(void *filter)
{
	static uint64_t next;

	for (int i = 0; i < RACED_KEYS; i++) {
		uint64_t key = __atomic_fetch_add(&next, 1, __ATOMIC_RELAXED);
		struct timespec before, after;
		long present;

		clock_gettime(CLOCK_MONOTONIC, &before);
		present = apply(filter, BLOOM_OP_ADD, key, key + 1) < 0 ? -1 :
			  apply(filter, BLOOM_OP_TEST, key, key + 1);
		clock_gettime(CLOCK_MONOTONIC, &after);
		if (present < 0)
			return filter;
		/* A thread that was not run for a whole window may rightly find its key gone. */
		if (!present && (after.tv_sec - before.tv_sec) * 1000 * MS + after.tv_nsec -
				before.tv_nsec < 10 * MS)
			return filter;
	}
	return NULL;
}

TEST(threads_lose_no_key_while_the_real_clock_turns_a_window)
{
	for (uint32_t kind = KBLOOM_BITS; kind <= KBLOOM_SLOTS; kind++) {
		struct kbloom *filter = create(SEEDED(.capacity = THREADS * RACED_KEYS, .rate = 1e-3,
						      .window_ns = 10 * MS, .kind = kind), 0);
		pthread_t threads[THREADS];
		void *lost;

		for (int i = 0; i < THREADS; i++)
			ASSERT_EQ(0, pthread_create(&threads[i], NULL, add_in_real_time, filter));
		for (int i = 0; i < THREADS; i++) {
			pthread_join(threads[i], &lost);
			EXPECT_EQ(NULL, lost) TH_LOG("kind %u", kind);
		}
	}
}

TEST(a_packet_is_found_under_a_tag_and_in_a_tunnel)
{
	/* VLAN 5, IPv4, GRE with key 7, IPv4, UDP with no data, and two bytes of padding. */
	const uint8_t bytes[62] = {
		0, 5, 0x08, 0x00,
		[4] = 0x45, 0, 0, 56, [12] = 64, 47,
		[24] = 0x20, 0, 0x08, 0x00, 0, 0, 0, 7,
		[32] = 0x45, 0, 0, 28, [40] = 64, 17,
		[52] = 0, 1, 0, 2, 0, 8,
	};
	struct kbloom_frame frame = { bytes, sizeof(bytes), 0x8100 };
	struct kbloom_packet packet;

	ASSERT_EQ(0, kbloom_find_packet(&frame, false, &packet));
	EXPECT_TRUE(packet.data == bytes + 4 && packet.len == 56 && packet.protocol == 47);
	EXPECT_TRUE(packet.vlans == 5 && !packet.tunnels);
	ASSERT_EQ(0, kbloom_find_packet(&frame, true, &packet));
	EXPECT_TRUE(packet.data == bytes + 32 && packet.len == 28 && packet.transport == 20);
	EXPECT_TRUE(packet.tunnels == 1 && packet.tunnel_ids[0][0] == 5 && packet.tunnel_ids[0][1] == 7);

	frame.len = 26;
	ASSERT_EQ(0, kbloom_find_packet(&frame, false, &packet));
	EXPECT_TRUE(packet.len == 22 && packet.stated_len == 56);
	frame.ethertype = 0x0806;
	EXPECT_EQ(KBLOOM_NOT_IP, kbloom_find_packet(&frame, false, &packet));
	frame.reserved[7] = 1;
	EXPECT_EQ(-EINVAL, kbloom_find_packet(&frame, false, &packet));
}

TEST(a_duplicate_ack_is_kept_only_with_a_source_and_a_packet_key)
{
	const uint8_t ack[40] = { 0x45, 0, 0, 40, [8] = 64, 6, [32] = 0x50, 0x10 };
	struct kbloom_definition definition = { 1000, .key.type = BLOOM_KEY_PACKET };
	struct kbloom_frame frame = { ack, sizeof(ack) };
	struct kbloom *packets, *flows, *addresses, *prefixes;
	struct kbloom_packet packet;

	ASSERT_EQ(0, kbloom_find_packet(&frame, false, &packet));
	EXPECT_TRUE(packet.no_payload && packet.may_repeat);
	ASSERT_EQ(0, kbloom_create(&definition, 0, &packets));
	definition.key.type = BLOOM_KEY_FLOW;
	ASSERT_EQ(0, kbloom_create(&definition, 0, &flows));
	definition.key.type = BLOOM_KEY_IP;
	ASSERT_EQ(0, kbloom_create(&definition, 0, &addresses));
	definition.key.type = BLOOM_KEY_NET;
	ASSERT_EQ(0, kbloom_create(&definition, 0, &prefixes));

	EXPECT_EQ(0, kbloom_dedup_frame(packets, &frame, 1));
	EXPECT_EQ(1, kbloom_dedup_frame(packets, &frame, 0));
	EXPECT_EQ(1, kbloom_dedup_frame(packets, &frame, 1 << 16 | 1));
	EXPECT_EQ(0, kbloom_dedup_frame(packets, &frame, 1));
	EXPECT_EQ(0, kbloom_dedup_frame(flows, &frame, 1));
	EXPECT_EQ(1, kbloom_dedup_frame(flows, &frame, 1));
	EXPECT_EQ(-EINVAL, kbloom_dedup_frame(addresses, &frame, 1));
	EXPECT_EQ(-EINVAL, kbloom_dedup_frame(prefixes, &frame, 1));
	kbloom_close(prefixes);
	frame.len = 10;
	EXPECT_EQ(-ENOKEY, kbloom_dedup_frame(packets, &frame, 1));
	kbloom_close(packets);
	kbloom_close(flows);
	kbloom_close(addresses);
}

TEST_HARNESS_MAIN
