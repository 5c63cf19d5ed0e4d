// SPDX-License-Identifier: GPL-2.0
/* Put a hold on a filter into a map, or take it out. hold.c runs each program once. */
#include <linux/bloom.h>
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

#include "bloom_kfuncs.h"

/* Without the const, clang 14 leaves the kptr tag out of the BTF. */
struct slot {
	const struct bloom_hold __kptr * hold;
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct slot);
} bloom_hold_map SEC(".maps");

/* Set by the loader. */
__u64 filter_id;
char label[BLOOM_HOLD_LABEL_SIZE];

static __always_inline struct slot *the_slot(void)
{
	__u32 zero = 0;

	return bpf_map_lookup_elem(&bloom_hold_map, &zero);
}

static __always_inline void store(struct slot *slot, struct bloom_hold *hold)
{
	struct bloom_hold *old = bpf_kptr_xchg(&slot->hold, hold);

	if (old)
		bpf_bloom_release(old);
}

/* Both return 0 if they did their work. */
SEC("syscall")
int take(void *ctx)
{
	struct slot *slot = the_slot();
	struct bloom_hold *hold;

	if (!slot)
		return 1;
	hold = bpf_bloom_hold(filter_id, label, sizeof(label));
	if (!hold)
		return 1;
	store(slot, hold);
	return 0;
}

SEC("syscall")
int release(void *ctx)
{
	struct slot *slot = the_slot();

	if (!slot)
		return 1;
	store(slot, NULL);
	return 0;
}

char _license[] SEC("license") = "GPL";
