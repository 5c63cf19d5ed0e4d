// SPDX-License-Identifier: GPL-2.0
/* Finding the maps of a program that an earlier process loaded. */
#include <bpf/bpf.h>
#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "maps.h"

/* The verifier allows a program 64 maps. This leaves as many for those bound to it later. */
#define MAX_MAPS 128

int next_map_named(int program, const char *name, unsigned int *position)
{
	__u32 ids[MAX_MAPS], size = sizeof(struct bpf_prog_info);
	struct bpf_prog_info owner = { .nr_map_ids = MAX_MAPS, .map_ids = (uintptr_t)ids };

	if (bpf_obj_get_info_by_fd(program, &owner, &size))
		return -errno;
	if (owner.nr_map_ids > MAX_MAPS)
		return -E2BIG;
	while (*position < owner.nr_map_ids) {
		int map = bpf_map_get_fd_by_id(ids[(*position)++]), err;
		struct bpf_map_info info = {};

		if (map < 0)
			return -errno;
		size = sizeof(info);
		err = bpf_obj_get_info_by_fd(map, &info, &size) ? -errno : 0;
		if (!err && !strcmp(info.name, name))
			return map;
		close(map);
		if (err)
			return err;
	}
	return -ENOENT;
}
