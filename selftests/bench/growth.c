// SPDX-License-Identifier: GPL-2.0
/* A growing filter, as it passes its first capacity, beside one that was sized right. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#include "selftests/native/filter.h"
#include "selftests/random.h"
#include "contender.h"
#include "results.h"

#define FIRST_CAPACITY	20000
#define ROUNDS		3
#define PROBES		200000
#define ABSENT		(1ULL << 40)

enum step { FILL, HIT, MISS, STEPS };

struct key {
	u64 words[2];
};

/* Keys numbered from @first on, or at random below @modulus. Returns nanoseconds a key. */
static double time_keys(struct bloom_storage *filter, bool batch, enum bloom_op op, u64 first,
			u64 count, u64 modulus, u64 *present)
{
	const struct contender *contender = &bloom_contenders[batch ? BLOOM_SOLE : BLOOM_NH];
	static struct key keys[FIRST_CAPACITY];
	double ns = 0;

	*present = 0;
	for (u64 done = 0; done < count; done += ARRAY_SIZE(keys)) {
		struct keys some = { (u8 *)keys, NULL, sizeof(*keys), ARRAY_SIZE(keys) };

		for (u64 i = 0; i < ARRAY_SIZE(keys); i++) {
			u64 number = first + (modulus ? scramble(done + i) % modulus : done + i);

			keys[i] = (struct key){ { scramble(number), number } };
		}
		ns -= thread_ns();
		*present += (batch ? contender->batch : contender->single)(filter, op, &some);
		ns += thread_ns();
	}
	return ns / count;
}

static u64 bits_of(const struct bloom_storage *filter)
{
	u64 bits = 0;

	if (filter->spec.kind != BLOOM_KIND_GROWING)
		return filter->spec.bits;
	for (int i = 0; i < BLOOM_LEVELS_READY(bloom_levels_state(levels_of(filter))); i++)
		bits += levels_of(filter)->level[i].geometry.bits;
	return bits;
}

/* Filling starts from untouched memory, so it pays for every array that it makes. */
static void run_round(struct row rows[STEPS], bool grows, bool batch)
{
	u64 keys = rows->capacity, present;
	struct bloom_spec spec = {
		.capacity = grows ? FIRST_CAPACITY : keys,
		.fp_rate = rows->rate * BLOOM_RATE_ONE,
		.kind = grows ? BLOOM_KIND_GROWING : BLOOM_KIND_BITS,
		.hash = BLOOM_HASH_NH,
	};
	struct bloom_storage *filter = native_create(spec, rows->rounds);
	double ns[STEPS];

	ns[FILL] = time_keys(filter, batch, BLOOM_OP_TEST_AND_ADD, 0, keys, 0, &present);
	ns[HIT] = time_keys(filter, batch, BLOOM_OP_TEST, 0, PROBES, keys, &present);
	assert(present == PROBES);
	ns[MISS] = time_keys(filter, batch, BLOOM_OP_TEST, ABSENT, PROBES, 0, &present);
	for (int step = 0; step < STEPS; step++) {
		rows[step].ns[rows[step].rounds++] = ns[step];
		rows[step].measured_rate += (double)present / PROBES / ROUNDS;
		rows[step].bits_per_key = (double)bits_of(filter) / keys;
	}
	bloom_storage_put(filter);
}

static void compare(u64 keys, double rate, bool batch)
{
	static const char * const names[STEPS] = { "fill", "hit", "miss" };
	struct row rows[2][STEPS];

	for (int i = 0; i < 2 * STEPS; i++)
		rows[i & 1][i / 2] = (struct row){ i & 1 ? "bloom/growing" : "bloom/nh", "growth-16", keys,
						   rate, names[i / 2], batch ? "batch" : "single", 1 };
	for (int i = 0; i < 2 * ROUNDS; i++)
		run_round(rows[i & 1], i & 1, batch);
	for (int i = 0; i < 2 * STEPS; i++)
		print_row(&rows[i & 1][i / 2]);
}

void bench_growth(void)
{
	fprintf(stderr, "Measuring: growth\n");
	compare(FIRST_CAPACITY * 10, 1e-9, true);
	compare(FIRST_CAPACITY * 1000, 1e-9, true);
	compare(FIRST_CAPACITY * 1000, 1e-9, false);
}
