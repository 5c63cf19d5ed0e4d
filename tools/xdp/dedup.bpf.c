// SPDX-License-Identifier: GPL-2.0
/* Drop the packets that a filter has seen. On any error, the packet passes. */
#include <linux/bloom.h>
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

#include "bloom_kfuncs.h"
#include "dedup.h"

/* Set by the loader. */
struct dedup_settings settings;

SEC("xdp.frags")
int bloom_dedup(struct xdp_md *ctx)
{
	enum bloom_op op = settings.only_test ? BLOOM_OP_TEST : BLOOM_OP_TEST_AND_ADD;

	if (bpf_xdp_bloom_packet(ctx, settings.filter_id, op, settings.packet_flags) == 1)
		return settings.verdict_if_present;
	return XDP_PASS;
}

/*
 * The loader runs this once, to set the filter's BLOOM_STATE_F_FOUND_BY_ID before any packet
 * comes. The op is invalid on purpose: the filter is looked up, but no key or counter changes.
 */
SEC("xdp")
int bloom_announce(struct xdp_md *ctx)
{
	__u8 key = 0;

	return bpf_xdp_bloom_key(ctx, settings.filter_id, ~0U, &key, sizeof(key));
}

char _license[] SEC("license") = "GPL";
