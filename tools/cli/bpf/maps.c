// SPDX-License-Identifier: GPL-2.0
/* Finding and reading the maps of a loaded program. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/message.h"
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

static size_t count_cpus(void)
{
	int cpus = libbpf_num_possible_cpus();

	if (cpus < 0)
		fail_errno("cannot count the CPUs");
	return cpus;
}

void read_sums(int map, unsigned int key, void *sums, size_t size)
{
	size_t cpus = count_cpus(), counters = size / sizeof(__u64), i;
	__u64 *all = allocate(cpus, size);

	if (bpf_map_lookup_elem(map, &key, all))
		fail_errno("cannot read the counters");
	for (i = counters; i < cpus * counters; i++)
		all[i % counters] += all[i];
	memcpy(sums, all, size);
	free(all);
}

void write_sums(int map, unsigned int key, const void *sums, size_t size)
{
	void *all = memcpy(allocate(count_cpus(), size), sums, size);

	if (bpf_map_update_elem(map, &key, all, 0))
		fail_errno("cannot set the counters");
	free(all);
}
