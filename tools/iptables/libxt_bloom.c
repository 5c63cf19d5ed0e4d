// SPDX-License-Identifier: GPL-2.0
/* The iptables and ip6tables side of the "bloom" match. */
#include <errno.h>
#include <getopt.h>
#include <kbloom.h>
#include <stdio.h>
#include <string.h>
#include <xtables.h>

#include "cli/definition.h"

#define refuse(...) xtables_error(PARAMETER_PROBLEM, "bloom: " __VA_ARGS__)

/* These follow the order of enum bloom_op. An option's code is FIRST_CODE plus its operation. */
#define FIRST_CODE '1'

static const struct option options[] = {
	{ .name = "test", .has_arg = true, .val = FIRST_CODE + BLOOM_OP_TEST },
	{ .name = "add", .has_arg = true, .val = FIRST_CODE + BLOOM_OP_ADD },
	{ .name = "test-and-add", .has_arg = true, .val = FIRST_CODE + BLOOM_OP_TEST_AND_ADD },
	{ .name = "remove", .has_arg = true, .val = FIRST_CODE + BLOOM_OP_REMOVE },
	XT_GETOPT_TABLEEND,
};

static void help(void)
{
	puts("bloom match options (give one; it matches a key that was already there):\n"
	     "[!] --test NAME [--src|--dst]          look the packet's key up in filter NAME\n"
	     "[!] --test-and-add NAME [--src|--dst]  and add it if it is absent\n"
	     "[!] --add NAME [--src|--dst]           and add it, or restart its window\n"
	     "[!] --remove NAME [--src|--dst]        and forget it; needs --kind slots\n"
	     "A filter of ip keys needs --src or --dst, directly after its name.");
}

static __u8 address_flag(const char *arg)
{
	if (arg && !strcmp(arg, "--src"))
		return BLOOM_PACKET_F_SRC;
	return arg && !strcmp(arg, "--dst") ? BLOOM_PACKET_F_DST : 0;
}

static int parse(int option, char **argv, int invert, unsigned int *given, const void *entry,
		 struct xt_entry_match **match)
{
	struct xt_bloom_info *info = (struct xt_bloom_info *)(*match)->data;

	if (option < FIRST_CODE || option > FIRST_CODE + BLOOM_OP_REMOVE)
		return 0;
	if ((*given)++)
		refuse("give exactly one of --test, --test-and-add, --add and --remove");
	if (strlen(optarg) >= sizeof(info->name))
		refuse("a filter's name has at most %zu characters", sizeof(info->name) - 1);
	memcpy(info->name, optarg, strlen(optarg));
	info->op = option - FIRST_CODE;
	info->invert = !!invert;

	/* iptables has --src and --dst of its own, and would take these for them. */
	for (; address_flag(argv[optind]); optind++)
		info->flags |= address_flag(argv[optind]);
	if (info->flags == (BLOOM_PACKET_F_SRC | BLOOM_PACKET_F_DST))
		refuse("give one of --src and --dst; use two rules to check both");
	return 1;
}

static void check_key_type(const struct xt_bloom_info *info, __u8 type)
{
	struct kbloom_key_traits traits;

	/* The kernel checks a key type that is newer than this extension. */
	if (kbloom_key_traits(type, &traits))
		return;
	if (info->flags ? traits.from_address : traits.from_packet)
		return;
	if (!traits.from_address && !traits.from_packet)
		refuse("the key type of filter %s cannot be made from a packet; create it with --key ip, net, flow, biflow, packet or payload",
		       info->name);
	if (traits.from_address)
		refuse("filter %s has key type %s, so put --src or --dst directly after its name",
		       info->name, traits.name);
	refuse("--src and --dst need key type ip or net, which filter %s does not have", info->name);
}

static void check_kind(const struct xt_bloom_info *info, const struct bloom_spec *spec)
{
	if (info->op == BLOOM_OP_REMOVE && spec->kind != BLOOM_KIND_SLOTS)
		refuse("filter %s cannot remove keys; create it with --kind slots", info->name);
	if ((info->op == BLOOM_OP_ADD || info->op == BLOOM_OP_TEST_AND_ADD) && fills_up_for_good(spec))
		fprintf(stderr, "bloom: warning: filter %s has no --window, so it will fill up and then match all traffic\n",
			info->name);
}

/* The kernel checks all this too, but can answer only with an errno. */
static void check_filter(const struct xt_bloom_info *info)
{
	struct bloom_info found = { .size = sizeof(found), .flags = BLOOM_INFO_F_SAMPLE };
	struct kbloom *filter = NULL;
	int err = kbloom_open(info->name, &filter) ?: kbloom_info(filter, &found);

	kbloom_close(filter);
	if (err == -ENOENT)
		refuse("no filter named %s in this network namespace; make it with 'bloomctl create'",
		       info->name);
	if (err == -EINVAL)
		refuse("a filter's name is made of letters, digits, _ . and -");
	if (err)
		return;
	check_key_type(info, found.spec.key.type);
	check_kind(info, &found.spec);
}

static void final_check(struct xt_fcheck_call *call)
{
	if (!call->xflags)
		refuse("give --test NAME or --test-and-add NAME, or else --add or --remove");
	check_filter(call->data);
}

static void save(const void *ip, const struct xt_entry_match *match)
{
	const struct xt_bloom_info *info = (const struct xt_bloom_info *)match->data;

	printf("%s --%s %.*s%s%s", info->invert ? " !" : "",
	       info->op <= BLOOM_OP_REMOVE ? options[info->op].name : "unknown",
	       BLOOM_NAME_SIZE, info->name,
	       info->flags & BLOOM_PACKET_F_SRC ? " --src" : "",
	       info->flags & BLOOM_PACKET_F_DST ? " --dst" : "");
}

static void print(const void *ip, const struct xt_entry_match *match, int numeric)
{
	printf(" bloom");
	save(ip, match);
}

static struct xtables_match bloom_match = {
	.version = XTABLES_VERSION,
	.name = "bloom",
	.family = NFPROTO_UNSPEC,
	.size = XT_ALIGN(sizeof(struct xt_bloom_info)),
	.userspacesize = offsetof(struct xt_bloom_info, filter),
	.extra_opts = options,
	.help = help,
	.parse = parse,
	.x6_fcheck = final_check,
	.print = print,
	.save = save,
};

static __attribute__((constructor)) void register_match(void)
{
	xtables_register_match(&bloom_match);
}
