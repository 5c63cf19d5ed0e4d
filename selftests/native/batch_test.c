// SPDX-License-Identifier: GPL-2.0
/* Every way to the bits agrees: one key, pieces, scalar batches and AVX2. */
#include <kselftest_harness.h>
#include <sys/mman.h>

#include "../../kmod/core/hash/pieces.h"
#include "../random.h"
#include "filter.h"

#define ARENA_BYTES	(1 << 20)
#define MAX_KEYS	200
#define HASHES		3
#define BLOCKED(m, k)	{ .bits = m, .hashes = k, .layout = BLOOM_LAYOUT_BLOCKED }

static const struct bloom_spec shapes[] = {
	{ .capacity = 1000 },
	{ .capacity = 20000, .fp_rate = BLOOM_MIN_RATE },
	BLOCKED(512, 2), BLOCKED(8192, 2), BLOCKED(512, 4), BLOCKED(8192, 4), BLOCKED(1024, 8),
	BLOCKED(512, 16), BLOCKED(16384, 16), BLOCKED(512, 24), BLOCKED(65536, 64),
	{ .bits = 64, .hashes = 7 },
	{ .bits = 640, .hashes = 64 },
	{ .capacity = 1000, .fp_rate = BLOOM_MIN_RATE, .layout = BLOOM_LAYOUT_CLASSIC },
};

static struct bloom_contents *create(u32 shape, enum bloom_hash hash, u64 seed)
{
	struct bloom_spec spec = shapes[shape];

	spec.hash = hash;
	return native_create(spec, seed);
}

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
	static u8 key[3 * BLOOM_NH_CHUNK + 100];
	struct bloom_hasher hasher;
	struct bloom_pieces digest;
	u8 seed[BLOOM_SEED_SIZE];
	u64 random = 1;

	for (u32 round = 0; round < 12 * 800; round++) {
		/* Every short length, and those around each end of a chunk. */
		u32 step = round / 12, piece;
		u32 len = step < 600 ? step : (1 + step % 3) * BLOOM_NH_CHUNK + (step - 600) / 3 - 33;

		random_fill(&random, key, len);
		random_fill(&random, seed, sizeof(seed));
		bloom_hasher_init(&hasher, round % HASHES, seed);
		bloom_pieces_init(&digest, &hasher);
		for (u32 at = 0; at < len; at += piece) {
			piece = min(random_below(&random, round & 2 ? 18 : len + 300), len - at);
			bloom_pieces_update(&digest, key + at, piece);
		}
		ASSERT_EQ(bloom_hash(&hasher, key, len), bloom_pieces_final(&digest));
	}
}

/* The values are OpenSSL's. */
TEST(siphash_is_siphash_2_4)
{
	static const u64 known[][2] = {
		{ 0, 0x726fdb47dd0e0e31 }, { 7, 0xab0200f58b01d137 }, { 8, 0x93f5f5799a932462 },
		{ 15, 0xa129ca6149be45e5 }, { 255, 0xae31f72d619ceecf }, { 256, 0x5b2189a0c1d87844 },
		{ 4099, 0x9c1a5f1793d57c41 },
	};
	struct bloom_hasher hasher;
	static u8 key[4099];

	for (u32 i = 0; i < sizeof(key); i++)
		key[i] = i % 251;
	/* The seed is the bytes 0 to 15, with which the key starts. */
	bloom_hasher_init(&hasher, BLOOM_HASH_SIPHASH, key);
	for (u32 i = 0; i < ARRAY_SIZE(known); i++)
		ASSERT_EQ(known[i][1], bloom_hash(&hasher, key, known[i][0]));
}

TEST(every_bit_of_a_key_counts_and_none_beside_it)
{
	u8 *arena = guarded_arena();

	for (u32 round = 0; round < 66 * HASHES; round++) {
		struct bloom_contents *filter = create(0, round % HASHES, 1);
		u32 len = round / HASHES == 65 ? BLOOM_NH_CHUNK + 20 : round / HASHES;
		u8 *key = arena + ARENA_BYTES - len;
		u64 hash = bloom_hash(&filter->hasher, key, len);

		ASSERT_EQ(hash, bloom_hash(&filter->hasher, arena, len));
		for (u32 bit = 0; bit < 8 * len; bit++) {
			key[bit / 8] = 1 << bit % 8;
			ASSERT_NE(hash, bloom_hash(&filter->hasher, key, len));
			key[bit / 8] = 0;
		}
		bloom_contents_put(filter);
	}
}

TEST(blanking_equals_zeroing_a_copy)
{
	static u8 copy[2 * BLOOM_NH_CHUNK + 150];
	u8 *arena = guarded_arena(), blank[BLOOM_BLANK_BYTES];
	u64 random = 5;

	for (u32 round = 0; round < 300 * HASHES; round++) {
		struct bloom_contents *filter = create(0, round % HASHES, round);
		u32 len = round / HASHES % 150 + (round < 150 * HASHES ? 0 : 2 * BLOOM_NH_CHUNK);
		u8 *key = arena + ARENA_BYTES - len;

		random_fill(&random, key, len);
		random_fill(&random, blank, sizeof(blank));
		for (u32 i = 0; i < len; i++)
			copy[i] = i < sizeof(blank) ? key[i] & ~blank[i] : key[i];
		ASSERT_EQ(bloom_hash(&filter->hasher, copy, len),
			  bloom_hash_blanked(&filter->hasher, key, len, blank));
		bloom_contents_put(filter);
	}
}

TEST(a_slice_is_as_long_as_it_may_be)
{
	u32 lengths[2 * BLOOM_SLICE_KEYS];
	u64 random = 6;

	for (u32 round = 0; round < 2000; round++) {
		struct bloom_slice slice = { .lengths = lengths };
		u32 left = 1 + random_below(&random, ARRAY_SIZE(lengths)), count = 1;
		u64 bytes;

		for (u32 i = 0; i < left; i++)
			lengths[i] = random_below(&random, 999) ? random_below(&random, 1 << round % 17) : ~0U;
		for (bytes = lengths[0]; count < min(left, BLOOM_SLICE_KEYS) &&
		     bytes + lengths[count] <= BLOOM_SLICE_BYTES; count++)
			bytes += lengths[count];
		ASSERT_EQ(bytes, bloom_cut_slice(&slice, left));
		ASSERT_EQ(count, slice.count);
	}
}

/* Keys of few distinct bytes, so that they repeat, ending at the arena's end. */
static struct bloom_slice random_keys(u64 *random, u8 *arena, u32 *lengths, u32 width)
{
	struct bloom_slice keys = { .end = arena + ARENA_BYTES,
				    .count = random_below(random, MAX_KEYS + 1) };
	u8 *key = arena + ARENA_BYTES;

	keys.lengths = random_below(random, 2) ? NULL : lengths;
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

	for (u32 round = 0; round < 80 * HASHES * ARRAY_SIZE(shapes); round++) {
		u32 shape = round / 80 / HASHES, hash = round / 80 % HASHES;
		struct bloom_contents *batched = create(shape, hash, round);
		struct bloom_contents *single = create(shape, hash, round);

		for (u32 turn = 0; turn < 6; turn++) {
			struct bloom_slice keys = random_keys(&random, arena, lengths, round % 80);
			bool add = turn == 0 || turn == 3;
			const u8 *key = keys.data;
			u32 present;

			keys.op = add ? BLOOM_OP_TEST_AND_ADD : BLOOM_OP_TEST;
			keys.sole = random_below(&random, 2);
			keys.results = results;
			present = native_slice(batched, keys, vector);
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
		bloom_contents_put(batched);
		bloom_contents_put(single);
	}
}

TEST(scalar_batches_equal_test_then_add)
{
	check_batches(_metadata, false);
}

#ifdef __x86_64__
TEST(avx2_batches_equal_test_then_add)
{
	if (!bloom_host_vector_begin())
		SKIP(return, "this CPU has no AVX2");
	check_batches(_metadata, true);
}
#endif

/* Probes that share a word must not make a key look present to itself. */
TEST(the_first_key_is_always_new)
{
	for (u32 shape = 0; shape < ARRAY_SIZE(shapes); shape++) {
		struct bloom_contents *filter = native_create(shapes[shape], 3);

		for (u32 key = 0; key < 2000; key++) {
			memset(filter->words, 0, filter->spec.bits / 8);
			ASSERT_FALSE(native_apply(filter, BLOOM_OP_TEST_AND_ADD, &key, 4));
			ASSERT_TRUE(native_apply(filter, BLOOM_OP_TEST, &key, 4));
		}
		bloom_contents_put(filter);
	}
}

TEST(a_key_that_is_present_writes_nothing)
{
	u8 results[MAX_KEYS];
	u64 keys[MAX_KEYS];

	for (u32 i = 0; i < MAX_KEYS; i++)
		keys[i] = i;
	for (u32 shape = 0; shape < ARRAY_SIZE(shapes); shape++) {
		struct bloom_contents *filter = native_create(shapes[shape], 4);
		struct bloom_slice all = {
			.data = (u8 *)keys, .end = (u8 *)(keys + MAX_KEYS), .width = sizeof(*keys),
			.count = MAX_KEYS, .op = BLOOM_OP_TEST_AND_ADD, .results = results,
		};

		for (u32 i = 0; i < MAX_KEYS; i++)
			native_apply(filter, BLOOM_OP_ADD, &keys[i], sizeof(*keys));
		ASSERT_EQ(0, mprotect(filter->words, filter->spec.bits / 8, PROT_READ));
		for (u32 i = 0; i < MAX_KEYS; i++)
			ASSERT_TRUE(native_apply(filter, BLOOM_OP_TEST_AND_ADD, &keys[i], 8));
		ASSERT_EQ(MAX_KEYS, native_slice(filter, all, true));
		bloom_contents_put(filter);
	}
}

TEST_HARNESS_MAIN
