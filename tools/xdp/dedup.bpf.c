// SPDX-License-Identifier: GPL-2.0
/* Sort a port's packets into firsts and copies. A packet that cannot be judged is a first. */
#include <linux/bloom.h>
#include <linux/bpf.h>
#include <linux/errno.h>
#include <linux/if_ether.h>
#include <bpf/bpf_helpers.h>

#include "cli/bpf/link_traffic.bpf.h"
#include "bloom_kfuncs.h"
#include "maps.bpf.h"

#define MAX_VLAN_TAGS		4
#define VLAN_TAG_SIZE		4
#define PPPOE_HEADER_SIZE	8

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct dedup_control);
} bloom_control SEC(".maps");

static __always_inline int send(const struct dedup_settings *settings, enum role role,
				int verdict_with_no_target)
{
	__u32 target = settings->targets[role], *sender;

	if (!target)
		return verdict_with_no_target;
	sender = entry_of(&bloom_sender);
	if (sender)
		*sender = settings->owner_id;
	return bpf_redirect(target, 0);
}

static __always_inline long read_frame(void *ctx, __u32 offset, void *to, __u32 size)
{
	return bpf_xdp_load_bytes(ctx, offset, to, size);
}

/* The port's links are its own, and those of its VLANs and PPPoE sessions. */
static __always_inline bool ethernet_link_needs(struct xdp_md *ctx)
{
	__u32 at = ETH_HLEN;
	__be16 type;

	for (int tags = 0; tags <= MAX_VLAN_TAGS; tags++, at += VLAN_TAG_SIZE) {
		if (read_frame(ctx, at - sizeof(type), &type, sizeof(type)))
			return false;
		if (type != bpf_htons(ETH_P_8021Q) && type != bpf_htons(ETH_P_8021AD))
			break;
	}
	if (type == bpf_htons(ETH_P_PPP_SES))
		at += PPPOE_HEADER_SIZE;
	else if (type != bpf_htons(ETH_P_IP) && type != bpf_htons(ETH_P_IPV6))
		return false;
	return is_link_traffic(read_frame, ctx, at, false);
}

/* An IPsec device hands on the outer Ethernet header, which must not be taken for an IP header. */
static __always_inline bool bare_link_needs(struct xdp_md *ctx)
{
	__be16 words[3];
	__u32 ip_length;

	if (read_frame(ctx, 0, words, sizeof(words)))
		return false;
	ip_length = bpf_ntohs(words[0]) >> 12 == 6 ? sizeof(struct ipv6hdr) + bpf_ntohs(words[2]) :
						     bpf_ntohs(words[1]);
	return ip_length == bpf_xdp_get_buff_len(ctx) && is_link_traffic(read_frame, ctx, 0, false);
}

SEC("xdp.frags")
int bloom_dedup(struct xdp_md *ctx)
{
	struct dedup_counters *counters = entry_of(&bloom_counters);
	struct dedup_control *control = entry_of(&bloom_control);
	const struct dedup_settings *settings;
	int ret;

	if (!counters || !control)
		return XDP_PASS;
	settings = &control->settings[control->current & 1];
	ret = bpf_xdp_bloom_packet(ctx, settings->filter_id,
				   settings->only_test ? BLOOM_OP_TEST : BLOOM_OP_TEST_AND_ADD,
				   settings->packet_flags | BLOOM_PACKET_SOURCE(settings->source));
	/* The port is being set up, or has left for a namespace where the targets mean nothing. */
	if (ret == -ENOENT)
		return XDP_PASS;
	if (ret == 1 && settings->only_test &&
	    (settings->only_test == TEST_BARE_IP ? bare_link_needs(ctx) : ethernet_link_needs(ctx)))
		ret = 0;

	counters->count[ret == 0 ? NEW : ret == 1 ? COPY : ret == -ENOKEY ? UNKEYED : UNCHECKED]++;
	if (ret == 1 && settings->verdict_if_present == XDP_DROP)
		return send(settings, COPIES, XDP_DROP);
	return send(settings, FIRSTS, XDP_PASS);
}

char _license[] SEC("license") = "GPL";
