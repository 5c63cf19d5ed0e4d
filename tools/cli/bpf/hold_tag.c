// SPDX-License-Identifier: GPL-2.0
/* The BTF tag that lets a map store a hold. */
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdbool.h>
#include <unistd.h>

#include "hold_tag.h"

#define OLD_TAG "kptr_ref"

/* The kernel ignores a tag that it does not know, but refuses a read-only map that has a kptr. */
static bool kernel_knows_old_tag(void)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_RDONLY_PROG);
	struct btf *btf = btf__new_empty();
	int pointer, map = -1;

	if (!btf)
		return false;
	pointer = btf__add_ptr(btf, btf__add_type_tag(btf, OLD_TAG, btf__add_struct(btf, "bloom_hold", 0)));
	options.btf_key_type_id = btf__add_int(btf, "int", sizeof(int), 0);
	options.btf_value_type_id = btf__add_struct(btf, "slot", sizeof(__u64));
	if (!btf__add_field(btf, "hold", pointer, 0, 0) && !btf__load_into_kernel(btf)) {
		options.btf_fd = btf__fd(btf);
		map = bpf_map_create(BPF_MAP_TYPE_ARRAY, NULL, sizeof(int), sizeof(__u64), 1, &options);
	}
	btf__free(btf);
	if (map >= 0)
		close(map);
	return map == -EACCES;
}

int adapt_hold_tag(struct bpf_object *object)
{
	struct btf *btf = bpf_object__btf(object);
	int tag, name;

	if (!kernel_knows_old_tag())
		return 0;
	tag = btf__find_by_name_kind(btf, "kptr", BTF_KIND_TYPE_TAG);
	if (tag < 0)
		return tag;
	name = btf__add_str(btf, OLD_TAG);
	if (name < 0)
		return name;
	/* libbpf has no call that renames a type. */
	((struct btf_type *)btf__type_by_id(btf, tag))->name_off = name;
	return 0;
}
