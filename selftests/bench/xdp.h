/* SPDX-License-Identifier: GPL-2.0 */
/* What xdp.c and its programs share. */
#ifndef BLOOM_BENCH_XDP_H
#define BLOOM_BENCH_XDP_H

#define XDP_BENCH_CAPACITY	200000
#define XDP_BENCH_WINDOW_NS	100000000

struct xdp_bench {
	__u64 filter_id;
	__u64 serial;	/* of the next packet */
	__u64 seen;	/* packets that were not taken for new */
	__u64 delivered;	/* frames that reached the sensor */
	__u32 taps[2];		/* the indexes of the devices that send a packet and its copy */
	__u32 target;		/* and of the one that the rivals redirect to */
};

#endif
