// SPDX-License-Identifier: GPL-2.0
/* Keying a packet and testing-and-adding it in a window, as a mirror port does. */
#include <assert.h>
#include <linux/if_ether.h>
#include <stdio.h>

#include "kmod/core/packet/packet.h"
#include "selftests/native/filter.h"
#include "results.h"

#define RATE		1e-6
#define RING		64
#define PROBES		20000000
#define SERIAL_OFFSET	28
#define SAMPLE_PACKETS	600000
#define ROUNDS		9

/* 10 Gb/s of the smallest packets, so that a window of slots is always full. */
#define PACKET_NS	67

/* Unless 0, when the packet came that a window of slots is being offered. */
static u64 packet_time;

typeof(bloom_env_now) __real_bloom_env_now;

/*
 * The linker sends the core's calls here. The module's clock waits for earlier reads, reads the
 * cycle counter and scales it. So does this, but it then goes by a steady rate of packets, so
 * that the table's load does not depend on the machine.
 */
u64 __wrap_bloom_env_now(const struct bloom_env *env)
{
#ifdef __x86_64__
	unsigned int cpu;
	u64 ns = mul_u64_u64_shr(__builtin_ia32_rdtscp(&cpu), 1ULL << 31 | 1, 32);
#else
	u64 ns = now_ns();
#endif

	return packet_time ? packet_time + !ns : __real_bloom_env_now(env);
}

/* Distinct UDP packets, @pace nanoseconds apart, from a ring of buffers that stays in the cache. */
static u32 offer(struct bloom_storage *filter, enum bloom_op op, u32 len, u64 first, u32 count,
		 u32 pace)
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
		packet_time += pace;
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

/* Go on to the moment at which packet number @serial, the first of a window, comes. */
static u32 start_window(struct bloom_storage *filter, u64 serial)
{
	if (filter->spec.kind == BLOOM_KIND_SLOTS) {
		packet_time = serial * PACKET_NS;
		return PACKET_NS;
	}
	packet_time = 0;
	native_advance(filter, serial / filter->spec.capacity * filter->spec.window_ns);
	return 0;
}

/* A sample is some windows of new packets, and then copies of the last window's. */
static void sample(struct bloom_storage *filter, u32 len, u64 serial, struct row rows[2])
{
	u32 capacity = filter->spec.capacity, seen = 0;
	double start, spent = 0;

	for (u32 done = 0; done < SAMPLE_PACKETS; done += capacity, serial += capacity) {
		u32 pace = start_window(filter, serial);

		start = now_ns();
		seen += offer(filter, BLOOM_OP_TEST_AND_ADD, len, serial, capacity, pace);
		spent += now_ns() - start;
	}
	assert(seen < 10);
	rows[0].ns[rows[0].rounds++] = spent / SAMPLE_PACKETS;

	start = now_ns();
	seen = offer(filter, BLOOM_OP_TEST_AND_ADD, len, serial - capacity, capacity, 0);
	rows[1].ns[rows[1].rounds++] = (now_ns() - start) / capacity;
	assert(seen == capacity);
}

/* The entrants take turns, so that a busy spell of the machine slows them alike. */
static void bench_size(u32 capacity, u32 len, const char *key)
{
	struct bloom_storage *filters[ARRAY_SIZE(entrants)];
	struct row rows[ARRAY_SIZE(entrants)][2];
	u32 probes = PROBES / (len / 200 + 1);
	u64 serial = capacity;

	packet_time = 0;
	for (u32 i = 0; i < ARRAY_SIZE(entrants); i++) {
		bool slots = entrants[i].kind == BLOOM_KIND_SLOTS;

		filters[i] = native_create((struct bloom_spec){
			capacity, RATE * BLOOM_RATE_ONE,
			.window_ns = slots ? capacity * PACKET_NS : BLOOM_MIN_WINDOW_NS,
			.kind = entrants[i].kind, .hash = entrants[i].hash,
			.key.type = BLOOM_KEY_PACKET }, 1);
		rows[i][0] = (struct row){ entrants[i].name, key, capacity, RATE, "window-new",
					   "single", 1 };
		rows[i][1] = rows[i][0];
		rows[i][1].op = "window-seen";
	}
	for (int round = 0; round < ROUNDS; round++, serial += SAMPLE_PACKETS)
		for (u32 i = 0; i < ARRAY_SIZE(entrants); i++)
			sample(filters[i], len, serial, rows[i]);
	for (u32 i = 0; i < ARRAY_SIZE(entrants); i++) {
		double rate = (double)offer(filters[i], BLOOM_OP_TEST, len, serial, probes, 0) / probes;

		for (int again = 0; again < 2; again++) {
			rows[i][again].measured_rate = rate;
			rows[i][again].bits_per_key = 64.0 * filters[i]->plan.words / capacity;
			print_row(&rows[i][again]);
		}
		bloom_storage_put(filters[i]);
	}
}

void bench_packets(void)
{
	for (u32 capacity = 20000; capacity <= 200000; capacity *= 10) {
		bench_size(capacity, 64, "packet-64");
		bench_size(capacity, 1500, "packet-1500");
	}
}
