/* SPDX-License-Identifier: GPL-2.0 */
/* Just enough of the kernel to compile kmod/core/ unchanged in userspace: see its base.h. */
#ifndef BLOOM_SHIM_H
#define BLOOM_SHIM_H

#include <endian.h>
#include <errno.h>
#include <linux/types.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/types.h>

#include "compat/compiler.h"

#ifdef __x86_64__
#define CONFIG_X86_64 1
#else
#define CONFIG_X86_64 0
#endif
#define IS_ENABLED(option)	option

/* CPUs that are too old for VBMI2 slow their clock down for wide vectors. */
static inline bool cpu_has_avx512(void)
{
#ifdef __x86_64__
	return __builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512vbmi") &&
	       __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
	       __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("bmi2");
#else
	return false;
#endif
}

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s64 s64;

#define U64_MAX			(~0ULL)
#define BITS_PER_BYTE		8
#define NSEC_PER_MSEC		1000000L
#define NSEC_PER_SEC		1000000000L
#define SZ_4K			0x1000
#define SZ_16K			0x4000
#define SZ_64K			0x10000
#define SZ_1M			0x100000
#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#define BUILD_BUG_ON(condition)	_Static_assert(!(condition), #condition)
#define offsetofend(type, member) (offsetof(type, member) + sizeof(((type *)0)->member))
#define container_of(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))
#define INDIRECT_CALL_2(f, second, first, ...) f(__VA_ARGS__)
#define __aligned(bytes)	__attribute__((__aligned__(bytes)))
#define ____cacheline_aligned	__aligned(64)
#define noinline		__attribute__((__noinline__))
#define fallthrough		__attribute__((__fallthrough__))
#define likely(x)		__builtin_expect(!!(x), 1)
#define unlikely(x)		__builtin_expect(!!(x), 0)
#define prefetch(address)	__builtin_prefetch(address)
#define barrier()		({ asm volatile("" : : : "memory"); })
#define OPTIMIZER_HIDE_VAR(x)	({ asm("" : "+r" (x)); })
#define hweight64(word)		__builtin_popcountll(word)
#define hweight32(word)		__builtin_popcount(word)
#define __fls(word)		(31 - __builtin_clz(word))
#define __ffs(word)		__builtin_ctzl(word)

#define BIT(n)			(1UL << (n))
#define BIT_ULL(n)		(1ULL << (n))
#define DIV_ROUND_UP(n, d)	(((n) + (d) - 1) / (d))
#define rounddown_pow_of_two(n)	(1ULL << (63 - __builtin_clzll(n)))
#define IS_ALIGNED(x, a)	(!((x) & ((a) - 1)))
#define round_up(x, unit)	((((x) - 1) | ((unit) - 1)) + 1)
#define min(a, b)		({ __auto_type _a = (a); __auto_type _b = (b); _a < _b ? _a : _b; })
#define max(a, b)		({ __auto_type _c = (a); __auto_type _d = (b); _c > _d ? _c : _d; })
#define min_t(type, a, b)	min((type)(a), (type)(b))
#define max_t(type, a, b)	max((type)(a), (type)(b))
#define clamp_t(type, x, low, high) min_t(type, max_t(type, x, low), high)

#define LOAD(type, from)	({ type _v; memcpy(&_v, from, sizeof(_v)); _v; })
#define get_unaligned_be16(p)	be16toh(LOAD(u16, p))
#define get_unaligned_be32(p)	be32toh(LOAD(u32, p))
#define get_unaligned_le16(p)	le16toh(LOAD(u16, p))
#define get_unaligned_le32(p)	le32toh(LOAD(u32, p))
#define get_unaligned_le64(p)	le64toh(LOAD(u64, p))
#define put_unaligned_le32(v, p) memcpy(p, &(u32){ htole32(v) }, sizeof(u32))
#define put_unaligned_le64(v, p) memcpy(p, &(u64){ htole64(v) }, sizeof(u64))
#define cpu_to_le64		htole64
#define le32_to_cpu		le32toh
#define le64_to_cpu		le64toh

static inline u32 rol32(u32 word, unsigned int shift)
{
	return word << shift | word >> (32 - shift);
}

static inline u64 rol64(u64 word, unsigned int shift)
{
	return word << shift | word >> (64 - shift);
}

static inline u64 div_u64(u64 dividend, u32 divisor)
{
	return dividend / divisor;
}

static inline u64 div64_u64(u64 dividend, u64 divisor)
{
	return dividend / divisor;
}

static inline u64 mul_u64_u64_shr(u64 a, u64 b, unsigned int shift)
{
#ifdef __SIZEOF_INT128__
	return (unsigned __int128)a * b >> shift;
#else
	u64 cross = (a >> 32) * (u32)b + ((u64)(u32)a * (u32)b >> 32);
	u64 high = (a >> 32) * (b >> 32) + (cross >> 32) + (((u32)a * (b >> 32) + (u32)cross) >> 32);

	return shift == 64 ? high : high << (64 - shift) | a * b >> shift;
#endif
}

static inline u32 int_sqrt64(u64 x)
{
	u32 root = 0, bit;

	for (bit = 1U << 31; bit; bit >>= 1)
		if ((u64)(root | bit) * (root | bit) <= x)
			root |= bit;
	return root;
}

static inline void *memchr_inv(const void *start, int value, size_t len)
{
	const u8 *bytes = start;

	for (; len; len--, bytes++)
		if (*bytes != value)
			return (void *)bytes;
	return NULL;
}

typedef struct {
	int counter;
} atomic_t;

typedef struct {
	s64 counter __aligned(8);
} atomic64_t;

/*
 * An atomic may lie in a mapped file, so it is little-endian on every machine. STORED() converts a
 * value to or from that order. The interleaving check reads its own atomics directly.
 */
#if defined(UNMAPPED_ATOMICS) || __BYTE_ORDER == __LITTLE_ENDIAN
#define STORED(v, value)	(value)
#define ADD_RETURN(n, v)	__sync_add_and_fetch(&(v)->counter, n)
#define ADD_RETURN_RELEASE(n, v) __atomic_add_fetch(&(v)->counter, n, __ATOMIC_RELEASE)
#else
#define STORED(v, value) \
	((typeof((v)->counter + 0))(sizeof((v)->counter) == sizeof(u64) ? htole64(value) : htole32(value)))
#define ADD_RETURN(n, v) ({					\
	__auto_type _atomic = (v);				\
	typeof(_atomic->counter + 0) _step = (n), _old, _sum;	\
								\
	do {							\
		_old = atomic_read(_atomic);			\
		_sum = (u64)_old + _step;			\
	} while (atomic_cmpxchg(_atomic, _old, _sum) != _old);	\
	_sum;							\
})
#define ADD_RETURN_RELEASE	ADD_RETURN
#endif

/* The interleaving check defines this, to decide when each access happens. */
#ifndef SHARED
#define SHARED(access) (access)
#endif

#define READ_ONCE(x)		SHARED(__atomic_load_n(&(x), __ATOMIC_RELAXED))
#define WRITE_ONCE(x, value)	SHARED((__atomic_store_n(&(x), value, __ATOMIC_RELAXED), 0))
#define smp_mb()		__atomic_thread_fence(__ATOMIC_SEQ_CST) /* a full barrier */
#define smp_wmb()		__atomic_thread_fence(__ATOMIC_RELEASE) /* a write barrier */
#define smp_rmb()		__atomic_thread_fence(__ATOMIC_ACQUIRE) /* a read barrier */
#define atomic_read(v)		STORED(v, READ_ONCE((v)->counter))
#define atomic_read_acquire(v)	STORED(v, SHARED(__atomic_load_n(&(v)->counter, __ATOMIC_ACQUIRE)))
#define atomic_set(v, value)	__atomic_store_n(&(v)->counter, STORED(v, value), __ATOMIC_RELAXED)
#define atomic_set_release(v, value) \
	SHARED((__atomic_store_n(&(v)->counter, STORED(v, value), __ATOMIC_RELEASE), 0))
#define atomic_cmpxchg(v, old, new) \
	STORED(v, SHARED(__sync_val_compare_and_swap(&(v)->counter, STORED(v, old), STORED(v, new))))
#define atomic_xchg(v, value) \
	STORED(v, SHARED(__atomic_exchange_n(&(v)->counter, STORED(v, value), __ATOMIC_SEQ_CST)))
#define atomic_add_return_release(n, v) SHARED(ADD_RETURN_RELEASE(n, v))
#define atomic_inc(v)		atomic64_add(1, v)
#define atomic64_xchg		atomic_xchg
#define atomic64_cmpxchg	atomic_cmpxchg
#define atomic64_read_acquire	atomic_read_acquire
#define atomic64_read		atomic_read
#define atomic64_set(v, value)	WRITE_ONCE((v)->counter, STORED(v, value))
#define atomic64_add(n, v)	SHARED((ADD_RETURN(n, v), 0))
#define atomic64_add_return(n, v) SHARED(ADD_RETURN(n, v))
#define atomic64_or(bits, v)	SHARED((__sync_fetch_and_or(&(v)->counter, STORED(v, bits)), 0))
#define atomic64_fetch_or(bits, v) STORED(v, SHARED(__sync_fetch_and_or(&(v)->counter, STORED(v, bits))))

#define refcount_t		atomic_t
#define refcount_set		atomic_set
#define refcount_inc		atomic_inc
#define refcount_dec_and_test(v) (!atomic64_add_return(-1, v))

/* A process counts as one CPU, whose threads add atomically. */
#define __percpu
#define num_possible_cpus()	1
#define for_each_possible_cpu(cpu) for ((cpu) = 0; (cpu) < 1; (cpu)++)
#define per_cpu_ptr(p, cpu)	(p)
#define alloc_percpu_gfp(type, flags) kzalloc(sizeof(type), flags)
#define free_percpu		free
#define this_cpu_add(x, n)	__atomic_add_fetch(&(x), n, __ATOMIC_RELAXED)
#define this_cpu_inc(x)		this_cpu_add(x, 1)
#define this_cpu_inc_return	this_cpu_inc

/* Calls that would have to wait for readers may not overlap with any: see kbloom.h. */
#define __rcu
#define rcu_read_lock()		barrier()
#define rcu_read_unlock()	barrier()
#define rcu_dereference(p)	(p)
#define rcu_dereference_protected(p, condition) (p)
#define rcu_assign_pointer(p, value) ((p) = (value))
#define RCU_INIT_POINTER	rcu_assign_pointer

struct mutex {
	pthread_mutex_t posix;
	pid_t process;	/* the one that last used it; negative while that sets it up */
};

/* A child of fork() lacks the thread that may have held the lock, so it starts with a free one. */
static inline pthread_mutex_t *own_mutex(struct mutex *lock)
{
	pid_t self = getpid(), seen;

	while ((seen = __atomic_load_n(&lock->process, __ATOMIC_ACQUIRE)) != self) {
		if (seen == -self || !__sync_bool_compare_and_swap(&lock->process, seen, -self)) {
			sched_yield();
			continue;
		}
		pthread_mutex_init(&lock->posix, NULL);
		__atomic_store_n(&lock->process, self, __ATOMIC_RELEASE);
	}
	return &lock->posix;
}

#define mutex_init(lock)	((lock)->process = 0)
#define mutex_lock(lock)	pthread_mutex_lock(own_mutex(lock))
#define mutex_trylock(lock)	(!pthread_mutex_trylock(own_mutex(lock)))
#define mutex_lock_killable	mutex_lock
#define mutex_lock_killable_nested(lock, depth) mutex_lock(lock)
#define mutex_unlock(lock)	pthread_mutex_unlock(&(lock)->posix)
#define DEFINE_SPINLOCK(name)	struct mutex name = { PTHREAD_MUTEX_INITIALIZER }
#define spin_lock		mutex_lock
#define spin_unlock		mutex_unlock

#define ERR_PTR(err)		((void *)(long)(err))
#define PTR_ERR(p)		((long)(p))
#define IS_ERR(p)		((unsigned long)(p) >= -4095UL)
#define IS_ERR_OR_NULL(p)	(!(p) || IS_ERR(p))
#define PTR_ERR_OR_ZERO(p)	(IS_ERR(p) ? (int)PTR_ERR(p) : 0)

#define GFP_KERNEL_ACCOUNT	0
#define kfree			free
#define kfree_sensitive(p)	({ explicit_bzero(p, sizeof(*(p))); free(p); })

static inline void *kzalloc(size_t bytes, int flags)
{
	void *memory = aligned_alloc(64, round_up(bytes, (size_t)64));

	return memory ? memset(memory, 0, bytes) : NULL;
}

#include "shim_hashes.h"

#endif
