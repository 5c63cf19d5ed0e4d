// SPDX-License-Identifier: GPL-2.0
/*
 * xdp_broker OBJECT: bloom-xdp, from two ports to one, beside a bare redirect and one with a BPF
 * LRU map. All devices are veths on one CPU, so each time includes sending and receiving the frame.
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <kbloom.h>
#include <net/if.h>
#include <stdlib.h>

#include "selftests/cpus.h"
#include "selftests/frames.h"
#include "results.h"
#include "xdp.h"
#include "xdp_memory.h"

#define ROUNDS		5
#define HEADER_BYTES	28
#define FRAMES		XDP_BENCH_CAPACITY

/* Each has two inputs and two taps of its own, so that they can take turns. */
enum { BARE, LRU_MAP, BLOOM, CONTENDERS };

static const char * const names[CONTENDERS] = { "bare redirect", "BPF LRU map", "bloom-xdp" };
static struct bpf_object *object;

static int program(const char *name)
{
	return bpf_program__fd(bpf_object__find_program_by_name(object, name));
}

static int index_of(const char *prefix, int contender, int side)
{
	char name[IF_NAMESIZE];

	snprintf(name, sizeof(name), "%s%d%d", prefix, contender, side);
	return if_nametoindex(name);
}

static void put_on(int ifindex, const char *name)
{
	if (bpf_xdp_attach(ifindex, program(name), 0, NULL))
		fail_errno("cannot attach %s", name);
}

static void build_brokers(void)
{
	if (system("set -e; echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6\n"
		   "for n in 00 01 10 11 20 21 30; do\n"
		   "  ip link add port$n up type veth peer tap$n; ip link set tap$n up\n"
		   "done"))
		fail("cannot make the devices");
	put_on(index_of("tap", CONTENDERS, 0), "sensor");
	for (int side = 0; side < 2; side++) {
		put_on(index_of("port", BARE, side), "redirect_all");
		put_on(index_of("port", LRU_MAP, side), "redirect_by_map");
	}
	if (system("bloom-xdp attach bench port20 port21 --to port30"))
		fail("cannot attach bloom-xdp");
}

static double time_frames(int contender, __u32 ip_bytes)
{
	struct frame frame = make_frame((struct recipe){ false, IPPROTO_UDP, ip_bytes - HEADER_BYTES });
	struct bpf_test_run_opts test = { .sz = sizeof(test), .data_in = frame.bytes,
					  .data_size_in = frame.len, .repeat = FRAMES,
					  .flags = BPF_F_TEST_XDP_LIVE_FRAMES };
	int map = bpf_object__find_map_fd_by_name(object, ".bss"), zero = 0;
	__u64 expected = contender == BARE ? FRAMES : FRAMES / 2;
	static struct xdp_bench bench;
	double start, ns;

	bench.taps[0] = index_of("tap", contender, 0);
	bench.taps[1] = index_of("tap", contender, 1);
	bench.target = index_of("port", CONTENDERS, 0);
	bench.delivered = 0;
	start = now_ns();
	if (bpf_map_update_elem(map, &zero, &bench, 0) || bpf_prog_test_run_opts(program("mirror"), &test))
		fail_errno("cannot send frames to %s", names[contender]);
	ns = now_ns() - start;
	/* A pause as long as the window lets a batch of copies through, and a full ring loses some. */
	if (bpf_map_lookup_elem(map, &zero, &bench) || llabs((__s64)(bench.delivered - expected)) > FRAMES / 100)
		fail("%s delivered %llu frames, not %llu", names[contender], bench.delivered, expected);
	return ns / FRAMES;
}

int main(int argc, char **argv)
{
	static const struct kbloom_definition definition = {
		.capacity = XDP_BENCH_CAPACITY, .window_ns = XDP_BENCH_WINDOW_NS,
		.key.type = BLOOM_KEY_PACKET,
	};
	struct bloom_info info = { .size = sizeof(info) };
	__u64 bytes[CONTENDERS] = {};
	struct kbloom *filter;

	/* The devices and the filter's name go with the process. */
	if (argc != 2 || unshare(CLONE_NEWNET))
		fail("usage, as root: xdp_broker OBJECT");
	errno = -(kbloom_create(&definition, KBLOOM_KERNEL, &filter) ?:
		  kbloom_publish(filter, "bench") ?: kbloom_info(filter, &info));
	if (errno)
		fail_errno("cannot create a filter in the kernel");
	object = bpf_object__open_file(argv[1], NULL);
	if (!object || bpf_object__load(object))
		fail_errno("cannot load %s", argv[1]);
	build_brokers();
	bytes[LRU_MAP] = map_bytes(bpf_object__find_map_fd_by_name(object, "last_seen"));
	bytes[BLOOM] = info.bytes;

	pin_to_cpu(0);
	print_heading();
	for (int large = 0; large < 2; large++) {
		struct row rows[CONTENDERS];

		for (int i = 0; i < CONTENDERS; i++) {
			rows[i] = (struct row){ names[i], large ? "packet-1500" : "packet-64",
						XDP_BENCH_CAPACITY, 0, "broker", "single", 1 };
			rows[i].bits_per_key = 8.0 * bytes[i] / XDP_BENCH_CAPACITY;
		}
		for (int round = 0; round < ROUNDS; round++)
			for (int i = 0; i < CONTENDERS; i++)
				rows[i].ns[rows[i].rounds++] = time_frames(i, large ? 1500 : 64);
		for (int i = 0; i < CONTENDERS; i++)
			print_row(&rows[i]);
	}
	return !!system("bloom-xdp detach port20 port21");
}
