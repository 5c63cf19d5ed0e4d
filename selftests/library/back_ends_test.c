// SPDX-License-Identifier: GPL-2.0
/* A private filter and one in the kernel, given the same random calls, must stay the same. */
#include <sys/mman.h>

#include "calls.h"

#define STEPS		24
#define MOST_KEYS	100	/* in one call */
#define ALL_KEYS	600
#define LONGEST_KEY	200

#define HEADER_BYTES	96
#define CLOCK_BYTES	24
#define TRAILER_BYTES	4

/* The rates are high, so that both sides must also agree on their false positives. */
static const struct kbloom_definition shapes[] = {
	{ 300, 0.2, .kind = KBLOOM_BITS },
	{ ALL_KEYS, 1e-9, .kind = KBLOOM_BITS },
	{ 300, 0.2, .kind = KBLOOM_BITS, .layout = BLOOM_LAYOUT_CLASSIC },
	{ 2 * ALL_KEYS, 0.5, 24 * HOUR, .kind = KBLOOM_BITS },
	{ ALL_KEYS, .kind = KBLOOM_SLOTS },
	{ 4 * ALL_KEYS, 0, 24 * HOUR, .kind = KBLOOM_SLOTS },
	{ 20, 0.2, .kind = KBLOOM_GROWING },
};

static char this_case[64];

/* As ASSERT_EQ(), and a failure also names the case. */
#define SAME(a, b) ({ ASSERT_EQ(a, b) TH_LOG("at %s", this_case); })

struct pair {
	struct kbloom *private, *kernel;
	struct kbloom_definition definition;
	struct kbloom_key_traits traits;
	__u64 random;
};

/* Write the key of that number, and return its length. */
static uint32_t make_key(const struct pair *pair, __u64 number, uint8_t *key)
{
	uint32_t len = pair->traits.width ?: random_below(&number, LONGEST_KEY + 1);
	struct bloom_net_key *net = (struct bloom_net_key *)key;

	random_fill(&number, key, len);
	if (pair->definition.key.type == BLOOM_KEY_NET) {
		net->bytes = 1 + net->bytes % 16;
		memset(net->address + net->bytes, 0, 16 - net->bytes);
	}
	return len;
}

static void compare_a_call(struct __test_metadata *_metadata, struct pair *pair)
{
	uint8_t data[MOST_KEYS * LONGEST_KEY], answers[2][MOST_KEYS];
	enum bloom_op op = random_below(&pair->random, BLOOM_OP_REMOVE + 1);
	uint32_t lengths[MOST_KEYS], bytes = 0;
	struct kbloom_keys ours = {
		.data = data,
		.lengths = pair->traits.width ? NULL : lengths,
		.width = pair->traits.width,
		.count = 1 + random_below(&pair->random, MOST_KEYS),
		.results = answers[0],
	}, theirs = ours;
	bool refused = op == BLOOM_OP_REMOVE && pair->definition.kind != KBLOOM_SLOTS;

	for (size_t i = 0; i < ours.count; i++) {
		lengths[i] = make_key(pair, random_below(&pair->random, ALL_KEYS), data + bytes);
		bytes += lengths[i];
	}
	if (!random_below(&pair->random, 4)) {
		for (size_t i = 0, at = 0; i < ours.count; at += lengths[i++])
			SAME(kbloom_apply(pair->kernel, op, data + at, lengths[i]),
			     kbloom_apply(pair->private, op, data + at, lengths[i]));
		return;
	}
	theirs.results = answers[1];
	SAME(refused ? -EOPNOTSUPP : 0, kbloom_batch(pair->private, op, &ours));
	SAME(refused ? -EOPNOTSUPP : 0, kbloom_batch(pair->kernel, op, &theirs));
	SAME(refused ? 0 : ours.count, ours.done);
	SAME(theirs.done, ours.done);
	SAME(theirs.present, ours.present);
	SAME(0, memcmp(answers[0], answers[1], ours.done));
}

/* Returns a file that holds the snapshot, and is at its start. */
static int save(struct __test_metadata *_metadata, struct kbloom *filter)
{
	int file = memfd_create("snapshot", 0);

	ASSERT_EQ(0, kbloom_save(filter, file, NULL));
	ASSERT_EQ(0, lseek(file, 0, SEEK_SET));
	return file;
}

/* Each side numbers its ticks in its own way. They are the top 30 bits of a slot. */
static void wipe_ticks(char *slots, size_t len)
{
	for (char *slot = slots; slot < slots + len; slot += 8) {
		slot[4] &= 3;
		memset(slot + 5, 0, 3);
	}
}

static void compare_snapshots(struct __test_metadata *_metadata, struct kbloom *one, struct kbloom *other)
{
	static char bytes[2][1 << 20];
	int files[2] = { save(_metadata, one), save(_metadata, other) };
	ssize_t len = read(files[0], bytes[0], sizeof(bytes[0])), same = 0;

	ASSERT_GT(len, info_of(one).spec.bits / 8);
	SAME(len, read(files[1], bytes[1], sizeof(bytes[1])));
	/* Two windows' clocks differ, and so do the checksums that cover them. */
	if (info_of(one).spec.window_ns) {
		same = HEADER_BYTES + CLOCK_BYTES;
		len -= TRAILER_BYTES;
		if (info_of(one).spec.kind == BLOOM_KIND_SLOTS) {
			wipe_ticks(bytes[0] + same, len - same);
			wipe_ticks(bytes[1] + same, len - same);
		}
	}
	while (same < len && bytes[0][same] == bytes[1][same])
		same++;
	SAME(len, same);
	close(files[0]);
	close(files[1]);
}

/* Each side goes on with a copy of the other's filter. */
static void change_sides(struct __test_metadata *_metadata, struct pair *pair)
{
	int file = save(_metadata, pair->kernel);
	struct kbloom *private, *kernel;

	ASSERT_EQ(0, kbloom_load(file, 0, &private, NULL));
	close(file);
	ASSERT_EQ(0, kbloom_copy(pair->private, KBLOOM_KERNEL, &kernel));
	kbloom_close(pair->private);
	kbloom_close(pair->kernel);
	pair->private = private;
	pair->kernel = kernel;
}

static void compare_lives(struct __test_metadata *_metadata, struct pair *pair, unsigned int flags)
{
	pair->private = create(&pair->definition, flags);
	pair->kernel = create(&pair->definition, KBLOOM_KERNEL);
	for (int step = 0; step < STEPS; step++)
		compare_a_call(_metadata, pair);
	SAME(info_of(pair->kernel).new_keys, info_of(pair->private).new_keys);
	SAME(info_of(pair->kernel).seen_keys, info_of(pair->private).seen_keys);

	compare_snapshots(_metadata, pair->private, pair->kernel);
	change_sides(_metadata, pair);
	for (int step = 0; step < STEPS / 4; step++)
		compare_a_call(_metadata, pair);
	compare_snapshots(_metadata, pair->private, pair->kernel);
	kbloom_close(pair->private);
	kbloom_close(pair->kernel);
}

static void compare_all_with(struct __test_metadata *_metadata, enum kbloom_hash hash)
{
	struct pair pair = { .random = hash };
	unsigned int kinds = 0, type;

	for (size_t shape = 0; shape < ARRAY_SIZE(shapes); shape++) {
		for (type = 0; !kbloom_key_traits(type, &pair.traits); type++) {
			snprintf(this_case, sizeof(this_case), "shape %zu, key type %u", shape, type);
			pair.definition = shapes[shape];
			pair.definition.hash = hash;
			pair.definition.key.type = type;
			pair.definition.flags = BLOOM_SPEC_F_SEED;
			random_fill(&pair.random, pair.definition.seed, BLOOM_SEED_SIZE);
			if (type != BLOOM_KEY_NET || pair.definition.kind != KBLOOM_SLOTS)
				compare_lives(_metadata, &pair, type % 2 ? KBLOOM_ONE_THREAD : 0);
		}
		ASSERT_GT(type, BLOOM_KEY_NET);
		kinds |= 1 << (pair.definition.kind - KBLOOM_BITS);
	}
	/* A new kind needs a shape here. */
	for (unsigned int kind = 0; kbloom_kind_name(kind); kind++)
		EXPECT_TRUE(kinds & 1 << kind);
}

TEST(back_ends_agree_with_jhash)
{
	compare_all_with(_metadata, KBLOOM_JHASH);
}

TEST(back_ends_agree_with_siphash)
{
	compare_all_with(_metadata, KBLOOM_SIPHASH);
}

TEST(back_ends_agree_with_nh)
{
	compare_all_with(_metadata, KBLOOM_NH);
}

TEST(filters_merge_across_back_ends_but_do_not_swap)
{
	for (uint32_t kind = KBLOOM_BITS; kind <= KBLOOM_GROWING; kind++) {
		struct kbloom *private = create(SEEDED(.capacity = 1000, .kind = kind), 0);
		struct kbloom *kernel = create(SEEDED(.capacity = 1000, .kind = kind), KBLOOM_KERNEL);

		apply(private, BLOOM_OP_ADD, 0, 100);
		apply(kernel, BLOOM_OP_ADD, 100, 300);
		EXPECT_EQ(-EXDEV, kbloom_swap(private, kernel));
		EXPECT_EQ(-EOPNOTSUPP, kbloom_set_time(kernel, 1));
		EXPECT_EQ(0, kbloom_merge(private, kernel));
		EXPECT_EQ(300, apply(private, BLOOM_OP_TEST, 0, 400));
		EXPECT_EQ(0, kbloom_merge(kernel, private));
		EXPECT_EQ(300, apply(kernel, BLOOM_OP_TEST, 0, 400));
	}
}

TEST_HARNESS_MAIN
