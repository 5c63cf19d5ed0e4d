/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kfuncs of bloom_bpf.ko, for XDP and tc programs. Include this after
 * <bpf/bpf_helpers.h> and <linux/bloom.h>. docs/packets.md describes them.
 */
#ifndef BLOOM_KFUNCS_H
#define BLOOM_KFUNCS_H

int bpf_xdp_bloom_key(struct xdp_md *ctx, __u64 id, __u32 op, void *key, __u32 key__sz) __ksym;
int bpf_xdp_bloom_packet(struct xdp_md *ctx, __u64 id, __u32 op, __u32 flags) __ksym;
int bpf_skb_bloom_key(struct __sk_buff *ctx, __u64 id, __u32 op, void *key, __u32 key__sz) __ksym;
int bpf_skb_bloom_packet(struct __sk_buff *ctx, __u64 id, __u32 op, __u32 flags) __ksym;

#endif
