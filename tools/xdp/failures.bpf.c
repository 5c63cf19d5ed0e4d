// SPDX-License-Identifier: GPL-2.0
/*
 * Count the frames of one port that its targets did not take. A redirect fails after the XDP
 * program has returned, but on the same CPU and before another port's program runs there.
 */
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

#include "maps.bpf.h"

/* Set by the loader. */
struct dedup_settings settings;

/* libbpf finds these fields in the running kernel's records. */
#define __relocated __attribute__((preserve_access_index))

struct trace_event_raw_xdp_redirect_template {
	int ifindex;
} __relocated;

struct trace_event_raw_xdp_devmap_xmit {
	int from_ifindex;
	int drops;
} __relocated;

struct trace_event_raw_xdp_exception {
	__u32 act;
	int ifindex;
} __relocated;

/* These return 1, so that the event still reaches anybody else who is tracing it. */
static __always_inline int count(__u32 frames)
{
	struct dedup_counters *counters = entry_of(&bloom_counters);
	__u32 *sender = entry_of(&bloom_sender);

	if (counters && sender && *sender == settings.owner_id)
		counters->count[FAILED_REDIRECT] += frames;
	return 1;
}

/* The target is gone or down, or cannot take a frame like this one. */
SEC("tracepoint")
int xdp_redirect_err(struct trace_event_raw_xdp_redirect_template *event)
{
	return event->ifindex == settings.ifindex ? count(1) : 1;
}

/* In native mode, its driver took only part of a batch. */
SEC("tracepoint")
int xdp_devmap_xmit(struct trace_event_raw_xdp_devmap_xmit *event)
{
	return event->drops > 0 && event->from_ifindex == settings.ifindex ? count(event->drops) : 1;
}

/* In generic mode, its queue was full. The kernel reports that as an XDP_TX on the target. */
SEC("tracepoint")
int xdp_exception(struct trace_event_raw_xdp_exception *event)
{
	int device = event->ifindex;

	if (event->act != XDP_TX)
		return 1;
	return device == settings.targets[FIRSTS] || device == settings.targets[COPIES] ? count(1) : 1;
}

char _license[] SEC("license") = "GPL";
