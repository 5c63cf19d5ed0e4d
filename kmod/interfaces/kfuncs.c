// SPDX-License-Identifier: GPL-2.0
/*
 * Kfuncs for XDP and tc programs. A program names a filter by its id, which is
 * looked up on each call in the packet's namespace, so it pins nothing.
 */
#include <linux/bloom.h>
#include <linux/bpf.h>
#include <linux/btf_ids.h>
#include <linux/module.h>
#include <linux/netdevice.h>
#include <net/xdp.h>

#include "../compat/compat.h"
#include "../include/bloom_kfuncs.h"

/* XDP and tc programs run under RCU. */
static struct bloom_filter *find(const struct net_device *dev, u64 id)
{
	return (dev ? bloom_find_rcu(dev_net(dev), id) : NULL) ?: ERR_PTR(-ENOENT);
}

static const struct net_device *xdp_device(const struct xdp_md *ctx)
{
	const struct xdp_buff *xdp = (const struct xdp_buff *)ctx;

	return xdp->rxq ? xdp->rxq->dev : NULL;
}

__bpf_kfunc int bpf_xdp_bloom_key(struct xdp_md *ctx, u64 id, u32 op, void *key, u32 key__sz)
{
	struct bloom_filter *filter = find(xdp_device(ctx), id);

	return PTR_ERR_OR_ZERO(filter) ?: bloom_apply(filter, op, key, key__sz);
}

__bpf_kfunc int bpf_xdp_bloom_packet(struct xdp_md *ctx, u64 id, u32 op, u32 flags)
{
	struct bloom_filter *filter = find(xdp_device(ctx), id);
	struct xdp_buff *xdp = (struct xdp_buff *)ctx;

	return PTR_ERR_OR_ZERO(filter) ?: bloom_apply_xdp(filter, op, xdp, flags);
}

__bpf_kfunc int bpf_skb_bloom_key(struct __sk_buff *ctx, u64 id, u32 op, void *key, u32 key__sz)
{
	struct bloom_filter *filter = find(((struct sk_buff *)ctx)->dev, id);

	return PTR_ERR_OR_ZERO(filter) ?: bloom_apply(filter, op, key, key__sz);
}

__bpf_kfunc int bpf_skb_bloom_packet(struct __sk_buff *ctx, u64 id, u32 op, u32 flags)
{
	const struct sk_buff *skb = (struct sk_buff *)ctx;
	struct bloom_filter *filter = find(skb->dev, id);

	return PTR_ERR_OR_ZERO(filter) ?: bloom_apply_skb(filter, op, skb, flags);
}

BTF_KFUNCS_START(xdp_kfuncs)
BTF_ID_FLAGS(func, bpf_xdp_bloom_key, KF_TRUSTED_ARGS)
BTF_ID_FLAGS(func, bpf_xdp_bloom_packet, KF_TRUSTED_ARGS)
BTF_KFUNCS_END(xdp_kfuncs)

BTF_KFUNCS_START(skb_kfuncs)
BTF_ID_FLAGS(func, bpf_skb_bloom_key, KF_TRUSTED_ARGS)
BTF_ID_FLAGS(func, bpf_skb_bloom_packet, KF_TRUSTED_ARGS)
BTF_KFUNCS_END(skb_kfuncs)

static const struct btf_kfunc_id_set xdp_set = { .owner = THIS_MODULE, .set = &xdp_kfuncs };
static const struct btf_kfunc_id_set skb_set = { .owner = THIS_MODULE, .set = &skb_kfuncs };

static int __init bloom_bpf_init(void)
{
	return register_btf_kfunc_id_set(BPF_PROG_TYPE_XDP, &xdp_set) ?:
	       register_btf_kfunc_id_set(BPF_PROG_TYPE_SCHED_CLS, &skb_set);
}

/* The kfuncs go with the module's BTF, but without this it could not be unloaded. */
static void __exit bloom_bpf_exit(void)
{
}

module_init(bloom_bpf_init);
module_exit(bloom_bpf_exit);
MODULE_DESCRIPTION("Bloom filter kfuncs for XDP and tc");
MODULE_LICENSE("GPL");
