/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kfuncs of bloom_bpf.ko. A BPF program includes this after
 * <linux/bpf.h>, <bpf/bpf_helpers.h> and <linux/bloom.h>.
 *
 * @id is from &struct bloom_info, @op an &enum bloom_op, and @flags are
 * BLOOM_PACKET_F_* or a BLOOM_PACKET_SOURCE().
 * A call on a key or a packet returns 1 if the key was present,
 * 0 if it was not, or:
 *  -ENOSPC  slots with no window, or a growing filter, had no room for the key
 *  -EOPNOTSUPP  the filter's kind cannot remove
 *  -ENOENT  no filter has that id in the packet's namespace
 *  -ENOKEY  the packet has no key of the filter's type
 *  -EINVAL  a bad op, a NULL key, or flags that do not suit the filter
 */
#ifndef BLOOM_KFUNCS_H
#define BLOOM_KFUNCS_H

#ifdef __bpf__
#define __bloom_kfunc __ksym
#else
#define __bloom_kfunc
#endif

/* These two work on a key that the program gives. */
__bloom_kfunc int bpf_xdp_bloom_key(struct xdp_md *ctx, __u64 id, __u32 op, void *key,
				    __u32 key__sz);
__bloom_kfunc int bpf_skb_bloom_key(struct __sk_buff *ctx, __u64 id, __u32 op, void *key,
				    __u32 key__sz);

/* These two work on the key that the filter makes of the packet. */
__bloom_kfunc int bpf_xdp_bloom_packet(struct xdp_md *ctx, __u64 id, __u32 op, __u32 flags);
__bloom_kfunc int bpf_skb_bloom_packet(struct __sk_buff *ctx, __u64 id, __u32 op, __u32 flags);

/*
 * These two are for netfilter programs, which must define struct bpf_nf_ctx, as vmlinux.h does.
 * Such a program cannot write to a packet, so bpf_nf_bloom_mark() changes the mark for it: it
 * clears the bits of @clear, and then sets those of @set.
 * They need a kernel with CONFIG_NETFILTER_BPF_LINK, which came in Linux 6.4.
 */
struct bpf_nf_ctx;
__bloom_kfunc int bpf_nf_bloom_packet(struct bpf_nf_ctx *ctx, __u64 id, __u32 op, __u32 flags);
__bloom_kfunc void bpf_nf_bloom_mark(struct bpf_nf_ctx *ctx, __u32 clear, __u32 set);

/*
 * A hold keeps a filter from being destroyed: BLOOM_IOC_DESTROY fails with EBUSY, and
 * /proc/net/bloom_holds has a line with the filter's name, a space and the hold's label.
 *
 * Only a SEC("syscall") program can take or release one. It stores the hold in a map, as a
 * kptr, with bpf_kptr_xchg(). The loader then gives that map to the program that uses the
 * filter, of any type, with bpf_prog_bind_map(). When the last program that has the map is
 * gone, the kernel frees the map, and the hold ends a moment later. bpf_bloom_release() ends
 * it at once. Before Linux 6.4 the kptr's tag must be "kptr_ref". docs/kernel.md has an
 * example, and tools/cli/bpf/hold.c is a whole loader.
 *
 * bpf_bloom_hold() looks for @id in the network namespace of the task that runs the program.
 * It returns NULL if there is no such filter, no memory, or no CAP_NET_ADMIN. The label ends
 * at its first zero byte, or after @label__sz bytes, and is cut to fit BLOOM_HOLD_LABEL_SIZE.
 */
#define BLOOM_HOLD_LABEL_SIZE 96

#ifdef __bpf__
/* A kptr must point to a complete type, but only the type's name has to match the module's. */
struct bloom_hold {
	int opaque;
};
#else
struct bloom_hold;
#endif

__bloom_kfunc struct bloom_hold *bpf_bloom_hold(__u64 id, void *label, __u32 label__sz);
__bloom_kfunc void bpf_bloom_release(struct bloom_hold *hold);

#endif
