// SPDX-License-Identifier: GPL-2.0
/* Keying a packet and testing-and-adding it in a window, as a mirror port does. */
#include <assert.h>
#include <linux/if_ether.h>
#include <stdio.h>

#include "../../kmod/core/packet/packet.h"
#include "../native/filter.h"
#include "results.h"

#define CAPACITY	200000
#define RATE		1e-6
#define RING		64
#define PROBES		20000000
#define SERIAL_OFFSET	28
#define SAMPLE_WINDOWS	3

/* 10 Gb/s of the smallest packets, so that a window of slots is always full. */
#define PACKET_NS	67

/* What the kernel's local_clock() does: read the cycle counter, and scale it. */
static noinline u64 local_clock(void)
{
#ifdef __x86_64__
	return mul_u64_u64_shr(__builtin_ia32_rdtsc(), 1ULL << 31 | 1, 32);
#else
	return now_ns();
#endif
}

/*
 * The module reads that clock for each packet. So does this, but then goes by a steady rate,
 * so that the table's load does not depend on the machine. The sweep runs here too.
 */
static __always_inline void tell_time(struct bloom_contents *filter, u64 hash, u64 serial)
{
	struct bloom_place place = bloom_place_of(slots_of(filter), hash);

	bloom_slots_prefetch(slots_of(filter), &place);
	if (local_clock())
		native_advance(filter, serial * PACKET_NS);
}

/* Distinct UDP packets, from a ring of buffers that stays in the cache. */
static u32 offer(struct bloom_contents *filter, enum bloom_op op, u32 len, u64 first, u32 count)
{
	static u8 ring[RING][1500];
	const u8 header[] = { 0x45, 0, len >> 8, len, [8] = 64, 17 };
	u32 present = 0;
	u64 hash;

	for (int i = 0; i < RING; i++)
		memcpy(ring[i], header, sizeof(header));
	/* Numbered half a ring ahead, as a NIC's writes are long done too. */
	for (u64 serial = first - RING / 2; serial != first + count; serial++) {
		struct bloom_frame frame = { ring[serial % RING], len, len, ETH_P_IP };
		u64 later = serial + RING / 2;

		memcpy(ring[later % RING] + SERIAL_OFFSET, &later, sizeof(later));
		if (serial < first ||
		    bloom_frame_hash(&frame, &filter->spec.key, 0, &filter->hasher, &hash))
			continue;
		if (filter->spec.kind == BLOOM_KIND_SLOTS)
			tell_time(filter, hash, op == BLOOM_OP_TEST ? 0 : serial);
		present += native_apply_hash(filter, op, hash);
	}
	return present;
}

static const struct {
	const char *name;
	enum bloom_kind kind;
	enum bloom_hash hash;
} entrants[] = {
	{ "bloom", BLOOM_KIND_BITS, BLOOM_HASH_JHASH },
	{ "bloom/siphash", BLOOM_KIND_BITS, BLOOM_HASH_SIPHASH },
	{ "bloom/nh", BLOOM_KIND_BITS, BLOOM_HASH_NH },
	{ "bloom/slots", BLOOM_KIND_SLOTS, BLOOM_HASH_NH },
};

/* A sample is three windows of new packets, which takes in one sweep, and then one of copies. */
static void sample(struct bloom_contents *filter, u32 len, u64 serial, struct row rows[2])
{
	double start, spent = 0;
	u32 seen = 0;

	for (int window = 0; window < SAMPLE_WINDOWS; window++, serial += CAPACITY) {
		if (filter->spec.kind == BLOOM_KIND_BITS) {
			native_advance(filter, serial * PACKET_NS);
		}
		start = now_ns();
		seen += offer(filter, BLOOM_OP_TEST_AND_ADD, len, serial, CAPACITY);
		spent += now_ns() - start;
	}
	assert(seen < 10);
	rows[0].ns[rows[0].rounds++] = spent / SAMPLE_WINDOWS / CAPACITY;

	start = now_ns();
	seen = offer(filter, BLOOM_OP_TEST_AND_ADD, len, serial - CAPACITY, CAPACITY);
	rows[1].ns[rows[1].rounds++] = (now_ns() - start) / CAPACITY;
	assert(seen == CAPACITY);
}

/* The entrants take turns, so that a busy spell of the machine slows them alike. */
static void bench_size(u32 len, const char *key)
{
	struct bloom_contents *filters[ARRAY_SIZE(entrants)];
	struct row rows[ARRAY_SIZE(entrants)][2];
	u32 probes = PROBES / (len / 200 + 1);
	u64 serial = RING;

	for (u32 i = 0; i < ARRAY_SIZE(entrants); i++) {
		filters[i] = native_create((struct bloom_spec){
			CAPACITY, RATE * BLOOM_RATE_ONE, .window_ns = CAPACITY * PACKET_NS,
			.kind = entrants[i].kind, .hash = entrants[i].hash,
			.key.type = BLOOM_KEY_PACKET }, 1);
		rows[i][0] = (struct row){ entrants[i].name, key, CAPACITY, RATE, "window-new",
					   "single", 1 };
		rows[i][1] = rows[i][0];
		rows[i][1].op = "window-seen";
	}
	for (int round = 0; round < 9; round++, serial += SAMPLE_WINDOWS * CAPACITY)
		for (u32 i = 0; i < ARRAY_SIZE(entrants); i++)
			sample(filters[i], len, serial, rows[i]);
	for (u32 i = 0; i < ARRAY_SIZE(entrants); i++) {
		double rate = (double)offer(filters[i], BLOOM_OP_TEST, len, serial, probes) / probes;

		for (int again = 0; again < 2; again++) {
			rows[i][again].measured_rate = rate;
			rows[i][again].bits_per_key = 64.0 * filters[i]->plan.words / CAPACITY;
			print_row(&rows[i][again]);
		}
		bloom_contents_put(filters[i]);
	}
}

void bench_packets(void)
{
	bench_size(64, "packet-64");
	bench_size(1500, "packet-1500");
}
