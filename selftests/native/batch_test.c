// SPDX-License-Identifier: GPL-2.0
/* Every way to the bits agrees: one key, pieces, scalar batches, vectors and the library's lookups. */
#include <kselftest_harness.h>
#include <sys/mman.h>

#include "kmod/core/bits/batch.h"
#include "kmod/core/hash/pieces.h"
#include <kbloom.h>
#include "tools/lib/handle.h"
#include "tools/lib/lookup.h"
#include "selftests/random.h"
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
	BLOCKED(4096, 24), BLOCKED(4096, 32),
	{ .bits = 64, .hashes = 7 },
	{ .bits = 640, .hashes = 64 },
	{ .capacity = 1000, .fp_rate = BLOOM_MIN_RATE, .layout = BLOOM_LAYOUT_CLASSIC },
};

static struct bloom_storage *create(u32 shape, enum bloom_hash hash, u64 seed)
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
	static u8 key[3 * BLOOM_NH_SEGMENT + 100];
	struct bloom_hasher hasher;
	struct bloom_pieces digest;
	u8 seed[BLOOM_SEED_SIZE];
	u64 random = 1;

	for (u32 round = 0; round < 12 * 800; round++) {
		/* Every short length, and those around each end of a chunk. */
		u32 step = round / 12, piece;
		u32 len = step < 600 ? step : (1 + step % 3) * BLOOM_NH_SEGMENT + (step - 600) / 3 - 33;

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
		struct bloom_storage *filter = create(0, round % HASHES, 1);
		u32 len = round / HASHES == 65 ? BLOOM_NH_SEGMENT + 20 : round / HASHES;
		u8 *key = arena + ARENA_BYTES - len;
		u64 hash = bloom_hash(&filter->hasher, key, len);

		ASSERT_EQ(hash, bloom_hash(&filter->hasher, arena, len));
		for (u32 bit = 0; bit < 8 * len; bit++) {
			key[bit / 8] = 1 << bit % 8;
			ASSERT_NE(hash, bloom_hash(&filter->hasher, key, len));
			key[bit / 8] = 0;
		}
		bloom_storage_put(filter);
	}
}

TEST(masking_equals_zeroing_a_copy)
{
	static u8 copy[2 * BLOOM_NH_SEGMENT + 150];
	u8 *arena = guarded_arena(), mask[BLOOM_MASK_BYTES];
	u64 random = 5;

	for (u32 round = 0; round < 300 * HASHES; round++) {
		struct bloom_storage *filter = create(0, round % HASHES, round);
		u32 len = round / HASHES % 150 + (round < 150 * HASHES ? 0 : 2 * BLOOM_NH_SEGMENT);
		u8 *key = arena + ARENA_BYTES - len;

		random_fill(&random, key, len);
		random_fill(&random, mask, sizeof(mask));
		for (u32 i = 0; i < len; i++)
			copy[i] = i < sizeof(mask) ? key[i] & ~mask[i] : key[i];
		ASSERT_EQ(bloom_hash(&filter->hasher, copy, len),
			  bloom_hash_masked(&filter->hasher, key, len, mask));
		bloom_storage_put(filter);
	}
}

TEST(a_chunk_is_as_long_as_it_may_be)
{
	u32 lengths[2 * BLOOM_CHUNK_KEYS];
	u64 random = 6;

	for (u32 round = 0; round < 2000; round++) {
		struct bloom_chunk chunk = { .lengths = lengths };
		u32 left = 1 + random_below(&random, ARRAY_SIZE(lengths)), count = 1;
		u64 bytes;

		for (u32 i = 0; i < left; i++)
			lengths[i] = random_below(&random, 999) ? random_below(&random, 1 << round % 17) : ~0U;
		for (bytes = lengths[0]; count < min(left, BLOOM_CHUNK_KEYS) &&
		     bytes + lengths[count] <= BLOOM_CHUNK_BYTES; count++)
			bytes += lengths[count];
		ASSERT_EQ(bytes, bloom_cut_chunk(&chunk, left));
		ASSERT_EQ(count, chunk.count);
	}
}

/* Keys of few distinct bytes, so that they repeat, ending at the arena's end. */
static struct bloom_chunk random_keys(u64 *random, u8 *arena, u32 *lengths, u32 width)
{
	struct bloom_chunk keys = { .end = arena + ARENA_BYTES,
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
		struct bloom_storage *batched = create(shape, hash, round);
		struct bloom_storage *single = create(shape, hash, round);

		for (u32 turn = 0; turn < 6; turn++) {
			struct bloom_chunk keys = random_keys(&random, arena, lengths, round % 80);
			bool add = turn == 0 || turn == 3;
			const u8 *key = keys.data;
			u32 present;

			keys.op = add ? BLOOM_OP_TEST_AND_ADD : BLOOM_OP_TEST;
			keys.sole = random_below(&random, 2);
			keys.results = results;
			present = native_chunk(batched, keys, vector);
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
		bloom_storage_put(batched);
		bloom_storage_put(single);
	}
}

TEST(scalar_batches_equal_test_then_add)
{
	check_batches(_metadata, false);
}

#ifdef __x86_64__
TEST(avx2_batches_equal_test_then_add)
{
	if (!bloom_env_vector_begin())
		SKIP(return, "this CPU has no AVX2");
	bloom_env_vector_begin()->as_in_module = true;
	check_batches(_metadata, true);
}

TEST(avx512_batches_equal_test_then_add)
{
	if (!cpu_has_avx512())
		SKIP(return, "this CPU has no AVX-512");
	check_batches(_metadata, true);
}
#endif

/* The format's rule, with none of the shortcuts that lookups take. */
static bool array_has(const struct bloom_geometry *geometry, const atomic64_t *words, u64 hash)
{
	bool present = true;

	for (u32 visit = 0; visit < geometry->visits; visit++, hash = bloom_remix(hash)) {
		struct bloom_probe probe[2] = { bloom_locate_classic(geometry, hash) };

		if (bloom_is_blocked(geometry))
			bloom_locate_blocked(geometry, hash, probe);
		present &= !bloom_missing(words, probe[0]) && !bloom_missing(words, probe[1]);
	}
	return present;
}

static u32 count_arrays(const struct bloom_storage *filter)
{
	return filter->state ? BLOOM_LEVELS_USED(bloom_levels_state(levels_of(filter))) : 1;
}

static struct bloom_level array_of(const struct bloom_storage *filter, u32 index)
{
	return filter->state ? levels_of(filter)->level[index] :
			       (struct bloom_level){ filter->plan.geometry, filter->words };
}

static bool filter_has(const struct bloom_storage *filter, const u8 *key, u32 len)
{
	struct bloom_pieces pieces;
	bool present = false;
	u64 hash;

	bloom_pieces_init(&pieces, &filter->hasher);
	bloom_pieces_update(&pieces, key, len);
	hash = bloom_pieces_final(&pieces);
	for (u32 i = 0; i < count_arrays(filter); i++) {
		struct bloom_level array = array_of(filter, i);

		present |= array_has(&array.geometry, array.words, hash);
	}
	return present;
}

/* Set nearly all bits, so that many keys lack just one; and forbid writes. */
static void crowd(struct bloom_storage *filter, u64 *random)
{
	for (u32 i = 0; i < count_arrays(filter); i++) {
		struct bloom_level array = array_of(filter, i);
		u32 one_in = bloom_hashes(&array.geometry) / (count_arrays(filter) > 1 ? 2 : 1) + 1;

		for (u64 bit = 0; bit < array.geometry.bits; bit++)
			if (random_below(random, one_in))
				array.words[bit / 64].counter |= htole64(1ULL << bit % 64);
		if (mprotect(array.words, array.geometry.bits / 8, PROT_READ))
			abort();
	}
}

/* The lookup that a CPU without AVX-512 gets. */
static kbloom_lookup_fn *narrow_lookup(const struct bloom_storage *filter)
{
	kbloom_lookup_fn *lookup = NULL;

#ifdef __x86_64__
	if (bloom_env_vector_begin())
		lookup = kbloom_choose_avx2_lookup(filter);
#endif
	return lookup ?: kbloom_choose_lookup(filter);
}

/* The lookup is chosen before the filter grows. Keys touch both ends of the arena. */
static void check_lookups(struct __test_metadata *_metadata, struct bloom_storage *filter,
			  u32 arrays, u8 *arena)
{
	kbloom_lookup_fn *lookup = kbloom_choose_lookup(filter), *narrow = narrow_lookup(filter);
	struct bloom_vector_space *space = bloom_env_vector_begin();
	u8 results[3][MAX_KEYS];
	u32 lengths[MAX_KEYS], answers[2] = {};
	u64 random = 7;

	for (u64 key = 0; count_arrays(filter) < arrays; key++)
		native_apply(filter, BLOOM_OP_ADD, &key, sizeof(key));
	crowd(filter, &random);
	for (u32 width = 0; width < 150; width++) {
		struct bloom_chunk keys = random_keys(&random, arena, lengths, width % 3 ? width : 16);
		const u8 *key = keys.data;

		keys.op = BLOOM_OP_TEST;
		/* No vectors, those of the module, and the widest. */
		for (u32 vector = 0; vector < 3; vector++) {
			if (space) {
				space->few_present = width % 2;
				space->as_in_module = vector == 1;
			}
			keys.results = results[vector];
			native_chunk(filter, keys, vector);
		}
		for (u32 i = 0; i < keys.count; key += lengths[i++]) {
			int present = filter_has(filter, key, lengths[i]);

			ASSERT_EQ(present, lookup(filter, key, lengths[i]));
			ASSERT_EQ(present, narrow(filter, key, lengths[i]));
			ASSERT_EQ(present, native_apply(filter, BLOOM_OP_TEST, key, lengths[i]));
			ASSERT_EQ(present, results[0][i]);
			ASSERT_EQ(present, results[1][i]);
			ASSERT_EQ(present, results[2][i]);
			answers[present]++;
		}
		ASSERT_EQ(filter_has(filter, arena, width), lookup(filter, arena, width));
	}
	ASSERT_GT(answers[0], 0);
	ASSERT_GT(answers[1], 0);
	bloom_storage_put(filter);
}

TEST(all_lookups_agree_on_bits)
{
	u8 *arena = guarded_arena();

	for (u32 i = 0; i < HASHES * ARRAY_SIZE(shapes); i++)
		check_lookups(_metadata, create(i / HASHES, i % HASHES, i), 1, arena);
}

/* Batches take other paths in an array that is too large for the cache. */
TEST(all_lookups_agree_on_large_arrays)
{
	static const struct bloom_spec specs[] = {
		{ .capacity = 600000, .fp_rate = BLOOM_RATE_ONE / 1000, .hash = BLOOM_HASH_NH },
		{ .capacity = 200000, .fp_rate = BLOOM_RATE_ONE / 1000000000, .hash = BLOOM_HASH_NH,
		  .kind = BLOOM_KIND_GROWING },
	};

	for (u32 i = 0; i < ARRAY_SIZE(specs); i++) {
		struct bloom_storage *filter = native_create(specs[i], 1);

		ASSERT_GT(filter->plan.geometry.lines, BLOOM_CACHED_LINES);
		check_lookups(_metadata, filter, 1, guarded_arena());
	}
}

/* At the loosest rates the levels differ in their bits a word. */
TEST(all_lookups_agree_on_growing_filters)
{
	static const double rates[] = { 0.5, 0.2, 0.01, 1e-5, 1e-9 };
	u8 *arena = guarded_arena();

	for (u32 i = 0; i < 2 * HASHES * ARRAY_SIZE(rates); i++) {
		struct bloom_spec spec = {
			.kind = BLOOM_KIND_GROWING, .capacity = 200, .hash = i / 2 % HASHES,
			.fp_rate = rates[i / 2 / HASHES] * BLOOM_RATE_ONE + 0.5,
		};

		check_lookups(_metadata, native_create(spec, i), i % 2 ? 4 : 1, arena);
	}
}

TEST(a_lookup_checks_short_prefixes)
{
	const struct bloom_net_key short_key = { .address = { 0x20 }, .bytes = 1 };
	const struct bloom_net_key long_key = { .address = { 0x20 }, .bytes = 4 };

	for (u32 grows = 0; grows < 2; grows++) {
		struct bloom_storage *filter = native_create((struct bloom_spec){
			.kind = grows ? BLOOM_KIND_GROWING : BLOOM_KIND_BITS, .capacity = 100,
			.hash = BLOOM_HASH_NH, .key.type = BLOOM_KEY_NET,
		}, 1);
		kbloom_lookup_fn *lookup = kbloom_choose_lookup(filter);

		memset(filter->words, 0xff, filter->plan.words * sizeof(u64));
		ASSERT_EQ(1, lookup(filter, &long_key, sizeof(long_key)));
		ASSERT_EQ(0, lookup(filter, &short_key, sizeof(short_key)));
		bloom_allow_every_prefix(filter);
		ASSERT_EQ(1, lookup(filter, &short_key, sizeof(short_key)));
		bloom_storage_put(filter);
	}
}

TEST(lookups_follow_a_swap)
{
	static const struct kbloom_definition definitions[] = {
		{}, { 100, 1e-3, .kind = KBLOOM_BITS }, { 100, .kind = KBLOOM_SLOTS },
		{ 100, .window_ns = 3600 * 1000000000ULL, .kind = KBLOOM_BITS },
	};
	const u32 count = ARRAY_SIZE(definitions);

	for (u32 pair = 0; pair < count * count; pair++) {
		struct kbloom *filters[2];

		for (u32 i = 0; i < 2; i++) {
			struct kbloom_definition seeded = definitions[i ? pair / count : pair % count];

			seeded.flags = BLOOM_SPEC_F_SEED;
			ASSERT_EQ(0, kbloom_create(&seeded, 0, &filters[i]));
			ASSERT_EQ(0, kbloom_apply(filters[i], BLOOM_OP_ADD, &i, sizeof(i)));
		}
		ASSERT_EQ(0, kbloom_swap(filters[0], filters[1]));
		for (u32 i = 0; i < 2; i++) {
			for (u32 key = 0; key < 2; key++)
				ASSERT_EQ(key != i, kbloom_apply(filters[i], BLOOM_OP_TEST, &key, 4));
			kbloom_close(filters[i]);
		}
	}
}

/* Its plain stores must set the same bits, and fill the same levels, as locked ones. */
TEST(single_keys_of_one_thread_equal_shared_ones)
{
	for (u32 round = 0; round < 4; round++) {
		const struct kbloom_definition definition = {
			round & 1 ? 100 : 3000, 1e-6, .kind = round & 1 ? KBLOOM_GROWING : KBLOOM_BITS,
			.flags = BLOOM_SPEC_F_SEED,
		};
		enum bloom_op op = round & 2 ? BLOOM_OP_ADD : BLOOM_OP_TEST_AND_ADD;
		const struct bloom_storage *shared, *alone;
		struct kbloom *filters[2];

		ASSERT_EQ(0, kbloom_create(&definition, 0, &filters[0]));
		ASSERT_EQ(0, kbloom_create(&definition, KBLOOM_ONE_THREAD, &filters[1]));
		for (u32 i = 0; i < 4 * 3000; i++) {
			u32 key = i / 4;
			int present = kbloom_apply(filters[i % 2], op, &key, sizeof(key));

			ASSERT_LE(0, present);
			if (op == BLOOM_OP_TEST_AND_ADD)
				ASSERT_EQ(i / 2 % 2, present);
		}
		shared = filters[0]->storage;
		alone = filters[1]->storage;
		ASSERT_EQ(count_arrays(shared), count_arrays(alone));
		for (u32 i = 0; i < count_arrays(shared); i++)
			ASSERT_EQ(0, memcmp(array_of(shared, i).words, array_of(alone, i).words,
					    array_of(shared, i).geometry.bits / 8));
		kbloom_close(filters[0]);
		kbloom_close(filters[1]);
	}
}

/* Probes that share a word must not make a key look present to itself. */
TEST(the_first_key_is_always_new)
{
	for (u32 shape = 0; shape < ARRAY_SIZE(shapes); shape++) {
		struct bloom_storage *filter = native_create(shapes[shape], 3);

		for (u32 key = 0; key < 2000; key++) {
			memset(filter->words, 0, filter->spec.bits / 8);
			ASSERT_FALSE(native_apply(filter, BLOOM_OP_TEST_AND_ADD, &key, 4));
			ASSERT_TRUE(native_apply(filter, BLOOM_OP_TEST, &key, 4));
		}
		bloom_storage_put(filter);
	}
}

TEST(a_key_that_is_present_writes_nothing)
{
	u8 results[MAX_KEYS];
	u64 keys[MAX_KEYS];

	for (u32 i = 0; i < MAX_KEYS; i++)
		keys[i] = i;
	for (u32 shape = 0; shape < ARRAY_SIZE(shapes); shape++) {
		struct bloom_storage *filter = native_create(shapes[shape], 4);
		struct bloom_chunk all = {
			.data = (u8 *)keys, .end = (u8 *)(keys + MAX_KEYS), .width = sizeof(*keys),
			.count = MAX_KEYS, .op = BLOOM_OP_TEST_AND_ADD, .results = results,
		};

		for (u32 i = 0; i < MAX_KEYS; i++)
			native_apply(filter, BLOOM_OP_ADD, &keys[i], sizeof(*keys));
		ASSERT_EQ(0, mprotect(filter->words, filter->spec.bits / 8, PROT_READ));
		for (u32 i = 0; i < MAX_KEYS; i++)
			ASSERT_TRUE(native_apply(filter, BLOOM_OP_TEST_AND_ADD, &keys[i], 8));
		ASSERT_EQ(MAX_KEYS, native_chunk(filter, all, true));
		bloom_storage_put(filter);
	}
}

/* A chunk cannot set room aside in a level that is nearly full, and must still miss no key. */
TEST(one_new_key_among_seen_ones_enters_a_full_level)
{
	const struct bloom_spec spec = {
		.kind = BLOOM_KIND_GROWING, .capacity = MAX_KEYS, .fp_rate = BLOOM_RATE_ONE / 1000000,
	};
	u8 results[MAX_KEYS];
	u64 keys[MAX_KEYS];

	for (u32 fresh = 0; fresh <= MAX_KEYS; fresh++) {
		struct bloom_storage *filter = native_create(spec, 4);
		struct bloom_chunk all = {
			.data = (u8 *)keys, .end = (u8 *)(keys + MAX_KEYS), .width = sizeof(*keys),
			.count = MAX_KEYS, .op = BLOOM_OP_TEST_AND_ADD, .results = results,
		};

		for (u32 i = 0; i < MAX_KEYS; i++) {
			keys[i] = i;
			if (i != fresh)
				native_apply(filter, BLOOM_OP_ADD, &keys[i], sizeof(*keys));
		}
		memset(results, 2, sizeof(results));
		native_chunk(filter, all, true);
		for (u32 i = 0; i < MAX_KEYS; i++) {
			ASSERT_EQ(i != fresh, results[i]);
			ASSERT_TRUE(native_apply(filter, BLOOM_OP_TEST, &keys[i], sizeof(*keys)));
		}
		bloom_storage_put(filter);
	}
}

TEST_HARNESS_MAIN
