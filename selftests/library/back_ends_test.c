// SPDX-License-Identifier: GPL-2.0
/* A private filter and one in the kernel, given the same random calls, must stay the same. */
#include <sys/mman.h>

#include "calls.h"

#define STEPS		24
#define MOST_KEYS	100	/* in one call */
#define ALL_KEYS	600
#define LONGEST_KEY	200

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
		ASSERT_EQ(kbloom_apply(pair->kernel, op, data, lengths[0]),
			  kbloom_apply(pair->private, op, data, lengths[0]));
		return;
	}
	theirs.results = answers[1];
	ASSERT_EQ(refused ? -EOPNOTSUPP : 0, kbloom_batch(pair->private, op, &ours));
	ASSERT_EQ(refused ? -EOPNOTSUPP : 0, kbloom_batch(pair->kernel, op, &theirs));
	ASSERT_EQ(refused ? 0 : ours.count, ours.done);
	ASSERT_EQ(theirs.done, ours.done);
	ASSERT_EQ(theirs.present, ours.present);
	ASSERT_EQ(0, memcmp(answers[0], answers[1], ours.done));
}

/* Returns a file that holds the snapshot, and is at its start. */
static int save(struct __test_metadata *_metadata, struct kbloom *filter)
{
	int file = memfd_create("snapshot", 0);

	ASSERT_EQ(0, kbloom_save(filter, file, NULL));
	ASSERT_EQ(0, lseek(file, 0, SEEK_SET));
	return file;
}

static void compare_snapshots(struct __test_metadata *_metadata, struct kbloom *one, struct kbloom *other)
{
	static char bytes[2][1 << 20];
	int files[2] = { save(_metadata, one), save(_metadata, other) };
	ssize_t len = read(files[0], bytes[0], sizeof(bytes[0]));

	ASSERT_GT(len, info_of(one).spec.bits / 8);
	ASSERT_EQ(len, read(files[1], bytes[1], sizeof(bytes[1])));
	ASSERT_EQ(0, memcmp(bytes[0], bytes[1], len));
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
	ASSERT_EQ(info_of(pair->kernel).new_keys, info_of(pair->private).new_keys);
	ASSERT_EQ(info_of(pair->kernel).seen_keys, info_of(pair->private).seen_keys);

	/* The two windows started at different times, so only their answers can be compared. */
	if (!pair->definition.window_ns) {
		compare_snapshots(_metadata, pair->private, pair->kernel);
		change_sides(_metadata, pair);
		for (int step = 0; step < STEPS / 4; step++)
			compare_a_call(_metadata, pair);
		compare_snapshots(_metadata, pair->private, pair->kernel);
	}
	kbloom_close(pair->private);
	kbloom_close(pair->kernel);
}

/* The harness logs only the line of a failure, so this adds the case. */
FIXTURE(back_ends) {
	struct pair pair;
	size_t shape;
};

FIXTURE_VARIANT(back_ends) {
	uint32_t hash;
};

FIXTURE_VARIANT_ADD(back_ends, jhash) { KBLOOM_JHASH };
FIXTURE_VARIANT_ADD(back_ends, siphash) { KBLOOM_SIPHASH };
FIXTURE_VARIANT_ADD(back_ends, nh) { KBLOOM_NH };

FIXTURE_SETUP(back_ends)
{
	self->pair.random = variant->hash;
}

FIXTURE_TEARDOWN(back_ends)
{
	if (self->shape < ARRAY_SIZE(shapes))
		TH_LOG("at shape %zu with key type %u", self->shape, self->pair.definition.key.type);
}

TEST_F(back_ends, agree_for_every_kind_and_key_type)
{
	struct pair *pair = &self->pair;
	unsigned int kinds = 0, type;

	for (self->shape = 0; self->shape < ARRAY_SIZE(shapes); self->shape++) {
		for (type = 0; !kbloom_key_traits(type, &pair->traits); type++) {
			pair->definition = shapes[self->shape];
			pair->definition.hash = variant->hash;
			pair->definition.key.type = type;
			pair->definition.flags = BLOOM_SPEC_F_SEED;
			random_fill(&pair->random, pair->definition.seed, BLOOM_SEED_SIZE);
			if (type != BLOOM_KEY_NET || pair->definition.kind != KBLOOM_SLOTS)
				compare_lives(_metadata, pair, type % 2 ? KBLOOM_ONE_THREAD : 0);
		}
		ASSERT_GT(type, BLOOM_KEY_NET);
		kinds |= 1 << (pair->definition.kind - KBLOOM_BITS);
	}
	/* A new kind needs a shape here. */
	for (unsigned int kind = 0; kbloom_kind_name(kind); kind++)
		EXPECT_TRUE(kinds & 1 << kind);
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
