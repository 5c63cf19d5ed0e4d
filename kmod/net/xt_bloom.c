// SPDX-License-Identifier: GPL-2.0
/* The "bloom" match for iptables and ip6tables. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/bloom.h>
#include <linux/module.h>
#include <linux/netfilter/x_tables.h>

static bool bloom_match(const struct sk_buff *skb, struct xt_action_param *par)
{
	const struct xt_bloom_info *info = par->matchinfo;

	return (bloom_apply_skb(info->filter, info->op, skb, info->flags) == 1) ^ info->invert;
}

static int bloom_match_check(const struct xt_mtchk_param *par)
{
	struct xt_bloom_info *info = par->matchinfo;
	struct bloom_filter *filter;
	int err;

	if (info->op > BLOOM_OP_REMOVE || info->invert > 1 ||
	    memchr_inv(info->reserved, 0, sizeof(info->reserved)))
		return -EINVAL;

	filter = bloom_open(par->net, info->name);
	if (IS_ERR(filter)) {
		/* Only a valid name is looked for, so this one is safe to print. */
		if (filter == ERR_PTR(-ENOENT))
			pr_info_ratelimited("no filter named %s\n", info->name);
		return PTR_ERR(filter);
	}
	if (!bloom_takes_packets(filter, info->flags)) {
		pr_info_ratelimited("the key type of %s does not suit the rule\n", info->name);
		bloom_close(filter);
		return -EINVAL;
	}
	err = info->op == BLOOM_OP_REMOVE ? bloom_hold_removal(filter) : 0;
	if (err) {
		if (err == -EOPNOTSUPP)
			pr_info_ratelimited("%s cannot remove keys; that takes --kind slots\n",
					    info->name);
		bloom_close(filter);
		return err;
	}
	info->filter = filter;
	return 0;
}

static void bloom_match_destroy(const struct xt_mtdtor_param *par)
{
	const struct xt_bloom_info *info = par->matchinfo;

	if (info->op == BLOOM_OP_REMOVE)
		bloom_release_removal(info->filter);
	bloom_close(info->filter);
}

#define BLOOM_MATCH(nfproto) {						\
	.name = "bloom",						\
	.family = nfproto,						\
	.match = bloom_match,						\
	.checkentry = bloom_match_check,				\
	.destroy = bloom_match_destroy,					\
	.matchsize = sizeof(struct xt_bloom_info),			\
	.usersize = offsetof(struct xt_bloom_info, filter),		\
	.me = THIS_MODULE,						\
}

static struct xt_match matches[] __read_mostly = {
	BLOOM_MATCH(NFPROTO_IPV4),
	BLOOM_MATCH(NFPROTO_IPV6),
};

static int __init xt_bloom_init(void)
{
	return xt_register_matches(matches, ARRAY_SIZE(matches));
}

static void __exit xt_bloom_exit(void)
{
	xt_unregister_matches(matches, ARRAY_SIZE(matches));
}

module_init(xt_bloom_init);
module_exit(xt_bloom_exit);
MODULE_DESCRIPTION("Xtables: match packets against a Bloom filter");
MODULE_VERSION(BLOOM_VERSION);
MODULE_LICENSE("GPL");
MODULE_ALIAS("ipt_bloom");
MODULE_ALIAS("ip6t_bloom");
