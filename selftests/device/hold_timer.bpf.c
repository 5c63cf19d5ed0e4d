// SPDX-License-Identifier: GPL-2.0
/* Ask for a hold from a timer's callback, where the current task is whichever was interrupted. */
#include <linux/bloom.h>
#include <linux/bpf.h>
#include <linux/time.h>
#include <bpf/bpf_helpers.h>

#include "bloom_kfuncs.h"
#include "kfuncs.h"

struct slot {
	struct bpf_timer timer;
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct slot);
} timers SEC(".maps");

struct kfunc_call call;

static int try_to_hold(void *map, __u32 *key, struct slot *slot)
{
	char label[] = "timer";
	struct bloom_hold *hold = bpf_bloom_hold(call.id, label, sizeof(label));

	if (!hold) {
		call.result = HOLD_REFUSED;
		return 0;
	}
	bpf_bloom_release(hold);
	call.result = HOLD_GIVEN;
	return 0;
}

SEC("syscall")
int start_timer(void *ctx)
{
	__u32 zero = 0;
	struct slot *slot = bpf_map_lookup_elem(&timers, &zero);

	return !slot || bpf_timer_init(&slot->timer, &timers, CLOCK_MONOTONIC) ||
	       bpf_timer_set_callback(&slot->timer, try_to_hold) ||
	       bpf_timer_start(&slot->timer, 1000000, 0);
}

char _license[] SEC("license") = "GPL";
