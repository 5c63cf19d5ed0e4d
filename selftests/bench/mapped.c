// SPDX-License-Identifier: GPL-2.0
/*
 * What libkbloom adds to the bare core when it tests a key in mapped memory. So that this can run
 * natively, a sparse file stands in for the filter's descriptor; selftests/library tests the real one.
 */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tools/lib/private.h"
#include "selftests/random.h"
#include "results.h"

#define SAMPLE	100000
#define ROUNDS	31

static u64 keys[SAMPLE][2];

/* kbloom_open_fd() asks the descriptor for its info, only to tell that it is a filter's. */
int ioctl(int fd, unsigned long request, ...)
{
	return request == BLOOM_IOC_INFO ? 0 : (abort(), -1);
}

static void make_keys(u64 first)
{
	for (u32 i = 0; i < SAMPLE; i++)
		keys[i][0] = keys[i][1] = scramble(first + i);
}

static void must(bool worked)
{
	if (!worked)
		abort();
}

static int file_like(const struct bloom_storage *storage)
{
	struct bloom_map_page page = { BLOOM_MAP_VERSION, .words = storage->plan.words, .spec = storage->spec };
	int fd = memfd_create("filter", 0);
	ssize_t bytes = page.words * sizeof(u64);

	if (storage->kind->export_levels)
		storage->kind->export_levels(storage, &page.levels);
	must(pwrite(fd, &page, sizeof(page), 0) == sizeof(page));
	must(pwrite(fd, storage->words, bytes, BLOOM_MAP_OFFSET(1)) == bytes);
	return fd;
}

static noinline u32 through_library(struct kbloom *filter)
{
	u32 present = 0;

	for (u32 i = 0; i < SAMPLE; i++)
		present += kbloom_apply(filter, BLOOM_OP_TEST, keys[i], sizeof(*keys));
	return present;
}

/* One call a key, with no constant length, as the module's bloom_apply() has it. */
static __attribute__((__noipa__)) int bare_test(struct bloom_filter *core, const void *key, size_t len)
{
	return bloom_filter_apply(core, BLOOM_OP_TEST, key, len, false);
}

static noinline u32 through_core(struct bloom_filter *core)
{
	u32 present = 0;

	for (u32 i = 0; i < SAMPLE; i++)
		present += bare_test(core, keys[i], sizeof(*keys));
	return present;
}

static int by_size(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double ns[ROUNDS])
{
	qsort(ns, ROUNDS, sizeof(*ns), by_size);
	return ns[ROUNDS / 2];
}

static void measure(const char *name, struct kbloom_definition definition)
{
	struct kbloom_keys batch = { .data = keys, .width = sizeof(*keys), .count = SAMPLE };
	double mapped_ns[ROUNDS], core_ns[ROUNDS];
	struct kbloom *private, *mapped;
	int fd;

	must(!kbloom_create(&definition, KBLOOM_ONE_THREAD, &private));
	for (u64 first = 0; first < definition.capacity; first += SAMPLE) {
		make_keys(first);
		must(!kbloom_batch(private, BLOOM_OP_ADD, &batch));
	}
	fd = file_like(kbloom_core_of(private)->storage);
	must(!kbloom_open_fd(fd, &mapped));
	close(fd);

	/* The first rounds only take the page faults. */
	for (int round = -ROUNDS; round < ROUNDS; round++) {
		double start, middle;

		make_keys((u64)(round + ROUNDS) * SAMPLE % definition.capacity);
		start = now_ns();
		must(through_library(mapped) == SAMPLE);
		middle = now_ns();
		must(through_core(kbloom_core_of(private)) == SAMPLE);
		core_ns[max(round, 0)] = (now_ns() - middle) / SAMPLE;
		mapped_ns[max(round, 0)] = (middle - start) / SAMPLE;
	}
	printf("Mapped hit, %s, %llu keys: %.1f ns, against %.1f in the bare core: %.2f\n", name,
	       (u64)definition.capacity, median(mapped_ns), median(core_ns), median(core_ns) / median(mapped_ns));
	kbloom_close(mapped);
	kbloom_close(private);
}

int main(void)
{
	for (u64 capacity = SAMPLE; capacity <= 30000000; capacity *= 300) {
		measure("the default filter", (struct kbloom_definition){ capacity });
		measure("bits at 1e-3 with nh", (struct kbloom_definition){ capacity, 1e-3, .kind = KBLOOM_BITS,
									    .hash = KBLOOM_NH });
	}
	return 0;
}
