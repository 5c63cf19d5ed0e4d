// SPDX-License-Identifier: GPL-2.0
/* Call a kfunc as told, and report its result. Under tc, also drop what was seen. */
#include <linux/bloom.h>
#include <linux/bloom_flow.h>
#include <linux/bpf.h>
#include <linux/pkt_cls.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#include "bloom_kfuncs.h"
#include "kfuncs.h"

struct kfunc_call call;

SEC("xdp.frags")
int on_xdp(struct xdp_md *ctx)
{
	struct bloom_flow_key flow;
	__u64 key = call.key;

	if (call.own_flow) {
		bloom_flow_ipv4(&flow, 17, bpf_htonl(0xc0000202), bpf_htons(key), bpf_htonl(0xc0000201),
				bpf_htons(7));
		bloom_flow_order(&flow);
		call.result = bpf_xdp_bloom_key(ctx, call.id, call.op, &flow, sizeof(flow));
		return XDP_PASS;
	}
	call.result = key ? bpf_xdp_bloom_key(ctx, call.id, call.op, &key, sizeof(key)) :
			    bpf_xdp_bloom_packet(ctx, call.id, call.op, call.flags);
	return XDP_PASS;
}

SEC("tc")
int on_tc(struct __sk_buff *ctx)
{
	__u64 key = call.key;
	int result = key ? bpf_skb_bloom_key(ctx, call.id, call.op, &key, sizeof(key)) :
			   bpf_skb_bloom_packet(ctx, call.id, call.op, call.flags);

	call.result = result;
	return result == 1 ? TC_ACT_SHOT : TC_ACT_OK;
}

char _license[] SEC("license") = "GPL";
