// SPDX-License-Identifier: GPL-2.0
/* Every way to the bits agrees: one key, pieces, scalar batches and AVX2. */
#include <kselftest_harness.h>
#include <sys/mman.h>

#include "../random.h"
#include "filter.h"

#define ARENA_BYTES	(1 << 20)
#define MAX_KEYS	200

static const struct bloom_spec shapes[] = {
	{ .capacity = 1000 },
	{ .capacity = 1000, .hash = BLOOM_HASH_SIPHASH },
	{ .capacity = 20000, .fp_rate = BLOOM_MIN_RATE },
	{ .bits = 512, .hashes = 2, .layout = BLOOM_LAYOUT_BLOCKED },
	{ .bits = 512, .hashes = 4, .layout = BLOOM_LAYOUT_BLOCKED },
	{ .bits = 1024, .hashes = 8, .layout = BLOOM_LAYOUT_BLOCKED },
	{ .bits = 512, .hashes = 24, .layout = BLOOM_LAYOUT_BLOCKED },
	{ .bits = 64, .hashes = 7 },
	{ .bits = 640, .hashes = 64 },
	{ .capacity = 1000, .fp_rate = BLOOM_MIN_RATE, .layout = BLOOM_LAYOUT_CLASSIC },
};

/* Memory between two pages that fault. */
static u8 *guarded_arena(void)
{
	long page = sysconf(_SC_PAGESIZE);
	u8 *all = mmap(NULL, ARENA_BYTES + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	mprotect(all + page, ARENA_BYTES, PROT_READ | PROT_WRITE);
	return all + page;
}

TEST(pieces_give_the_one_shot_hash)
{
	struct bloom_hasher hasher;
	struct bloom_digest digest;
	u8 key[600], seed[BLOOM_SEED_SIZE];
	u64 random = 1;

	for (u32 round = 0; round < 8 * sizeof(key); round++) {
		u32 len = round / 8, piece;

		random_fill(&random, key, len);
		random_fill(&random, seed, sizeof(seed));
		bloom_hasher_init(&hasher, round & 1, seed);
		bloom_digest_init(&digest, &hasher);
		for (u32 at = 0; at < len; at += piece) {
			piece = min(random_below(&random, round & 2 ? 14 : 300), len - at);
			bloom_digest_update(&digest, key + at, piece);
		}
		ASSERT_EQ(bloom_hash(&hasher, key, len), bloom_digest_final(&digest));
		if (hasher.kind == BLOOM_HASH_SIPHASH)
			ASSERT_EQ(siphash(key, len, &hasher.siphash), bloom_digest_final(&digest));
	}
}

TEST(every_bit_of_a_key_counts_and_none_beside_it)
{
	struct local_filter *filter = native_create(shapes[0], 1);
	u8 *arena = guarded_arena();

	for (u32 len = 0; len < 64; len++) {
		u8 *key = arena + ARENA_BYTES - len;
		u64 hash = bloom_hash(&filter->hasher, key, len);

		ASSERT_EQ(hash, bloom_hash(&filter->hasher, arena, len));
		for (u32 bit = 0; bit < 8 * len; bit++) {
			key[bit / 8] = 1 << bit % 8;
			ASSERT_NE(hash, bloom_hash(&filter->hasher, key, len));
			key[bit / 8] = 0;
		}
	}
}

/* Keys of few distinct bytes, so that they repeat, ending at the arena's end. */
static struct bloom_cursor random_keys(u64 *random, u8 *arena, u32 *lengths, u32 width)
{
	struct bloom_cursor keys = { .count = random_below(random, MAX_KEYS + 1) };
	u8 *key = arena + ARENA_BYTES;

	keys.lengths = random_below(random, 4) ? NULL : lengths;
	keys.width = keys.lengths ? 0 : width;
	for (u32 i = keys.count; i--;) {
		u64 pattern = random_below(random, 300);

		lengths[i] = keys.lengths ? pattern % (width + 1) : width;
		key -= lengths[i];
		random_fill(&pattern, key, lengths[i]);
	}
	keys.data = key;
	return keys;
}

static void check_batches(struct __test_metadata *_metadata, bool vector)
{
	u8 *arena = guarded_arena(), results[MAX_KEYS];
	u32 lengths[MAX_KEYS];
	u64 random = 2;

	for (u32 round = 0; round < 80 * ARRAY_SIZE(shapes); round++) {
		struct local_filter *batched = native_create(shapes[round / 80], round);
		struct local_filter *single = native_create(shapes[round / 80], round);

		for (u32 turn = 0; turn < 6; turn++) {
			struct bloom_cursor keys = random_keys(&random, arena, lengths, round % 80);
			bool add = turn == 0 || turn == 3;
			u32 present = bloom_array_batch(&batched->plan.geometry, batched->words,
							&batched->hasher, keys, add, results, vector);
			const u8 *key = keys.data;

			for (u32 i = 0; i < keys.count; key += lengths[i++]) {
				bool was = native_apply(single, BLOOM_OP_TEST, key, lengths[i]);

				ASSERT_EQ(was, results[i]);
				present -= was;
				if (add)
					ASSERT_EQ(was, native_apply(single, BLOOM_OP_TEST_AND_ADD, key,
								    lengths[i]));
			}
			ASSERT_EQ(0, present);
			ASSERT_EQ(0, memcmp(batched->words, single->words, single->spec.bits / 8));
		}
		local_free(batched);
		local_free(single);
	}
}

TEST(scalar_batches_equal_test_then_add)
{
	check_batches(_metadata, false);
}

#ifdef __x86_64__
TEST(avx2_batches_equal_test_then_add)
{
	if (!cpu_has_avx2())
		SKIP(return, "this CPU has no AVX2");
	check_batches(_metadata, true);
}
#endif

/* Probes that share a word must not make a key look present to itself. */
TEST(the_first_key_is_always_new)
{
	for (u32 shape = 0; shape < ARRAY_SIZE(shapes); shape++) {
		struct local_filter *filter = native_create(shapes[shape], 3);

		for (u32 key = 0; key < 2000; key++) {
			memset(filter->words, 0, filter->spec.bits / 8);
			ASSERT_FALSE(native_apply(filter, BLOOM_OP_TEST_AND_ADD, &key, 4));
			ASSERT_TRUE(native_apply(filter, BLOOM_OP_TEST, &key, 4));
		}
		local_free(filter);
	}
}

TEST(a_key_that_is_present_writes_nothing)
{
	u8 results[MAX_KEYS];
	u64 keys[MAX_KEYS];

	for (u32 i = 0; i < MAX_KEYS; i++)
		keys[i] = i;
	for (u32 shape = 0; shape < ARRAY_SIZE(shapes); shape++) {
		struct local_filter *filter = native_create(shapes[shape], 4);
		struct bloom_cursor all = { (u8 *)keys, NULL, sizeof(*keys), MAX_KEYS };

		for (u32 i = 0; i < MAX_KEYS; i++)
			native_apply(filter, BLOOM_OP_ADD, &keys[i], sizeof(*keys));
		ASSERT_EQ(0, mprotect(filter->words, filter->spec.bits / 8, PROT_READ));
		for (u32 i = 0; i < MAX_KEYS; i++)
			ASSERT_TRUE(native_apply(filter, BLOOM_OP_TEST_AND_ADD, &keys[i], 8));
		ASSERT_EQ(MAX_KEYS, bloom_array_batch(&filter->plan.geometry, filter->words, &filter->hasher,
						      all, true, results, cpu_has_avx2()));
		local_free(filter);
	}
}

TEST_HARNESS_MAIN
