// SPDX-License-Identifier: GPL-2.0
/* Windows of slots and of bits keep their keys' ages through an export and an import. */
#include <kselftest_harness.h>

#include "filter.h"

#define MINUTE	(60LL * NSEC_PER_SEC)
#define WINDOW	(480 * MINUTE)
/* A key comes this often, which is in step with neither ticks nor generations. */
#define GAP	(7 * MINUTE)
/* The time on disk is by the real clock, which goes on a little while the test runs. */
#define MARGIN	MINUTE

FIXTURE(saved) {
};

FIXTURE_VARIANT(saved) {
	enum bloom_kind kind;
	s64 longest_life;	/* of a key that is not saved */
};

FIXTURE_VARIANT_ADD(saved, slots) { BLOOM_KIND_SLOTS, WINDOW + WINDOW / 8 };
FIXTURE_VARIANT_ADD(saved, bits) { BLOOM_KIND_BITS, 2 * WINDOW };

FIXTURE_SETUP(saved) {}
FIXTURE_TEARDOWN(saved) {}

static void start(struct bloom_filter *filter, enum bloom_kind kind)
{
	struct bloom_spec spec = { 200, .window_ns = WINDOW, .kind = kind, .flags = BLOOM_SPEC_F_SEED };

	memset(filter, 0, sizeof(*filter));
	if (bloom_filter_init(filter, &spec, false))
		abort();
	bloom_env_set_time(filter->storage->env, 0);
	native_advance(filter->storage, 0);
}

static int number(struct bloom_filter *filter, enum bloom_op op, s64 key)
{
	return native_apply(filter->storage, op, &key, sizeof(key));
}

/* The first word is the time of day at the export. Returns what the import does. */
static int save_and_load(struct bloom_filter *from, struct bloom_filter *to, s64 on_disk)
{
	const struct bloom_storage *storage = from->storage;
	u64 bytes = storage->spec.bits / 8 + bloom_extra_bytes(&storage->spec, &storage->plan);
	struct bloom_range range = { .flags = BLOOM_RANGE_F_EXTRA, .length = bytes };
	__le64 *words = malloc(bytes);
	int err;

	range.stamp = atomic64_read(&from->stamp);
	if (bloom_filter_transfer(from, &range, 0, words, bytes, false))
		abort();
	words[0] = htole64(le64toh(words[0]) - on_disk);
	range.stamp = atomic64_read(&to->stamp);
	err = bloom_filter_transfer(to, &range, 0, words, bytes, true);
	free(words);
	return err;
}

/* Each key is the time at which it came. The filter's clock reads 0 at the time @loaded. */
static void watch_keys_go(struct __test_metadata *_metadata, struct bloom_filter *filter,
			  s64 last_key, s64 loaded, s64 longest_life)
{
	for (s64 now = 0; now <= longest_life + GAP; now += GAP - MINUTE) {
		native_advance(filter->storage, now);
		for (s64 key = 0; key <= last_key; key += GAP) {
			s64 age = loaded + now - key;

			if (age <= WINDOW - MARGIN)
				ASSERT_EQ(1, number(filter, BLOOM_OP_TEST, key));
			if (age > longest_life)
				ASSERT_EQ(0, number(filter, BLOOM_OP_TEST, key));
		}
	}
}

static void fill_until(struct bloom_filter *filter, s64 end)
{
	for (s64 key = 0; key <= end; key += GAP) {
		native_advance(filter->storage, key);
		number(filter, BLOOM_OP_ADD, key);
	}
	native_advance(filter->storage, end);
}

TEST_F(saved, time_on_disk_counts_and_a_clock_that_went_back_does_not)
{
	static const s64 spells[] = { -100 * WINDOW, -MINUTE, 0, 25 * MINUTE, WINDOW / 2, WINDOW - GAP,
				      WINDOW + GAP, 2 * WINDOW, 3 * WINDOW, 10000 * WINDOW };
	struct bloom_filter first, second;

	for (s64 saved = 0; saved < 4 * WINDOW; saved += 101 * MINUTE) {
		start(&first, variant->kind);
		fill_until(&first, saved);
		for (u32 i = 0; i < ARRAY_SIZE(spells); i++) {
			start(&second, variant->kind);
			ASSERT_EQ(0, save_and_load(&first, &second, spells[i]));
			watch_keys_go(_metadata, &second, saved, saved + (spells[i] > 0 ? spells[i] : 0),
				      variant->longest_life);
			bloom_filter_exit(&second);
		}
		bloom_filter_exit(&first);
	}
}

/* As a job that runs every few minutes does it. Any rounding of ages would add up. */
TEST_F(saved, many_saves_neither_shorten_a_life_nor_lengthen_it)
{
	struct bloom_filter filters[2], *filter = filters;
	s64 now = 0;

	start(filter, variant->kind);
	for (int run = 1; run < 250; run++, now += GAP) {
		struct bloom_filter *next = &filters[run & 1];

		ASSERT_EQ(0, number(filter, BLOOM_OP_TEST_AND_ADD, now));
		native_advance(filter->storage, MINUTE);
		start(next, variant->kind);
		ASSERT_EQ(0, save_and_load(filter, next, GAP - MINUTE));
		bloom_filter_exit(filter);
		filter = next;
		native_advance(filter->storage, 0);
		for (s64 key = 0; key <= now; key += GAP) {
			if (now + GAP - key <= WINDOW - MARGIN)
				ASSERT_EQ(1, number(filter, BLOOM_OP_TEST, key));
			if (now + GAP - key > variant->longest_life)
				ASSERT_EQ(0, number(filter, BLOOM_OP_TEST, key));
		}
	}
	bloom_filter_exit(filter);
}

TEST_F(saved, a_window_with_keys_keeps_its_own_clock)
{
	struct bloom_filter first, second;

	start(&first, variant->kind);
	start(&second, variant->kind);
	fill_until(&first, WINDOW);
	fill_until(&second, 0);
	ASSERT_EQ(-EBUSY, save_and_load(&first, &second, 0));
	watch_keys_go(_metadata, &second, 0, 0, variant->longest_life);
	bloom_filter_exit(&first);
	bloom_filter_exit(&second);
}

/* At a high rate in a small filter, the bits are a poor guide to the number of keys. */
TEST(a_loaded_window_of_bits_is_full_just_at_its_capacity)
{
	for (u8 seed = 0; seed < 100; seed++) {
		struct bloom_spec spec = { 100, BLOOM_RATE_ONE / 100, .window_ns = WINDOW,
					   .flags = BLOOM_SPEC_F_SEED, .seed = { seed } };
		struct bloom_filter saved = {}, loaded = {};
		s64 key = 0;

		ASSERT_EQ(0, bloom_filter_init(&saved, &spec, false));
		ASSERT_EQ(0, bloom_filter_init(&loaded, &spec, false));
		while (key < 99)
			number(&saved, BLOOM_OP_ADD, key++);
		ASSERT_EQ(0, save_and_load(&saved, &loaded, 0));
		number(&loaded, BLOOM_OP_ADD, key++);
		ASSERT_EQ(0, native_info(loaded.storage).early_rotations);
		while (key < 120)
			number(&loaded, BLOOM_OP_ADD, key++);
		ASSERT_EQ(1, native_info(loaded.storage).early_rotations);
		bloom_filter_exit(&saved);
		bloom_filter_exit(&loaded);
	}
}

TEST_HARNESS_MAIN
