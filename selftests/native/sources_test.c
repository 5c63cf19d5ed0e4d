// SPDX-License-Identifier: GPL-2.0
/* Repeated TCP segments: which packets they are, their places, and how they are counted. */
#include <kselftest_harness.h>
#include <pthread.h>

#include "kmod/core/sources.h"
#include "selftests/cpus.h"
#include "selftests/frames.h"
#include "selftests/random.h"
#include "filter.h"
#include "split_frame.h"

#define WINDOW_NS	80000000
#define SOURCES		4

static int count(const struct bloom_storage *storage, u64 hash, u32 place)
{
	return bloom_count_repeat(&(struct bloom_repeat){ storage, NULL, hash, place });
}

static struct bloom_storage *create(u8 kind, u32 flags, u64 capacity)
{
	struct bloom_spec spec = { capacity, kind == BLOOM_KIND_BITS ? 1e-9 * BLOOM_RATE_ONE : 0,
				   .window_ns = WINDOW_NS, .kind = kind, .flags = flags };

	return native_create(spec, 1);
}

static struct bloom_origin origin_with_head(const struct frame *frame, u32 head_len, u16 vlan)
{
	static const struct bloom_key_spec key = { BLOOM_KEY_PACKET };
	static const struct bloom_hasher hasher = { .jhash = { 1, 2, 3 } };
	const u8 *bytes = frame->bytes + ETH_HLEN;
	struct split_frame split = {
		{ bytes, head_len, frame->len - ETH_HLEN, get_unaligned_be16(bytes - ETH_TLEN), vlan,
		  .copy = copy_split },
		bytes,
	};
	struct bloom_origin origin;
	u64 hash;

	if (bloom_frame_hash_and_origin(&split.frame, &key, &hasher, &hash, &origin) ||
	    hash != split_hash(split.frame, head_len, &key, 0, &hasher))
		abort();
	return origin.bare ? origin : (struct bloom_origin){};
}

/* A frame in one piece takes a shorter path than one that is split, and both must agree. */
static struct bloom_origin origin_of(const struct frame *frame, u16 stripped_vlan)
{
	struct bloom_origin whole = origin_with_head(frame, frame->len - ETH_HLEN, stripped_vlan);
	struct bloom_origin split = origin_with_head(frame, 10, stripped_vlan);

	if (whole.bare != split.bare || whole.id != split.id || whole.place != split.place)
		abort();
	return whole;
}

static bool is_bare(const struct frame *frame)
{
	return origin_of(frame, 0).bare;
}

static struct frame make_ack(bool ipv6, u16 vlan)
{
	struct frame frame = make_frame((struct recipe){ ipv6, IPPROTO_TCP, 0, { vlan } });

	frame.bytes[frame.transport + 12] = 5 << 4;
	return frame;
}

TEST(a_fragment_is_not_bare)
{
	struct frame frame = make_ack(false, 0);

	EXPECT_TRUE(is_bare(&frame));
	frame.bytes[frame.network + 6] = 0x20;
	EXPECT_FALSE(is_bare(&frame));
}

TEST(the_ttl_and_the_vlan_make_a_place)
{
	for (int ipv6 = 0; ipv6 < 2; ipv6++) {
		struct frame plain = make_ack(ipv6, 0), tagged = make_ack(ipv6, 7), routed = plain;
		struct frame bridged = plain;
		u64 place = origin_of(&plain, 0).place;

		routed.bytes[routed.network + (ipv6 ? 7 : 8)]--;
		bridged.bytes[ETH_ALEN]++;
		EXPECT_EQ(ipv6 ? 0 : 0x1234, origin_of(&plain, 0).id);
		EXPECT_EQ(place, origin_of(&bridged, 0).place);
		EXPECT_NE(place, origin_of(&routed, 0).place);
		EXPECT_NE(place, origin_of(&tagged, 0).place);
		EXPECT_EQ(origin_of(&tagged, 0).place, origin_of(&plain, 7).place);
		plain = make_frame((struct recipe){ ipv6, IPPROTO_TCP, 0, { 9, 7 } });
		plain.bytes[plain.transport + 12] = 5 << 4;
		EXPECT_EQ(origin_of(&tagged, 9).place, origin_of(&plain, 0).place);
	}
}

TEST(only_tcp_with_no_payload_is_bare)
{
	for (int variant = 0; variant < 8; variant++) {
		struct recipe recipe = { variant & 1, IPPROTO_TCP, 12, { variant & 2 },
					 .extension_len = variant & 4 ? 8 : 0 };
		struct frame frame = make_frame(recipe);

		/* The twelve bytes are options, or else a payload. */
		frame.bytes[frame.transport + 12] = 8 << 4;
		EXPECT_TRUE(is_bare(&frame));
		frame.bytes[frame.transport + 12] = 5 << 4;
		EXPECT_FALSE(is_bare(&frame));
		frame.len -= 12;
		EXPECT_FALSE(is_bare(&frame));

		recipe.protocol = IPPROTO_UDP;
		frame = make_frame(recipe);
		frame.bytes[frame.transport + 12] = 5 << 4;
		EXPECT_FALSE(is_bare(&frame));
	}
}

TEST(within_a_window_a_segment_passes_as_often_as_one_place_had_it)
{
	for (int variant = 0; variant < 4; variant++) {
		struct bloom_storage *filter = create(variant & 1 ? BLOOM_KIND_BITS : BLOOM_KIND_SLOTS,
						      variant & 2 ? BLOOM_SPEC_F_REFRESH : 0, 100000);
		u32 seen[1 << 13][SOURCES] = {}, passed[1 << 13] = {};
		u64 random = 1;

		for (u64 i = 0; i < 40000; i++) {
			/* Some segments come thousands of times, and some once. */
			u32 segment = random_below(&random, 1 << random_below(&random, 14));
			u32 place = random_below(&random, SOURCES);
			bool is_copy = ++seen[segment][place] <= passed[segment];

			native_advance(filter, i * 1000);
			ASSERT_EQ(is_copy, count(filter, scramble(segment), 1 + place));
			passed[segment] += !is_copy;
		}
		bloom_storage_put(filter);
	}
}

/* Unless NULL, the next caller stalls once it has the time, and this happens meanwhile. */
static void (*during_stall)(void);
static struct bloom_storage *overtaken;

typeof(bloom_env_now) __real_bloom_env_now;

u64 __wrap_bloom_env_now(const struct bloom_env *env)
{
	void (*event)(void) = during_stall;
	u64 now = __real_bloom_env_now(env);

	during_stall = NULL;
	if (event)
		event();
	return now;
}

static void another_place_gets_the_segment(void)
{
	native_advance(overtaken, WINDOW_NS / 2);
	count(overtaken, 7, 2);
}

TEST(a_place_that_was_overtaken_loses_no_repeat)
{
	struct bloom_storage *filter = create(BLOOM_KIND_SLOTS, 0, 1000);

	overtaken = filter;
	during_stall = another_place_gets_the_segment;
	EXPECT_EQ(1, count(filter, 7, 1));
	native_advance(filter, WINDOW_NS * 5 / 4);
	EXPECT_EQ(0, count(filter, 7, 1));
	bloom_storage_put(filter);
}

static void other_keys_take_expired_slots(void)
{
	native_advance(overtaken, 2 * WINDOW_NS);
	for (int key = 0; key < 20; key++)
		native_apply(overtaken, BLOOM_OP_ADD, &key, sizeof(key));
}

/* In some rounds, the local key is overwritten and the global key is not. */
TEST(nor_does_one_whose_keys_expired_while_it_stalled)
{
	for (u64 round = 0; round < 100; round++) {
		u64 hash;

		overtaken = create(BLOOM_KIND_SLOTS, 0, 100);
		hash = bloom_hash(&overtaken->hasher, &round, sizeof(round));
		ASSERT_EQ(0, count(overtaken, hash, 1));
		during_stall = other_keys_take_expired_slots;
		ASSERT_EQ(0, count(overtaken, hash, 1));
		bloom_storage_put(overtaken);
	}
}

/* One segment goes on for 1,000 windows. Its copy comes @lag_ns later, and some are missing. */
static u32 passed_of_a_long_run(struct bloom_storage *filter, u32 packets, u32 lag_ns)
{
	u64 random = 1, now = 0;
	u32 passed = 0;

	for (u32 i = 0; i < packets; i++) {
		native_advance(filter, now += random_below(&random, 2000ULL * WINDOW_NS / packets));
		passed += !count(filter, 7, 1);
		native_advance(filter, now += lag_ns);
		if (random_below(&random, 10))
			passed += !count(filter, 7, 2);
	}
	bloom_storage_put(filter);
	return passed;
}

TEST(no_repeat_is_lost_as_the_window_moves)
{
	for (int variant = 0; variant < 4; variant++) {
		u8 kind = variant & 1 ? BLOOM_KIND_BITS : BLOOM_KIND_SLOTS;
		u32 flags = variant & 2 ? BLOOM_SPEC_F_REFRESH : 0;

		for (u32 packets = 1000; packets <= 25000; packets *= 5) {
			u32 passed = passed_of_a_long_run(create(kind, flags, 10000), packets,
							  WINDOW_NS / 100);

			TH_LOG("kind %u, flags %u: %u of %u passed", kind, flags, passed, packets);
			EXPECT_GE(passed, packets);
			EXPECT_LE(passed, packets + packets / 10);
		}
	}
}

static const struct bloom_kind_ops *real_kind;
static int adds_until_tick;

static int apply_and_tick(const struct bloom_storage *storage, enum bloom_op op, u64 hash)
{
	int ret = real_kind->apply(storage, op, hash);

	if (op != BLOOM_OP_TEST && !--adds_until_tick)
		native_advance((struct bloom_storage *)storage, WINDOW_NS / 8 + 1000);
	return ret;
}

TEST(nor_if_the_clock_ticks_between_the_local_and_the_global_key)
{
	for (u64 later = WINDOW_NS; later < 2 * WINDOW_NS; later += WINDOW_NS / 16) {
		struct bloom_storage *filter = create(BLOOM_KIND_SLOTS, 0, 100);
		struct bloom_kind_ops ticking = *filter->kind;

		real_kind = filter->kind;
		ticking.apply = apply_and_tick;
		filter->kind = &ticking;
		adds_until_tick = 1;
		EXPECT_EQ(0, count(filter, 7, 1));
		filter->kind = real_kind;
		native_advance(filter, later);
		EXPECT_EQ(0, count(filter, 7, 1));
		bloom_storage_put(filter);
	}
}

TEST(past_the_last_number_all_pass)
{
	struct bloom_storage *filter = create(BLOOM_KIND_SLOTS, 0, 4 * BLOOM_MAX_REPEATS);

	for (u32 i = 0; i < 65536 + 10; i++) {
		ASSERT_EQ(0, count(filter, 7, 1));
		ASSERT_EQ(i < 65536, count(filter, 7, 2));
	}
	bloom_storage_put(filter);
}

#define SEGMENTS	20000
#define REPEATS		3

struct side {
	struct bloom_storage *filter;
	unsigned int *arrivals;
	u32 cpu, source;
	u8 passed[SEGMENTS];
};

static void *send_repeats(void *shared)
{
	struct side *side = shared;

	pin_to_cpu(side->cpu);
	for (u32 i = 0; i < SEGMENTS; i++) {
		/* Meeting for every segment would crawl on a busy machine. */
		if (i % 64 == 0)
			meet(side->arrivals, 2);
		for (int repeat = 0; repeat < REPEATS; repeat++)
			side->passed[i] += !count(side->filter, scramble(i), side->source);
	}
	return NULL;
}

TEST(two_cpus_pass_as_many_as_one_source_had)
{
	for (u32 second_source = 1; second_source <= 2; second_source++) {
		struct bloom_storage *filter = create(BLOOM_KIND_SLOTS, 0, 20 * SEGMENTS);
		unsigned int arrivals = 0;
		struct side sides[2] = { { filter, &arrivals, 0, 1 }, { filter, &arrivals, 1, second_source } };
		pthread_t other;

		ASSERT_EQ(0, pthread_create(&other, NULL, send_repeats, &sides[1]));
		send_repeats(&sides[0]);
		pthread_join(other, NULL);
		for (u32 i = 0; i < SEGMENTS; i++)
			ASSERT_EQ(second_source == 1 ? 2 * REPEATS : REPEATS,
				  sides[0].passed[i] + sides[1].passed[i]);
		bloom_storage_put(filter);
	}
}

TEST_HARNESS_MAIN
