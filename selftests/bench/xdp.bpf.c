// SPDX-License-Identifier: GPL-2.0
/* Deduplicating IPv4 UDP in XDP: with bloom, and as one would without it. */
#include <linux/bloom.h>
#include <linux/bpf.h>
#include <linux/if_ether.h>
#include <bpf/bpf_helpers.h>

#include "bloom_kfuncs.h"
#include "xdp.h"

#define SERIAL_AT	(ETH_HLEN + 32)

struct xdp_bench bench;

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, XDP_BENCH_CAPACITY);
	__type(key, __u64);
	__type(value, __u64);
} last_seen SEC(".maps");

/* A test run repeats one packet, so make each repeat another. */
static __always_inline int renumber(struct xdp_md *ctx)
{
	__u64 *serial = (void *)(long)ctx->data + SERIAL_AT;

	if ((void *)(serial + 1) > (void *)(long)ctx->data_end)
		return -1;
	*serial = bench.serial++;
	return 0;
}

SEC("xdp")
int with_bloom(struct xdp_md *ctx)
{
	if (renumber(ctx))
		return XDP_ABORTED;
	bench.seen += bpf_xdp_bloom_packet(ctx, bench.filter_id, BLOOM_OP_TEST_AND_ADD, 0) != 0;
	return XDP_PASS;
}

/* All but the fields that a hop changes, on a little-endian machine. */
static __always_inline __u64 kept_bits(int word)
{
	return ~(word == 0 ? 0xff00ULL : word == 1 ? 0xffff00ffULL : word == 3 ? 0xffff0000ULL : 0);
}

/* One multiplication a word. */
static __always_inline __u64 hash_packet(struct xdp_md *ctx)
{
	const __u64 *word = (void *)(long)ctx->data + ETH_HLEN;
	__u64 hash = 0;

	for (int i = 0; i < 1504 / 8 && (void *)(word + 1) <= (void *)(long)ctx->data_end; i++) {
		hash = (hash ^ (*word++ & kept_bits(i))) * 0x9e3779b97f4a7c15ULL;
		hash ^= hash >> 32;
	}
	return hash;
}

static __always_inline int is_in_lru_map(struct xdp_md *ctx)
{
	__u64 now = bpf_ktime_get_ns(), hash = hash_packet(ctx);
	__u64 *then = bpf_map_lookup_elem(&last_seen, &hash);

	if (then && now - *then < XDP_BENCH_WINDOW_NS)
		return 1;
	bpf_map_update_elem(&last_seen, &hash, &now, BPF_ANY);
	return 0;
}

SEC("xdp")
int with_lru_map(struct xdp_md *ctx)
{
	if (renumber(ctx))
		return XDP_ABORTED;
	bench.seen += is_in_lru_map(ctx);
	return XDP_PASS;
}

/* The rest is for xdp_broker.c. This sends each packet out of one tap, and then out of the other. */
SEC("xdp")
int mirror(struct xdp_md *ctx)
{
	__u64 *serial = (void *)(long)ctx->data + SERIAL_AT;

	if ((void *)(serial + 1) > (void *)(long)ctx->data_end)
		return XDP_ABORTED;
	*serial = bench.serial / 2;
	return bpf_redirect(bench.serial++ % 2 ? bench.taps[1] : bench.taps[0], 0);
}

SEC("xdp")
int redirect_all(struct xdp_md *ctx)
{
	return bpf_redirect(bench.target, 0);
}

SEC("xdp")
int redirect_by_map(struct xdp_md *ctx)
{
	return is_in_lru_map(ctx) ? XDP_DROP : bpf_redirect(bench.target, 0);
}

SEC("xdp")
int sensor(struct xdp_md *ctx)
{
	bench.delivered++;
	return XDP_DROP;
}

char _license[] SEC("license") = "GPL";
