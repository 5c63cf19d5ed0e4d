// SPDX-License-Identifier: GPL-2.0
/* The program in dedup.bpf.c, on a device. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/if_ether.h>
#include <linux/if_link.h>
#include <net/if.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "../lib/message.h"
#include "program.h"

#define PROGRAM_NAME "bloom_dedup"

static const unsigned char program_image[] = {
#include "dedup.bpf.inc"
};

/* The settings are the whole of the program's only map. */
static int read_settings(__u32 map_id, struct dedup_settings *settings)
{
	int map = bpf_map_get_fd_by_id(map_id), zero = 0, err;
	struct bpf_map_info info = {};
	__u32 size = sizeof(info);

	err = map < 0 || bpf_obj_get_info_by_fd(map, &info, &size) ||
	      info.value_size != sizeof(*settings) || bpf_map_lookup_elem(map, &zero, settings);
	close(map);
	return err;
}

struct attachment find_attachment(const char *dev)
{
	struct attachment found = { .ifindex = if_nametoindex(dev), .fd = -1 };
	struct bpf_xdp_query_opts query = { .sz = sizeof(query) };
	__u32 size = sizeof(struct bpf_prog_info), id, map_id = 0;
	struct bpf_prog_info info = { .nr_map_ids = 1, .map_ids = (uintptr_t)&map_id };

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
	memcpy(found.name, info.name, sizeof(found.name));
	found.foreign = strcmp(info.name, PROGRAM_NAME) || read_settings(map_id, &found.settings);
	return found;
}

int replace_program(const struct attachment *old, int program, __u32 mode)
{
	LIBBPF_OPTS(bpf_xdp_attach_opts, expected, .old_prog_fd = old->fd);

	if (old->fd < 0)
		return bpf_xdp_attach(old->ifindex, program, mode | XDP_FLAGS_UPDATE_IF_NOEXIST, NULL);
	return bpf_xdp_attach(old->ifindex, program, old->mode, &expected);
}

static void require_kfuncs(void)
{
	FILE *obstacle = fopen("/sys/module/bloom/parameters/no_kfuncs", "re");
	char reason[256];

	if (!access("/sys/kernel/btf/bloom_bpf", F_OK))
		return;
	if (!access("/sys/module/bloom_bpf", F_OK))
		fail("bloom_bpf is loaded, but without its BTF; build it again for this very kernel, with pahole installed");
	if (obstacle && fscanf(obstacle, "%255[^\n]", reason) == 1)
		fail("XDP takes bloom_bpf.ko, which was not built: %s", reason);
	fail("bloom_bpf is not loaded; run 'modprobe bloom_bpf'");
}

static void announce_to_filter(const struct bpf_object *object)
{
	int program = bpf_program__fd(bpf_object__find_program_by_name(object, "bloom_announce"));
	char frame[ETH_HLEN] = {};

	LIBBPF_OPTS(bpf_test_run_opts, run, .data_in = frame, .data_size_in = sizeof(frame));

	if (bpf_prog_test_run_opts(program, &run))
		fail_errno("cannot tell the filter of the XDP program");
	if ((int)run.retval == -ENOENT)
		fail("the filter was destroyed meanwhile");
}

int load_program(const struct dedup_settings *settings)
{
	struct bpf_object *object;
	struct bpf_map *map;

	require_kfuncs();
	object = bpf_object__open_mem(program_image, sizeof(program_image), NULL);
	map = object ? bpf_object__find_map_by_name(object, ".bss") : NULL;
	if (!map || bpf_map__set_initial_value(map, settings, sizeof(*settings)) ||
	    bpf_object__load(object))
		fail_errno("cannot load the XDP program");
	announce_to_filter(object);
	return bpf_program__fd(bpf_object__find_program_by_name(object, PROGRAM_NAME));
}
