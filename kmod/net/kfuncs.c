// SPDX-License-Identifier: GPL-2.0
/*
 * Kfuncs for XDP, tc and netfilter programs. A program names a filter by its id, which is
 * looked up on each call in the packet's namespace. Only a hold keeps the filter there.
 */
#include <linux/bloom.h>
#include <linux/bpf.h>
#include <linux/btf_ids.h>
#include <linux/capability.h>
#include <linux/cfi.h>
#include <linux/module.h>
#include <linux/netdevice.h>
#include <linux/netfilter.h>
#include <linux/nsproxy.h>
#include <net/xdp.h>
#ifdef CONFIG_NETFILTER_BPF_LINK
#include <net/netfilter/nf_bpf_link.h>
#endif

#include "compat/compat.h"
#include <bloom_kfuncs.h>
#include "holds.h"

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

/* An older verifier lets a program pass a pointer that it has not checked, with any size. */
static int apply_to_key(const struct net_device *dev, u64 id, u32 op, const void *key, u32 size)
{
	struct bloom_filter *filter = find(dev, id);

	if (!key && size)
		return -EINVAL;
	return PTR_ERR_OR_ZERO(filter) ?: bloom_apply(filter, op, key, size);
}

__bpf_kfunc int bpf_xdp_bloom_key(struct xdp_md *ctx, u64 id, u32 op, void *key, u32 key__sz)
{
	return apply_to_key(xdp_device(ctx), id, op, key, key__sz);
}

__bpf_kfunc int bpf_xdp_bloom_packet(struct xdp_md *ctx, u64 id, u32 op, u32 flags)
{
	struct bloom_filter *filter = find(xdp_device(ctx), id);
	struct xdp_buff *xdp = (struct xdp_buff *)ctx;

	return PTR_ERR_OR_ZERO(filter) ?: bloom_apply_xdp(filter, op, xdp, flags);
}

__bpf_kfunc int bpf_skb_bloom_key(struct __sk_buff *ctx, u64 id, u32 op, void *key, u32 key__sz)
{
	return apply_to_key(((struct sk_buff *)ctx)->dev, id, op, key, key__sz);
}

__bpf_kfunc int bpf_skb_bloom_packet(struct __sk_buff *ctx, u64 id, u32 op, u32 flags)
{
	const struct sk_buff *skb = (struct sk_buff *)ctx;
	struct bloom_filter *filter = find(skb->dev, id);

	return PTR_ERR_OR_ZERO(filter) ?: bloom_apply_skb(filter, op, skb, flags);
}

#ifdef CONFIG_NETFILTER_BPF_LINK
/* Netfilter's hooks run under RCU too. In a test run, the hook has no namespace. */
__bpf_kfunc int bpf_nf_bloom_packet(struct bpf_nf_ctx *ctx, u64 id, u32 op, u32 flags)
{
	struct bloom_filter *filter = ctx->state->net ? bloom_find_rcu(ctx->state->net, id) : NULL;

	return filter ? bloom_apply_skb(filter, op, ctx->skb, flags) : -ENOENT;
}

__bpf_kfunc void bpf_nf_bloom_mark(struct bpf_nf_ctx *ctx, u32 clear, u32 set)
{
	ctx->skb->mark = (ctx->skb->mark & ~clear) | set;
}

BTF_KFUNCS_START(nf_kfuncs)
BTF_ID_FLAGS(func, bpf_nf_bloom_packet, KF_TRUSTED_ARGS)
BTF_ID_FLAGS(func, bpf_nf_bloom_mark, KF_TRUSTED_ARGS)
BTF_KFUNCS_END(nf_kfuncs)

static const struct btf_kfunc_id_set nf_set = { .owner = THIS_MODULE, .set = &nf_kfuncs };

static int __init register_nf_kfuncs(void)
{
	return register_btf_kfunc_id_set(BPF_PROG_TYPE_NETFILTER, &nf_set);
}
#else
static int __init register_nf_kfuncs(void)
{
	return 0;
}
#endif

__bpf_kfunc struct bloom_hold *bpf_bloom_hold(u64 id, void *label, u32 label__sz)
{
	struct net *net;

	/*
	 * An older verifier also lets a sleepable program's callbacks get here. A timer's runs
	 * in a softirq and a bpf_wq's in a worker, so the current task is not the caller.
	 */
	if (!in_task() || current->flags & PF_KTHREAD)
		return NULL;
	net = current->nsproxy->net_ns;
	if (!ns_capable(net->user_ns, CAP_NET_ADMIN))
		return NULL;
	return bloom_hold_take(net, id, label ?: "", label ? label__sz : 0);
}

__bpf_kfunc void bpf_bloom_release(struct bloom_hold *hold)
{
	if (in_task() && !(current->flags & PF_KTHREAD))
		bloom_hold_release(hold);
	else
		bloom_hold_abandon(hold);
}

/*
 * BPF calls this for a hold that is still in a map when the map or its element is freed.
 * Linux 6.1 calls it for an empty slot too.
 */
void bpf_bloom_hold_dtor(void *hold);

__bpf_kfunc void bpf_bloom_hold_dtor(void *hold)
{
	if (hold)
		bloom_hold_abandon(hold);
}

CFI_NOSEAL(bpf_bloom_hold_dtor);

BTF_KFUNCS_START(xdp_kfuncs)
BTF_ID_FLAGS(func, bpf_xdp_bloom_key, KF_TRUSTED_ARGS)
BTF_ID_FLAGS(func, bpf_xdp_bloom_packet, KF_TRUSTED_ARGS)
BTF_KFUNCS_END(xdp_kfuncs)

BTF_KFUNCS_START(skb_kfuncs)
BTF_ID_FLAGS(func, bpf_skb_bloom_key, KF_TRUSTED_ARGS)
BTF_ID_FLAGS(func, bpf_skb_bloom_packet, KF_TRUSTED_ARGS)
BTF_KFUNCS_END(skb_kfuncs)

BTF_KFUNCS_START(hold_kfuncs)
BTF_ID_FLAGS(func, bpf_bloom_hold, KF_ACQUIRE | KF_RET_NULL | KF_SLEEPABLE)
BTF_ID_FLAGS(func, bpf_bloom_release, KF_RELEASE | KF_SLEEPABLE)
BTF_KFUNCS_END(hold_kfuncs)

BTF_ID_LIST(hold_dtor_ids)
BTF_ID(struct, bloom_hold)
BTF_ID(func, bpf_bloom_hold_dtor)

static const struct btf_kfunc_id_set xdp_set = { .owner = THIS_MODULE, .set = &xdp_kfuncs };
static const struct btf_kfunc_id_set skb_set = { .owner = THIS_MODULE, .set = &skb_kfuncs };
static const struct btf_kfunc_id_set hold_set = { .owner = THIS_MODULE, .set = &hold_kfuncs };

static int __init bloom_bpf_init(void)
{
	const struct btf_id_dtor_kfunc dtor = {
		.btf_id = hold_dtor_ids[0],
		.kfunc_btf_id = hold_dtor_ids[1],
	};

	return register_btf_id_dtor_kfuncs(&dtor, 1, THIS_MODULE) ?:
	       register_btf_kfunc_id_set(BPF_PROG_TYPE_XDP, &xdp_set) ?:
	       register_btf_kfunc_id_set(BPF_PROG_TYPE_SCHED_CLS, &skb_set) ?:
	       register_nf_kfuncs() ?:
	       register_btf_kfunc_id_set(BPF_PROG_TYPE_SYSCALL, &hold_set) ?:
	       bloom_holds_init();
}

/* The kfuncs go with the module's BTF. */
static void __exit bloom_bpf_exit(void)
{
	bloom_holds_exit();
}

module_init(bloom_bpf_init);
module_exit(bloom_bpf_exit);
MODULE_DESCRIPTION("Bloom filter kfuncs for XDP, tc and netfilter");
MODULE_LICENSE("GPL");
MODULE_VERSION(BLOOM_VERSION);
