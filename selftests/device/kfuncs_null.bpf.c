// SPDX-License-Identifier: GPL-2.0
/* Give the kfuncs the result of a failed lookup, unchecked. Some verifiers allow that. */
#include <linux/bloom.h>
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

#include "bloom_kfuncs.h"
#include "kfuncs.h"

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, __u64);
	__type(value, __u64);
} empty SEC(".maps");

struct kfunc_call call;

SEC("?tc")
int null_key(struct __sk_buff *ctx)
{
	return bpf_skb_bloom_key(ctx, call.id, BLOOM_OP_ADD, bpf_map_lookup_elem(&empty, &call.key),
				 sizeof(__u64));
}

SEC("?syscall")
int null_label(void *ctx)
{
	struct bloom_hold *hold = bpf_bloom_hold(call.id, bpf_map_lookup_elem(&empty, &call.key),
						 sizeof(__u64));

	if (!hold)
		return HOLD_REFUSED;
	bpf_bloom_release(hold);
	return HOLD_GIVEN;
}

char _license[] SEC("license") = "GPL";
