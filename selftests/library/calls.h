/* SPDX-License-Identifier: GPL-2.0 */
/* The library's calls in short, for tests. A key is a 64-bit number. */
#ifndef BLOOM_TEST_LIBRARY_CALLS_H
#define BLOOM_TEST_LIBRARY_CALLS_H

#include <errno.h>
#include <kbloom.h>
#include <kselftest_harness.h>
#include <pthread.h>

#include "selftests/random.h"

/* This is to catch a hang. An emulated debug kernel is very slow. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 1200

#define MS	1000000ULL
#define HOUR	(3600000 * MS)

#define DEFINITION(...)	(&(struct kbloom_definition){ __VA_ARGS__ })
/* With a fixed seed, so that a test repeats exactly. */
#define SEEDED(...)	DEFINITION(.flags = BLOOM_SPEC_F_SEED, __VA_ARGS__)

#define create(definition, flags) ({					\
	struct kbloom *_filter = NULL;					\
									\
	ASSERT_EQ(0, kbloom_create(definition, flags, &_filter));	\
	_filter;							\
})

#define info_of(filter) ({						\
	struct bloom_info _info = { .size = sizeof(_info) };		\
									\
	ASSERT_EQ(0, kbloom_info(filter, &_info));			\
	_info;								\
})

/* Apply the keys from @first up to @end. Returns how many were present, or the first error. */
static inline long apply(struct kbloom *filter, enum bloom_op op, uint64_t first, uint64_t end)
{
	long present = 0;

	for (uint64_t key = first; key < end; key++) {
		int result = kbloom_apply(filter, op, &key, sizeof(key));

		if (result < 0)
			return result;
		present += result;
	}
	return present;
}

#endif
