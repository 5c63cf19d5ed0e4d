/* SPDX-License-Identifier: GPL-2.0 */
/* A filter implementation, as the benchmark drives it. */
#ifndef BLOOM_BENCH_CONTENDER_H
#define BLOOM_BENCH_CONTENDER_H

#include <linux/bloom.h>
#include <stdbool.h>
#include <stddef.h>

#define SAMPLE_KEYS	100000

/* End to end, of the given lengths or else of one width. */
struct keys {
	const __u8 *data;
	const __u32 *lengths;
	__u32 width;
	__u32 count;
};

/* Returns how many keys were present, or anything for BLOOM_OP_ADD. */
typedef __u32 run_fn(void *filter, enum bloom_op op, const struct keys *keys);

struct contender {
	const char *name;
	bool thread_safe;
	bool tests_and_adds;
	void *(*create)(__u64 capacity, double rate, __u64 *bits);
	void (*clear)(void *filter);
	void (*destroy)(void *filter);
	run_fn *single;	/* or NULL */
	run_fn *batch;	/* or NULL */
	run_fn *fill;	/* the quickest way to add, which is not timed */
};

enum {
	BLOOM_JHASH, BLOOM_NH, BLOOM_SOLE, BLOOM_IOCTL, BLOOM_GROWING, BLOOM_CONTENDERS
};

extern const struct contender bloom_contenders[BLOOM_CONTENDERS];
extern const struct contender library_bits_contender, library_default_contender;
extern const struct contender bpf_contender, libbloom_contender;
/* Its address is NULL if Boost was not installed. */
extern const struct contender boost_contender __attribute__((__weak__));

/* Sum @call over the keys, with the variables key and len set for each. */
#define SUM_OVER_KEYS(keys, call) ({					\
	const struct keys _keys = *(keys);				\
	const __u8 *key = _keys.data;					\
	__u32 _sum = 0;							\
									\
	for (__u32 _i = 0; _i < _keys.count; _i++) {			\
		__u32 len = _keys.lengths ? _keys.lengths[_i] : _keys.width; \
									\
		_sum += (call);						\
		key += len;						\
	}								\
	_sum;								\
})

#endif
