// SPDX-License-Identifier: GPL-2.0
/* Tying BPF objects to the life of a network device. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <unistd.h>

#include "cli/bpf/maps.h"
#include "owner.h"

static const __u32 zero;

int create_owner_map(int program)
{
	int map = bpf_map_create(BPF_MAP_TYPE_DEVMAP, OWNER_MAP, sizeof(zero),
				 sizeof(struct bpf_devmap_val), 1, NULL);

	return map < 0 || bpf_prog_bind_map(program, map, NULL) ? -1 : map;
}

int create_owner(__u32 *id)
{
	static const struct bpf_insn return_pass[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0, .imm = XDP_PASS },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	struct bpf_prog_load_opts options = { sizeof(options), .expected_attach_type = BPF_XDP_DEVMAP };
	int owner = bpf_prog_load(BPF_PROG_TYPE_XDP, "bloom_anchor", "GPL", return_pass,
				  ARRAY_SIZE(return_pass), &options);
	struct bpf_prog_info info = {};
	__u32 size = sizeof(info);

	if (owner < 0 || bpf_obj_get_info_by_fd(owner, &info, &size))
		return -1;
	*id = info.id;
	return owner;
}

int open_owner(int map)
{
	struct bpf_devmap_val entry;
	int owner;

	if (bpf_map_lookup_elem(map, &zero, &entry))
		return -1;
	owner = bpf_prog_get_fd_by_id(entry.bpf_prog.id);
	return owner < 0 ? -1 : owner;
}

bool has_lost_its_device(int program)
{
	unsigned int position = 0;
	int map = next_map_named(program, OWNER_MAP, &position);
	struct bpf_devmap_val entry;
	bool lost = map >= 0 && bpf_map_lookup_elem(map, &zero, &entry) == -ENOENT;

	close(map);
	return lost;
}

int set_owner(int map, __u32 ifindex, int owner)
{
	struct bpf_devmap_val entry = { .ifindex = ifindex, .bpf_prog.fd = owner };

	return bpf_map_update_elem(map, &zero, &entry, 0) ? -1 : 0;
}
