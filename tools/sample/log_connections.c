// SPDX-License-Identifier: GPL-2.0
/* A sample user of bloom.ko: log each new connection once. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/bloom.h>
#include <linux/ip.h>
#include <linux/ipv6.h>
#include <linux/module.h>
#include <linux/netfilter.h>

#define NAME "connections"

/* Both directions are one key, which the filter forgets after five to ten idle minutes. */
static const struct bloom_spec spec = {
	.capacity = 100000,
	.fp_rate = BLOOM_RATE_ONE / 1000000,
	.key.type = BLOOM_KEY_BIFLOW,
	.hash = BLOOM_HASH_SIPHASH,
	.window_ns = 300ULL * NSEC_PER_SEC,
	.flags = BLOOM_SPEC_F_REFRESH,
};

static struct bloom_filter *connections;

static unsigned int log_if_new(void *unused, struct sk_buff *skb, const struct nf_hook_state *state)
{
	/* The result is 1 for a known connection, and negative for a packet with no key. */
	if (bloom_apply_skb(connections, BLOOM_OP_TEST_AND_ADD, skb, 0) != 0)
		return NF_ACCEPT;

	if (state->pf == NFPROTO_IPV4)
		net_info_ratelimited("%pI4 to %pI4\n", &ip_hdr(skb)->saddr, &ip_hdr(skb)->daddr);
	else
		net_info_ratelimited("%pI6c to %pI6c\n", &ipv6_hdr(skb)->saddr,
				     &ipv6_hdr(skb)->daddr);
	return NF_ACCEPT;
}

static const struct nf_hook_ops hooks[] = {
	{ .hook = log_if_new, .pf = NFPROTO_IPV4, .hooknum = NF_INET_PRE_ROUTING },
	{ .hook = log_if_new, .pf = NFPROTO_IPV6, .hooknum = NF_INET_PRE_ROUTING },
};

/* A filter cannot be destroyed while it has users, and this module is one, so close it first. */
static void remove_filter(void)
{
	bloom_close(connections);
	if (bloom_destroy(&init_net, NAME) == -EBUSY)
		pr_info("a rule uses the filter " NAME ", so it stays\n");
}

static int __init log_connections_init(void)
{
	int err;

	connections = bloom_create(&spec);
	if (IS_ERR(connections))
		return PTR_ERR(connections);
	/* A name lets bloomctl see the filter. */
	err = bloom_publish(connections, &init_net, NAME);
	if (err) {
		bloom_close(connections);
		return err;
	}
	err = nf_register_net_hooks(&init_net, hooks, ARRAY_SIZE(hooks));
	if (err)
		remove_filter();
	return err;
}

static void __exit log_connections_exit(void)
{
	nf_unregister_net_hooks(&init_net, hooks, ARRAY_SIZE(hooks));
	/* Hooks run under RCU, and some may still be running. */
	synchronize_net();
	remove_filter();
}

module_init(log_connections_init);
module_exit(log_connections_exit);
MODULE_DESCRIPTION("Log each new connection once");
MODULE_LICENSE("GPL");
