// SPDX-License-Identifier: GPL-2.0
/* Keying a packet and testing-and-adding it in a window, as a mirror port does. */
#include <assert.h>
#include <linux/if_ether.h>
#include <stdio.h>

#include "kmod/core/packet/packet.h"
#include "kmod/core/sources.h"
#include "selftests/frames.h"
#include "selftests/native/filter.h"
#include "selftests/random.h"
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

/* The module reads the cycle counter with no wait. This then counts three cycles a nanosecond. */
u64 __wrap_bloom_env_cycles(void)
{
#ifdef __x86_64__
	return 3 * packet_time + !__builtin_ia32_rdtsc();
#else
	return 0;
#endif
}

u64 __wrap_bloom_env_cycles_in(u32 ns)
{
	return IS_ENABLED(CONFIG_X86_64) && packet_time ? 3 * (u64)ns / 4 * 3 : 0;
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

/* A mirror's packets come from this many buffers, so each buffer is one per cent of them. */
#define BUFFERS		100
#define AHEAD		8

/* One packet of a mirror's traffic. Each serial number comes once on each of two ports. */
static struct arrival {
	u32 serial;
	u8 buffer;
	u8 port;
} arrivals[SAMPLE_PACKETS + AHEAD];

/* The order is random, and too long for a branch predictor to learn. Returns how many are copies. */
static u32 plan_arrivals(void)
{
	struct arrival firsts[BUFFERS] = {};
	u32 busy_until[BUFFERS] = {}, copies = 0;
	u64 random = 1;

	for (u32 i = 0; i < ARRAY_SIZE(arrivals); i++) {
		struct arrival *first;
		u32 buffer;

		do
			buffer = random_below(&random, BUFFERS);
		while (busy_until[buffer] > i);
		busy_until[buffer] = i + AHEAD + 1;
		first = &firsts[buffer];
		if (first->port) {
			arrivals[i] = (struct arrival){ first->serial, buffer, 3 - first->port };
			first->port = 0;
			copies += i < SAMPLE_PACKETS;
		} else {
			*first = (struct arrival){ i, buffer, 1 + random_below(&random, 2) };
			arrivals[i] = *first;
		}
	}
	return copies;
}

/*
 * The mix is 40% bare ACKs, 45% other TCP and 15% UDP. A third is IPv6, and half of the IPv4 has
 * no id. Two fifths have one VLAN tag, and a tenth have two. @plain is UDP over IPv4 with no tag,
 * and has the same IP lengths. No payload is longer than @most.
 */
static void make_buffers(u32 most, struct frame *mix, struct frame *plain)
{
	u64 random = 2;

	for (u32 i = 0; i < BUFFERS; i++) {
		bool bare = i < 40, tcp = i < 85, ipv6 = i % 3 == 0;
		u32 payload = bare ? 0 : i % 2 ? most : 1 + random_below(&random, most);
		/* TCP has 12 bytes of timestamps. */
		struct recipe recipe = { ipv6, tcp ? IPPROTO_TCP : IPPROTO_UDP, 12 + payload,
					 { i % 10 < 5 ? 7 : 0, i % 10 ? 0 : 9 } };
		struct frame *frame = &mix[i];

		*frame = make_frame(recipe);
		if (tcp)
			frame->bytes[frame->transport + 12] = 8 << 4;
		if (i % 3 == 1)
			put_be16(frame->bytes + frame->network + 4, 0);
		/* The port keeps one buffer's packets apart from another's. */
		put_be16(frame->bytes + frame->transport, i);
		plain[i] = make_frame((struct recipe){ false, IPPROTO_UDP,
						       frame->len - frame->network - 28 });
	}
}

/* What bloom_apply_xdp() does with a frame from a port. Returns the time for each packet. */
static double mirror(struct bloom_filter *filter, struct frame *buffers, u32 round, u32 copies)
{
	double start = now_ns();
	u32 seen = 0;

	for (u32 i = 0; i < SAMPLE_PACKETS + AHEAD; i++) {
		struct frame *buffer = &buffers[arrivals[i].buffer];
		struct bloom_frame frame;

		/* This is TCP's acknowledgement number, or the start of UDP's payload. */
		put_unaligned_le32(round * ARRAY_SIZE(arrivals) + arrivals[i].serial,
				   buffer->bytes + buffer->transport + 8);
		if (i < AHEAD)
			continue;
		buffer = &buffers[arrivals[i - AHEAD].buffer];
		frame = (struct bloom_frame){ buffer->bytes + ETH_HLEN, buffer->len - ETH_HLEN,
					      buffer->len - ETH_HLEN,
					      get_unaligned_be16(buffer->bytes + ETH_HLEN - ETH_TLEN) };
		bloom_set_ethernet_link(&frame);
		packet_time += PACKET_NS;
		seen += bloom_filter_apply_from_source(filter, filter->storage, &frame,
						       arrivals[i - AHEAD].port, false);
	}
	assert(abs((int)(seen - copies)) < 10);
	return (now_ns() - start) / SAMPLE_PACKETS;
}

static void bench_mirror(u32 most, const char *key)
{
	const struct bloom_spec spec = { 20000, RATE * BLOOM_RATE_ONE,
					 .window_ns = 20000 * PACKET_NS,
					 .kind = BLOOM_KIND_SLOTS, .hash = BLOOM_HASH_NH,
					 .key.type = BLOOM_KEY_PACKET };
	static struct frame buffers[2][BUFFERS];
	struct bloom_filter filters[2] = {};
	u32 copies = plan_arrivals();
	struct row rows[2];

	make_buffers(most, buffers[0], buffers[1]);
	packet_time = PACKET_NS;
	for (int i = 0; i < 2; i++) {
		if (bloom_filter_init(&filters[i], &spec, false))
			abort();
		rows[i] = (struct row){ i ? "plain-udp" : "mix", key, spec.capacity, RATE, "mirror",
					"single", 1 };
	}
	for (int round = 0; round < ROUNDS; round++)
		for (int i = 0; i < 2; i++)
			rows[i].ns[rows[i].rounds++] = mirror(&filters[i], buffers[i], round, copies);
	for (int i = 0; i < 2; i++) {
		print_row(&rows[i]);
		bloom_filter_exit(&filters[i]);
	}
}

static void bench_mirrors(void)
{
	bench_mirror(1428, "mirror-full");
	bench_mirror(64, "mirror-short");
}

void bench_packets(void)
{
	bench_mirrors();
	for (u32 capacity = 20000; capacity <= 200000; capacity *= 10) {
		bench_size(capacity, 64, "packet-64");
		bench_size(capacity, 1500, "packet-1500");
	}
}
