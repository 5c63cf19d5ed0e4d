// SPDX-License-Identifier: GPL-2.0
/* The loaded module through libkbloom, beside a real BPF Bloom map through bpf(2). */
#include <bpf/bpf.h>
#include <errno.h>
#include <kbloom.h>
#include <stdio.h>
#include <unistd.h>

#include "tools/cli/message.h"
#include "selftests/random.h"
#include "results.h"

#define KEYS		100000
#define ROUNDS		5
#define RATE		1e-3
#define MAP_HASHES	10
#define MAP_BITS	(1 << 21)	/* what the map makes of the two above */

enum task { ADD, HIT, MISS, TASKS };
enum way { BATCH, SINGLE, MAPPED, MAP, WAYS };

union filter {
	struct kbloom *ours;
	int map;
};

/* The keys that are added, and those that are not. */
static __u64 keys[2][KEYS][2];

static __u32 run(enum way way, union filter filter, enum task task)
{
	__u32 step = way == BATCH ? KEYS : 1, present = 0;

	for (__u32 i = 0; i < KEYS; i += step) {
		__u64 *key = keys[task == MISS][i];
		struct kbloom_keys batch = { .data = key, .width = 16, .count = step };

		if (way == MAPPED)
			present += kbloom_apply(filter.ours, task ? BLOOM_OP_TEST : BLOOM_OP_ADD, key, 16) == 1;
		else if (way != MAP)
			present += kbloom_batch(filter.ours, task ? BLOOM_OP_TEST : BLOOM_OP_ADD, &batch) ?
				   0 : batch.present;
		else if (task == ADD)
			bpf_map_update_elem(filter.map, NULL, key, BPF_ANY);
		else
			present += !bpf_map_lookup_elem(filter.map, NULL, key);
	}
	return present;
}

static union filter make_filter(enum way way, __u64 *bits)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_extra = MAP_HASHES);
	struct kbloom_definition definition = { KEYS, RATE, .kind = KBLOOM_BITS };
	struct bloom_info plan = { .size = sizeof(plan) };
	union filter filter;

	if (way == MAP) {
		filter.map = bpf_map_create(BPF_MAP_TYPE_BLOOM_FILTER, NULL, 0, 16, KEYS, &options);
		if (filter.map < 0)
			fail_errno("cannot create a BPF Bloom map");
		*bits = MAP_BITS;
		return filter;
	}
	errno = -(kbloom_plan(&definition, &plan) ?: kbloom_create(&definition, KBLOOM_KERNEL, &filter.ours));
	if (errno)
		fail_errno("cannot create a filter in the kernel");
	*bits = plan.spec.bits;
	return filter;
}

int main(void)
{
	static const char * const names[] = { "add", "hit", "miss" };
	static struct row rows[TASKS][WAYS];
	__u64 random = 1, bits[WAYS], false_positives[WAYS] = {};

	random_fill(&random, keys, sizeof(keys));
	for (int i = 0; i < ROUNDS * WAYS; i++) {
		enum way way = i % WAYS;
		union filter filter = make_filter(way, &bits[way]);

		for (enum task task = ADD; task < TASKS; task++) {
			double start = now_ns();
			__u32 present = run(way, filter, task);

			rows[task][way].ns[rows[task][way].rounds++] = (now_ns() - start) / KEYS;
			if (task == HIT && present != KEYS)
				fail("a false negative");
			false_positives[way] += task == MISS ? present : 0;
		}
		if (way == MAP)
			close(filter.map);
		else
			kbloom_close(filter.ours);
	}

	print_heading();
	for (int i = 0; i < TASKS * WAYS; i++) {
		struct row *row = &rows[i / WAYS][i % WAYS];

		row->filter = i % WAYS == MAP ? "BPF map" : i % WAYS == MAPPED ? "bloom/mapped" : "bloom";
		row->key = "16";
		row->capacity = KEYS;
		row->rate = RATE;
		row->op = names[i / WAYS];
		row->calls = i % WAYS == BATCH ? "batch" : "single";
		row->threads = 1;
		row->measured_rate = (double)false_positives[i % WAYS] / ROUNDS / KEYS;
		row->bits_per_key = (double)bits[i % WAYS] / KEYS;
		print_row(row);
	}
	return 0;
}
