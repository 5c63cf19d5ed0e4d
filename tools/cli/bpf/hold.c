// SPDX-License-Identifier: GPL-2.0
/* Keeping a filter from being destroyed while a BPF program lives. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/message.h"
#include "hold.h"
#include "build/hold.skel.h"
#include "hold_tag.h"
#include "maps.h"

#define HOLD_MAP "bloom_hold_map"

/* Returns the program's result, or -1 with errno set. */
static int load_and_run(struct hold_bpf *skeleton, struct bpf_program *program)
{
	LIBBPF_OPTS(bpf_test_run_opts, run);

	if (adapt_hold_tag(skeleton->obj) || hold_bpf__load(skeleton) ||
	    bpf_prog_test_run_opts(bpf_program__fd(program), &run))
		return -1;
	return run.retval;
}

const char *hold_filter(int program, __u64 filter_id, const char *label)
{
	struct hold_bpf *skeleton = hold_bpf__open();
	const char *error = NULL;
	int result;

	if (!skeleton)
		return problem("cannot hold the filter: %m");
	skeleton->bss->filter_id = filter_id;
	snprintf(skeleton->bss->label, sizeof(skeleton->bss->label), "%s", label);
	result = load_and_run(skeleton, skeleton->progs.take);
	if (result > 0)
		error = "cannot hold the filter: it was destroyed meanwhile, or memory ran out";
	else if (result || bpf_prog_bind_map(program, bpf_map__fd(skeleton->maps.bloom_hold_map), NULL))
		error = problem("cannot hold the filter: %m; if bloom was upgraded, reload its modules");
	hold_bpf__destroy(skeleton);
	return error;
}

static const char *release_from(int map)
{
	struct hold_bpf *skeleton = hold_bpf__open();
	const char *error = NULL;

	if (!skeleton || bpf_map__reuse_fd(skeleton->maps.bloom_hold_map, map) ||
	    load_and_run(skeleton, skeleton->progs.release))
		error = problem("cannot release the filter: %m");
	hold_bpf__destroy(skeleton);
	return error;
}

const char *release_filter(int program)
{
	const char *error = NULL;
	unsigned int position = 0;
	int map;

	while (!error && (map = next_map_named(program, HOLD_MAP, &position)) != -ENOENT) {
		if (map < 0)
			return problem("cannot release the filter: %s", strerror(-map));
		error = release_from(map);
		close(map);
	}
	return error;
}
