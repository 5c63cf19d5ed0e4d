// SPDX-License-Identifier: GPL-2.0
/* The loaded module through ioctls, beside a real BPF Bloom map through bpf(2). */
#include <bpf/bpf.h>
#include <stdint.h>
#include <stdio.h>

#include "../../tools/bloomctl/device.h"
#include "../../tools/lib/ioctls.h"
#include "../../tools/lib/message.h"
#include "../random.h"
#include "results.h"

#define KEYS		100000
#define ROUNDS		5
#define RATE		1e-3
#define MAP_HASHES	10
#define MAP_BITS	(1 << 21)	/* what the map makes of the two above */

enum task { ADD, HIT, MISS, TASKS };
enum way { BATCH, SINGLE, MAP, WAYS };

/* The keys that are added, and those that are not. */
static __u64 keys[2][KEYS][2];

static __u32 run(enum way way, int fd, enum task task)
{
	__u32 step = way == BATCH ? KEYS : 1, present = 0;

	for (__u32 i = 0; i < KEYS; i += step) {
		__u64 *key = keys[task == MISS][i];
		struct bloom_batch batch = { .keys = (uintptr_t)key, .width = 16, .count = step };

		if (way != MAP)
			present += ioctl_batch(fd, task ? BLOOM_IOC_TEST : BLOOM_IOC_ADD, &batch) ?
				   0 : batch.present;
		else if (task == ADD)
			bpf_map_update_elem(fd, NULL, key, BPF_ANY);
		else
			present += !bpf_map_lookup_elem(fd, NULL, key);
	}
	return present;
}

static int make_filter(enum way way, __u64 *bits)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_extra = MAP_HASHES);
	struct bloom_spec spec = { KEYS, RATE * BLOOM_RATE_ONE };
	int fd;

	*bits = way == MAP ? MAP_BITS : device_plan(&spec).spec.bits;
	if (way != MAP)
		return device_create(NULL, &spec);
	fd = bpf_map_create(BPF_MAP_TYPE_BLOOM_FILTER, NULL, 0, 16, KEYS, &options);
	if (fd < 0)
		fail_errno("cannot create a BPF Bloom map");
	return fd;
}

int main(void)
{
	static const char * const names[] = { "add", "hit", "miss" };
	static struct row rows[TASKS][WAYS];
	__u64 random = 1, bits[WAYS], false_positives[WAYS] = {};

	random_fill(&random, keys, sizeof(keys));
	for (int i = 0; i < ROUNDS * WAYS; i++) {
		enum way way = i % WAYS;
		int fd = make_filter(way, &bits[way]);

		for (enum task task = ADD; task < TASKS; task++) {
			double start = now_ns();
			__u32 present = run(way, fd, task);

			rows[task][way].ns[rows[task][way].rounds++] = (now_ns() - start) / KEYS;
			if (task == HIT && present != KEYS)
				fail("a false negative");
			false_positives[way] += task == MISS ? present : 0;
		}
	}

	print_heading();
	for (int i = 0; i < TASKS * WAYS; i++) {
		struct row *row = &rows[i / WAYS][i % WAYS];

		row->filter = i % WAYS == MAP ? "BPF map" : "bloom";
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
