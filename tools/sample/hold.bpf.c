// SPDX-License-Identifier: GPL-2.0
/*
 * A sample BPF program: keep the filter FILTER_ID from being destroyed for as long as a map lives.
 * "Hold the filter" in bloom's kernel.md has the commands. Where bloom is installed, leave out
 * their two -I options.
 */
#include <linux/bloom.h>
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

#include <bloom/bloom_kfuncs.h>

/* Before Linux 6.4, the tag must be "kptr_ref". Without the const, clang 14 leaves the tag out. */
struct slot {
	const struct bloom_hold __kptr * hold;
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct slot);
} holds SEC(".maps");

/* Returns 0 if the filter is now held. */
SEC("syscall")
int take(void *ctx)
{
	char label[] = "the sample";
	struct bloom_hold *hold;
	struct slot *slot;
	__u32 zero = 0;

	slot = bpf_map_lookup_elem(&holds, &zero);
	if (!slot)
		return 1;
	hold = bpf_bloom_hold(FILTER_ID, label, sizeof(label));
	if (!hold)
		return 1;
	/* If the program has run before, the map gives that hold back. */
	hold = bpf_kptr_xchg(&slot->hold, hold);
	if (hold)
		bpf_bloom_release(hold);
	return 0;
}

char _license[] SEC("license") = "GPL";
