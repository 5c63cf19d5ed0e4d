// SPDX-License-Identifier: GPL-2.0
/* Repeated TCP segments on several sources: the module's rule, beside that of bloom-pcap. */
#include <kselftest_harness.h>
#include <pthread.h>

#include "../../kmod/core/filter/sources.h"
#include "../../kmod/core/segments.h"
#include "../../tools/pcap/tallies.c"
#include "../cpus.h"
#include "../frames.h"
#include "../random.h"
#include "filter.h"

#define WINDOW_NS	80000000
#define SOURCES		4

void *allocate(size_t count, size_t size)
{
	return calloc(count, size);
}

static struct bloom_contents *create(u8 kind, u32 flags, u64 capacity)
{
	struct bloom_spec spec = { capacity, kind == BLOOM_KIND_BITS ? 1e-9 * BLOOM_RATE_ONE : 0,
				   .window_ns = WINDOW_NS, .kind = kind, .flags = flags };

	return native_create(spec, 1);
}

static bool is_bare(const struct frame *frame)
{
	u32 len = frame->len - ETH_HLEN;
	struct bloom_frame bytes = { frame->bytes + ETH_HLEN, len, len,
				     get_unaligned_be16(frame->bytes + 2 * ETH_ALEN) };

	return bloom_frame_is_bare_segment(&bytes, false);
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

TEST(within_a_window_each_verdict_is_that_of_bloom_pcap)
{
	for (int variant = 0; variant < 4; variant++) {
		struct bloom_contents *filter = create(variant & 1 ? BLOOM_KIND_BITS : BLOOM_KIND_SLOTS,
						       variant & 2 ? BLOOM_SPEC_F_REFRESH : 0, 100000);
		struct tallies tallies = { WINDOW_NS, 100000, variant & 2 };
		u64 random = 1;

		for (u64 i = 0; i < 40000; i++) {
			/* Some segments come thousands of times, and some once. */
			u64 hash = scramble(random_below(&random, 1 << random_below(&random, 14)));
			u32 source = 1 + random_below(&random, SOURCES);

			native_advance(filter, i * 1000);
			ASSERT_EQ(tally_is_copy(&tallies, hash, source, i * 1000),
				  bloom_apply_from_source(filter, hash, source));
		}
		free(tallies.table);
		bloom_contents_put(filter);
	}
}

/* One segment goes on for 1,000 windows. Its copy comes @lag_ns later, and some are missing. */
static u32 passed_of_a_long_run(struct bloom_contents *filter, u32 packets, u32 lag_ns)
{
	u64 random = 1, now = 0;
	u32 passed = 0;

	for (u32 i = 0; i < packets; i++) {
		native_advance(filter, now += random_below(&random, 2000ULL * WINDOW_NS / packets));
		passed += !bloom_apply_from_source(filter, 7, 1);
		native_advance(filter, now += lag_ns);
		if (random_below(&random, 10))
			passed += !bloom_apply_from_source(filter, 7, 2);
	}
	bloom_contents_put(filter);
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

static int apply_and_tick(const struct bloom_contents *contents, enum bloom_op op, u64 hash)
{
	int ret = real_kind->apply(contents, op, hash);

	if (op != BLOOM_OP_TEST && !--adds_until_tick)
		native_advance((struct bloom_contents *)contents, WINDOW_NS / 8 + 1000);
	return ret;
}

TEST(nor_if_the_clock_ticks_between_the_mark_and_the_ticket)
{
	for (u64 later = WINDOW_NS; later < 2 * WINDOW_NS; later += WINDOW_NS / 16) {
		struct bloom_contents *filter = create(BLOOM_KIND_SLOTS, 0, 100);
		struct bloom_kind_ops ticking = *filter->kind;

		real_kind = filter->kind;
		ticking.apply = apply_and_tick;
		filter->kind = &ticking;
		adds_until_tick = 1;
		EXPECT_EQ(0, bloom_apply_from_source(filter, 7, 1));
		filter->kind = real_kind;
		native_advance(filter, later);
		EXPECT_EQ(0, bloom_apply_from_source(filter, 7, 1));
		bloom_contents_put(filter);
	}
}

TEST(past_the_last_number_all_pass)
{
	struct bloom_contents *filter = create(BLOOM_KIND_SLOTS, 0, 4 * BLOOM_MAX_REPEATS);

	for (u32 i = 0; i < 65536 + 10; i++) {
		ASSERT_EQ(0, bloom_apply_from_source(filter, 7, 1));
		ASSERT_EQ(i < 65536, bloom_apply_from_source(filter, 7, 2));
	}
	bloom_contents_put(filter);
}

#define SEGMENTS	20000
#define REPEATS		3

struct side {
	struct bloom_contents *filter;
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
			side->passed[i] += !bloom_apply_from_source(side->filter, scramble(i), side->source);
	}
	return NULL;
}

TEST(two_cpus_pass_as_many_as_one_source_had)
{
	for (u32 second_source = 1; second_source <= 2; second_source++) {
		struct bloom_contents *filter = create(BLOOM_KIND_SLOTS, 0, 20 * SEGMENTS);
		unsigned int arrivals = 0;
		struct side sides[2] = { { filter, &arrivals, 0, 1 }, { filter, &arrivals, 1, second_source } };
		pthread_t other;

		ASSERT_EQ(0, pthread_create(&other, NULL, send_repeats, &sides[1]));
		send_repeats(&sides[0]);
		pthread_join(other, NULL);
		for (u32 i = 0; i < SEGMENTS; i++)
			ASSERT_EQ(second_source == 1 ? 2 * REPEATS : REPEATS,
				  sides[0].passed[i] + sides[1].passed[i]);
		bloom_contents_put(filter);
	}
}

TEST_HARNESS_MAIN
