// SPDX-License-Identifier: GPL-2.0
/* xdp OBJECT: slots beside a BPF LRU hash map of timestamps, in test runs of xdp.bpf.c. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <kbloom.h>
#include <sched.h>
#include <stdio.h>

#include "tools/cli/message.h"
#include "selftests/frames.h"
#include "results.h"
#include "xdp.h"
#include "xdp_memory.h"

#define ROUNDS		5
#define HEADER_BYTES	28

static struct bpf_object *object;

/* Nanoseconds for each of a capacity of new packets. */
static double time_program(const char *program, __u32 ip_bytes, __u64 filter_id)
{
	struct frame frame = make_frame((struct recipe){ false, IPPROTO_UDP, ip_bytes - HEADER_BYTES });
	struct bpf_test_run_opts test = { .sz = sizeof(test), .data_in = frame.bytes,
					  .data_size_in = frame.len, .repeat = XDP_BENCH_CAPACITY };
	int map = bpf_object__find_map_fd_by_name(object, ".bss"), zero = 0;
	static struct xdp_bench bench;

	bench.filter_id = filter_id;
	bench.seen = 0;
	if (bpf_map_update_elem(map, &zero, &bench, 0) ||
	    bpf_prog_test_run_opts(bpf_program__fd(bpf_object__find_program_by_name(object, program)),
				   &test) ||
	    bpf_map_lookup_elem(map, &zero, &bench))
		fail_errno("cannot run %s", program);
	if (test.retval != XDP_PASS || bench.seen > 5)
		fail("%s did not find the packets new", program);
	return test.duration;
}

int main(int argc, char **argv)
{
	static const struct kbloom_definition definition = {
		.capacity = XDP_BENCH_CAPACITY, .window_ns = XDP_BENCH_WINDOW_NS,
		.kind = KBLOOM_SLOTS, .hash = KBLOOM_NH, .key.type = BLOOM_KEY_PACKET,
	};
	struct bloom_info info = { .size = sizeof(info) };
	struct kbloom *filter;

	/* The filter's name goes with the process. */
	if (argc != 2 || unshare(CLONE_NEWNET))
		fail("usage, as root: xdp OBJECT");
	errno = -(kbloom_create(&definition, KBLOOM_KERNEL, &filter) ?:
		  kbloom_publish(filter, "bench") ?: kbloom_info(filter, &info));
	if (errno)
		fail_errno("cannot create a filter in the kernel");
	object = bpf_object__open_file(argv[1], NULL);
	if (!object || bpf_object__load(object))
		fail_errno("cannot load %s", argv[1]);

	print_heading();
	for (int large = 0; large < 2; large++) {
		struct row rows[2] = { { "bloom/slots", large ? "packet-1500" : "packet-64",
					 XDP_BENCH_CAPACITY, 0, "window-new", "single", 1 } };

		rows[1] = rows[0];
		rows[1].filter = "BPF LRU map";
		for (int i = 0; i < 2 * ROUNDS; i++)
			rows[i % 2].ns[rows[i % 2].rounds++] =
				time_program(i % 2 ? "with_lru_map" : "with_bloom", large ? 1500 : 64, info.id);
		rows[0].bits_per_key = 8.0 * info.bytes / XDP_BENCH_CAPACITY;
		rows[1].bits_per_key = 8.0 * map_bytes(bpf_object__find_map_fd_by_name(object, "last_seen")) /
				       XDP_BENCH_CAPACITY;
		print_row(&rows[0]);
		print_row(&rows[1]);
	}
	return 0;
}
