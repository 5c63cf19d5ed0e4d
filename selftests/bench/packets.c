// SPDX-License-Identifier: GPL-2.0
/* Keying a packet and testing-and-adding it in a window, as a mirror port does. */
#include <assert.h>
#include <linux/if_ether.h>
#include <stdio.h>

#include "../../kmod/core/packet.h"
#include "../native/filter.h"
#include "results.h"

#define CAPACITY	200000
#define RATE		1e-6
#define RING		64
#define PROBES		20000000
#define SERIAL_OFFSET	28

/* Distinct UDP packets, from a ring of buffers that stays in the cache. */
static u32 offer(struct local_filter *filter, enum bloom_op op, u32 len, u64 first, u32 count)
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
		if (serial >= first &&
		    bloom_frame_hash(&frame, &filter->spec.key, 0, &filter->hasher, &hash))
			present += local_apply(filter, op, hash);
	}
	return present;
}

static void bench_window(enum bloom_hash hash, u32 len, const char *key)
{
	static const char * const names[] = { "bloom", "bloom/siphash", "bloom/nh" };
	struct bloom_spec spec = {
		.capacity = CAPACITY,
		.fp_rate = RATE * BLOOM_RATE_ONE,
		.window_ns = BLOOM_MIN_WINDOW_NS,
		.hash = hash,
		.key.type = BLOOM_KEY_PACKET,
	};
	struct local_filter *filter = native_create(spec, 1);
	struct row rows[2] = { { names[hash], key, CAPACITY, RATE,
				 "window-new", "single", 1 } };
	u32 probes = PROBES / (len / 200 + 1);
	u64 serial = RING;

	rows[1] = rows[0];
	rows[1].op = "window-seen";
	for (int round = 0; round < 7; round++, serial += CAPACITY) {
		bloom_generations_rotate(&filter->set, atomic_read(&filter->set.state));
		local_settle(filter);
		for (int again = 0; again < 2; again++) {
			double start = now_ns();
			u32 seen = offer(filter, BLOOM_OP_TEST_AND_ADD, len, serial, CAPACITY);

			rows[again].ns[rows[again].rounds++] = (now_ns() - start) / CAPACITY;
			assert(again ? seen == CAPACITY : seen < 10);
		}
	}
	rows[0].measured_rate = (double)offer(filter, BLOOM_OP_TEST, len, serial, probes) / probes;
	rows[1].measured_rate = rows[0].measured_rate;
	for (int again = 0; again < 2; again++) {
		rows[again].bits_per_key = (double)filter->spec.bits * BLOOM_GENERATIONS / CAPACITY;
		print_row(&rows[again]);
	}
	local_free(filter);
}

void bench_packets(void)
{
	for (enum bloom_hash hash = BLOOM_HASH_JHASH; hash <= BLOOM_HASH_NH; hash++) {
		bench_window(hash, 64, "packet-64");
		bench_window(hash, 1500, "packet-1500");
	}
}
