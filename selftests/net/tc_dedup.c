// SPDX-License-Identifier: GPL-2.0
/* tc_dedup OBJECT DEV FILTER-ID: drop copies at DEV's tc ingress, with kfuncs.bpf.c. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <err.h>
#include <linux/bloom.h>
#include <net/if.h>
#include <stdlib.h>

#include "selftests/device/kfuncs.h"

int main(int argc, char **argv)
{
	LIBBPF_OPTS(bpf_tc_hook, hook, .attach_point = BPF_TC_INGRESS);
	LIBBPF_OPTS(bpf_tc_opts, program);
	struct kfunc_call call = { .op = BLOOM_OP_TEST_AND_ADD };
	struct bpf_object *object;
	int zero = 0;

	if (argc != 4)
		errx(1, "usage: tc_dedup OBJECT DEV FILTER-ID");
	object = bpf_object__open_file(argv[1], NULL);
	if (!object || bpf_object__load(object))
		err(1, "%s", argv[1]);

	hook.ifindex = if_nametoindex(argv[2]);
	call.id = strtoull(argv[3], NULL, 10);
	program.prog_fd = bpf_program__fd(bpf_object__find_program_by_name(object, "on_tc"));
	if (bpf_map_update_elem(bpf_object__find_map_fd_by_name(object, ".bss"), &zero, &call, 0) ||
	    bpf_tc_hook_create(&hook) || bpf_tc_attach(&hook, &program))
		err(1, "%s", argv[2]);
	return 0;
}
