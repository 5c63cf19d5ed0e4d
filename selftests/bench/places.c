// SPDX-License-Identifier: GPL-2.0
/*
 * places DIRECTORY KEYS: every kind through libkbloom, in each place that a filter can live in
 * without the module. It shows which operation is out of line with its neighbours.
 */
#include <kbloom.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "selftests/random.h"
#include "results.h"

#define KEY_BYTES	24
#define HOUR_NS		3600000000000ULL

enum place { PRIVATE, FILE_IN_USE, SNAPSHOT, PLACES };

static const char *const place_names[] = { "private", "file", "snapshot" };

static const struct {
	const char *name;
	bool is_sized;
	struct kbloom_definition definition;
} kinds[] = {
	{ "default", false },
	{ "default, sized", true },
	{ "bits", true, { .kind = KBLOOM_BITS } },
	{ "slots", true, { .kind = KBLOOM_SLOTS } },
	{ "window of slots", true, { .window_ns = HOUR_NS } },
	{ "window of bits", true, { .kind = KBLOOM_BITS, .window_ns = HOUR_NS } },
};

static uint64_t (*keys)[KEY_BYTES / sizeof(uint64_t)];

static void must(int result)
{
	if (result >= 0)
		return;
	fprintf(stderr, "places: %s\n", strerror(-result));
	exit(1);
}

/* Print the nanoseconds a key that @op takes on @count keys from @first on. */
static void time_keys(struct kbloom *filter, enum bloom_op op, bool batched, size_t first, size_t count)
{
	struct kbloom_keys batch = { .data = keys[first], .width = KEY_BYTES, .count = count };
	double start = now_ns();

	if (batched)
		must(kbloom_batch(filter, op, &batch));
	for (size_t i = 0; i < count && !batched; i++)
		must(kbloom_apply(filter, op, keys[first + i], KEY_BYTES));
	printf(" %7.1f", (now_ns() - start) / count);
}

static void measure(struct kbloom_definition definition, enum place place, size_t count)
{
	struct kbloom_keys all = { .data = keys, .width = KEY_BYTES, .count = count };
	struct kbloom *private, *filter;
	size_t half = count / 2;

	must(kbloom_create(&definition, 0, &private));
	filter = private;
	if (place == SNAPSHOT) {
		must(kbloom_batch(private, BLOOM_OP_ADD, &all));
		must(kbloom_save_file(private, "filter", NULL));
	} else if (place == FILE_IN_USE) {
		must(kbloom_create_file(private, "filter", NULL));
	}
	if (place != PRIVATE)
		must(kbloom_open_file("filter", 0, &filter, NULL));

	if (place == SNAPSHOT) {
		/* The first change would make it a file in use. */
		printf(" %31s", "");
	} else {
		time_keys(filter, BLOOM_OP_TEST_AND_ADD, false, 0, half);
		time_keys(filter, BLOOM_OP_TEST_AND_ADD, true, half, half);
		time_keys(filter, BLOOM_OP_TEST_AND_ADD, false, 0, count);
		time_keys(filter, BLOOM_OP_TEST_AND_ADD, true, 0, count);
	}
	for (size_t first = 0; first <= count; first += count) {
		time_keys(filter, BLOOM_OP_TEST, false, first, count);
		time_keys(filter, BLOOM_OP_TEST, true, first, count);
	}
	if (filter != private)
		kbloom_close(filter);
	kbloom_close(private);
	unlink("filter");
}

int main(int argc, char **argv)
{
	size_t count = argc == 3 ? strtoul(argv[2], NULL, 10) : 0;

	keys = calloc(2 * count, sizeof(*keys));
	if (count < 2 || !keys || chdir(argv[1])) {
		fprintf(stderr, "usage: places DIRECTORY KEYS\n");
		return 2;
	}
	for (size_t i = 0; i < 2 * count; i++)
		keys[i][0] = keys[i][2] = scramble(i);

	printf("\nC, %zu keys of %d bytes: nanoseconds a key, one a call and then in a batch\n", count, KEY_BYTES);
	printf("%-26s %15s %15s %15s %15s\n", "", "new", "seen", "hit", "miss");
	for (size_t kind = 0; kind < sizeof(kinds) / sizeof(*kinds); kind++) {
		for (enum place place = 0; place < PLACES; place++) {
			struct kbloom_definition definition = kinds[kind].definition;

			definition.capacity = kinds[kind].is_sized ? count : 0;
			printf("%-16s %-9s", kinds[kind].name, place_names[place]);
			measure(definition, place, count);
			putchar('\n');
		}
	}
	return 0;
}
