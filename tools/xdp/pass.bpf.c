// SPDX-License-Identifier: GPL-2.0
/* A program that does nothing. Many drivers send redirected frames only while they have one. */
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

SEC("xdp.frags")
int bloom_pass(struct xdp_md *ctx)
{
	return XDP_PASS;
}

char _license[] SEC("license") = "GPL";
