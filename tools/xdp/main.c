// SPDX-License-Identifier: GPL-2.0
/* bloom-xdp: attach, detach and show the program in dedup.bpf.c. */
#include <errno.h>
#include <getopt.h>
#include <ifaddrs.h>
#include <kbloom.h>
#include <linux/bpf.h>
#include <linux/if_link.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "../common/definition.h"
#include "../common/explain.h"
#include "../common/message.h"
#include "../common/spelling.h"
#include "program.h"

#define USAGE											\
	"Usage: bloom-xdp attach NAME DEV [--test [--src|--dst]] [--count-only] [--generic]\n"	\
	"       bloom-xdp detach DEV\n"								\
	"       bloom-xdp status [DEV]\n"							\
	"\n"											\
	"Drop the packets arriving on DEV that filter NAME has seen.\n"				\
	"\n"											\
	"  --test        add nothing: drop the packets that a list holds\n"			\
	"  --src, --dst  which address to look up, in a filter of ip keys\n"			\
	"  --count-only  drop nothing; 'bloomctl stats NAME' counts what would go\n"		\
	"  --generic     use generic XDP even if the driver has its own\n"

static int count_only, generic, test, src, dst;

static struct attachment our_attachment(const char *dev)
{
	struct attachment found = find_attachment(dev);

	if (found.foreign)
		fail("%s has another XDP program, %s, which is left alone; see 'ip link'", quote(dev),
		     quote(found.name));
	return found;
}

static struct bloom_info find_filter(const char *name)
{
	struct bloom_info info = { .size = sizeof(info), .flags = BLOOM_INFO_F_SAMPLE };
	struct kbloom *filter = NULL;
	int err = kbloom_open(name, &filter) ?: kbloom_info(filter, &info);

	if (err)
		fail("%s", explain_name(err, "open", name));
	kbloom_close(filter);
	return info;
}

static void check_key_type(const char *name, const struct kbloom_key_traits *traits, __u32 flags)
{
	if (flags && !test)
		fail("--src and --dst go with --test; adding every address would soon drop all traffic");
	if (flags ? traits->from_address && !(src && dst) : traits->from_packet)
		return;
	if (traits->from_address)
		fail("%s has key type %s, so give --test and one of --src and --dst", quote(name),
		     traits->name);
	if (flags)
		fail("--src and --dst need key type ip or net, which %s does not have", quote(name));
	fail("the key type of %s does not tell copies apart; create it with --key packet, payload, flow or biflow",
	     quote(name));
}

static bool is_ethernet_but_not_promiscuous(int ifindex)
{
	struct ifaddrs *all, *one;
	bool result = false;

	if (getifaddrs(&all))
		fail_errno("cannot examine the network devices");
	for (one = all; one; one = one->ifa_next) {
		const struct sockaddr_ll *link = (const struct sockaddr_ll *)one->ifa_addr;

		if (link && link->sll_family == AF_PACKET && link->sll_ifindex == ifindex)
			result = link->sll_hatype == ARPHRD_ETHER && !(one->ifa_flags & IFF_PROMISC);
	}
	freeifaddrs(all);
	return result;
}

static void run_attach(const char *name, const char *dev)
{
	struct bloom_info info = find_filter(name);
	struct dedup_settings settings = {
		.filter_id = info.id,
		.verdict_if_present = count_only ? XDP_PASS : XDP_DROP,
		.only_test = test,
		.packet_flags = (src ? BLOOM_PACKET_F_SRC : 0) | (dst ? BLOOM_PACKET_F_DST : 0),
	};
	struct attachment old = our_attachment(dev);

	check_key_type(name, key_traits(&info.spec.key), settings.packet_flags);
	if (generic && old.mode == XDP_FLAGS_DRV_MODE)
		fail("the program is on %s in the driver's mode; detach it first", quote(dev));
	if (replace_program(&old, load_program(&settings), generic ? XDP_FLAGS_SKB_MODE : 0))
		fail_errno("cannot attach to %s%s", quote(dev), generic ? "" : " (try --generic)");

	if (!generic && find_attachment(dev).mode == XDP_FLAGS_SKB_MODE)
		notice("the program runs on %s in generic mode, which is slower, because %s", quote(dev),
		       old.fd < 0 ? "its driver has no XDP" : "the one before it did");
	if (test)
		return;
	if (is_ethernet_but_not_promiscuous(old.ifindex))
		notice("%s is not set promiscuous, so its card may discard frames for other hosts before XDP; on a mirror port, run 'ip link set DEV promisc on'",
		       quote(dev));
	if (!info.spec.window_ns && !count_only)
		notice("warning: %s has no --window, so it will %s and then %s", quote(name),
		       info.spec.kind == BLOOM_KIND_GROWING ? "grow until memory runs short" : "fill up",
		       fills_up_for_good(&info.spec) ? "drop all traffic" : "let new copies pass");
}

static void run_detach(const char *dev)
{
	struct attachment old = our_attachment(dev);

	if (old.fd < 0)
		fail("no XDP program is attached to %s", quote(dev));
	if (replace_program(&old, -1, 0))
		fail_errno("cannot detach from %s", quote(dev));
}

/* Returns false if the device does not have our program. */
static bool print_status(const char *dev)
{
	struct attachment found = find_attachment(dev);
	const struct dedup_settings *settings = &found.settings;
	uint64_t id = settings->filter_id - 1;
	char name[BLOOM_NAME_SIZE];
	int err;

	if (found.fd < 0)
		return false;
	close(found.fd);
	if (found.foreign)
		return false;
	err = kbloom_next_name(&id, name);
	if (err && err != -ENOENT)
		fail_on(explain_name(err, "find the filter of", dev));

	printf("%s: %s mode, ", dev, found.mode == XDP_FLAGS_DRV_MODE ? "native" : "generic");
	if (err || id != settings->filter_id) {
		printf("filter %llu is gone, so every packet passes\n", settings->filter_id);
		return true;
	}
	printf("filter %s, %s %s%s%s\n", name,
	       settings->verdict_if_present == XDP_DROP ? "dropping" : "counting",
	       settings->only_test ? "what it holds" : "copies",
	       settings->packet_flags & BLOOM_PACKET_F_SRC ? " by source" : "",
	       settings->packet_flags & BLOOM_PACKET_F_DST ? " by destination" : "");
	return true;
}

/* Returns the exit status. @dev may be NULL. */
static int run_status(const char *dev)
{
	struct if_nameindex *each = dev ? NULL : if_nameindex();

	if (!dev && !each)
		fail_errno("cannot list the network devices");
	for (; each && each->if_name; each++)
		print_status(each->if_name);
	if (!dev || print_status(dev))
		return 0;
	printf("%s: not attached\n", dev);
	return 1;
}

int main(int argc, char **argv)
{
	const struct option options[] = {
		{ "count-only", no_argument, &count_only, 1 },
		{ "generic", no_argument, &generic, 1 },
		{ "test", no_argument, &test, 1 },
		{ "src", no_argument, &src, 1 },
		{ "dst", no_argument, &dst, 1 },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	int status = 0, code;

	do {
		code = getopt_long(argc, argv, "h", options, NULL);
	} while (!code);
	argc -= optind;
	argv += optind;

	if (code == -1 && argc == 3 && !strcmp(argv[0], "attach")) {
		run_attach(argv[1], argv[2]);
	} else if (code == -1 && argc == 2 && !strcmp(argv[0], "detach")) {
		run_detach(argv[1]);
	} else if (code == -1 && (argc == 1 || argc == 2) && !strcmp(argv[0], "status")) {
		status = run_status(argv[1]);
	} else {
		fputs(USAGE, code == 'h' ? stdout : stderr);
		status = code == 'h' ? 0 : EXIT_TROUBLE;
	}
	fail_on(flush_output());
	return status;
}
