// SPDX-License-Identifier: GPL-2.0
/* A private filter, through the public calls of libkbloom. */
#include <stdlib.h>

#include "contender.h"
#include "kbloom.h"

static void *create(struct kbloom_definition definition, __u64 *bits)
{
	struct bloom_info plan = { .size = sizeof(plan) };
	struct kbloom *filter;

	if (kbloom_plan(&definition, &plan) || kbloom_create(&definition, 0, &filter))
		abort();
	*bits = plan.spec.bits;
	return filter;
}

static void *create_bits(__u64 capacity, double rate, __u64 *bits)
{
	return create((struct kbloom_definition){ capacity, rate, .kind = KBLOOM_BITS,
						  .hash = KBLOOM_NH }, bits);
}

static void *create_default(__u64 capacity, double rate, __u64 *bits)
{
	return create((struct kbloom_definition){ capacity, rate }, bits);
}

static void clear(void *filter)
{
	if (kbloom_clear(filter))
		abort();
}

static void destroy(void *filter)
{
	kbloom_close(filter);
}

static __u32 single(void *filter, enum bloom_op op, const struct keys *keys)
{
	return SUM_OVER_KEYS(keys, kbloom_apply(filter, op, key, len));
}

static __u32 batch(void *filter, enum bloom_op op, const struct keys *keys)
{
	struct kbloom_keys all = { keys->data, keys->lengths, keys->width, keys->count };

	if (kbloom_batch(filter, op, &all))
		abort();
	return all.present;
}

#define CONTENDER(title, constructor) {							\
	.name = title, .tests_and_adds = true, .create = constructor, .clear = clear,	\
	.destroy = destroy, .single = single, .batch = batch, .fill = batch,		\
}

const struct contender library_bits_contender = CONTENDER("libkbloom/nh", create_bits);
const struct contender library_default_contender = CONTENDER("libkbloom", create_default);
