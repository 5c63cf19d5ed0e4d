/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kfuncs of bloom_bpf.ko. An XDP or tc program includes this after
 * <linux/bpf.h>, <bpf/bpf_helpers.h> and <linux/bloom.h>.
 *
 * @id is from &struct bloom_info, @op an &enum bloom_op, and @flags are
 * BLOOM_PACKET_F_*. Each returns 1 if the key was present, 0 if it was not, or:
 *  -ENOSPC  slots with no window, or a growing filter, had no room for the key
 *  -EOPNOTSUPP  the filter's kind cannot remove
 *  -ENOENT  no filter has that id in the packet's namespace
 *  -ENOKEY  the packet has no key of the filter's type
 *  -EINVAL  a bad op, or flags that do not suit the filter
 */
#ifndef BLOOM_KFUNCS_H
#define BLOOM_KFUNCS_H

#ifdef __bpf__
#define __bloom_kfunc __ksym
#else
#define __bloom_kfunc
#endif

/* On a key of the program's own. */
__bloom_kfunc int bpf_xdp_bloom_key(struct xdp_md *ctx, __u64 id, __u32 op, void *key,
				    __u32 key__sz);
__bloom_kfunc int bpf_skb_bloom_key(struct __sk_buff *ctx, __u64 id, __u32 op, void *key,
				    __u32 key__sz);

/* On the key that the filter makes of the packet. */
__bloom_kfunc int bpf_xdp_bloom_packet(struct xdp_md *ctx, __u64 id, __u32 op, __u32 flags);
__bloom_kfunc int bpf_skb_bloom_packet(struct __sk_buff *ctx, __u64 id, __u32 op, __u32 flags);

#endif
