/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Just enough of the kernel to compile kmod/core/ unchanged in userspace. The kernel
 * headers that it names are empty files, but for the real jhash.h and siphash.h.
 */
#ifndef BLOOM_SHIM_H
#define BLOOM_SHIM_H

#include <endian.h>
#include <linux/types.h>
#include <stdint.h>
#include <string.h>

#include "../../kmod/compat/compiler.h"

#define CONFIG_HAVE_EFFICIENT_UNALIGNED_ACCESS 1
#ifdef __x86_64__
#define CONFIG_X86_64 1
#else
#define CONFIG_X86_64 0
#endif
#define IS_ENABLED(option)	option

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s64 s64;

#define U64_MAX			(~0ULL)
#define BITS_PER_LONG		(8 * __SIZEOF_LONG__)
#define EXPORT_SYMBOL(name)
#define __aligned(bytes)	__attribute__((__aligned__(bytes)))
#define ____cacheline_aligned	__aligned(64)
#define noinline		__attribute__((__noinline__))
#define fallthrough		__attribute__((__fallthrough__))
#define likely(x)		__builtin_expect(!!(x), 1)
#define unlikely(x)		__builtin_expect(!!(x), 0)
#define prefetch(address)	__builtin_prefetch(address)
#define barrier()		({ asm volatile("" : : : "memory"); })
#define hweight64(word)		__builtin_popcountll(word)
#define __ffs64(word)		__builtin_ctzll(word)
#define __ffs(word)		__builtin_ctzl(word)

#define BIT(n)			(1UL << (n))
#define DIV_ROUND_UP(n, d)	__KERNEL_DIV_ROUND_UP(n, d)
#define IS_ALIGNED(x, a)	(!((x) & ((a) - 1)))
#define round_up(x, unit)	((((x) - 1) | ((unit) - 1)) + 1)
#define min(a, b)		({ __auto_type _a = (a); __auto_type _b = (b); _a < _b ? _a : _b; })
#define max(a, b)		({ __auto_type _c = (a); __auto_type _d = (b); _c > _d ? _c : _d; })
#define min_t(type, a, b)	min((type)(a), (type)(b))
#define swap(a, b)		({ __auto_type _t = (a); (a) = (b); (b) = _t; })

#define LOAD(type, from)	({ type _v; memcpy(&_v, from, sizeof(_v)); _v; })
#define get_unaligned_be16(p)	be16toh(LOAD(u16, p))
#define get_unaligned_be32(p)	be32toh(LOAD(u32, p))
#define get_unaligned_le16(p)	le16toh(LOAD(u16, p))
#define get_unaligned_le32(p)	le32toh(LOAD(u32, p))
#define get_unaligned_le64(p)	le64toh(LOAD(u64, p))
#define __get_unaligned_cpu32(p) LOAD(u32, p)
#define put_unaligned_le32(v, p) memcpy(p, &(u32){ htole32(v) }, sizeof(u32))
#define put_unaligned_le64(v, p) memcpy(p, &(u64){ htole64(v) }, sizeof(u64))
#define cpu_to_le64		htole64
#define le32_to_cpu		le32toh
#define le64_to_cpu		le64toh
#define le16_to_cpup		get_unaligned_le16
#define le32_to_cpup		get_unaligned_le32
#define le64_to_cpup		get_unaligned_le64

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

/* Only for a result that fits, and a divisor of 32 bits. */
static inline u64 mul_u64_u64_div_u64(u64 a, u64 b, u64 divisor)
{
	return a / divisor * b + a % divisor * b / divisor;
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

/* The interleaving check defines this, to decide when each access happens. */
#ifndef SHARED
#define SHARED(access) (access)
#endif

#define READ_ONCE(x)		SHARED(__atomic_load_n(&(x), __ATOMIC_RELAXED))
#define WRITE_ONCE(x, value)	SHARED((__atomic_store_n(&(x), value, __ATOMIC_RELAXED), 0))
#define smp_mb()		__atomic_thread_fence(__ATOMIC_SEQ_CST) /* a full barrier */
#define smp_rmb()		__atomic_thread_fence(__ATOMIC_ACQUIRE) /* a read barrier */
#define atomic_read(v)		READ_ONCE((v)->counter)
#define atomic_read_acquire(v)	SHARED(__atomic_load_n(&(v)->counter, __ATOMIC_ACQUIRE))
#define atomic_set(v, value)	((void)((v)->counter = (value)))
#define atomic_set_release(v, value) \
	SHARED((__atomic_store_n(&(v)->counter, value, __ATOMIC_RELEASE), 0))
#define atomic_cmpxchg(v, old, new) SHARED(__sync_val_compare_and_swap(&(v)->counter, old, new))
#define atomic_xchg(v, value)	SHARED(__atomic_exchange_n(&(v)->counter, value, __ATOMIC_SEQ_CST))
#define atomic_add_return_release(n, v) SHARED(__atomic_add_fetch(&(v)->counter, n, __ATOMIC_RELEASE))
#define atomic64_cmpxchg	atomic_cmpxchg
#define atomic64_read_acquire	atomic_read_acquire
#define atomic64_read(v)	READ_ONCE((v)->counter)
#define atomic64_set(v, value)	WRITE_ONCE((v)->counter, value)
#define atomic64_add(n, v)	SHARED((__sync_fetch_and_add(&(v)->counter, n), 0))
#define atomic64_add_return(n, v) SHARED(__sync_add_and_fetch(&(v)->counter, n))
#define atomic64_or(bits, v)	SHARED((__sync_fetch_and_or(&(v)->counter, bits), 0))
#define atomic64_fetch_or(bits, v) SHARED(__sync_fetch_and_or(&(v)->counter, bits))

#endif
