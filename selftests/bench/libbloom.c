// SPDX-License-Identifier: GPL-2.0
/* Debian's libbloom, whose add is a test-and-add. */
#include <bloom.h>
#include <stdlib.h>

#include "selftests/native/filter.h"
#include "contender.h"

static void *create(u64 capacity, double rate, u64 *bits)
{
	struct bloom *filter = malloc(sizeof(*filter));

	if (bloom_init(filter, capacity, rate))
		abort();
	/* The same pages as the others get. */
	free(filter->bf);
	filter->bf = (void *)bloom_env_alloc_words(NULL, filter->bytes / 8 + 1);
	*bits = filter->bits;
	return filter;
}

static void clear(void *filter)
{
	bloom_reset(filter);
}

static void destroy(void *opaque)
{
	struct bloom *filter = opaque;

	bloom_env_free_words(NULL, (void *)filter->bf, filter->bytes / 8 + 1);
	free(filter);
}

static u32 single(void *filter, enum bloom_op op, const struct keys *keys)
{
	if (op == BLOOM_OP_TEST)
		return SUM_OVER_KEYS(keys, bloom_check(filter, key, len));
	return SUM_OVER_KEYS(keys, bloom_add(filter, key, len));
}

const struct contender libbloom_contender = {
	.name = "libbloom",
	.tests_and_adds = true,
	.create = create,
	.clear = clear,
	.destroy = destroy,
	.single = single,
	.fill = single,
};
