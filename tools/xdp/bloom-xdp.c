// SPDX-License-Identifier: GPL-2.0
/* bloom-xdp: attach and detach the program in dedup.bpf.c. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <linux/if_link.h>
#include <net/if.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "../../kmod/core/key_types.h"
#include "../lib/definition.h"
#include "../lib/explain.h"
#include "../lib/ioctls.h"
#include "../lib/message.h"
#include "dedup.h"

#define PROGRAM_NAME "bloom_dedup"

#define USAGE									\
	"Usage: bloom-xdp attach NAME DEV [--count-only] [--generic]\n"		\
	"       bloom-xdp detach DEV\n"						\
	"\n"									\
	"Drop the packets arriving on DEV that filter NAME has seen.\n"		\
	"\n"									\
	"  --count-only  drop nothing; 'bloomctl info NAME' counts the copies\n"	\
	"  --generic     use generic XDP even if the driver has its own\n"

static const unsigned char program_image[] = {
#include "dedup.bpf.inc"
};

/* The program on a device. */
struct attachment {
	int ifindex;
	int fd;		/* -1 if there is none */
	__u32 mode;	/* XDP_FLAGS_*_MODE */
};

/* Exits if the device has a program that is not ours. */
static struct attachment find_attachment(const char *dev)
{
	struct attachment found = { .ifindex = if_nametoindex(dev), .fd = -1 };
	struct bpf_xdp_query_opts query = { .sz = sizeof(query) };
	struct bpf_prog_info info = {};
	__u32 size = sizeof(info), id;

	if (!found.ifindex)
		fail("no network device named %s; see 'ip link'", quote(dev));
	if (bpf_xdp_query(found.ifindex, 0, &query))
		fail_errno("cannot examine %s", quote(dev));
	id = query.drv_prog_id ?: query.skb_prog_id;
	if (!id)
		return found;

	found.mode = query.drv_prog_id ? XDP_FLAGS_DRV_MODE : XDP_FLAGS_SKB_MODE;
	found.fd = bpf_prog_get_fd_by_id(id);
	if (found.fd < 0 || bpf_obj_get_info_by_fd(found.fd, &info, &size))
		fail_errno("cannot examine the XDP program on %s, which takes root", quote(dev));
	if (strcmp(info.name, PROGRAM_NAME))
		fail("%s has another XDP program, %s, which is left alone; see 'ip link'",
		     quote(dev), quote(info.name));
	return found;
}

/* Put @program, or none if it is -1, in the place of the one that was found. */
static int replace(const struct attachment *old, int program, __u32 mode)
{
	LIBBPF_OPTS(bpf_xdp_attach_opts, expected, .old_prog_fd = old->fd);

	if (old->fd < 0)
		return bpf_xdp_attach(old->ifindex, program, mode | XDP_FLAGS_UPDATE_IF_NOEXIST, NULL);
	return bpf_xdp_attach(old->ifindex, program, old->mode, &expected);
}

static int load_program(const struct dedup_settings *settings)
{
	struct bpf_object *object;
	struct bpf_map *map;

	if (access("/sys/kernel/btf/bloom_bpf", F_OK))
		fail("bloom_bpf is not loaded; run 'modprobe bloom_bpf', which needs Linux 6.12 or later");
	object = bpf_object__open_mem(program_image, sizeof(program_image), NULL);
	map = object ? bpf_object__find_map_by_name(object, ".bss") : NULL;
	if (!map || bpf_map__set_initial_value(map, settings, sizeof(*settings)) ||
	    bpf_object__load(object))
		fail_errno("cannot load the XDP program");
	return bpf_program__fd(bpf_object__find_program_by_name(object, PROGRAM_NAME));
}

static struct bloom_info find_filter(const char *name)
{
	int device = open(BLOOM_DEVICE, O_RDWR | O_CLOEXEC), result;
	struct bloom_info info;

	if (device < 0)
		fail_on(explain_device(-errno));
	result = ioctl_open(device, name);
	if (result >= 0)
		result = ioctl_info(result, BLOOM_INFO_F_SAMPLE, &info);
	if (result < 0)
		fail("%s", explain_name(result, "open", name));
	return info;
}

static void run_attach(const char *name, const char *dev, bool count_only, bool generic)
{
	struct bloom_info info = find_filter(name);
	const struct bloom_key_traits *traits = bloom_key_traits(info.spec.key.type);
	struct dedup_settings settings = { info.id, count_only ? XDP_PASS : XDP_DROP };
	struct attachment old = find_attachment(dev);

	if (traits && !bloom_packet_flags_suit(traits, 0))
		fail("the key type of %s does not tell copies apart; create it with --key packet, payload, flow or biflow",
		     quote(name));
	if (generic && old.mode == XDP_FLAGS_DRV_MODE)
		fail("the program is on %s in the driver's mode; detach it first", quote(dev));
	if (replace(&old, load_program(&settings), generic ? XDP_FLAGS_SKB_MODE : 0))
		fail_errno("cannot attach to %s%s", quote(dev), generic ? "" : " (try --generic)");
	if (!info.spec.window_ns && !count_only)
		notice("warning: %s has no --window, so it will fill up and then %s", quote(name),
		       fills_up_for_good(&info.spec) ? "drop all traffic" : "let new copies pass");
}

static void run_detach(const char *dev)
{
	struct attachment old = find_attachment(dev);

	if (old.fd < 0)
		fail("no XDP program is attached to %s", quote(dev));
	if (replace(&old, -1, 0))
		fail_errno("cannot detach from %s", quote(dev));
}

int main(int argc, char **argv)
{
	int count_only = 0, generic = 0, code;
	const struct option options[] = {
		{ "count-only", no_argument, &count_only, 1 },
		{ "generic", no_argument, &generic, 1 },
		{ "help", no_argument, NULL, 'h' },
		{}
	};

	do {
		code = getopt_long(argc, argv, "h", options, NULL);
	} while (!code);
	argc -= optind;
	argv += optind;

	if (code == -1 && argc == 3 && !strcmp(argv[0], "attach")) {
		run_attach(argv[1], argv[2], count_only, generic);
	} else if (code == -1 && argc == 2 && !strcmp(argv[0], "detach")) {
		run_detach(argv[1]);
	} else {
		fputs(USAGE, code == 'h' ? stdout : stderr);
		return code == 'h' ? 0 : EXIT_TROUBLE;
	}
	return 0;
}
