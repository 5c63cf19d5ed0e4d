// SPDX-License-Identifier: GPL-2.0
/* Drop or mark packets by filters. One program runs all the rules, on every hook that needs it. */
#include <stdbool.h>
#include <linux/bloom.h>
#include <linux/bpf.h>
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "cli/bpf/link_traffic.bpf.h"
#include "bloom_kfuncs.h"
#include "ruleset.h"

/* <linux/netfilter.h> has these, but it needs the C library's headers. */
#define NF_DROP			0
#define NF_ACCEPT		1
#define NF_INET_POST_ROUTING	4

#define LOOPBACK_IFINDEX	1

/* The kernel's types, with only the fields that we read. libbpf finds their real offsets. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct net_device {
	char name[DEVICE_NAME_SIZE];
	int ifindex;
	const struct l3mdev_ops *l3mdev_ops;
};

struct nf_hook_state {
	__u8 hook;
	struct net_device *in;
	struct net_device *out;
};

struct bpf_nf_ctx {
	const struct nf_hook_state *state;
	struct sk_buff *skb;
};

#pragma clang attribute pop

int bpf_dynptr_from_skb(struct __sk_buff *skb, __u64 flags, struct bpf_dynptr *packet) __ksym;

/* Set by the loader. The verifier knows the values, so it follows only the rules that exist. */
const struct ruleset ruleset SEC(".rodata");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, MAX_RULES);
	__type(key, __u32);
	__type(value, struct rule_counters);
} counters SEC(".maps");

/* Public blocklists hold 127.0.0.0/8, so a rule must name the loopback device to apply to it. */
static __always_inline bool covers(const struct rule *rule, const struct net_device *device)
{
	if (!rule->device[0])
		return device->ifindex != LOOPBACK_IFINDEX;
#pragma unroll
	for (int i = 0; i < DEVICE_NAME_SIZE; i++) {
		if (rule->device[i] != device->name[i])
			return false;
		if (!rule->device[i])
			break;
	}
	return true;
}

/* A packet passes the hook once on its own device, and then again on that device's VRF. */
static __always_inline bool is_second_pass(const struct net_device *device, bool outgoing)
{
	return !outgoing && bpf_core_field_exists(device->l3mdev_ops) && device->l3mdev_ops;
}

static __always_inline long read_packet(void *packet, __u32 offset, void *to, __u32 size)
{
	return bpf_dynptr_read(to, size, packet, offset, 0);
}

/* This is not static, so that the verifier goes through it once, and not once for each rule. */
__noinline int link_needs(struct bpf_nf_ctx *ctx)
{
	struct bpf_dynptr packet;

	return !bpf_dynptr_from_skb((struct __sk_buff *)ctx->skb, 0, &packet) &&
	       is_link_traffic(read_packet, &packet, 0, ctx->state->hook == NF_INET_POST_ROUTING);
}

/* A softirq can interrupt an outgoing packet on the same CPU, so the additions are atomic. */
static __always_inline bool matches(struct bpf_nf_ctx *ctx, const struct rule *rule, __u32 index)
{
	bool found = bpf_nf_bloom_packet(ctx, rule->filter_id, BLOOM_OP_TEST, rule->address) == 1;
	struct rule_counters *counted = bpf_map_lookup_elem(&counters, &index);

	/* A mark may stand for an allowlist, so it always tells whether the address is listed. */
	if (found && !rule->mark && link_needs(ctx))
		found = false;
	if (counted) {
		__sync_fetch_and_add(&counted->packets, 1);
		if (found)
			__sync_fetch_and_add(&counted->matched, 1);
	}
	return found;
}

SEC("netfilter")
int bloom_firewall(struct bpf_nf_ctx *ctx)
{
	bool outgoing = ctx->state->hook == NF_INET_POST_ROUTING;
	const struct ruleset *set = &ruleset;
	const struct net_device *device;
	bool keeps_marks;
	__u32 i;

	/* Keep the compiler from assuming that the constant is still all zeros. */
	barrier_var(set);
	if (outgoing)
		device = ctx->state->out;
	else
		device = ctx->state->in;
	keeps_marks = is_second_pass(device, outgoing);
	/* A packet that comes out of a tunnel still has the marks of the outer packet. */
	for (i = 0; i < set->count && i < MAX_RULES; i++)
		if (set->rules[i].outgoing == outgoing && set->rules[i].mark && !keeps_marks)
			bpf_nf_bloom_mark(ctx, set->rules[i].mark, 0);

	for (i = 0; i < set->count && i < MAX_RULES; i++) {
		const struct rule *rule = &set->rules[i];

		if (rule->outgoing != outgoing || !covers(rule, device) || !matches(ctx, rule, i))
			continue;
		if (!rule->mark)
			return NF_DROP;
		bpf_nf_bloom_mark(ctx, 0, rule->mark);
	}
	return NF_ACCEPT;
}

char _license[] SEC("license") = "GPL";
